package matrixfile

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/formats"
	"arrayd/internal/genome/region"
)

// mostAlignedRegions bounds the regions that are held in memory. A larger matrix is sorted by the server.
const mostAlignedRegions = 1 << 22

// Aligned is a sink that tries to make a matrix without a sort.
//
// The samples of a map all have the same regions, in the same order. Each sample's values on a
// chromosome are then a column of the matrix as they come. So the regions are kept once, in memory,
// and the values in a temporary file. If a sample turns out to have other regions, or they are out
// of order, the sink gives up, and only goes on noting which samples there are.
type Aligned struct {
	// HasGivenUp is set if the cells must be sorted after all.
	HasGivenUp bool
	// Sids has the samples that have any cell.
	Sids Sids

	valueType   array.Type
	chromosomes map[string]*alignedChromosome
	regions     int

	scratch      *os.File
	scratchBytes int64
	starts       []bool
	encoded      []byte
	flat         chunk.Vector
}

type alignedChromosome struct {
	// regions has the columns of a cell, of which only those from left to x and any name are filled.
	regions chunk.Batch
	samples map[string]*sampleValues
	// order has the places of the regions in the order of the matrix.
	order []int32
}

// sampleValues is the values of one sample on one chromosome, which are those of its first regions.
type sampleValues struct {
	cells int
	// pieces are in the temporary file. Reading takes them from the front, and leaves the rest of one in current.
	pieces  []extent
	current chunk.Batch
	used    int
}

type extent struct {
	offset int64
	size   int
}

// regionColumns has the coordinates that tell the regions of a chromosome apart, in the order in which they sort.
var regionColumns = RegionKey[1:]

// NewAligned returns a sink for values of the given type. It keeps them in scratch, which is empty.
func NewAligned(scratch *os.File, valueType array.Type) *Aligned {
	return &Aligned{scratch: scratch, valueType: valueType, Sids: Sids{}, chromosomes: map[string]*alignedChromosome{}}
}

// Write takes cells in any order.
func (a *Aligned) Write(cells *chunk.Batch) error {
	a.starts = formats.MarkChanges(a.starts, cells, region.Sid, region.Chr)
	for run := range formats.Runs(cells, a.starts) {
		sid := a.Sids.note(&run.Cols[region.Sid], 0)
		if a.HasGivenUp {
			continue
		}
		if err := a.add(sid, run); err != nil {
			return err
		}
	}
	return nil
}

// add takes cells of one sample on one chromosome.
func (a *Aligned) add(sid string, run *chunk.Batch) error {
	name := run.Cols[region.Chr].Text(0)
	chromosome := a.chromosomes[name]
	if chromosome == nil {
		chromosome = &alignedChromosome{samples: map[string]*sampleValues{}}
		a.chromosomes[strings.Clone(name)] = chromosome
	}
	sample := chromosome.samples[sid]
	if sample == nil {
		sample = new(sampleValues)
		chromosome.samples[sid] = sample
	}
	known := min(run.Len, chromosome.regions.Len-sample.cells)
	a.regions += run.Len - known
	if run.Cols[region.Chr].IsNull(0) || a.regions > mostAlignedRegions || !a.matches(run, known, &chromosome.regions, sample.cells) || !chromosome.extend(run, known) {
		a.HasGivenUp, a.chromosomes = true, nil
		return nil
	}
	sample.cells += run.Len
	return a.keepValues(sample, run)
}

// matches reports whether the first n cells of a run are the regions from the given one on.
func (a *Aligned) matches(run *chunk.Batch, n int, regions *chunk.Batch, from int) bool {
	if n == 0 {
		return true
	}
	for _, c := range regionColumns {
		got, want := run.Cols[c].Flat(n, &a.flat).Slice(0, n), regions.Cols[c].Slice(from, from+n)
		if hasNulls(&got) || !slices.Equal(got.Ints, want.Ints) || !slices.Equal(got.Floats, want.Floats) || !slices.Equal(got.Texts, want.Texts) {
			return false
		}
	}
	return true
}

func hasNulls(v *chunk.Vector) bool { return len(v.Nulls) > 0 && slices.Max(v.Nulls) > 0 }

// extend adds the regions of a run from the given cell on, unless one lacks a coordinate.
func (c *alignedChromosome) extend(run *chunk.Batch, from int) bool {
	added := chunk.Batch{Len: run.Len, Cols: slices.Clone(run.Cols)}
	added.Cols[region.Chr], added.Cols[region.Sid], added.Cols[valueColumn] = chunk.Vector{}, chunk.Vector{}, chunk.Vector{}
	c.regions.Append(&added, from, run.Len)
	return !slices.ContainsFunc(regionColumns, func(k int) bool { return hasNulls(&run.Cols[k]) })
}

