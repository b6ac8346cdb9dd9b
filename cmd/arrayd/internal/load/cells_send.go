package load

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regionfile"
	"arrayd/internal/notice"
)

func (w *worker) dealToCells(p piece, rows *regionfile.Rows) error {
	err := rows.Sorted(&w.batch, func(chromosome string, batch *chunk.Batch) error {
		return w.cells.add(p.sample, p.number, chromosome, batch)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", shown(p.source.path), err)
	}
	return nil
}

// sendCells sends each cell as a sample, once all files have been read.
func (s *sender) sendCells(ctx context.Context) {
	if err := s.cells.sort(); err != nil {
		s.faults.fail(everywhere, fileError(s.files[0].path, err))
		return
	}
	s.matchCellRows()
	var taken atomic.Int64
	s.runWorkers(func(w *worker) {
		var fragments []fragment
		for next := taken.Add(1); next <= int64(len(s.cells.cells)) && !s.faults.failed(); next = taken.Add(1) {
			number, err := int(next-1), ctx.Err()
			if err == nil {
				fragments, err = s.cells.read(fragments[:0], s.cells.cells[number], &w.text)
			}
			if err == nil {
				err = w.sendCell(number, fragments)
			}
			if err != nil {
				s.faults.fail(everywhere, err)
			}
		}
	})
}

// matchCellRows gives each row of the sheet that has a barcode to the cells that it describes.
func (s *sender) matchCellRows() {
	var unmatched []*loadstream.Annotation
	var ambiguous []string
	for _, row := range s.cellRows {
		matches := 0
		for i, f := range s.files {
			if c := s.cells.byBarcode[i][row.barcode]; c != nil && (row.files == nil || slices.Contains(row.files, f)) {
				c.rows = append(c.rows, &row.Annotation)
				matches++
			}
		}
		switch {
		case matches == 0:
			unmatched = append(unmatched, &loadstream.Annotation{Source: row.Source, Keys: []loadstream.Pair{{Name: loadstream.BarcodeKey, Value: row.barcode}}})
		case matches > 1:
			ambiguous = append(ambiguous, fmt.Sprintf("%s: barcode %q matches %d cells, and each gets the row; tell them apart with a column named file", row.Source, row.barcode, matches))
		}
	}
	if len(unmatched) > 0 {
		s.options.Notices.Add(notice.Notice{Text: loadstream.Unmatched(unmatched), Doubt: len(unmatched) == len(s.cellRows)})
	}
	notice.TellFirst(s.options.Notices.Doubt, ambiguous)
}

func (w *worker) sendCell(number int, fragments []fragment) error {
	c := w.cells.cells[number]
	f := w.files[c.file]
	// The same barcode stands for different cells in different files.
	name := c.barcode
	if len(w.files) > 1 {
		name = f.sample + "#" + c.barcode
	}
	ofFile := slices.DeleteFunc(slices.Clone(w.findings[c.file].metadata), func(pair loadstream.Pair) bool { return pair.Name == loadstream.SampleKey })
	metadata := append([]loadstream.Pair{{Name: loadstream.SampleKey, Value: name}, {Name: loadstream.BarcodeKey, Value: c.barcode}}, ofFile...)
	for _, row := range c.rows {
		metadata = append(metadata, row.Metadata...)
	}
	sample := loadstream.Sample{Number: number, Source: shown(f.path), Features: fragmentFeatures, Metadata: metadata}
	w.frames = sample.AppendFrame(w.frames)
	for emit := w.emitter(number, 0); len(fragments) > 0; {
		count := 1
		for count < min(len(fragments), loadstream.MaxRegions) && fragments[count].chromosome == fragments[0].chromosome {
			count++
		}
		setFragments(&w.batch, c.barcode, fragments[:count])
		if err := emit(w.cells.chromosomes[fragments[0].chromosome], &w.batch); err != nil {
			return err
		}
		fragments = fragments[count:]
	}
	return nil
}

func setFragments(batch *chunk.Batch, barcode string, fragments []fragment) {
	batch.Reset(loadstream.Features + len(fragmentFeatures))
	batch.Len = len(fragments)
	columns := batch.Cols
	for c := range loadstream.Features {
		columns[c].Reset(array.Int64, batch.Len)
	}
	columns[loadstream.Features].SetConst(array.Value{Type: array.String, Text: barcode})
	pairs := &columns[loadstream.Features+1]
	pairs.Reset(array.Double, batch.Len)
	for i, f := range fragments {
		columns[loadstream.Left].Ints[i], columns[loadstream.Right].Ints[i], columns[loadstream.Strand].Ints[i] = f.left, f.right, int64(f.strand)
		pairs.Floats[i] = f.pairs
		if math.IsNaN(f.pairs) {
			pairs.SetNull(i, 0)
		}
	}
}
