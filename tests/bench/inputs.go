package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

func init() {
	suites["inputs"] = suite{"measures nothing: generates the files of the suites signal, reads and climate ahead of time (see -inputs and -python)", func(b *bench) error {
		if *inputFolder == "" {
			return errors.New("give -inputs, or the files would not be kept")
		}
		_, signalErr := b.signalFile()
		_, readsErr := b.readsFile()
		_, _, fragmentsErr := b.fragmentsFile()
		_, climateErr := b.climateFolder()
		return errors.Join(signalErr, readsErr, fragmentsErr, climateErr)
	}}
}

var (
	inputFolder  = flag.String("inputs", "", "a `folder` that keeps the generated files of the suites signal, reads and climate from run to run")
	sizeFraction = flag.Float64("fraction", 1, "the `share` of their stated sizes at which to run the suites signal and reads")
)

func scaled(n int) int { return max(1, int(float64(n)**sizeFraction)) }

const unfinishedEnding = ".part"

// input returns the path of a generated file, which it has write make unless an earlier run has.
// The name has the size and the seed in it, and a file gets its name only once it is whole.
func (b *bench) input(size int, name string, write func(path string) error) (string, error) {
	folder := *inputFolder
	if folder == "" {
		folder = b.dir
	}
	path := filepath.Join(folder, fmt.Sprintf("%d-seed%d-%s", size, b.seed, name))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	if err := write(path + unfinishedEnding); err != nil {
		return "", err
	}
	return path, os.Rename(path+unfinishedEnding, path)
}