// sort sets c.order, and reports whether the regions are distinct and nearly in order. Only those
// with one start may need to change places, as they do because strands sort by their labels.
func (c *alignedChromosome) sort() bool {
	const mostMoved = 1024
	compare := func(i, j int32) (order int) {
		for k := 0; k < len(regionColumns) && order == 0; k++ {
			v := &c.regions.Cols[regionColumns[k]]
			order = v.Compare(int(i), v, int(j))
		}
		return order
	}
	c.order = make([]int32, c.regions.Len)
	for i := range c.order {
		c.order[i] = int32(i)
	}
	lefts := &c.regions.Cols[region.Left]
	for from := 0; from < len(c.order); {
		to := from + 1
		for to < len(c.order) && lefts.Compare(from, lefts, to) == 0 {
			to++
		}
		tied := c.order[from:to]
		if to < len(c.order) && lefts.Compare(from, lefts, to) > 0 || len(tied) > mostMoved && !slices.IsSortedFunc(tied, compare) {
			return false
		}
		slices.SortFunc(tied, compare)
		for i := 1; i < len(tied); i++ {
			if compare(tied[i-1], tied[i]) == 0 {
				return false
			}
		}
		from = to
	}
	return true
}

// nextRows returns the order among themselves of at least n regions from the given one on, or of all
// that are left. None of them changes places with a later one.
func (c *alignedChromosome) nextRows(dst []int32, from, n int) []int32 {
	end := min(from+n, len(c.order))
	for i := from; i < end; i++ {
		dst, end = append(dst, c.order[i]-int32(from)), max(end, int(c.order[i])+1)
	}
	return dst
}

// keepValues writes short pieces, since one of every sample is in memory while the matrix is written.
func (a *Aligned) keepValues(sample *sampleValues, run *chunk.Batch) error {
	const pieceCells = 1024
	a.encoded = a.encoded[:0]
	for from := 0; from < run.Len; from += pieceCells {
		to, start := min(from+pieceCells, run.Len), len(a.encoded)
		a.encoded = block.AppendBatch(a.encoded, &chunk.Batch{Len: to - from, Cols: []chunk.Vector{run.Cols[valueColumn].Slice(from, to)}})
		sample.pieces = append(sample.pieces, extent{a.scratchBytes + int64(start), len(a.encoded) - start})
	}
	a.scratchBytes += int64(len(a.encoded))
	_, err := a.scratch.Write(a.encoded)
	return err
}

// Close settles HasGivenUp.
func (a *Aligned) Close() error {
	for _, chromosome := range a.chromosomes {
		a.HasGivenUp = a.HasGivenUp || !chromosome.sort()
	}
	return nil
}

// WriteRows gives the rows of the matrix to the sink of [Table.NewRegionSink].
func (a *Aligned) WriteRows(out formats.Sink, columns []Sample) error {
	step := max(1, batchValues/(len(columns)+1))
	values := make([]chunk.Vector, len(columns))
	var regions, rows, sorted chunk.Batch
	var order []int32
	for _, name := range slices.Sorted(maps.Keys(a.chromosomes)) {
		chromosome := a.chromosomes[name]
		for from := 0; from < chromosome.regions.Len; from += len(order) {
			order = chromosome.nextRows(order[:0], from, step)
			regions.View(&chromosome.regions, from, from+len(order))
			for i, column := range columns {
				if err := a.readValues(&values[i], cmp.Or(chromosome.samples[column.Sid], new(sampleValues)), regions.Len); err != nil {
					return err
				}
			}
			rows.Len, rows.Cols = regions.Len, append(rows.Cols[:0], chunk.Vector{Type: array.String, Const: true, Texts: []string{name}})
			rows.Cols = append(append(append(rows.Cols, regions.Cols[region.Left:region.Strand+1]...), regions.Cols[valueColumn+1:]...), values...)
			sorted.Gather(&rows, order)
			if err := out.Write(&sorted); err != nil {
				return err
			}
		}
		delete(a.chromosomes, name)
	}
	return nil
}

// readValues makes v a sample's next n values, with nulls after its last.
func (a *Aligned) readValues(v *chunk.Vector, sample *sampleValues, n int) error {
	v.Reset(a.valueType, 0)
	for n > 0 {
		if sample.used == sample.current.Len && len(sample.pieces) == 0 {
			a.flat.SetConst(array.Value{Type: a.valueType, Null: 1})
			v.Append(&a.flat, 0, n)
			return nil
		}
		if sample.used == sample.current.Len {
			if err := a.readPiece(sample); err != nil {
				return err
			}
		}
		taken := min(n, sample.current.Len-sample.used)
		v.Append(&sample.current.Cols[0], sample.used, sample.used+taken)
		sample.used, n = sample.used+taken, n-taken
	}
	return nil
}

func (a *Aligned) readPiece(sample *sampleValues) error {
	piece := sample.pieces[0]
	sample.pieces, sample.used = sample.pieces[1:], 0
	a.encoded = slices.Grow(a.encoded[:0], piece.size)[:piece.size]
	if _, err := a.scratch.ReadAt(a.encoded, piece.offset); err != nil {
		return err
	}
	return block.DecodeBatch(&sample.current, a.encoded)
}
