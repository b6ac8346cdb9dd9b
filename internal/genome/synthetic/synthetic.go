// Package synthetic makes up BED files that look like peak calls on a human genome: most
// regions lie near sites that samples share, and their lengths have a long tail.
// The same seed gives the same files.
package synthetic

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// chromosomeEnds are where the 22 autosomes end, in megabases, if they are laid end to end.
var chromosomeEnds = []int{248, 490, 688, 878, 1059, 1229, 1388, 1533, 1671, 1804, 1939, 2072, 2186, 2293, 2394, 2484, 2567, 2647, 2705, 2769, 2815, 2865}

const megabase = 1_000_000

var (
	cellLines = []string{"k562", "hela-s3", "gm12878", "hepg2"}
	assays    = []string{"chipseq", "dnase", "chiapet"}
)

// Study is a made-up set of samples. Its methods may be called concurrently.
type Study struct {
	seed  uint64
	sites []place
}

type place struct{ chromosome, base int }

// NewStudy returns a study whose samples share the given number of sites.
func NewStudy(seed uint64, sites int) *Study {
	s := &Study{seed: seed}
	random := rand.New(rand.NewPCG(seed, math.MaxUint64))
	for range sites {
		s.sites = append(s.sites, anywhere(random))
	}
	return s
}

func anywhere(random *rand.Rand) place {
	base := random.IntN(chromosomeEnds[len(chromosomeEnds)-1] * megabase)
	before, _ := slices.BinarySearch(chromosomeEnds, base/megabase+1)
	if before > 0 {
		base -= chromosomeEnds[before-1] * megabase
	}
	return place{chromosome: before + 1, base: base}
}

// BED returns the unsorted BED6 text of a sample.
func (s *Study) BED(sample, regions int) []byte {
	const sharedPart, jitter, shortest, giantOneIn = 0.8, 100, 20, 5000
	random := rand.New(rand.NewPCG(s.seed, uint64(sample)))
	var text []byte
	for range regions {
		start := anywhere(random)
		if random.Float64() < sharedPart {
			rank := random.Float64()
			start = s.sites[int(rank*rank*float64(len(s.sites)))] // squaring makes a few sites popular
			start.base = max(start.base+int(random.NormFloat64()*jitter), 0)
		}
		length := shortest + int(math.Exp(5.7+0.8*random.NormFloat64()))
		if random.IntN(giantOneIn) == 0 {
			length += random.IntN(2 * megabase)
		}
		text = appendRegion(text, random, start, length)
	}
	return text
}

// Sizes returns the text of a chrom.sizes file. Each chromosome has room for the longest region that can start at its end.
func (s *Study) Sizes() []byte {
	const spareMegabases = 3
	var text []byte
	start := 0
	for i, end := range chromosomeEnds {
		text, start = fmt.Appendf(text, "chr%d\t%d\n", i+1, (end-start+spareMegabases)*megabase), end
	}
	return text
}

// appendRegion appends a line with a random score and strand.
func appendRegion(text []byte, random *rand.Rand, start place, length int) []byte {
	text = strconv.AppendInt(append(text, "chr"...), int64(start.chromosome), 10)
	text = strconv.AppendInt(append(text, '\t'), int64(start.base), 10)
	text = strconv.AppendInt(append(text, '\t'), int64(start.base+length), 10)
	text = strconv.AppendFloat(append(text, "\t.\t"...), float64(random.IntN(10_000))/10_000, 'f', 4, 64)
	return append(text, '\t', "+-."[random.IntN(3)], '\n')
}

// Shape makes up samples.
type Shape interface {
	BED(sample, regions int) []byte
}

// WriteSamples makes a folder with a BED file and a .meta file for the samples first to last.
func WriteSamples(shape Shape, folder string, first, last, regions int) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	var writers errgroup.Group
	writers.SetLimit(runtime.GOMAXPROCS(0))
	for sample := first; sample <= last; sample++ {
		writers.Go(func() error {
			path := filepath.Join(folder, fmt.Sprintf("s%05d.bed", sample))
			metadata := fmt.Appendf(nil, "cell\t%s\ntype\t%s\n", cellLines[sample%len(cellLines)], assays[sample%len(assays)])
			return errors.Join(os.WriteFile(path, shape.BED(sample, regions), 0o666), os.WriteFile(path+".meta", metadata, 0o666))
		})
	}
	return writers.Wait()
}

// WriteSamples writes the study's samples 1 to count.
func (s *Study) WriteSamples(folder string, count, regions int) error {
	return WriteSamples(s, folder, 1, count, regions)
}
