package load

import (
	"strings"
	"testing"

	"arrayd/internal/formats/regionfile"
)

// tabbed returns lines with a tab for each space, and a space for each ~.
func tabbed(lines ...string) string {
	return strings.NewReplacer(" ", "\t", "~", " ").Replace(strings.Join(lines, "\n") + "\n")
}

const (
	methylFeatures = bed9Features + " valid_coverage:int64 percent_modified:double"
	modkitFeatures = methylFeatures + " count_modified:int64 count_canonical:int64 count_other_mod:int64" +
		" count_delete:int64 count_fail:int64 count_diff:int64 count_nocall:int64"
	methylSite     = "chr1 5 6 m 1 + 5 6 255,0,0 "
	methylRegion   = "chr1 5 6 + 'm' 1 5 6 '255,0,0' "
	pairFeatures   = bedFeatures + " chr2:string left2:int64 right2:int64"
	repeatFeatures = bedFeatures + " percDiv:double percDel:double percIns:double repClass:string repFamily:string" +
		" repStart:int64 repEnd:int64 repLeft:int64 id:int64"
	repeatRows = "  463   1.3  0.6  1.7  chr1   101   200 (800) +  (TA)n  Simple_repeat     1  100    (0)  1\n" +
		" 1200  11.4  2.0  0.0  chr1   301   400 (600) C  AluY   SINE/Alu       (11)  300    201  2 *\n"
	repeatRegions = "chr1 100 200 + '(TA)n' 463 1.3 0.6 1.7 'Simple_repeat' null 1 100 0 1\nchr1 300 400 - 'AluY' 1200 11.4 2 0 'SINE' 'Alu' 201 300 11 2"
	countsHeader  = "Geneid Chr Start End Strand Length a.bam"
	gff3Features  = "source:string feature:string score:double phase:int64 attributes:string ID:string Name:string Parent:string"
	vcfFeatures   = "id:string ref:string alt:string qual:double filter:string info:string"
)

