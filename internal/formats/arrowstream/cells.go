package arrowstream

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/cellstream"
)

// Cells returns the rest of the stream as arrayd's own stream of cells, which the engine knows how to keep, check and store
// on all cores. The columns take the order and the types of those with their names in wanted. Any others come last, as they are.
func (r *Reader) Cells(wanted []formats.Column) io.Reader {
	t := &transcoder{reader: r, order: make([]int, len(r.Columns))}
	places := map[string]int{}
	for place, column := range wanted {
		places[column.Name] = place - len(wanted) // negative, and so before a name that is not there
	}
	for c, column := range r.Columns {
		t.order[c] = c
		if place, isWanted := places[column.Name]; isWanted {
			r.Columns[c].Type = wanted[place+len(wanted)].Type
		}
	}
	slices.SortStableFunc(t.order, func(a, b int) int { return places[r.Columns[a].Name] - places[r.Columns[b].Name] })
	var header []formats.Column
	for _, c := range t.order {
		header = append(header, r.Columns[c])
	}
	t.unread.Reset(cellstream.AppendHeader(nil, header))
	return t
}

type transcoder struct {
	reader *Reader
	// order has the reader's column for each column of the stream of cells.
	order   []int
	ordered chunk.Batch
	encoder cellstream.Encoder
	frames  []byte
	unread  bytes.Reader
	ended   bool
}

func (t *transcoder) Read(p []byte) (int, error) {
	if t.unread.Len() == 0 && !t.ended {
		if err := t.encodeNext(); err != nil {
			return 0, err
		}
		t.unread.Reset(t.frames)
	}
	return t.unread.Read(p)
}

func (t *transcoder) encodeNext() error {
	b, err := t.reader.Next()
	if errors.Is(err, io.EOF) {
		t.frames, t.ended = []byte(cellstream.End), true
		return nil
	}
	if err != nil {
		return err
	}
	t.ordered.Len, t.ordered.Cols = b.Len, t.ordered.Cols[:0]
	for _, c := range t.order {
		t.ordered.Cols = append(t.ordered.Cols, b.Cols[c])
	}
	t.frames = t.encoder.Append(t.frames[:0], &t.ordered)
	return nil
}
