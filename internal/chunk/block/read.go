package block

import (
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
)

const (
	// longRun is the mean length from which runs are worth a batch each.
	longRun = 128
	// longSpan is the length from which a span of cells is worth a batch of its own.
	longSpan = 256
)

// Read emits, in order, those of cells from to to-1 for which all the conditions hold.
//
// A batch has every column of the block; those that columns does not set have Type 0. It is lent
// until emit returns, is never empty, and has at most [chunk.BatchSize] cells if any column is
// wanted. A column is Const if it is constant in the block. So is a leading dimension with long
// runs, unless the conditions leave few cells of each.
func (r *Reader) Read(from, to int, columns []bool, conds []*where.Condition, emit func(*chunk.Batch) error) error {
	if from >= to {
		return nil
	}
	if err := r.narrow(codec.Span{From: from, To: to}, conds); err != nil || len(r.spans) == 0 {
		return err
	}
	r.wanted, r.selection, r.emit = r.wanted[:0], r.selection[:0], emit
	for c, wanted := range columns {
		if wanted {
			r.wanted = append(r.wanted, c)
		}
	}
	r.batch.Reset(len(r.info.Columns))
	if len(r.wanted) == 0 {
		return r.emitCount()
	}
	for _, span := range r.spans {
		if err := r.readSpan(span); err != nil {
			return err
		}
	}
	return r.flush()
}

// narrow sets r.spans to the parts of whole that the index, runs and zones do not rule out,
// and r.filters to the conditions that must still be tested there.
func (r *Reader) narrow(whole codec.Span, conds []*where.Condition) error {
	r.spans, r.filters = r.spans[:0], r.filters[:0]
	if r.info.Judge(conds) != where.None {
		r.spans = append(r.spans, whole)
	}
	// Dimensions go first: they may leave nothing for which to fetch an attribute.
	for _, dimensions := range [...]bool{true, false} {
		for _, cond := range conds {
			if len(r.spans) > 0 && (cond.Column < len(r.info.First)) == dimensions {
				if err := r.narrowBy(cond); err != nil {
					return err
				}
			}
		}
	}
	read := countPieces(r.spans...)
	r.Stats.PiecesRead += read
	r.Stats.PiecesSkipped += countPieces(whole) - read
	return nil
}

func (r *Reader) narrowBy(cond *where.Condition) error {
	if r.info.Columns[cond.Column].judge(cond) == where.All {
		return nil
	}
	column, err := r.column(cond.Column)
	if err != nil {
		return err
	}
	narrowed, exact, err := column.Narrow(r.spare[:0], r.spans, cond)
	r.spans, r.spare = narrowed, r.spans
	if err != nil || exact {
		return err
	}
	filter, err := column.Filter(cond)
	r.filters = append(r.filters, filter)
	return err
}

// countPieces returns the number of pieces that ascending spans touch.
func countPieces(spans ...codec.Span) int64 {
	count, next := 0, 0
	for _, span := range spans {
		end := (span.To-1)/codec.PieceCells + 1
		count, next = count+end-max(next, span.From/codec.PieceCells), end
	}
	return int64(count)
}

// window returns the first part of a span that is tested at once. Later parts start on a piece.
func window(span codec.Span) codec.Span {
	if span.To-span.From > chunk.BatchSize {
		span.To = span.From - span.From%codec.PieceCells + chunk.BatchSize
	}
	return span
}

// selectCells adds to r.selection the cells of the span that pass the filters.
func (r *Reader) selectCells(span codec.Span) (err error) {
	if len(r.filters) == 0 {
		r.selection = kernel.AppendIndexes(r.selection, span.From, span.To)
		return nil
	}
	start, cells := len(r.selection), codec.Cells{Span: span}
	for f := range r.filters {
		if r.selection, err = r.filters[f].Append(r.selection[:start], cells); err != nil || len(r.selection) == start {
			return err
		}
		if len(r.selection)-start < cells.Len() {
			cells = codec.Cells{Only: r.selection[start:]}
		}
	}
	return nil
}

func (r *Reader) emitCount() error {
	for _, span := range r.spans {
		if len(r.filters) == 0 {
			r.batch.Len += span.To - span.From
			continue
		}
		for span.From < span.To {
			part := window(span)
			r.selection = r.selection[:0]
			if err := r.selectCells(part); err != nil {
				return err
			}
			r.batch.Len, span.From = r.batch.Len+len(r.selection), part.To
		}
	}
	if r.batch.Len == 0 {
		return nil
	}
	return r.emit(&r.batch)
}