// toolCases are the tables that the field's programs write.
var toolCases = []formatCase{
	{
		file: "broad_peaks.xls", text: tabbed("#~by~MACS", "", "chr start end length pileup fold_enrichment name", "chr1 1 10 10 3 2.5 p"),
		features: bedFeatures + " length:double pileup:double fold_enrichment:double", regions: "chr1 0 10 . 'p' null 10 3 2.5",
	},
	{
		file: "peaks.txt", text: tabbed("#~HOMER~Peaks", "#PeakID chr start end strand focus~ratio", "chr1-1 chr1 11 20 0 0.5", "chr1-2 chr1 31 40 1 0.7"),
		features: bedFeatures + " PeakID:string focus ratio:double", regions: "chr1 10 20 + null null 'chr1-1' 0.5\nchr1 30 40 - null null 'chr1-2' 0.7",
	},
	{
		file: "annotated.txt", text: tabbed("PeakID~(cmd=annotatePeaks.pl~p.bed~hg38) Chr Start End Strand Annotation", "p1 2 11 20 + Intergenic"),
		features: bedFeatures + " PeakID:string Annotation:string", regions: "2 10 20 + null null 'p1' 'Intergenic'",
	},
	{
		file: "merged.txt", text: tabbed("#name~(cmd~=~mergePeaks~a~b) chr start end strand Stat", "m1 chr1 11 20 + 2"),
		features: bedFeatures + " Stat:double", regions: "chr1 10 20 + 'm1' null 2",
	},
	{file: "a.pos", format: "homer", text: tabbed("p chr1 11 20 1"), features: bedFeatures + " PeakID:string", regions: "chr1 10 20 - null null 'p'"},
	{file: "bare.saf", text: tabbed("g 1 11 20 -"), features: bedFeatures + " GeneID:string", regions: "1 10 20 - null null 'g'"},
	{file: "saf.txt", text: tabbed("GeneID Chr Start End Strand", "g 1 11 20 -"), features: bedFeatures + " GeneID:string", regions: "1 10 20 - null null 'g'"},
	{
		file: "listed saf.txt", columns: "-,chr,start,end,strand", text: tabbed("GeneID Chr Start End Strand", "g 1 11 20 -"),
		features: bedFeatures, regions: "1 10 20 - null null",
	},
	{
		file: "counts.txt", text: tabbed("#~Program:featureCounts", countsHeader, "g1 1;1 51;11 60;20 +;+ 20 7", "g2 1 101 110 - 10 0"),
		features: bedFeatures + " Geneid:string Length:double a.bam:double", regions: "1 10 60 + null null 'g1' 20 7\n1 100 110 - null null 'g2' 10 0",
	},
	{file: "two chromosomes.txt", text: tabbed(countsHeader, "g X;Y 1;1 9;9 +;+ 18 7"), err: ":2: the gene lies on both X and Y"},
	{
		file: "write.table.txt", text: "\"seqnames\" \"start\" \"end\" \"width\" \"strand\"\n\"1\" \"chr1\" 11 20 10 \"*\"\n\"2\" \"chr1\" 31 30 0 \"+\"\n",
		features: bedFeatures + " width:double", regions: "chr1 10 20 . null null 10\nchr1 30 30 + null null 0", notice: "counts from 1",
	},
	{
		file: "picard.txt", text: tabbed("@HD VN:1.6", "@SQ SN:chr1 LN:99", "chr1 1 9 - a", "chr1 21 20 + ."),
		features: bedFeatures, regions: "chr1 0 9 - 'a' null\nchr1 20 20 + null null",
	},
	{
		file: "gatk.txt", text: tabbed("@HD VN:1.6", "@RG ID:x", "CONTIG START END COUNT", "chr1 1 100 7"),
		features: bedFeatures + " COUNT:double", regions: "chr1 0 100 . null null 7",
	},
	{file: "bacterium.bed", text: tabbed("Chromosome 1 2 left", "Chromosome 3 4 right"), features: bedFeatures, regions: "Chromosome 1 2 . 'left' null\nChromosome 3 4 . 'right' null"},
	{file: "bacterium with a comment.bed", text: tabbed("#name chr start end", "pos chr 0 2"), features: bedFeatures, regions: "chr 0 2 . 'pos' null"},
	{file: "bacterium.vcf", text: tabbed("contig 5 pos A C . . ."), features: vcfFeatures, regions: "contig 4 5 . 'pos' 'A' 'C' null null null"},
	{
		file: "bacterium.gff3", text: tabbed("Chromosome s start 1 3 . + . ID=a"),
		features: gff3Features, regions: "Chromosome 0 3 + 's' 'start' null null 'ID=a' 'a' null null",
	},
	{
		file: "breakdancer.vcf", text: tabbed("chr1 5 . A <CTX> . . CHR2=chr5;END=900"),
		features: vcfFeatures, regions: "chr1 4 5 . null 'A' '<CTX>' null null 'CHR2=chr5;END=900'",
	},
	{
		file: "short header of UCSC.txt", text: tabbed("#bin chrom chromStart chromEnd", "585 1 200 300 5"),
		features: bedFeatures, regions: "585 1 200 . '300' 5", notice: "the header has 4 names and the rows have 5 columns, so it is passed over, though it calls column 2 chrom",
	},
	{
		file: "short header with a strand.txt", text: tabbed("chr start end strand", "chr1 1 2 + 5"),
		features: bedFeatures, regions: "chr1 1 2 . '+' 5", notice: "it calls column 4 strand",
	},
	{
		file: "short header from 1.txt", text: tabbed("chr Start~(1-based) end", "chr1 1 2 a"),
		features: bedFeatures, regions: "chr1 1 2 . 'a' null", notice: "it is that of a table which counts from 1",
	},
	{
		file: "long header of MACS.txt", text: tabbed("chr start end length pileup fold_enrichment", "chr1 1 10"),
		features: bedFeatures, regions: "chr1 1 10 . null null", notice: "it is that of a table which counts from 1",
	},
	{file: "short header of BED.txt", text: tabbed("chr start end", "chr1 1 2 a"), features: bedFeatures, regions: "chr1 1 2 . 'a' null"},
	{file: "a.interval_list", text: tabbed("@HD VN:1.6", "r 0 chr1 1 60 4M * 0 0 ACGT IIII"), err: "the file is SAM"},
	{
		file: "rmsk.txt", text: tabbed("#bin genoName genoStart genoEnd strand repName", "585 chr1 10 20 - L1"),
		features: bedFeatures + " bin:double repName:string", regions: "chr1 10 20 - null null 585 'L1'",
	},
	{
		file: "joined.txt", text: tabbed("#hg38.knownGene.name hg38.knownGene.chrom hg38.knownGene.txStart hg38.knownGene.txEnd hg38.kgXref.geneSymbol", "t chr1 10 20 A"),
		features: bedFeatures + " geneSymbol:string", regions: "chr1 10 20 . 't' null 'A'",
	},
	{
		file: "a.fa.out", text: "   SW  perc perc perc  query  position in query\nscore  div. del. ins.  sequence  begin  end\n\n" + repeatRows,
		features: repeatFeatures, regions: repeatRegions,
	},
	{file: "bare.out", text: repeatRows, features: repeatFeatures, regions: repeatRegions},
	{
		file: "modkit spaces.bed", text: tabbed(methylSite+"1~100.00~1~0~0~0~0~0~0", methylSite+"4~25.00~1~3~0~0~0~0~0"),
		features: modkitFeatures, regions: methylRegion + "1 100 1 0 0 0 0 0 0\n" + methylRegion + "4 25 1 3 0 0 0 0 0",
	},
	{
		file: "uncovered.bed", text: tabbed(methylSite+"0 nan 0", methylSite+"4 25 1"),
		features: methylFeatures + " column12:double", regions: methylRegion + "0 null 0\n" + methylRegion + "4 25 1",
	},
	{file: "decimal comma.bed", text: tabbed(methylSite + "8 12,5 1"), err: ":1: percent_modified 12,5 is not a number"},
	{file: "empty.xls", format: "macs", features: bedFeatures},
	{file: "capitals.txt", text: tabbed("#NAME CHROM TXSTART TXEND", "t chr1 10 20"), features: bedFeatures, regions: "chr1 10 20 . 't' null"},
	{file: "wider.bed", text: tabbed(methylSite + "8 50 CG"), features: methylFeatures + " column12:string", regions: methylRegion + "8 50 'CG'"},
	{file: "encode.bedMethyl", text: tabbed(methylSite + "8 50"), features: methylFeatures, regions: methylRegion + "8 50"},
	{
		file: "encode.bed", text: tabbed(methylSite + "8 50"), notice: "--format bedMethyl",
		features: bed9Features + " column10:double column11:double", regions: methylRegion + "8 50",
	},
	{file: "one block.bed", text: tabbed(methylSite + "1 1 0"), features: bed12Features, regions: methylRegion + "1 '1' '0'"},
	{
		file: "a.relaxed.bed", text: tabbed("1 10 90 15.5 2 1:40-45"),
		features: bedFeatures + " total_signal:double max_signal:double max_signal_region:string", regions: "1 10 90 . null null 15.5 2 '1:40-45'",
	},
	{file: "a.tagAlign", text: tabbed("chr1 10 46 N 1000 -"), features: bedFeatures, regions: "chr1 10 46 - 'N' 1000"},
	{
		file: "sv.bedpe", text: tabbed("1 10 20 2 30 40 a 5 + - x", "1 50 60 . -1 -1 b . - . y"),
		features: pairFeatures + " strand2:string column11:string", regions: "1 10 20 + 'a' 5 '2' 30 40 '-' 'x'\n1 50 60 - 'b' null null null null null 'y'",
	},
	{
		file: "loops.txt", text: tabbed("#chr1 x1 x2 chr2 y1 y2 observed", "1 10 20 1 30 40 7"),
		features: pairFeatures + " observed:double", regions: "1 10 20 . null null '1' 30 40 7",
	},
	{file: "pairs.bed", origin: regionfile.OneBased, text: tabbed("chr1 11 20 chr2 31 40"), features: pairFeatures, regions: "chr1 10 20 . null null 'chr2' 30 40"},
	{file: "macs.bedpe", text: tabbed("chr1 10 20"), features: bedFeatures, regions: "chr1 10 20 . null null"},
	{file: "unmapped.bedpe", text: tabbed("chr1 1 2 chr1 3 4", ". -1 -1 chr1 3 4"), err: ":2: the pair's first end is unknown"},
	{
		file: "broad.bed", text: tabbed("chr1 100 200 p 5 . 2.5 3.5 -1"), notice: "read as broadPeak",
		features: bedFeatures + statistics, regions: "chr1 100 200 . 'p' 5 2.5 3.5 null",
	},
}

