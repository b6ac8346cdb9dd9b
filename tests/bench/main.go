// Command bench measures arrayd beside its peers, and fails if their answers differ.
//
//	cd tests/bench && go run . [flags] [suite...]
//
// It builds arrayd as it is released, starts it, and times it as a client over the wire.
// A time is the median of several warm runs. Only ratios within one run mean anything.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// suite is a group of measurements. Each registers itself from its own file.
type suite struct {
	about string
	run   func(*bench) error
}

var suites = map[string]suite{}

// bench is the settings and the workplace of one run.
type bench struct {
	ctx     context.Context
	samples int
	seed    uint64
	runs    int
	shapes  []string
	// only chooses the rows to measure, by name.
	only regexp.Regexp
	// data, if set, has ready files to use in place of generated ones.
	data string
	// python is the interpreter that may have TileDB.
	python string
	// dir is emptied after each suite.
	dir    string
	binary string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	b := bench{ctx: ctx}
	flag.IntVar(&b.samples, "samples", 0, "samples of 50,600 regions (default: what the suite names)")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the generated data")
	flag.IntVar(&b.runs, "runs", 3, "the least number of timed runs")
	flag.StringVar(&b.data, "data", "", "a `folder` with SHAPE/ref.bed and SHAPE/samples/s00001.bed ... to use instead")
	flag.StringVar(&b.python, "python", "python3", "the `interpreter` with tiledb-py, for the suites grids and climate")
	shapes := flag.String("shapes", "paper,genome", "shapes of data")
	flag.TextVar(&b.only, "only", regexp.MustCompile(""), "measure only the rows whose names match this `pattern`")
	flag.Usage = usage
	flag.Parse()
	b.shapes = strings.Split(*shapes, ",")
	err := b.runSuites(flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: go run . [flags] [suite...]\n\nSuites (the default is queries):")
	for _, name := range slices.Sorted(maps.Keys(suites)) {
		fmt.Fprintf(os.Stderr, "  %-8s %s\n", name, suites[name].about)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

func (b *bench) runSuites(names []string) error {
	if len(names) == 0 {
		names = []string{"queries"}
	}
	top, err := os.MkdirTemp("", "arrayd-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(top)
	b.dir, b.binary = filepath.Join(top, "work"), filepath.Join(top, "arrayd")
	build := b.command("go", "build", "-C", "../..", "-o", b.binary, "./cmd/arrayd")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if _, err := output(build); err != nil {
		return err
	}
	fmt.Printf("%d cores, %s/%s, %s\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	for _, name := range names {
		s, ok := suites[name]
		if !ok {
			return fmt.Errorf("there is no suite %q; -h lists them", name)
		}
		if err := errors.Join(os.Mkdir(b.dir, 0o777), s.run(b), os.RemoveAll(b.dir)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) path(elem ...string) string { return filepath.Join(b.dir, filepath.Join(elem...)) }

func (b *bench) command(program string, args ...string) *exec.Cmd {
	return exec.CommandContext(b.ctx, program, args...)
}

// output runs a program and returns what it printed. Its error has its complaints.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, failure.Stderr)
	}
	return out, err
}

// eachShape runs f on every shape of data.
func (b *bench) eachShape(f func(shape string) error) error {
	for _, shape := range b.shapes {
		if err := f(shape); err != nil {
			return fmt.Errorf("%s shape: %w", shape, err)
		}
	}
	return nil
}
