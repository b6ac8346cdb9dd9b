package codec

import (
	"slices"

	"arrayd/internal/reuse"
)

// plain is texts one after another, and where each starts.
type plain struct {
	cells   int
	starts  textStarts
	data    []byte
	scratch [PieceCells]string
}

// textStarts reads the offsets at which texts start. One more says where the last ends.
type textStarts struct {
	offsets decoder[int64]
	scratch []int64
}

// appendStarts appends the offsets of the texts, and returns their total length.
func (e *Encoder) appendStarts(dst []byte, texts []string) (_ []byte, total int) {
	e.converted = reuse.Resized(e.converted, len(texts)+1)
	e.converted[0] = 0
	for i, text := range texts {
		total += len(text)
		e.converted[i+1] = int64(total)
	}
	return e.appendInts(dst, e.converted), total
}

// of returns the n+1 offsets around n texts, checked to ascend from 0 to at most total.
func (s *textStarts) of(from, n, total int) ([]int64, error) {
	s.scratch = reuse.Resized(s.scratch, n+1)
	if err := s.offsets.read(s.scratch, from); err != nil {
		return nil, err
	}
	if s.scratch[0] < 0 || s.scratch[n] > int64(total) || !slices.IsSorted(s.scratch) {
		return nil, Corrupt("the texts from cell %d do not fit their bytes", from)
	}
	return s.scratch, nil
}

// cut sets dst to the parts of joined, which begins at starts[0].
func cut(dst []string, joined string, starts []int64) {
	first, from := starts[0], int64(0)
	for i, end := range starts[1:][:len(dst)] {
		dst[i], from = joined[from:end-first], end-first
	}
}

func appendJoined(dst []byte, texts []string) []byte {
	for _, text := range texts {
		dst = append(dst, text...)
	}
	return dst
}

func writePlain(e *Encoder, dst []byte, values []string) ([]byte, bool) {
	dst, total := e.appendStarts(dst, values)
	return appendJoined(slices.Grow(AppendCount(dst, total), total), values), true
}

func openPlain(in *Input, n int) decoder[string] {
	return &plain{cells: n, starts: textStarts{offsets: open(in, intEncodings, n+1)}, data: in.Sized()}
}

func (p *plain) read(dst []string, from int) error {
	starts, err := p.starts.of(from, len(dst), len(p.data))
	if err != nil {
		return err
	}
	cut(dst, string(p.data[starts[0]:starts[len(dst)]]), starts) // a copy, as strings outlive the column
	return nil
}

func (p *plain) gather(dst []string, cells []int32) error {
	return gatherByPiece(p, dst, cells, &p.scratch)
}

func (p *plain) around(cell int) (stretch, error) {
	first := cell - cell%PieceCells
	starts, err := p.starts.of(first, min(PieceCells, p.cells-first), len(p.data))
	if err != nil {
		return stretch{}, err
	}
	return stretch{first: first, starts: starts, data: p.data[starts[0]:]}, nil
}
