package main

import (
	"strings"
	"testing"

	"arrayd/internal/formats/regiontext"
)

// searchable loads three samples, of which one is empty, and writes a list to search with.
// The list and the sizes have a chromosome that the database has never seen.
func (d desk) searchable() {
	d.write("peaks/far.bed", "chr1\t700\t710\nchr1\t800\t810\n")
	d.write("peaks/near.bed", "chr1\t105\t115\nchr1\t205\t215\nchr1\t900\t910\n")
	d.write("peaks/near.bed.meta", "cell line\tK562, \"clone\" 2\n")
	d.write("peaks/none.bed", "")
	d.do("load", "D", "peaks")
	d.write("list.bed", "chr1\t100\t110\nchr1\t200\t210\nchrNew\t0\t10\n")
	d.write("genome.txt", "chr1\t1000\nchrNew\t1200\n")
}

// leading returns the first fields of each line of a CSV without quotes.
func leading(csv string, fields int) string {
	var lines []string
	for line := range strings.Lines(csv) {
		lines = append(lines, strings.Join(strings.Split(strings.TrimSpace(line), ",")[:fields], ","))
	}
	return strings.Join(lines, " ")
}

func TestSearch(t *testing.T) {
	d := newDesk(t)
	d.searchable()
	ranked := d.do("search", "D", "list.bed", "--sizes", "genome.txt", "--csv")
	d.equal(leading(ranked, 6), "sample,sid,n11,n12,n21,n22 near,2,2,1,1,96 far,1,0,3,2,95 none,3,0,3,0,0")
	d.contains(ranked, ",odds_ratio,p,log10_p,q\n", ",192,0.001805813", "none,3,0,3,0,0,,1,0,1\n")
	d.contains(d.do("search", "D", "list.bed", "--sizes", "genome.txt", "--top", "1", "--meta", "cell line,sample"), "cell line", ` near   | K562, "clone" 2 |`, "(1 row)")
	d.equal(leading(d.do("search", "D", "list.bed", "--sizes", "genome.txt", "--csv", "--tail", "less", "--top", "1"), 1), "sample far")

	// Any form that loads gives the same answer, and so do stored sizes.
	d.write("list.csv", "Chromosome,Start,End\r\nchrNew,1,10\r\nchr1,201,210\r\nchr1,101,110\r\n")
	d.equal(d.do("search", "D", "list.csv", "--one-based", "--sizes", "genome.txt", "--csv"), ranked)
	d.equal(d.typing(d.read("list.bed")+"chr1\tx\t5\n").do("search", "D", "-", "--skip-bad", "1", "--sizes", "genome.txt", "--csv"), ranked)
	d.do("load", "G", "genome.txt", "--format", "chrom.sizes")
	d.equal(d.do("search", "D", "list.bed", "--sizes", "G", "--csv"), ranked)

	d.write("open.bed", "chr1\t100\t120\nchr1\t200\t206\nchr1\t700\t900\nchr2\t0\t9\nchrNew\t5\t6\n")
	inUniverse := d.do("search", "D", "list.bed", "--universe", "open.bed", "--csv")
	d.equal(leading(inUniverse, 6), "sample,sid,n11,n12,n21,n22 near,2,2,1,0,2 far,1,0,3,1,1 none,3,0,3,0,2")
	d.do("load", "U", "open.bed")
	d.equal(d.do("search", "D", "list.bed", "--universe", "U", "--csv"), inUniverse)

	d.write("empty.bed", "")
	d.equal(leading(d.do("search", "D", "empty.bed", "--sizes", "G", "--csv", "--top", "1"), 6), "sample,sid,n11,n12,n21,n22 far,1,0,0,2,0")
}

func TestSearchDoubtsAndRefuses(t *testing.T) {
	d := newDesk(t)
	d.searchable()
	d.write("ensembl.bed", "1\t100\t110\n")
	d.refuses(0, "D_RD calls a chromosome chr1 and the query calls it 1", "search", "D", "ensembl.bed", "--sizes", "genome.txt")
	d.refuses(0, "the query calls it 1", "search", "D", "ensembl.bed", "--universe", "list.bed")
	d.refuses(0, "the universe calls it 1", "search", "D", "list.bed", "--universe", "ensembl.bed")
	d.refuses(1, "not in the list of sizes", "search", "D", "ensembl.bed", "--sizes", "genome.txt", "--strict")
	d.contains(d.do("search", "D", "ensembl.bed", "--sizes", "genome.txt", "--strict", "--chr-style", "ucsc", "--csv"), "near,2,1,0,2,")

	d.write("bad.bed", "chr1\t1\t2\nchr1\t9\t3\n")
	d.write("long.bed", strings.Repeat("c\t1\t2\n", regiontext.MaxRegions+1))
	d.refuses(1, "bad.bed", "search", "D", "bad.bed", "--sizes", "genome.txt")
	d.refuses(1, "long.bed: regions that are not stored are limited to 1000000", "search", "D", "long.bed", "--sizes", "genome.txt")
	d.refuses(1, "no array hg19_RD", "search", "D", "list.bed", "--sizes", "hg19")
	d.refuses(1, "hg19.sizes", "search", "D", "list.bed", "--sizes", "hg19.sizes")
	d.refuses(1, "no array E_RD", "search", "E", "list.bed", "--sizes", "genome.txt")
	d.refuses(2, "sizes universe", "search", "D", "list.bed")
	d.refuses(2, "--tail", "search", "D", "list.bed", "--sizes", "genome.txt", "--tail", "both")
}

func TestAReaderCanSearch(t *testing.T) {
	d := newDesk(t)
	d.searchable()
	d.typing("secret").do("user", "add", "root")
	d.typing("secret").do("user", "add", "--role", "read", "guest")
	const contents = "list('arrays'); scan(CHROMOSOMES)"
	before := d.csv(contents)
	client, _, stop := d.served()
	defer stop()
	t.Setenv("PGUSER", "guest")
	t.Setenv("PGPASSWORD", "secret")
	client.refuses(1, "read", "load", "L", "list.bed")
	client.contains(client.do("search", "D", "list.bed", "--sizes", "genome.txt", "--csv"), "near,2,2,1,1,96,")
	client.equal(client.csv(contents), before)
}

func TestSearchTakesAnyRegions(t *testing.T) {
	d := newDesk(t)
	d.searchable()
	d.do("load", "G", "genome.txt", "--format", "chrom.sizes")
	d.csv("store(D_RD, COPIED); create continuous view EARLY as filter(D_RD, left < 500)")
	search := func(name string) string { return d.do("search", name, "list.bed", "--sizes", "G_RD", "--csv") }
	d.equal(search("D_RD"), search("D"))
	d.contains(search("COPIED"), "sample_2,2,2,1,1,")
	d.contains(search("EARLY"), "near,2,2,1,0,")
	d.refuses(1, "no array E_RD\n", "search", "E_RD", "list.bed", "--sizes", "G")
}
