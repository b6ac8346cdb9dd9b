package matrixfile

import (
	"cmp"
	"errors"
	"io"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/genome/region"
)

// pivot is a sink that gathers the cells of each region, which arrive together, into one row of a matrix.
type pivot struct {
	out formats.Sink
	// rows has not been written. Its columns from firstSample on are samples.
	rows        chunk.Batch
	firstSample int
	places      *samplePlaces
	starts      rowStarts
}

// NewPivot returns a sink of cells that are sorted by [RegionKey], whose samples are all among the columns.
func (t Table) NewPivot(out io.Writer, columns []Sample) formats.Sink {
	p := &pivot{out: t.NewRegionSink(out, columns), firstSample: len(t.RowHeadings()), places: newSamplePlaces(columns)}
	p.rows.Reset(p.firstSample + len(columns))
	return p
}

func (p *pivot) Write(cells *chunk.Batch) error {
	values := &cells.Cols[valueColumn]
	for i, isStart := range p.starts.mark(cells, RegionKey) {
		if isStart {
			if err := p.startRow(cells, i); err != nil {
				return err
			}
		}
		place, isKnown := p.places.find(&cells.Cols[region.Sid], i)
		if !isKnown {
			return errors.New("a sample was added while the matrix was written: export it again")
		}
		sample, row := &p.rows.Cols[p.firstSample+place], p.rows.Len-1
		switch {
		case sample.Nulls[row] == 0:
			return errTwoValues(cells, i)
		case values.IsNull(i):
		case values.Type.Kind() == array.FloatKind:
			sample.Nulls[row], sample.Floats[row] = 0, values.Float(i)
		default:
			sample.Nulls[row], sample.Ints[row] = 0, values.Int(i)
		}
	}
	return nil
}

// startRow adds a row for the region of cell i, in which every sample is null.
func (p *pivot) startRow(cells *chunk.Batch, i int) error {
	room := max(1, batchValues/len(p.rows.Cols))
	if p.rows.Len == room {
		if err := p.flush(); err != nil {
			return err
		}
	}
	if p.rows.Len == 0 {
		for c := p.firstSample; c < len(p.rows.Cols); c++ {
			p.rows.Cols[c].Reset(cells.Cols[valueColumn].Type, room)
			for row := range room {
				p.rows.Cols[c].SetNull(row, 0)
			}
		}
	}
	appendRegion(p.rows.Cols[:p.firstSample], cells, i)
	p.rows.Len++
	return nil
}

func (p *pivot) flush() error {
	var written chunk.Batch
	written.View(&p.rows, 0, p.rows.Len)
	err := p.out.Write(&written)
	p.rows.Reset(len(p.rows.Cols))
	return err
}

func (p *pivot) Close() error { return cmp.Or(p.flush(), p.out.Close()) }
