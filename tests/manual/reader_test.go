package manual_test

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

var update = flag.Bool("update", false, "write the outputs that the pages show anew")

var (
	// A step is a block of commands or statements, perhaps with a block of what they print.
	step = regexp.MustCompile("(?s)```(sh|afl|sql)\n(.*?)```\n(?:```text\n(.*?)```\n)?")
	// These commands would run this test again, or never end.
	passedOver = regexp.MustCompile(`(?m)^(go |arrayd serve |arrayd ui |arrayd demo --ui).*$`)
)

// A reader types a page's examples in a folder of their own, where the database is db.
type reader struct {
	t   *testing.T
	dir string
}

func newReader(t *testing.T) reader { return reader{t, t.TempDir()} }

// linkRealFiles gives the reader public files. Each key is the name that a page uses for one.
func (r reader) linkRealFiles(sources map[string]string) {
	for name, source := range sources {
		if err := os.Symlink(testenv.Shared(r.t, "data", "real", source), filepath.Join(r.dir, name)); err != nil {
			r.t.Fatal(err)
		}
	}
}

// run gives commands to sh, or statements to arrayd's shell, and returns what they print.
func (r reader) run(language, text string) string {
	arrayd := testenv.Binary(r.t)
	command := exec.Command(arrayd, "shell", "--data", "db", "-c", text)
	if language == "sh" {
		command = exec.Command(testenv.Program(r.t, "sh"), "-e", "-c", passedOver.ReplaceAllString(text, ""))
	}
	command.Dir = r.dir
	command.Env = append(os.Environ(), "LC_ALL=C", "PATH="+filepath.Dir(arrayd)+":"+os.Getenv("PATH"))
	return strings.TrimRight(testenv.Output(r.t, command), "\n") + "\n"
}

// follow runs a page's steps in order, and checks every output that the page shows.
// It returns the page with the outputs that the steps really had.
func (r reader) follow(name string) string {
	path := filepath.Join(testenv.Root(r.t), name)
	page := read(r.t, path)
	if !step.MatchString(page) {
		r.t.Fatalf("%s has no examples", name)
	}
	ran := step.ReplaceAllStringFunc(page, func(block string) string {
		parts := step.FindStringSubmatch(block)
		commands, _, showsOutput := strings.Cut(block, "```text\n")
		got := r.run(parts[1], parts[2])
		if !showsOutput {
			return block
		}
		if got != parts[3] && !*update {
			r.t.Errorf("%s\nprinted:\n%s\nbut %s shows:\n%s", parts[2], got, name, parts[3])
		}
		return commands + "```text\n" + got + "```\n"
	})
	if *update {
		if err := os.WriteFile(path, []byte(ran), 0o644); err != nil {
			r.t.Fatal(err)
		}
	}
	return ran
}
