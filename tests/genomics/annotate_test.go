package genomics_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
)

// isoform is a transcript of a random gene, which the test writes in some format and the operators must read back.
type isoform struct {
	region
	gene  int
	exons []region
}

func (w *world) drawIsoforms() (all []isoform) {
	for gene := range 1 + w.IntN(8) {
		model := region{sid: pick[int64](w, 1, 1, 2), chr: w.Int64N(chromosomes - 1), left: w.Int64N(70), strand: w.Int64N(3)}
		for range 1 + w.IntN(3) {
			t := isoform{region: model, gene: gene}
			t.left += w.Int64N(4)
			for left, n := t.left, 1+w.IntN(3); len(t.exons) < n; left = t.right + w.Int64N(9) {
				t.right = left + 1 + w.Int64N(3)
				t.exons = append(t.exons, t.at(left, t.right))
			}
			all = append(all, t)
		}
	}
	return all
}

func (t isoform) name() string { return fmt.Sprint("gene", t.gene) }

func (t isoform) tss() region {
	if t.strand == 2 {
		return t.at(t.right-1, t.right)
	}
	return t.at(t.left, t.left+1)
}

// storeGenes stores transcripts as a load does, in a random format. It returns what the id of a gene is in that format.
func (w *world) storeGenes(all []isoform) (genes query, idOf func(isoform) string) {
	idOf = func(t isoform) string { return fmt.Sprint("G", t.gene) }
	format, withGenes, withTranscripts := pick(w, "bed12", "gtf", "gff3"), w.IntN(2) == 0, w.IntN(2) == 0
	var rows []region
	for i, t := range all {
		// Some tools give a transcript the id of its gene.
		id := fmt.Sprint("T", i)
		isFirst := i == 0 || all[i-1].gene != t.gene
		if isFirst && format == "gtf" {
			id = idOf(t)
		}
		// The gene's own row is wider than its transcripts, which must not matter.
		gene := t.at(max(t.left-5, 0), t.right+50)
		var sizes, starts []string
		for _, exon := range t.exons {
			sizes, starts = append(sizes, text(exon.right-exon.left)), append(starts, text(exon.left-t.left))
			switch format {
			case "gtf":
				rows = append(rows, exon.with("exon", idOf(t), id, t.name()), exon.at(exon.left, exon.left+1).with("CDS", idOf(t), id, t.name()))
			case "gff3":
				rows = append(rows, exon.with(pick(w, "exon", "five_prime_UTR"), null, null, id))
			}
		}
		switch format {
		case "bed12":
			rows = append(rows, t.with(t.name(), strings.Join(sizes, ","), strings.Join(starts, ",")))
		case "gtf":
			if withGenes && isFirst {
				rows = append(rows, gene.with("gene", idOf(t), null, t.name()))
			}
			if withTranscripts {
				rows = append(rows, t.with("transcript", idOf(t), id, t.name()))
			}
		case "gff3":
			if isFirst {
				rows = append(rows, t.at(0, 500).with("chromosome", fmt.Sprint("C", i), null, null))
				first, last := t.left, t.right
				for _, other := range all {
					if other.gene == t.gene {
						first, last = min(first, other.left), max(last, other.right)
					}
				}
				rows = append(rows, t.at(first, last).with("ncRNA_gene", idOf(t), t.name(), null))
			}
			rows = append(rows, t.with(pick(w, "mRNA", "V_gene_segment"), id, "isoform"+id, idOf(t)))
		}
	}
	if format == "bed12" {
		idOf = isoform.name
	}
	attrs := map[string]string{"bed12": "name blockSizes blockStarts", "gtf": "feature gene_id transcript_id gene_name", "gff3": "feature ID Name Parent"}
	return w.storeAs(attrs[format], rows), idOf
}

func drawAnnotate(w *world, a query) query {
	all, up, down := w.drawIsoforms(), w.Int64N(6), w.Int64N(4)
	genes, idOf := w.storeGenes(all)
	want := regions{names: slices.Concat(a.names, []string{"gene_name", "gene_id", "tss_distance", "class"})}
	for _, r := range a.rows {
		here := slices.DeleteFunc(slices.Clone(all), func(t isoform) bool { return t.chr != r.chr })
		nearest := []string{null, null, null}
		if len(here) > 0 {
			away := func(t isoform) int64 { return distance(&r, new(t.tss())) }
			t := slices.MinFunc(here, func(s, t isoform) int {
				return cmp.Or(cmp.Compare(away(s), away(t)), cmp.Compare(s.tss().left, t.tss().left), cmp.Compare(s.strand, t.strand), cmp.Compare(s.name(), t.name()))
			})
			signed := away(t)
			if isBelow := r.right <= t.tss().left; isBelow != (t.strand == 2) {
				signed = -signed
			}
			nearest = []string{t.name(), idOf(t), text(signed)}
		}
		want.rows = append(want.rows, r.with(nearest...).with(naiveClass(r, here, up, down)))
	}
	return query{call("region_annotate", a, genes, fmt.Sprintf("promoter:(%d, %d)", up, down)), want}
}

func naiveClass(r region, transcripts []isoform, up, down int64) string {
	found := map[string]bool{}
	for _, t := range transcripts {
		below, above := sidesOf(t.region, up, down)
		found["promoter"] = found["promoter"] || overlap(&r, new(t.at(t.tss().left-below, t.tss().right+above)))
		found["exon"] = found["exon"] || len(within(r, t.exons, 0, "")) > 0
		found["intron"] = found["intron"] || overlap(&r, &t.region)
	}
	for _, class := range []string{"promoter", "exon", "intron"} {
		if found[class] {
			return class
		}
	}
	return "intergenic"
}

func drawGeneLocus(w *world, a query) query {
	all := w.drawIsoforms()
	genes, idOf := w.storeGenes(all)
	chosen := pick(w, all...)
	name := pick(w, chosen.name(), idOf(chosen))
	return query{call("locus", a, "'"+name+"'", "genes:"+genes.afl), a.where(func(r region) bool {
		return slices.ContainsFunc(all, func(t isoform) bool { return t.gene == chosen.gene && t.chr == r.chr && overlap(&r, &t.region) })
	})}
}

// Only the transcripts are held, so many rows need little memory, and many transcripts are refused.
func TestAnnotationKeepsToTheBudget(t *testing.T) {
	db := testdb.Open(t, testdb.Config{Threads: 2, Memory: 1})
	db.Must("store(" + made(60_000, "1", "1", "i / 1000 * 100 + 20", "i / 1000 * 100 + 30", "1") + ", ROWS)")
	exons := "apply(ROWS, feature, 'exon', gene_id, string(left), transcript_id, string(left))"
	got := db.Must(call("filter", call("region_annotate", "example(peaks)", exons), "left = 550")).Only("gene_name", "tss_distance")
	if diff := testdb.Diff(got.Rows, fields("620 0")); diff != "" {
		t.Error(diff)
	}
	if _, err := db.Try("region_annotate(example(peaks), ROWS)"); sqlerr.Code(err) != sqlerr.OutOfMemory {
		t.Errorf("got %s; want 53200", testdb.Describe(err))
	}
}
