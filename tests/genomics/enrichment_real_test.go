package genomics_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

// scipyTests reads a table on each line, and prints it with its test. The logarithm is of a sum of SciPy's own probabilities.
const scipyTests = `
import sys
import numpy as np
from scipy import stats, special

tail = sys.argv[1]
tables = [list(map(int, line.split())) for line in sys.stdin]
tests = [stats.fisher_exact([t[:2], t[2:]], {'two': 'two-sided'}.get(tail, tail)) for t in tables]
ps = np.array([p for _, p in tests])
if hasattr(stats, 'false_discovery_control'):
    qs = stats.false_discovery_control(ps)
else:
    qs = [min(1, *(other * len(ps) / (ps <= other).sum() for other in ps if other >= p)) for p in ps]
for (a, b, c, d), (odds, p), q in zip(tables, tests, qs):
    counts = np.arange(max(0, a - d), a + min(b, c) + 1)
    logs = stats.hypergeom.logpmf(counts, a + b + c + d, a + b, a + c)
    chosen = {'greater': counts >= a, 'less': counts <= a, 'two': logs <= logs[counts == a] + 1e-7}[tail]
    log10_p = np.log10(p) if p > 1e-300 else special.logsumexp(logs[chosen]) / np.log(10)
    print(a, b, c, d, *('%.12e' % v for v in (odds, p, log10_p, q)))
`

func TestEnrichmentAgainstBedtoolsAndSciPy(t *testing.T) {
	const python = "/usr/bin/python3"
	if err := exec.Command(python, "-c", "import scipy").Run(); err != nil {
		testenv.Missing(t, "%s cannot import scipy: %v", python, err)
	}
	testenv.Program(t, "bedtools")
	s, b := serve(t), bedtools{t.TempDir(), realFile(t, ".")}
	// bedtools 2.30 stops counting the sample's regions once the query's have ended, so each query has one after them all.
	b.run(t, `tidy() { gzip -dcf "$@" | cut -f1-3 | sort -k1,1 -k2,2n; }
		mkdir peaks
		for file in "$REAL"/narrowpeak/*.gz; do tidy "$file" > peaks/$(basename "$file" .narrowPeak.gz).bed; done
		grep . "$REAL/reference/hg19.chrom.sizes" | sort -k1,1 > hg19.sizes
		tidy "$REAL"/reference/cpg_islands.bed.gz > cpg.bed
		tidy "$REAL"/reference/blacklist.bed.gz > blacklist.bed
		tidy "$REAL"/broadpeak/*Rep1* <(printf 'chrY\t5000\t5100\n') > sp1.bed`)
	s.load(t, "PEAKS", realFile(t, "narrowpeak"), "--meta", realFile(t, "narrowpeak/samples.tsv"))
	for _, name := range []string{"hg19.sizes", "cpg.bed", "blacklist.bed", "sp1.bed"} {
		s.load(t, strings.ToUpper(strings.Split(name, ".")[0]), b.dir+"/"+name)
	}
	fisher := func(query string) string {
		return "for sample in peaks/*; do bedtools fisher -a " + query + ` -b $sample -g hg19.sizes | awk -F'|' '/in -a/ {printf "%s %s ", $2, $3} END {print ""}'; done`
	}
	const lola = `bedtools intersect -c -a cpg.bed -b sp1.bed > marked
		for sample in peaks/*; do bedtools intersect -c -sorted -a marked -b $sample | awk '{n[2 * !$4 + !$5]++} END {print n[0], n[1], n[2], n[3]}'; done`
	for _, c := range [][3]string{
		{"region_fisher(CPG_RD, PEAKS_RD, HG19_RD", "greater", fisher("cpg.bed")},
		{"region_fisher(SP1_RD, PEAKS_RD, HG19_RD", "greater", fisher("sp1.bed")},
		{"region_fisher(BLACKLIST_RD, PEAKS_RD, HG19_RD", "less two", fisher("blacklist.bed")},
		{"region_enrich(SP1_RD, PEAKS_RD, CPG_RD", "greater two", lola},
	} {
		var tables strings.Builder
		for _, table := range b.run(t, c[2]) {
			fmt.Fprintln(&tables, strings.Join(table, " "))
		}
		for tail := range strings.FieldsSeq(c[1]) {
			scipy := exec.Command(python, "-c", scipyTests, tail)
			scipy.Stdin = strings.NewReader(tables.String())
			want, afl := fields(testenv.Output(t, scipy)), c[0]+", tail:'"+tail+"')"
			if len(want) != 12 {
				t.Fatalf("%s: the peers gave %d samples", afl, len(want))
			}
			s.expect(t, afl, "n11 n12 n21 n22 odds_ratio p log10_p q", want)
			// The function and the operator for any array give the very same values.
			s.expect(t, "filter(apply(p_adjust(apply("+afl+", f, fisher(n11, n12, n21, n22, '"+tail+"')), f), same, f = p and f_adjusted = q), not same)", "sid", nil)
		}
	}
}