var headerCases = []formatCase{
	{file: "counts.bed", text: tabbed("#chrom start end C1 NA12878", "chr1 1 2 7 8"), features: bedFeatures + " C1:double NA12878:double", regions: "chr1 1 2 . null null 7 8"},
	{file: "half named.bed", text: tabbed("chr start end V4 V5 V6", "chr1 1 2 a 8 -"), features: bedFeatures, regions: "chr1 1 2 - 'a' 8"},
	{
		file: "direction.bed", text: tabbed("chr start end id tpm direction", "chr1 1 2 a 8 -"),
		features: bedFeatures + " id:string tpm:double", regions: "chr1 1 2 - null null 'a' 8",
	},
	{
		file: "other words.bed", text: tabbed("Scaffold From To a b c d", "s1 1 2 3 4 5 6"),
		features: bedFeatures + " a:double b:double c:double d:double", regions: "s1 1 2 . null null 3 4 5 6",
	},
	{
		file: "commas.txt", text: "chr;start;end;lfc\nchr1;1;2;-1,5\n", notice: "the column lfc has numbers with commas",
		features: bedFeatures + " lfc:string", regions: "chr1 1 2 . null null '-1,5'",
	},
	{file: "depth.txt", text: tabbed("chr pos final2", "chr1 5 30"), err: "the header names a position, pos, and no end; give --one-based"},
	{file: "length.txt", text: tabbed("#chr start length", "chr1 5 30"), err: `the third column is "length", where BED has the end`},
	{file: "two positions.txt", text: tabbed("chr pos pos2", "chr1 5 30"), features: bedFeatures, regions: "chr1 5 30 . null null"},
	{
		file: "gwas.txt", origin: regionfile.OneBased, text: tabbed("SNP CHR BP P", "rs1 2 5 0.5"),
		features: bedFeatures + " SNP:string P:double", regions: "2 4 5 . null null 'rs1' 0.5",
	},
	{
		file: "sites.txt", origin: regionfile.ZeroBased, text: tabbed("#CHROM POS", "chr1 0", "chr1 5", "chr1 70000000"),
		features: bedFeatures, regions: "chr1 0 1 . null null\nchr1 5 6 . null null\nchr1 70000000 70000001 . null null",
	},
}

