package manual_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

// translation is a row of the table from bedtools and GMQL to AFL.
var translation = regexp.MustCompile("(?m)^\\|.*\\|.*\\| `(\\w+\\(.*\\))` \\|$")

func TestTutorialOnStreams(t *testing.T) { newReader(t).follow("docs/streams-tutorial.md") }

func TestTutorialOnSQL(t *testing.T) { newReader(t).follow("docs/sql-tutorial.md") }

func TestTutorialOnSignal(t *testing.T) {
	r := newReader(t)
	r.linkRealFiles(map[string]string{"reads": "reads", "formats": "formats", "reference": "reference"})
	r.follow("docs/signal.md")
}

func TestTutorialOnGenomics(t *testing.T) {
	r := newReader(t)
	r.linkRealFiles(map[string]string{"peaks": "narrowpeak", "h3k27ac": "gmql/h3k27ac", "reference": "reference"})
	ran := r.follow("docs/genomics.md")

	// These were found with bedtools, so no update may change them.
	for _, figure := range []string{
		`28786 \| H1-hESC`, `28889 \| HeLa-S3`, `28907 \| HepG2`, `29457 \| K562`, `41139 \| +6293737`,
		`\| 13727\n`, `\| 24003\n`, `\| 16743\n`, `\| +5506\n`, `0\.4310(7[5-9]|8[0-4])`,
	} {
		if !regexp.MustCompile(figure).MatchString(ran) {
			t.Errorf("the tutorial's results lack %s", figure)
		}
	}

	table := read(t, filepath.Join(testenv.Root(t), "docs", "regions.md"))
	queries := translation.FindAllStringSubmatch(table, -1)
	if len(queries) < 30 {
		t.Fatalf("found only %d rows of the table of translations", len(queries))
	}
	operands := strings.NewReplacer("(A", "(PROMOTER_RD", " B", " BLACKLIST_RD", " SIZES", " HG19_RD",
		"(SIZES", "(HG19_RD", ":B", ":BLACKLIST_RD", " CHAIN", " CHAIN_RD", " UNIVERSE", " CPG_RD")
	var script strings.Builder
	r.run("sh", `printf 'chain 1 chr1 1000 + 0 1000 chr1 1000 + 0 1000 1\n1000\n' > same.chain; arrayd load --data db CHAIN same.chain`)
	for _, query := range queries {
		script.WriteString("op_count(" + operands.Replace(query[1]) + ");\n")
	}
	r.run("afl", script.String())
}
