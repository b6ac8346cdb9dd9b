package matrixfile

import (
	"os"
	"slices"

	"arrayd/chunk"
	"arrayd/internal/chunk/block"
)

// spool keeps batches in a temporary file, to give them back in their order.
type spool struct {
	scratch *os.File
	// sizes has the bytes that each batch takes.
	sizes   []int
	encoded []byte
}

func (s *spool) add(rows *chunk.Batch) error {
	if rows.Len == 0 {
		return nil
	}
	s.encoded = block.AppendBatch(s.encoded[:0], rows)
	s.sizes = append(s.sizes, len(s.encoded))
	_, err := s.scratch.Write(s.encoded)
	return err
}

// replay lends each batch to visit.
func (s *spool) replay(visit func(*chunk.Batch) error) error {
	var rows chunk.Batch
	var offset int64
	for _, size := range s.sizes {
		s.encoded = slices.Grow(s.encoded[:0], size)[:size]
		if _, err := s.scratch.ReadAt(s.encoded, offset); err != nil {
			return err
		}
		offset += int64(size)
		if err := block.DecodeBatch(&rows, s.encoded); err != nil {
			return err
		}
		if err := visit(&rows); err != nil {
			return err
		}
	}
	return nil
}