var originCases = []formatCase{
	{file: "said one.txt", text: tabbed("Chr Start~(1-based) End", "chr1 11 20"), features: bedFeatures, regions: "chr1 10 20 . null null"},
	{file: "said zero.txt", text: tabbed("name seqnames start_0based end_1based", "a chr1 10 20"), features: bedFeatures, regions: "chr1 10 20 . 'a' null"},
	{file: "said in a comment.txt", text: tabbed("#chrom start_1based end", "chr1 11 20"), features: bedFeatures, regions: "chr1 10 20 . null null"},
	{file: "said of a peak.txt", text: tabbed("chr peak_start_one_based peak_end", "chr1 11 20"), features: bedFeatures, regions: "chr1 10 20 . null null"},
	{
		file: "overruled.txt", origin: regionfile.ZeroBased, text: tabbed("chr start_1based end", "chr1 11 20"),
		features: bedFeatures, regions: "chr1 11 20 . null null", notice: "it is read as --zero-based says",
	},
	{file: "said wrongly.txt", text: tabbed("chr start_1based end width", "chr1 10 20 10"), err: "contradicts its header"},
	{file: "kilobases.txt", text: tabbed("Chr Start~(kb) End~(kb)", "chr1 11 20"), err: "does not count single bases"},
	{file: "megabases.txt", text: tabbed("chr start_Mb end_Mb", "chr1 11 20"), err: "does not count single bases"},
	{
		file: "diffbind.txt", text: tabbed("Chr Start End Conc Fold FDR", "chr1 11 20 5 1 0.1"),
		features: bedFeatures + " Conc:double Fold:double FDR:double", regions: "chr1 11 20 . null null 5 1 0.1", notice: "nothing shows whether",
	},
	{
		file: "mart_export.txt", text: tabbed("Chromosome/scaffold~name Gene~start~(bp) Gene~end~(bp)", "1 11 20"),
		features: bedFeatures, regions: "1 11 20 . null null", notice: "nothing shows whether",
	},
	{file: "excel.bed", text: tabbed("chr1 1.23457E+08 1.23458E+08"), err: "start 1.23457E+08 has lost its last digits"},
	{file: "awk.bed", text: tabbed("chr1 5 1.2346e+08"), err: "end 1.2346e+08 has lost its last digits"},
	{
		file: "exact exponents.bed", text: tabbed("chr1 1e+05 1.25e+08", "chr1 1.00E+06 1.234567890e+08"),
		features: bedFeatures, regions: "chr1 100000 125000000 . null null\nchr1 1000000 123456789 . null null",
	},
	{file: "points.bed", text: tabbed("chr1 5 5", "chr1 9 9"), features: bedFeatures, regions: "chr1 5 5 . null null\nchr1 9 9 . null null", notice: "every region has length 0"},
	{file: "bases.bed", origin: regionfile.OneBased, text: tabbed("chr1 5 5"), features: bedFeatures, regions: "chr1 4 5 . null null"},
	{file: "gaps.bed", origin: regionfile.ZeroBased, text: tabbed("chr1 5 5"), features: bedFeatures, regions: "chr1 5 5 . null null"},
	{file: "zero.bed", origin: regionfile.OneBased, text: tabbed("chr1 0 5"), err: ":1: start 0 is not a position"},
	{file: "backwards.bed", origin: regionfile.OneBased, text: tabbed("chr1 7 5"), err: ":1: start 7 is greater than end 5"},
	{file: "from bed.saf", origin: regionfile.ZeroBased, text: tabbed("g 1 0 20 -"), features: bedFeatures + " GeneID:string", regions: "1 0 20 - null null 'g'"},
	{file: "a.vcf", origin: regionfile.ZeroBased, text: tabbed("1 5 . A C . . ."), err: "this format counts in one way only"},
	{file: "not zero.txt", origin: regionfile.ZeroBased, text: tabbed("chr start end width", "chr1 11 20 10"), err: "counts from 1, which contradicts --zero-based"},
	{file: "not one.txt", origin: regionfile.OneBased, text: tabbed("chr start end Length", "chr1 10 20 10"), err: "counts from 0, which contradicts --one-based"},
	{file: "not macs.xls", text: tabbed("chr start end length fold_enrichment", "chr1 10 20 10 2"), err: "contradicts its format; give --zero-based"},
	{file: "mixed.txt", text: tabbed("chr start end width", "chr1 11 20 10", "chr1 31 40 10", "chr1 50 60 10"), err: ":4: here width is end - start, so"},
	{
		file: "shifted.txt", text: tabbed("seqnames start end width", "chr1 10 20 10"),
		features: bedFeatures + " width:double", regions: "chr1 10 20 . null null 10",
	},
	{
		file: "spliced.txt", origin: regionfile.OneBased, text: tabbed("chr start end length", "chr1 11 90 30"),
		features: bedFeatures + " length:double", regions: "chr1 10 90 . null null 30",
	},
	{file: "no width.txt", text: tabbed("seqnames start end", "chr1 10 20"), features: bedFeatures, regions: "chr1 10 20 . null null", notice: "give --zero-based or --one-based"},
	{
		file: "genes.txt", text: tabbed("gene chr start end", "A chr1 10 20"),
		features: bedFeatures + " gene:string", regions: "chr1 10 20 . null null 'A'", notice: "give --zero-based or --one-based",
	},
}

