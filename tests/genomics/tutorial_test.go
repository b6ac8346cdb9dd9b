package genomics_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

var update = flag.Bool("update", false, "write the tutorial's outputs anew")

// A step is a block of commands or queries, perhaps with a block of what they print.
var (
	step        = regexp.MustCompile("(?s)```(sh|afl)\n(.*?)```\n(?:```text\n(.*?)```\n)?")
	translation = regexp.MustCompile("(?m)^\\|.*\\|.*\\| `(\\w+\\(.*\\))` \\|$")
)

// follow does the steps of a tutorial, in a folder that has links to real files under the given names.
// It returns the page with what the steps printed, and a function that does more of them.
func follow(t *testing.T, name string, links map[string]string) (ran string, run func(language, text string) string) {
	path := filepath.Join(testenv.Root(t), "docs", name)
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	dir, arrayd := t.TempDir(), testenv.Binary(t)
	for name, source := range links {
		if err := os.Symlink(realFile(t, source), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	run = func(language, text string) string {
		command := exec.Command(arrayd, "shell", "--data", "db", "-c", text)
		if language == "sh" {
			command = exec.Command(testenv.Program(t, "sh"), "-e", "-c", text)
		}
		command.Dir, command.Env = dir, append(os.Environ(), "LC_ALL=C", "PATH="+filepath.Dir(arrayd)+":"+os.Getenv("PATH"))
		return strings.TrimRight(testenv.Output(t, command), "\n") + "\n"
	}

	ran = step.ReplaceAllStringFunc(string(page), func(block string) string {
		parts := step.FindStringSubmatch(block)
		commands, _, showsOutput := strings.Cut(block, "```text\n")
		got := run(parts[1], parts[2])
		if !showsOutput {
			return block
		}
		if got != parts[3] && !*update {
			t.Errorf("%s\nprinted:\n%s\nbut the tutorial shows:\n%s", parts[2], got, parts[3])
		}
		return commands + "```text\n" + got + "```\n"
	})
	if *update {
		if err := os.WriteFile(path, []byte(ran), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return ran, run
}

func TestTutorialOnSignal(t *testing.T) {
	follow(t, "signal.md", map[string]string{"reads": "reads", "formats": "formats", "reference": "reference"})
}

func TestTutorial(t *testing.T) {
	ran, run := follow(t, "genomics.md", map[string]string{"peaks": "narrowpeak", "h3k27ac": "gmql/h3k27ac", "reference": "reference"})

	// These were found with bedtools, so no update may change them.
	for _, figure := range []string{
		`28786 \| H1-hESC`, `28889 \| HeLa-S3`, `28907 \| HepG2`, `29457 \| K562`, `41139 \| +6293737`,
		`\| 13727\n`, `\| 24003\n`, `\| 16743\n`, `\| +5506\n`, `0\.4310(7[5-9]|8[0-4])`,
	} {
		if !regexp.MustCompile(figure).MatchString(ran) {
			t.Errorf("the tutorial's results lack %s", figure)
		}
	}

	table, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "regions.md"))
	if err != nil {
		t.Fatal(err)
	}
	queries := translation.FindAllStringSubmatch(string(table), -1)
	if len(queries) < 30 {
		t.Fatalf("found only %d rows of the table of translations", len(queries))
	}
	operands := strings.NewReplacer("(A", "(PROMOTER_RD", " B", " BLACKLIST_RD", " SIZES", " HG19_RD",
		"(SIZES", "(HG19_RD", ":B", ":BLACKLIST_RD", " CHAIN", " CHAIN_RD", " UNIVERSE", " CPG_RD")
	var script strings.Builder
	run("sh", `printf 'chain 1 chr1 1000 + 0 1000 chr1 1000 + 0 1000 1\n1000\n' > same.chain; arrayd load --data db CHAIN same.chain`)
	for _, query := range queries {
		script.WriteString("op_count(" + operands.Replace(query[1]) + ");\n")
	}
	run("afl", script.String())
}
