package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

func init() {
	suites["regions"] = suite{"region operators at 200 samples of the genome shape, beside bedtools on sorted files", raceRegions}
}

// regionTask is an operator, reduced to its count and the sum of two columns, and the same in bedtools.
type regionTask struct {
	name, afl, checksum string
	// bedtools is its arguments, in which A stands for a sample, B for the reference, STARTS for its
	// regions' first bases and SIZES for the chromosomes' sizes.
	bedtools string
	// columns are those of bedtools' output that make the checksum, from 0.
	columns [2]int
}

var regionTasks = []regionTask{
	{"region_filter", "region_filter(DS_RD, REF_RD)", "left + right", "intersect -u -sorted -a A -b B", [2]int{1, 2}},
	{"region_merge", "region_merge(DS_RD)", "left + right", "merge -i A", [2]int{1, 2}},
	{"region_closest", "region_closest(DS_RD, REF_RD)", "b_left + distance", "closest -d -a A -b B", [2]int{7, 12}},
	{"region_join", "region_join(DS_RD, REF_RD)", "left + b_right", "intersect -wa -wb -sorted -a A -b B", [2]int{1, 8}},
	{"region_shift", "region_shift(DS_RD, 100, SIZES_RD)", "left + right", "shift -s 100 -i A -g SIZES", [2]int{1, 2}},
	{"region_move; slop", "region_move(DS_RD, left, right + 100)", "left + right", "slop -l 0 -r 100 -i A -g SIZES", [2]int{1, 2}},
	{"region_bins", "region_bins(DS_RD, 500)", "left + right", "makewindows -w 500 -b A", [2]int{1, 2}},
	{"region_annotate; closest", "region_annotate(DS_RD, REF_RD)", "left + abs(tss_distance)", "closest -d -t first -a A -b STARTS", [2]int{1, 9}},
}

func raceRegions(b *bench) error {
	d, err := b.dataset("genome")
	if err != nil {
		return err
	}
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	files, err := d.files()
	err = errors.Join(err, s.loadBoth(d), onAllCores(append(files, d.reference), func(file string) error {
		sort := b.command("sort", "-k1,1", "-k2,2n", "-o", b.sorted(file), file)
		sort.Env = append(os.Environ(), "LC_ALL=C")
		_, err := output(sort)
		return err
	}), s.loadSizes("SIZES", wholeChromosomes()), s.export("--format", "bed3", "-o", b.path("starts.bed"), "region_resize(REF_RD, 1, anchor:'start')"))
	inputs := map[string]string{"B": b.sorted(d.reference), "STARTS": b.path("starts.bed"), "SIZES": b.path("SIZES.chrom.sizes")}
	printHeading(fmt.Sprintf("genome shape, %d samples", d.samples), "arrayd", "bedtools")
	for _, t := range regionTasks {
		if err == nil && b.only.MatchString(t.name) {
			err = b.raceBedtools(s, t, files, inputs)
		}
	}
	if err != nil {
		return err
	}
	return b.raceConsensus(s, files)
}

// raceConsensus times the usual pipeline: mark each region with its file, sort them all, and count the files in each cluster.
func (b *bench) raceConsensus(s *server, files []string) error {
	const name = "region_consensus; sort, merge"
	const pipeline = `awk -v OFS='\t' 'FNR == 1 { n++ } { print $1, $2, $3, n }' "$@" | LC_ALL=C sort -S 2G -k1,1 -k2,2n |
		bedtools merge -i - -c 4 -o count_distinct | awk '$4 >= 2' > "$0"`
	if !b.only.MatchString(name) {
		return nil
	}
	out := b.path("consensus.bed")
	args := []string{"-c", pipeline, out}
	for _, file := range files {
		args = append(args, b.sorted(file))
	}
	peer, err := task{run: func() (answer, error) {
		_, err := output(b.command("sh", args...))
		return nil, err
	}}.once()
	totals := make([]float64, 2)
	if err := errors.Join(err, addUp(totals, out, [2]int{1, 3})); err != nil {
		return fmt.Errorf("%s, bedtools: %w", name, err)
	}
	peer.answer = answer{totals}
	return b.chase(name, s.query("aggregate(apply(region_consensus(DS_RD), checksum, left + n_samples), count(*), sum(checksum))"), peer)
}

func (b *bench) sorted(file string) string { return b.path("sorted-" + filepath.Base(file)) }

func onAllCores(files []string, do func(file string) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, file := range files {
		group.Go(func() error { return do(file) })
	}
	return group.Wait()
}

// raceBedtools times bedtools writing a file for each sample. Summing those is not timed.
func (b *bench) raceBedtools(s *server, t regionTask, files []string, inputs map[string]string) error {
	peer, err := task{run: func() (answer, error) {
		return nil, onAllCores(files, func(file string) error {
			out, err := os.Create(b.sorted(file) + ".out")
			if err != nil {
				return err
			}
			args := strings.Fields(t.bedtools)
			for i, arg := range args {
				if arg == "A" {
					args[i] = b.sorted(file)
				} else if path, ok := inputs[arg]; ok {
					args[i] = path
				}
			}
			bedtools := b.command("bedtools", args...)
			bedtools.Stdout, bedtools.Stderr = out, os.Stderr
			return errors.Join(bedtools.Run(), out.Close())
		})
	}}.once()
	totals := make([]float64, 2)
	for i := 0; i < len(files) && err == nil; i++ {
		err = addUp(totals, b.sorted(files[i])+".out", t.columns)
	}
	peer.answer = (answer{totals})
	if err != nil {
		return fmt.Errorf("%s, bedtools: %w", t.name, err)
	}
	return b.chase(t.name, s.query(fmt.Sprintf("aggregate(apply(%s, checksum, %s), count(*), sum(checksum))", t.afl, t.checksum)), peer)
}

// addUp adds a file's lines to totals[0], and two of its columns to totals[1].
func addUp(totals []float64, path string, columns [2]int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		fields := strings.Split(lines.Text(), "\t")
		totals[0]++
		for _, column := range columns {
			value, err := strconv.ParseFloat(fields[column], 64)
			if err != nil {
				return err
			}
			totals[1] += value
		}
	}
	return lines.Err()
}
