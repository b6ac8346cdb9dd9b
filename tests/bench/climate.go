package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
)

func init() {
	suites["climate"] = suite{"a daily grid of 4 GB from Python in 1 GiB, beside xarray with dask, Zarr and TileDB (see -python)", raceClimate}
}

//go:embed climate.py
var climateScript string

func (b *bench) climatePython(peers string, args ...string) *exec.Cmd {
	python := b.command(b.python, append([]string{"-c", climateScript, peers, fmt.Sprint(b.seed)}, args...)...)
	python.Env = append(os.Environ(), "PYTHONPATH=../../python/src")
	return python
}

// climateFolder returns the folder that has the grid as Zarr and as TileDB.
func (b *bench) climateFolder() (string, error) {
	const days = 4018
	return b.input(days, "climate", func(folder string) error {
		if _, err := output(b.climatePython(folder)); err != nil {
			return fmt.Errorf("%w\n-python must name a Python with the dependencies of ../../python, dask, flox, zarr and tiledb-py", err)
		}
		return nil
	})
}

// raceClimate leaves the timing to Python, since arrayd's package is part of what is measured. The script compares the answers itself.
func raceClimate(b *bench) error {
	peers, err := b.climateFolder()
	if err != nil {
		return err
	}
	s, err := b.serveNew("--memory", "1GiB")
	if err != nil {
		return err
	}
	defer s.stop()
	results, err := measureInPython(b.climatePython(peers, s.port, s.data, fmt.Sprint(b.runs), b.only.String()))
	if err != nil {
		return err
	}
	for _, table := range []struct {
		peer  string
		tasks []string
	}{
		{"dask", []string{"climatology", "anomaly"}},
		{"Zarr", []string{"a point's series", "a day's map", "1 GB into NumPy"}},
		{"TileDB", []string{"a point's series", "a day's map", "1 GB into NumPy"}},
	} {
		printHeading("4018 by 360 by 720, float32", "arrayd", table.peer)
		for _, task := range table.tasks {
			if ours, isMeasured := results["arrayd: "+task]; isMeasured {
				printRow(task, ours.time, results[table.peer+": "+task].time)
			}
		}
	}
	s.stop()
	fmt.Printf("\nThe server's peak was %.0f MiB.\n", peakMiB(s.process))
	return nil
}
