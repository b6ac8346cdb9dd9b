package block

import (
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
)

// Shortcuts lets a [Reader] give some columns in a form that costs less than their values, wherever their
// encodings allow it. Such a vector has Type 0, as if it were left out, and none of its cells is null.
type Shortcuts struct {
	// Summed is columns of which only the sums are wanted, over cells that agree in the other wanted columns.
	// Where those others are constant, a batch may have any number of cells, and these columns one value each: the sum.
	Summed []int
	// Coded is columns of texts that may come as a dictionary: Texts has its words, and Ints each cell's place among them.
	Coded []int
	// LongBatches is for a consumer that gains nothing from constant coordinates. A dense block's short rows then share batches.
	LongBatches bool
	// Int32s is dimensions that may come in 32 bits, where they are from 0 to 2^31 - 2. [Int32sOf] finds those in the memory of Ints.
	Int32s []int
}

// readCodes returns the given cells of a coded column.
func (r *Reader) readCodes(c int, cells codec.Cells) (chunk.Vector, error) {
	codes := &r.decoded[c]
	codes.Reset(array.Int64, cells.Len())
	words, err := r.columns[c].ReadCodes(codes.Ints, cells)
	return chunk.Vector{Ints: codes.Ints, Texts: words}, err
}

// fewestTotalled is the least cells that are worth a total.
const fewestTotalled = 128

// emitTotals emits a span as totals if it can, and reports whether it has.
func (r *Reader) emitTotals(span codec.Span) (done bool, err error) {
	if len(r.Shortcuts.Summed) == 0 || span.To-span.From < fewestTotalled || len(r.filters) > 1 {
		return false, nil
	}
	var filter *codec.Filter
	if len(r.filters) == 1 {
		filter = &r.filters[0]
		if len(r.Shortcuts.Summed) > 1 || !filter.IsRangeOf(&r.columns[r.Shortcuts.Summed[0]]) {
			return false, nil
		}
	}
	if err := r.flush(); err != nil {
		return false, err
	}
	if err := r.openWanted(); err != nil || !r.canTotal(span) {
		return false, err
	}
	for span.From < span.To && err == nil {
		run := codec.Span{From: span.From, To: min(span.To, r.runEnd(span.From))}
		span.From, err = run.To, r.emitTotal(run, filter)
	}
	return true, err
}

func (r *Reader) canTotal(span codec.Span) bool {
	for _, c := range r.wanted {
		if slices.Contains(r.Shortcuts.Summed, c) {
			if !r.columns[c].CanTotal(span) {
				return false
			}
		} else if r.info.Columns[c].form != constant && !slices.Contains(r.inRuns, c) {
			return false
		}
	}
	return true
}

// emitTotal emits the batch for cells that share their values in r.inRuns, unless none passes the filter.
func (r *Reader) emitTotal(run codec.Span, filter *codec.Filter) error {
	for _, c := range r.wanted {
		if slices.Contains(r.Shortcuts.Summed, c) {
			r.batch.Len = r.columns[c].Total(&r.decoded[c], run, filter)
			r.batch.Cols[c] = r.decoded[c]
		} else if err := r.readColumn(c, codec.Cells{Span: run}, run.From); err != nil {
			return err
		}
	}
	if r.batch.Len == 0 {
		return nil
	}
	return r.emit(&r.batch)
}