var annotationCases = []formatCase{
	{
		file: "escapes.gff3", text: strings.Repeat(tabbed("scaf%231 my%20tool a%2Cb 1 9 . + . ID=g"), 3), features: gff3Features,
		regions: strings.TrimSpace(strings.Repeat("scaf#1 0 9 + 'my tool' 'a,b' null null 'ID=g' 'g' null null\n", 3)),
	},
	{
		file: "gff3 named.gtf", text: tabbed("chr1 s gene 1 9 . + . ID=g"), notice: "--format gff3",
		features: "source:string feature:string score:double frame:int64 attributes:string gene_id:string transcript_id:string gene_name:string",
		regions:  "chr1 0 9 + 's' 'gene' null null 'ID=g' null null null",
	},
	{file: "joined.gff3", text: strings.Repeat(tabbed("chr1 s gene 1 9 . + . ID=g", "##FASTA", ">chr1", "ACGT"), 2), err: ":5: a row of regions among the sequences"},
	{
		file: "blocks.vcf", text: tabbed("1 10 . A <*> . . . GT:LEN 0/0:5 0/0:8 0/0", "1 30 . A <*> . . END=34 GT 0/0", "1 50 . A C . . . GT:LEN 0/1:9"), features: vcfFeatures,
		regions: "1 9 17 . null 'A' '<*>' null null null\n1 29 34 . null 'A' '<*>' null null 'END=34'\n1 49 50 . null 'A' 'C' null null null",
	},
	{
		file: "alleles.vcf", text: tabbed("1 0 . N .[2:5[ . . .", "1 10 . N <INS>,<DEL> . . SVLEN=900,-5", "1 30 . N <DEL>,<INS> . . SVLEN=5,900"), features: vcfFeatures,
		regions: "1 0 0 . null 'N' '.[2:5[' null null null\n1 9 15 . null 'N' '<INS>,<DEL>' null null 'SVLEN=900,-5'\n1 29 35 . null 'N' '<DEL>,<INS>' null null 'SVLEN=5,900'",
	},
}

func TestSequencesEndAGFF3InAnyPiece(t *testing.T) {
	row := tabbed("chr1 s gene 1 9 . + . ID=g")
	sequences := strings.Repeat(">chr1 a contig\nACGTACGT\n", 20)
	inFolder(t, "a.gff3", row+row+sequences, "joined.gff3", row+sequences+row)
	for _, size := range pieceSizes {
		if got := mustSend(t, Options{Paths: []string{"a.gff3"}}, size).lines(0); len(got) != 2 {
			t.Errorf("pieces of %d gave %q", size, got)
		}
		_, err := send(t, Options{Paths: []string{"joined.gff3"}}, size)
		checkError(t, err, "joined.gff3:42: a row of regions")
	}
}
