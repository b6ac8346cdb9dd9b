package regionfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/textfile"
	"arrayd/internal/genome/region"
)

// sourcePieceBytes is about the size of the pieces that a source's workers take.
const sourcePieceBytes = 1 << 20

// source is a file of regions as a table.
type source struct {
	in      *formats.Input
	request Request
	columns []formats.Column
	wanted  []array.Type
	// firsts counts the rows before each piece.
	firsts []int64
}

// OpenSource returns a file of any format of regions as a table with the columns chr, left, right, strand
// and the features. Its rows are in the order of the file, and one that is bad is an error.
//
// The loader of datasets reads the same pieces, but not through a source: it shares its workers among
// thousands of files, reads each only once, and has each piece sorted where it lies.
func OpenSource(in *formats.Input, r Request) (formats.Source, error) {
	s := &source{in: in, request: r}
	s.request.File = in.Path
	return s, s.read(func(reader RecordReader) error {
		first, err := reader.Next(new([]byte), sourcePieceBytes)
		if err != nil {
			return err
		}
		s.columns = []formats.Column{{Name: "chr", Type: array.String}, {Name: "left", Type: array.Int64}, {Name: "right", Type: array.Int64}, {Name: "strand", Type: array.String}}
		for _, feature := range first.Layout.Features {
			s.columns = append(s.columns, formats.Column{Name: feature.Name, Type: feature.Type})
		}
		for _, assumed := range first.Layout.Notices {
			assumed.Text = in.Path + ": " + assumed.Text
			in.Notices.Add(assumed)
		}
		return nil
	})
}

// read lends a reader that stands at the file's start.
func (s *source) read(use func(RecordReader) error) error {
	info, err := s.in.File.Stat()
	if err != nil {
		return err
	}
	stored := bufio.NewReader(io.NewSectionReader(s.in.File, 0, info.Size()))
	binary, err := OpenBinary(s.request, stored, func() (io.ReaderAt, int64, error) { return s.in.File, info.Size(), nil })
	if err != nil {
		return err
	}
	if binary != nil {
		return use(binary)
	}
	text, err := textfile.Decode(stored)
	if err != nil {
		return s.request.inFile(err)
	}
	defer text.Close()
	return use(OpenLines(s.request, text))
}

func (s *source) Headings() (names []string) {
	for _, column := range s.columns {
		names = append(names, column.Name)
	}
	return names
}

func (s *source) Shape() []int64 { return nil }

// Settle reads the whole file, to count the rows of each piece.
func (s *source) Settle(ctx context.Context, types []array.Type) error {
	for c, column := range s.columns {
		if types[c] == 0 {
			types[c] = column.Type
		}
	}
	s.wanted, s.firsts = types, []int64{0}
	return s.run(ctx, func(w *pieceWorker) {
		w.finish = func() error {
			s.firsts = append(s.firsts, s.firsts[w.number]+int64(w.rows.Len()))
			return nil
		}
	})
}

func (s *source) Scan(ctx context.Context, newEncoder func() formats.Encoder, deliver func([]byte) error) error {
	return s.run(ctx, func(w *pieceWorker) {
		w.encode = newEncoder()
		w.finish = func() error { return deliver(w.encoded) }
	})
}

// run reads all pieces, with workers that setUp gives their task.
func (s *source) run(ctx context.Context, setUp func(*pieceWorker)) error {
	return s.read(func(reader RecordReader) error {
		pieces := &pieceQueue{reader: reader}
		return formats.InOrder(ctx, func() formats.Worker {
			w := &pieceWorker{source: s, pieces: pieces, converter: formats.Converter{Zone: s.in.Zone}}
			setUp(w)
			return w
		})
	})
}

// pieceQueue is what the workers of one pass share.
type pieceQueue struct {
	reader RecordReader
	taken  int
	ended  bool
}

// pieceWorker is a [formats.Worker]. Without an encoder it only parses.
type pieceWorker struct {
	*source
	pieces *pieceQueue
	encode formats.Encoder
	finish func() error

	piece  *Piece
	number int
	rows   *Rows
	err    error

	parser          Parser
	converter       formats.Converter
	gathered, table chunk.Batch
	text, encoded   []byte
}

func (w *pieceWorker) Take() (_ bool, err error) {
	if w.pieces.ended {
		return false, nil
	}
	if w.piece, err = w.pieces.reader.Next(&w.text, sourcePieceBytes); err != nil {
		return false, err
	}
	w.number, w.pieces.ended = w.pieces.taken, w.piece.Last
	w.pieces.taken++
	return true, nil
}

func (w *pieceWorker) Work() {
	var badRow error
	w.rows, w.err = w.parser.Decode(w.piece, func(_ int, err error) bool {
		badRow = err
		return false
	})
	if badRow != nil {
		w.err = badRow
	}
	if w.err == nil && w.encode != nil {
		w.err = w.encodeRows()
	}
}

func (w *pieceWorker) Finish() error {
	if w.err != nil {
		return w.err
	}
	return w.finish()
}

func (w *pieceWorker) encodeRows() (err error) {
	if w.number+1 >= len(w.firsts) || w.firsts[w.number+1]-w.firsts[w.number] != int64(w.rows.Len()) {
		return w.request.inFile(errors.New("the file changed while it was read"))
	}
	w.encoded = w.encoded[:0]
	texts, step := string(w.rows.texts), min(chunk.BatchSize, max(1, formats.MaxBatchValues/len(w.columns)))
	for from := 0; from < w.rows.Len() && err == nil; from += step {
		first := w.firsts[w.number] + int64(from)
		if err = w.fillTable(from, min(from+step, w.rows.Len()), texts); err == nil {
			w.encoded, err = w.encode(w.encoded, &w.table, first)
		}
		if fault, ok := errors.AsType[*formats.RowError](err); ok {
			err = w.request.inFile(fmt.Errorf("region %d: %w", first+int64(fault.Row)+1, fault.Cause))
		}
	}
	return err
}

// fillTable makes w.table some of the piece's rows, with the wanted types.
func (w *pieceWorker) fillTable(from, to int, texts string) error {
	const chrPlace, strandPlace = 0, 1 + loadstream.Strand // the table has chr before the columns of a load
	order := make([]uint64, to-from)
	for i := range order {
		order[i] = uint64(from + i)
	}
	w.rows.gather(&w.gathered, order, texts)
	w.table.Reset(len(w.columns))
	w.table.Len = len(order)
	for c := range w.gathered.Cols {
		w.table.Cols[1+c].Append(&w.gathered.Cols[c], 0, len(order))
	}
	chrs, strands := &w.table.Cols[chrPlace], &w.table.Cols[strandPlace]
	chrs.Reset(array.String, len(order))
	strands.Reset(array.String, len(order))
	for i, row := range order {
		place := w.rows.slots[int(row)*len(w.rows.layout.blank)+placeSlot]
		chrs.Texts[i] = w.rows.chromosomes[place>>strandBits]
		strands.Texts[i] = region.StrandLabels.Text(place & strandMask)
	}
	for c, column := range w.columns {
		if _, fault := w.converter.Convert(&w.table.Cols[c], len(order), w.wanted[c]); fault != nil {
			return &formats.RowError{Row: fault.Row, Cause: fmt.Errorf("column %s: %w", column.Name, fault.Cause)}
		}
	}
	return nil
}
