package genomics_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// recorded returns the rows of each sample that GMQL gave, with NULL for a null.
func recorded(t *testing.T, result string) (samples [][][]string) {
	paths, _ := filepath.Glob(filepath.Join(realFile(t, "gmql/results/"+result), "*.gdm"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		samples = append(samples, fields(strings.ReplaceAll(string(text), "null", null)))
	}
	if len(samples) == 0 {
		t.Fatalf("%s has no samples", result)
	}
	return samples
}

func TestAgainstGMQL(t *testing.T) {
	s := serve(t)
	s.load(t, "E1", realFile(t, "gmql/example_1"))
	s.load(t, "E2", realFile(t, "gmql/example_2"))
	const ref, chr2, chr3 = "filter(E1_RD, chr = 'chr2')", "filter(E2_RD, chr = 'chr2')", "filter(E2_RD, chr = 'chr3')"
	for result, afl := range map[string]string{
		"histogram_1": "filter(region_histogram(" + chr3 + "), accumulation >= 2)",
		"summit_1":    "region_cover(" + chr3 + ", 2, variant:'summit')",
		"flat_1":      "region_cover(" + chr3 + ", 2, variant:'flat')",
		"cover_2":     "region_cover(samples(" + chr2 + ", E2_MD, cell = 'AG04450'), 2, 3)",
	} {
		s.expect(t, afl, ends+" accumulation", cut(recorded(t, result)[0], 0, 1, 2, 4))
	}
	s.expect(t, "region_cover(samples("+chr2+", E2_MD, cell = '8988T'), 2, 3)", ends, nil)

	s.expect(t, "region_filter("+ref+", samples("+chr2+", E2_MD, cell_karyotype = 'cancer'), invert:true, strand:'compatible')",
		ends+" score", cut(recorded(t, "difference_1")[0], 0, 1, 2, 6))

	// GMQL's sample numbers mean nothing. Its three are those of E2's samples 6, 3 and 2.
	mapped := recorded(t, "map_1")
	afl := "region_map(" + ref + ", " + chr2 + ", avg(score), strand:'compatible')"
	for i, sid := range []string{"6", "3", "2"} {
		s.expect(t, "filter("+afl+", sid = "+sid+")", ends+" count score_avg", cut(mapped[i], 0, 1, 2, 13, 14))
	}
	s.expect(t, afl, ends+" count", cut(slices.Concat(mapped...), 0, 1, 2, 13))
}
