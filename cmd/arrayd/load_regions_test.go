package main

import (
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"
)

// put writes files, given as names and contents.
func (d desk) put(namesAndContents ...string) {
	d.Helper()
	for pair := range slices.Chunk(namesAndContents, 2) {
		d.write(pair[0], pair[1])
	}
}

// columnsOf returns some columns of a result, with | between cells and ; between rows.
func (d desk) columnsOf(query, columns string) string {
	d.Helper()
	table, err := csv.NewReader(strings.NewReader(d.csv(query))).ReadAll()
	if err != nil {
		d.Fatal(err)
	}
	var rows []string
	for _, row := range table[1:] {
		var cells []string
		for column := range strings.SplitSeq(columns, ",") {
			i := slices.Index(table[0], column)
			if i < 0 {
				d.Fatalf("%s has the columns %v, and no %s", query, table[0], column)
			}
			cells = append(cells, row[i])
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return strings.Join(rows, ";")
}

func TestRegionsOfOtherTools(t *testing.T) {
	expected, err := os.ReadFile("testdata/region_files/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	causes := map[string]string{
		"depth_header.txt": "names a position, POS, and no end", "cut_at_a_block.bed.gz": "end marker is missing",
		"broadpeak_named.bed": "--format broadPeak", "gtf_named.gff": "--format gtf",
	}
	for _, line := range strings.Split(strings.TrimSpace(string(expected)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		file, columns, result := fields[0], fields[1], fields[2]
		t.Run(file, func(t *testing.T) {
			d := newDeskWith(t, "testdata/region_files")
			switch result {
			case "refused":
				d.refuses(exitFailure, causes[file], "load", "X", file)
				d.loads("X", "genes.saf") // it would fail if the refused load had made X
			case "warning":
				d.refuses(exitFailure, causes[file], "load", "--strict", "X", file)
				d.contains(d.loads("X", file), "WARNING", causes[file])
				d.loads(append(strings.Fields(causes[file]), "--strict", "Y", file)...)
			default:
				d.loads("--strict", "X", file)
				d.equal(d.columnsOf("scan(X_RD)", columns), result)
			}
		})
	}
}

func TestTablesStayTablesUnlessAFlagAsksForRegions(t *testing.T) {
	d := newDesk(t)
	d.put("r.csv", "\"\",\"seqnames\",\"start\",\"end\",\"width\"\n\"1\",\"chr1\",11,20,10\n", "fragments.tsv", "chr1\t1\t9\tAAAC-1\t2\n")
	d.loads("T", "r.csv")
	d.equal(d.columnsOf("scan(T)", "start,end"), "11|20")
	d.loads("--no-header", "F", "fragments.tsv")
	d.equal(d.columnsOf("scan(F)", "column4"), "AAAC-1")
	d.loads("--one-based", "R", "r.csv")
	d.equal(d.columnsOf("scan(R_RD)", "chr,left,right"), "chr1|10|20")
	d.refuses(exitFailure, "contradicts --zero-based", "load", "--zero-based", "Z", "r.csv")
}

func TestRegionsInParquet(t *testing.T) {
	d := newDesk(t)
	d.put("t.csv", "gene,Chromosome,Start,End,Strand,reads,tpm\n\"\"\"q\"\"\",1,11,20,-,9007199254740993,0.1\n,X,31,40,+,,\n", "bad.csv", "chr,start,end\nchr1,1,2\nchr1,9,3\n")
	for _, name := range []string{"t", "bad"} {
		d.loads(name, name+".csv")
		d.do("export", "-o", name+".parquet", "scan("+name+")")
	}
	d.loads("--strict", "--one-based", "R", "t.parquet")
	d.equal(d.columnsOf("scan(R_RD)", "chr,left,right,strand,gene,reads,tpm"), `1|10|20|-|"q"|9007199254740993|0.1;X|30|40|+|||`)
	d.equal(d.columnsOf("filter(R_MD, name = 'sample')", "value"), "t")
	d.loads("T", "t.parquet")
	d.equal(d.columnsOf("scan(T)", "Start"), "11;31")
	d.refuses(exitFailure, "bad.parquet:2: start 9 is greater than end 3", "load", "--zero-based", "B", "bad.parquet")

	d.do("export", "-o", "regions.parquet", "scan(R_RD)")
	d.loads("--strict", "--format", "bed", "AGAIN", "regions.parquet")
	d.equal(d.columnsOf("scan(AGAIN_RD)", "chr,left,right,strand"), "1|10|20|-;X|30|40|+")
	d.do("export", "-o", "grid.parquet", "build(<v:int64>[i=0:1; j=0:1], 7)")
	d.refuses(exitFailure, "no column is named chr", "load", "--zero-based", "G", "grid.parquet")
	d.refuses(exitFailure, "no column is named chr", "load", "--format", "bed", "G", "grid.parquet")
}

func TestSecondEndOfAPairIsRenamed(t *testing.T) {
	d := newDesk(t)
	d.put("a.bedpe", "1\t1\t2\tMT\t3\t4\n")
	d.loads("--chr-style", "ucsc", "P", "a.bedpe")
	d.equal(d.columnsOf("scan(P_RD)", "chr,chr2"), "chr1|chrM")
}

func TestDoubtsOfALoad(t *testing.T) {
	const row = "chr1\t1\t2\n"
	for name, c := range map[string]struct{ args, doubt string }{
		"corrected value":  {"--append --meta corrected.csv DS", "sid 1 gets cell = 'HepG2' and keeps 'K562'"},
		"dropped samples":  {"--replace DS a.bed", "--replace drops 2 samples (b, c) of DS that the load does not have, and earlier versions still"},
		"dropped versions": {"--replace DS a.bedGraph", "the earlier versions go too"},
		"decimal comma":    {"--append --meta dose.csv DS", `the metadata dose is "1,5"`},
		"no lengths":       {"--append DS points.bed", "every region has length 0"},
		"repeated name":    {"--append DS a.bed", "already has the sample name"},
		"other spelling":   {"--append DS ensembl.bed", "where earlier loads have chr1"},
		"no row":           {"--append --meta all.csv DS e.bed", "e.bed has no row"},
		"no sample":        {"--append --meta others.csv DS", "in all, 2 rows match none"},
		"added value":      {"--append --meta both.csv DS", ""},
		"same sheet":       {"--append --meta all.csv DS", ""},
		"same samples":     {"--replace DS a.bed b.bed c.bed", ""},
		"one of a sheet":   {"--append --meta all.csv DS d.bed", ""},
		"skipped row":      {"--append --skip-bad 1 DS bad.bed", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.put("a.bed", row, "b.bed", row, "c.bed", row, "d.bed", row, "e.bed", row, "a.bedGraph", "chr1\t1\t2\t3\n",
				"points.bed", "chr1\t5\t5\n", "ensembl.bed", "1\t1\t2\n", "bad.bed", row+"chr1\n",
				"all.csv", "sample,cell\na,K562\nb,HeLa\nc,HeLa\nd,HeLa\n", "corrected.csv", "sample,cell\na,HepG2\n",
				"both.csv", "sample,cell\na,K562\na,HepG2\n", "dose.csv", "sample;dose\na;1,5\n", "others.csv", "sample,cell\ny,1\nz,2\n")
			d.loads("--strict", "--meta", "all.csv", "DS", "a.bed", "b.bed", "c.bed")
			args := strings.Fields(c.args)
			if c.doubt == "" {
				d.loads(append(args, "--strict")...)
				return
			}
			stored := func() string { return d.csv("scan(DS_RD)") + d.csv("scan(DS_MD)") + d.csv("scan(CHROMOSOMES)") }
			before := stored()
			d.refuses(exitFailure, c.doubt, slices.Concat([]string{"load", "--strict"}, args)...)
			d.equal(stored(), before)
			d.contains(d.loads(args...), c.doubt)
		})
	}
}

func TestAdviceOnACorrectedValueWorks(t *testing.T) {
	d := newDesk(t)
	d.put("a.bed", "chr1\t1\t2\n", "a.bed.meta", "part\t5'UTR\n", "sheet.csv", "sample,part\na,exon\n")
	d.loads("DS", "a.bed")
	_, advice, _ := strings.Cut(d.loads("--append", "--meta", "sheet.csv", "DS"), "load with ")
	flag, _, _ := strings.Cut(advice, "\n")
	d.loads(flag, "--meta", "sheet.csv", "DS")
	d.equal(d.columnsOf("filter(DS_MD, name = 'part')", "value"), "exon")
}

func TestForeignFormatsAreNamed(t *testing.T) {
	const workbook = "PK\x03\x04\x14\x00[Content_Types].xml"
	d := newDesk(t)
	d.put("a.nc", "CDF\x02\x00\x00", "a.h5", "\x89HDF\r\n\x1a\n\x00", "a.zarr/.zgroup", "{}", "a.npz", "PK\x03\x04\x14\x00arr_0.npy",
		"a.xlsx", workbook, "workbook.csv", workbook, "a.bed", "chr1\t1\t2\n")
	for args, want := range map[string]string{
		"a.nc": "NetCDF", "a.h5": "HDF5", "a.zarr": "Zarr", "a.npz": "unzip it", "a.xlsx": "save the sheet as CSV",
		"workbook.csv": "Excel workbook", "a.bed --meta a.xlsx": "Excel workbook",
	} {
		d.refuses(exitFailure, want, append([]string{"load", "X"}, strings.Fields(args)...)...)
	}
}

func TestALoadWarnsAlikeOfWhatItAndTheServerNotice(t *testing.T) {
	d := newDesk(t)
	d.put("points.bed", "chr1\t5\t5\n", "ensembl.bed", "1\t5\t9\n")
	d.contains(d.loads("D", "points.bed", "ensembl.bed"),
		"WARNING:  points.bed: every region has length 0", "WARNING:  the load names chromosomes in two ways")
}
