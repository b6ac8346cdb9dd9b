package regionsink

import (
	"fmt"
	"math"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/bbi"
	"arrayd/internal/genome/region"
)

var bigWig = &Format{
	Name: "bigWig", Endings: []string{".bw", ".bigWig"}, IsSignal: true, IsBrief: true,
	arrange: func(*Layout) error { return nil },
	newIndexedSink: func(l *Layout, out bbi.Storage) (formats.Sink, error) {
		file, err := bbi.NewWigWriter(out, l.sizes)
		return &wigSink{file: file}, err
	},
}

// wigSink writes the regions that have a value. Bases without one are what bigWig leaves out.
type wigSink struct {
	file *bbi.WigWriter
	err  error
}

func (s *wigSink) Write(regions *chunk.Batch) error {
	chromosomes, lefts, rights, values := &regions.Cols[region.Chr], &regions.Cols[region.Left], &regions.Cols[region.Right], &regions.Cols[region.Rank]
	for i := 0; i < regions.Len && s.err == nil; i++ {
		switch value := numberAt(values, i); {
		case math.IsNaN(value):
		case chromosomes.IsNull(i) || !isPosition(lefts, i) || !isPosition(rights, i):
			s.err = errNoPlace(formats.TextOf(chromosomes, i), formats.TextOf(lefts, i), formats.TextOf(rights, i))
		case math.Abs(value) > math.MaxFloat32:
			s.err = fmt.Errorf("%s:%d-%d has the value %g, which bigWig's 32 bits cannot hold", chromosomes.Text(i), lefts.Int(i), rights.Int(i), value)
		default:
			s.err = s.file.Add(chromosomes.Text(i), lefts.Int(i), rights.Int(i), float32(value))
		}
	}
	return s.err
}

func (s *wigSink) Close() error {
	if s.err != nil {
		return nil //nolint:nilerr // Write has reported it
	}
	return s.file.Close()
}

func isPosition(v *chunk.Vector, i int) bool { return v.Type.IsInteger() && !v.IsNull(i) }

func errNoPlace(chromosome, left, right string) error {
	return fmt.Errorf("the region %q %q %q needs a chromosome and two integers as its place", chromosome, left, right)
}

// numberAt returns a number of any type, and NaN for a null.
func numberAt(v *chunk.Vector, i int) float64 {
	switch {
	case v.IsNull(i):
		return math.NaN()
	case v.Type.Kind() == array.FloatKind:
		return v.Float(i)
	case v.Type == array.Uint64:
		return float64(uint64(v.Int(i)))
	}
	return float64(v.Int(i))
}
