package rows

import (
	"encoding/binary"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/formats/cellstream"
)

// appendCopyData appends one CopyData message, whose data appendData appends.
func appendCopyData(dst []byte, appendData func([]byte) []byte) []byte {
	start := len(dst)
	dst = appendData(append(dst, copyData, 0, 0, 0, 0))
	binary.BigEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-1))
	return dst
}

// cellStreamHeader returns the message that opens a stream of cells.
func cellStreamHeader(columns []afl.Column) []byte {
	sent := make([]formats.Column, len(columns))
	for c, column := range columns {
		sent[c] = formats.Column{Name: column.Name, Type: column.Type}
		if column.Labels != nil {
			sent[c].Type = array.String
		}
	}
	return appendCopyData(nil, func(dst []byte) []byte { return cellstream.AppendHeader(dst, sent) })
}

// NewCellEncoder returns a function that appends a batch as a message of a stream of cells.
// One goroutine at a time may use it.
func NewCellEncoder(columns []afl.Column) func(dst []byte, b *chunk.Batch) []byte {
	var encoder cellstream.Encoder
	spell := newSpeller(columns)
	return func(dst []byte, b *chunk.Batch) []byte {
		return appendCopyData(dst, func(dst []byte) []byte { return encoder.Append(dst, spell(b)) })
	}
}

// newSpeller returns a function that gives a batch with its labelled columns as text, lent until its next call.
func newSpeller(columns []afl.Column) func(*chunk.Batch) *chunk.Batch {
	var sent chunk.Batch
	labels := make([]chunk.Vector, len(columns))
	return func(b *chunk.Batch) *chunk.Batch {
		sent.View(b, 0, b.Len)
		for c, column := range columns {
			if column.Labels != nil {
				spellLabels(&labels[c], &sent.Cols[c], column.Labels)
				sent.Cols[c] = labels[c]
			}
		}
		return &sent
	}
}

func spellLabels(texts, numbers *chunk.Vector, labels *array.Labels) {
	texts.Reset(array.String, len(numbers.Ints))
	for i, number := range numbers.Ints {
		if i > 0 && number == numbers.Ints[i-1] {
			texts.Texts[i] = texts.Texts[i-1]
		} else {
			texts.Texts[i] = labels.Text(number)
		}
	}
	texts.Const, texts.Nulls = numbers.Const, append(texts.Nulls, numbers.Nulls...)
}
