package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

func init() {
	suites["reads"] = suite{"a BAM of 10 million reads beside bedtools, and 50,000 cells as a matrix under --memory 1GiB (see -fraction)", func(b *bench) error {
		return errors.Join(b.raceBAM(), b.measureCells())
	}}
}

const readChromosomes, readChromosomeBases = 20, 150_000_000

// writeThrough makes a file of what a program prints when it is fed some text.
func writeThrough(program *exec.Cmd, path string, feed func(*bufio.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	program.Stdout, program.Stderr = file, os.Stderr
	input, err := program.StdinPipe()
	if err == nil {
		err = program.Start()
	}
	if err != nil {
		return err
	}
	text := bufio.NewWriterSize(input, 1<<20)
	feed(text)
	return errors.Join(text.Flush(), input.Close(), program.Wait())
}

// eachPlace visits so many random places of the genome, in order.
func eachPlace(random *rand.Rand, places int, visit func(chromosome, position int)) {
	count := places / readChromosomes
	for chromosome := 1; chromosome <= readChromosomes; chromosome++ {
		position := 0.0
		for range count {
			position += random.ExpFloat64() * readChromosomeBases / float64(count)
			visit(chromosome, int(position))
		}
	}
}

// writeReads writes sorted SAM, with reads of 50 bases and the names and qualities of an Illumina machine.
func (b *bench) writeReads(sam *bufio.Writer, reads int) {
	const bases = 50
	random := rand.New(rand.NewPCG(b.seed, 0))
	for chromosome := 1; chromosome <= readChromosomes; chromosome++ {
		fmt.Fprintf(sam, "@SQ\tSN:chr%d\tLN:%d\n", chromosome, 2*readChromosomeBases)
	}
	var sequence, quality [bases]byte
	eachPlace(random, reads, func(chromosome, position int) {
		for i := range bases {
			bits := random.Uint32()
			sequence[i], quality[i] = "ACGT"[bits&3], "FFFFFF:,"[bits>>2&7]
		}
		fmt.Fprintf(sam, "A00123:45:HXXXXDSXX:%d:%d:%d:%d\t%d\tchr%d\t%d\t%d\t%dM\t*\t0\t0\t%s\t%s\tNM:i:0\tMD:Z:%[9]d\n",
			1+random.IntN(4), 1101+random.IntN(600), 1000+random.IntN(30_000), 1000+random.IntN(30_000),
			16*random.IntN(2), chromosome, position+1, min(42, random.IntN(200)), bases, sequence[:], quality[:])
	})
}

func bamReads() int { return scaled(10_000_000) }

func (b *bench) readsFile() (string, error) {
	return b.input(bamReads(), "reads.bam", func(path string) error {
		return writeThrough(b.command("samtools", "view", "-b", "-@", "2"), path, func(sam *bufio.Writer) { b.writeReads(sam, bamReads()) })
	})
}

func (b *bench) raceBAM() error {
	const name = "load; bamtobed prints"
	if !b.only.MatchString(name) {
		return nil
	}
	path, err := b.readsFile()
	if err != nil {
		return err
	}
	// The run that gives the answer also warms the system's cache. The one that is timed prints to the null device.
	sums, err := sumsOfBED(b.command("bedtools", "bamtobed", "-i", path))
	if err != nil {
		return err
	}
	peer, err := task{run: func() (answer, error) { return sums, b.command("bedtools", "bamtobed", "-i", path).Run() }}.once()
	if err != nil {
		return err
	}
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	printHeading(fmt.Sprintf("a BAM of %d reads", bamReads()), "arrayd", "bedtools")
	totals := s.query("aggregate(apply(A_RD, l, left, r, right), count(*), sum(l), sum(r), sum(mapq))")
	return b.chase(name, s.loadingDataset("A", path).inspectedBy(totals), peer)
}

// sumsOfBED returns the number of rows that a program prints, and the sums of their starts, ends and scores.
func sumsOfBED(program *exec.Cmd) (answer, error) {
	text, err := program.StdoutPipe()
	if err == nil {
		err = program.Start()
	}
	if err != nil {
		return nil, err
	}
	rows, sums, err := sumColumns(text, "#", 1, 2, 4)
	_, _ = io.Copy(io.Discard, text) // or else the program would never end
	return answer{append([]float64{rows}, sums...)}, errors.Join(err, program.Wait())
}

func sumColumns(text io.Reader, comment string, columns ...int) (rows float64, sums []float64, err error) {
	sums = make([]float64, len(columns))
	err = eachRow(text, comment, func(fields []string) error {
		rows++
		for i, column := range columns {
			value, err := strconv.ParseFloat(fields[column], 64)
			if err != nil {
				return err
			}
			sums[i] += value
		}
		return nil
	})
	return rows, sums, err
}

// The peaks of the cells lie at even steps, so that the generator can count the fragments in them.
const peakStep, peakBases = 20_000, 500

// writeFragments puts about half of the fragments in peaks, and returns how many overlap one.
func (b *bench) writeFragments(text *bufio.Writer, cells, fragments int) (inPeaks float64) {
	random, barcodes := rand.New(rand.NewPCG(b.seed, 1)), make([]string, cells)
	for i := range barcodes {
		for place := range 16 {
			barcodes[i] += string("ACGT"[uint32(i)*2654435761>>(2*place)&3]) // an odd factor gives each cell its own
		}
	}
	eachPlace(random, fragments, func(chromosome, position int) {
		// The first half of each step is squeezed into its peak, which keeps the order.
		left, within := position, position%peakStep
		if within < peakStep/2 {
			left += within*peakBases/(peakStep/2) - within
		}
		right := left + 50 + random.IntN(300)
		if start := (right - 1) / peakStep * peakStep; left < start+peakBases && start < readChromosomeBases {
			inPeaks++
		}
		fmt.Fprintf(text, "chr%d\t%d\t%d\t%s-1\t%d\n", chromosome, left, right, barcodes[random.IntN(cells)], 1+random.IntN(3))
	})
	return inPeaks
}

const cellFragments = 2000

func cellCount() int { return scaled(50_000) }

// fragmentsFile also returns how many of the fragments overlap a peak, which is kept in a file beside it.
func (b *bench) fragmentsFile() (path string, inPeaks float64, err error) {
	const countEnding = ".in-peaks"
	path, err = b.input(cellCount(), "fragments.tsv.gz", func(path string) error {
		err := writeThrough(b.command("bgzip", "-l", "1", "-@", "2"), path, func(text *bufio.Writer) {
			inPeaks = b.writeFragments(text, cellCount(), cellCount()*cellFragments)
		})
		return errors.Join(err, os.WriteFile(strings.TrimSuffix(path, unfinishedEnding)+countEnding, fmt.Append(nil, inPeaks), 0o666))
	})
	if err != nil {
		return "", 0, err
	}
	count, err := os.ReadFile(path + countEnding)
	if err == nil {
		inPeaks, err = strconv.ParseFloat(string(count), 64)
	}
	return path, inPeaks, err
}

func (b *bench) measureCells() error {
	if !b.only.MatchString("cells") {
		return nil
	}
	peaks, matrix := b.path("peaks.bed"), b.path("cells.mtx")
	var bed []byte
	for chromosome := 1; chromosome <= readChromosomes; chromosome++ {
		for left := 0; left < readChromosomeBases; left += peakStep {
			bed = fmt.Appendf(bed, "chr%d\t%d\t%d\n", chromosome, left, left+peakBases)
		}
	}
	fragments, inPeaks, err := b.fragmentsFile()
	if err := errors.Join(err, os.WriteFile(peaks, bed, 0o666)); err != nil {
		return err
	}
	s, err := b.serveNew("--memory", "1GiB")
	if err != nil {
		return err
	}
	defer s.stop()
	if err := s.load("PEAKS", peaks); err != nil {
		return err
	}
	loader, start := s.loader("--sample-by", "barcode", "CELLS", fragments), time.Now()
	if _, err := output(loader); err != nil {
		return err
	}
	loading := time.Since(start)
	export, err := s.exporting(matrix, "--value", "count", "region_map(PEAKS_RD, CELLS_RD, sparse:true)").once()
	if err != nil {
		return err
	}
	s.stop()
	fmt.Printf("\n%d cells of %d fragments, with --memory 1GiB: loaded in %s, and a sparse matrix in %s; peaks: the server %.0f MiB, the loader %.0f MiB\n",
		cellCount(), cellFragments, milliseconds(loading), milliseconds(export.time), peakMiB(s.process), peakMiB(loader))

	file, err := os.Open(matrix)
	if err != nil {
		return err
	}
	defer file.Close()
	rows, sums, err := sumColumns(file, "%", 2)
	entries := rows - 1 // the first row has the matrix's shape, with the number of entries in the place of a value
	return errors.Join(err, answer{{sums[0] - entries}}.check(answer{{inPeaks}}))
}