// readSpan emits a span's cells, or leaves them in r.selection to share a batch with later ones.
func (r *Reader) readSpan(span codec.Span) error {
	if done, err := r.emitTotals(span); done || err != nil {
		return err
	}
	if len(r.filters) == 0 && (len(r.spans) == 1 || span.To-span.From >= longSpan) {
		if err := r.flush(); err != nil {
			return err
		}
		return r.emitSpan(span)
	}
	for span.From < span.To {
		part, before := window(span), len(r.selection)
		if err := r.selectCells(part); err != nil {
			return err
		}
		if len(r.selection) > chunk.BatchSize {
			if err := r.emitSelection(r.selection[:before]); err != nil {
				return err
			}
			r.selection = slices.Delete(r.selection, 0, before)
		}
		span.From = part.To
	}
	return nil
}

func (r *Reader) flush() error {
	selection := r.selection
	r.selection = r.selection[:0]
	return r.emitSelection(selection)
}

// openWanted opens the wanted columns, now that some cell needs them, and sets r.inRuns.
func (r *Reader) openWanted() error {
	r.inRuns = r.inRuns[:0]
	leading := true
	for _, c := range r.wanted {
		column, err := r.column(c)
		if err != nil {
			return err
		}
		if r.info.Columns[c].form != constant {
			leading = leading && c < len(r.info.First) && column.MeanRun() >= r.shortestRun(c)
			if leading {
				r.inRuns = append(r.inRuns, c)
			}
		}
	}
	return nil
}

// shortestRun returns the mean length from which a dimension's runs get a batch each.
func (r *Reader) shortestRun(dimension int) int {
	if r.Shortcuts.LongBatches && r.info.Columns[dimension].form == dense {
		return chunk.BatchSize / 2
	}
	return longRun
}

// runEnd returns the cell up to which all of r.inRuns keep the value they have in the given one.
func (r *Reader) runEnd(cell int) int {
	end := r.info.Cells
	for _, c := range r.inRuns {
		end = min(end, r.columns[c].RunEnd(cell))
	}
	return end
}

func (r *Reader) emitSpan(span codec.Span) error {
	if err := r.openWanted(); err != nil {
		return err
	}
	for span.From < span.To {
		part := window(codec.Span{From: span.From, To: min(span.To, r.runEnd(span.From))})
		if err := r.emitCells(codec.Cells{Span: part}, part.From); err != nil {
			return err
		}
		span.From = part.To
	}
	return nil
}

func (r *Reader) emitSelection(cells []int32) error {
	if len(cells) == 0 {
		return nil
	}
	if err := r.openWanted(); err != nil {
		return err
	}
	if !r.hasLongRuns(cells) {
		r.inRuns = r.inRuns[:0]
	}
	for len(cells) > 0 {
		n := r.firstRun(cells)
		if err := r.emitCells(codec.Cells{Only: cells[:n]}, int(cells[0])); err != nil {
			return err
		}
		cells = cells[n:]
	}
	return nil
}

// firstRun returns how many of the cells lie in the same run as the first.
func (r *Reader) firstRun(cells []int32) int {
	n, _ := slices.BinarySearch(cells, int32(r.runEnd(int(cells[0]))))
	return n
}

// hasLongRuns reports whether cutting the cells at runs would leave batches of a fair size.
func (r *Reader) hasLongRuns(cells []int32) bool {
	for allowed := max(len(cells)/longRun, 1); allowed > 0 && len(cells) > 0; allowed-- {
		cells = cells[r.firstRun(cells):]
	}
	return len(cells) == 0
}

// emitCells emits one batch. Its cells, of which first is the first, share their values in r.inRuns.
func (r *Reader) emitCells(cells codec.Cells, first int) error {
	r.batch.Len = cells.Len()
	for _, c := range r.wanted {
		if err := r.readColumn(c, cells, first); err != nil {
			return err
		}
	}
	return r.emit(&r.batch)
}

func (r *Reader) readColumn(c int, cells codec.Cells, first int) (err error) {
	column, v := &r.columns[c], &r.decoded[c]
	switch {
	case slices.Contains(r.inRuns, c):
		var coordinate int64
		coordinate, err = column.Int(first)
		v.SetConst(array.Value{Type: array.Int64, Int: coordinate})
	case column.HasCodes() && slices.Contains(r.Shortcuts.Coded, c):
		r.batch.Cols[c], err = r.readCodes(c, cells)
		return err
	case r.canRead32(c, cells):
		r.batch.Cols[c], err = r.read32(c, cells.Span)
		return err
	case cells.Only == nil && r.info.Columns[c].form == dense && slices.Contains(r.Shortcuts.Strided, c):
		g := r.info.grid(c)
		g.Start += int64(first)
		SetGrid(v, g)
	case cells.Only == nil && column.Repeats():
		v = &chunk.Vector{Type: array.Int64, Ints: column.Lend(cells.Span)}
	case c > 0:
		err = column.Read(v, cells, &r.batch.Cols[c-1])
	default:
		err = column.Read(v, cells, nil)
	}
	r.batch.Cols[c] = *v
	return err
}
