package main

import (
	_ "embed"
	"fmt"
	"os"
)

func init() {
	suites["climate"] = suite{"a daily grid of 4 GB from Python in 1 GiB, beside xarray with dask, Zarr and TileDB (see -python)", raceClimate}
}

//go:embed climate.py
var climateScript string

// raceClimate leaves the timing to Python, since arrayd's package is part of what is measured. The script compares the answers itself.
func raceClimate(b *bench) error {
	s, err := b.serveNew("--memory", "1GiB")
	if err != nil {
		return err
	}
	defer s.stop()
	python := b.command(b.python, "-c", climateScript, s.port, b.dir, fmt.Sprint(b.runs), fmt.Sprint(b.seed))
	python.Env = append(os.Environ(), "PYTHONPATH=../../python/src")
	results, err := measureInPython(python)
	if err != nil {
		return fmt.Errorf("%w\n-python must name a Python with the dependencies of ../../python, dask, flox, zarr and tiledb-py", err)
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
			printRow(task, results["arrayd: "+task].time, results[table.peer+": "+task].time)
		}
	}
	s.stop()
	fmt.Printf("\nThe server's peak was %.0f MiB.\n", peakMiB(s.process))
	return nil
}
