package genomics_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

// Each case is a query, some of its columns, and the same in pandas. There peaks has the cells of $peaks, in
// row-major order, and mapped those of $mapped.
var pandasCases = [][3]string{
	{"top($peaks, 100, score desc)", "sid chr left right", "peaks.sort_values('score', ascending=False, kind='stable').head(100)"},
	{"top($peaks, 7, signalValue desc, by:sid)", "sid chr left right", "peaks.sort_values('signalValue', ascending=False, kind='stable').groupby('sid').head(7)"},
	{"top($peaks, 3, peak, qValue desc, by:(sid, chr))", "sid chr left right",
		"peaks.sort_values(['peak', 'qValue'], ascending=[True, False], kind='stable').groupby(['sid', 'chr']).head(3)"},
	{"aggregate($peaks, first(peak) as a, last(peak) as b, mode(peak) as c, arg_max(peak, score) as d, arg_min(peak, score) as e, " +
		"weighted_avg(signalValue, score) as f, corr(signalValue, qValue) as g, sid)", "sid a b c d e f g",
		`pd.DataFrame([dict(sid=sid, a=s.peak.iloc[0], b=s.peak.iloc[-1], c=s.peak.mode()[0], d=s.peak[s.score.idxmax()], e=s.peak[s.score.idxmin()],
			f=np.average(s.signalValue, weights=s.score), g=s.signalValue.corr(s.qValue)) for sid, s in peaks.groupby('sid')])`},
	{"correlate($mapped, count)", correlations, "correlate(mapped, 'count', 'pearson')"},
	{"correlate($mapped, count, method:'spearman')", correlations, "correlate(mapped, 'count', 'spearman')"},
	{"correlate($mapped, signal)", correlations, "correlate(mapped, 'signal', 'pearson')"},
	{"correlate($mapped, signal, method:'spearman')", correlations, "correlate(mapped, 'signal', 'spearman')"},
	{"correlate(filter($mapped, count > 0), signal)", correlations, "correlate(mapped, 'signal', 'pearson')"},
}

const correlations = "sid b_sid correlation n"

const pandasPrelude = `
import numpy as np, pandas as pd
peaks, mapped = pd.read_csv('peaks.csv'), pd.read_csv('mapped.csv')

def correlate(cells, attribute, method):
    matrix = cells.pivot(index=['chr', 'left', 'right', 'strand', 'x'], columns='sid', values=attribute)
    r, present = matrix.corr(method), matrix.notna().astype(int)
    n = present.T @ present
    return pd.DataFrame([dict(sid=a, b_sid=b, correlation=r[a][b], n=n[a][b]) for a in r for b in r])

def show(table, columns):
    print(table[columns.split()].to_csv(sep=' ', header=False, index=False, na_rep='NULL'), end='--\n')
`

func TestTopCorrelateAndAggregatesAgainstPandas(t *testing.T) {
	const python = "/usr/bin/python3"
	if err := exec.Command(python, "-c", "import pandas").Run(); err != nil {
		testenv.Missing(t, "%s cannot import pandas: %v", python, err)
	}
	s, dir := serve(t), t.TempDir()
	s.load(t, "PEAKS", realFile(t, "narrowpeak"), "--meta", realFile(t, "narrowpeak/samples.tsv"))
	s.load(t, "CPG", realFile(t, "reference/cpg_islands.bed.gz"))
	operands := strings.NewReplacer("$peaks", "filter(PEAKS_RD, left < 30000000)",
		"$mapped", "region_map(filter(CPG_RD, left < 30000000), PEAKS_RD, max(signalValue) as signal)")
	for _, name := range []string{"peaks", "mapped"} {
		cells := testenv.Output(t, s.Command(testenv.Binary(t), "shell", "--csv", "-c", operands.Replace("limit($"+name+", -1)")))
		if err := os.WriteFile(filepath.Join(dir, name+".csv"), []byte(cells), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	script := pandasPrelude
	for _, c := range pandasCases {
		script += "show(" + c[2] + ", '" + c[1] + "')\n"
	}
	command := exec.Command(python, "-c", script)
	command.Dir = dir
	tables := strings.Split(testenv.Output(t, command), "--\n")
	for i, c := range pandasCases {
		s.expect(t, operands.Replace(c[0]), c[1], fields(tables[i]))
	}
}

// bedtools follows the order of its file, and breaks a tie of modes as text. So the file is in arrayd's order, and all values have three digits.
func TestListingAggregatesAgainstBedtools(t *testing.T) {
	testenv.Program(t, "bedtools")
	s, b := serve(t), bedtools{t.TempDir(), realFile(t, ".")}
	b.run(t, `gzip -dc "$REAL"/narrowpeak/*.CTCF.*.gz | awk -v OFS='\t' '$1 == "chr22" {print $1, $2, $3, "p" NR, 100 + $10 % 5}' | sort -u -k2,2n -k3,3n > peaks.bed
		gzip -dc "$REAL"/reference/genes_chr22.bed.gz | sort -k2,2n > genes.bed`)
	s.load(t, "PEAKS", filepath.Join(b.dir, "peaks.bed"))
	s.load(t, "GENES", filepath.Join(b.dir, "genes.bed"))
	const (
		aggregates = "collapse(name) as a, first(name) as b, last(name) as c, mode(score) as d, collapse(score) as e"
		operations = " -c 4,4,4,5,5 -o collapse,first,last,mode,collapse"
	)
	for afl, command := range map[string]string{
		"region_merge(PEAKS_RD, " + aggregates + ")":                            "bedtools merge -i peaks.bed" + operations,
		"region_cover(PEAKS_RD, 1, " + aggregates + ")":                         "bedtools merge -i peaks.bed" + operations,
		"filter(region_map(GENES_RD, PEAKS_RD, " + aggregates + "), count > 0)": "bedtools map -a genes.bed -b peaks.bed" + operations + ` | awk '$7 != "."' | cut -f1-3,7-`,
	} {
		s.expect(t, afl, ends+" a b c d e", b.run(t, command))
	}
}
