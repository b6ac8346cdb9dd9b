package regionfile

import (
	"bufio"
	"bytes"
	"fmt"
	"unicode/utf8"

	"arrayd/internal/formats/alignment"
	"arrayd/internal/genome/region"
)

var (
	bamFormat = binaryFormat("bam", "bam")
	samFormat = &Format{name: "sam", endings: []string{"sam"}, hasRecords: true, layout: onlyAsText}
)

// The columns of a read. The score is its mapping quality too, as in the BED that bedtools bamtobed writes.
const (
	readNameColumn = iota
	readScoreColumn
	readMapQColumn
)

func readsLayout() *Layout {
	layout := newLayout([]column{readNameColumn: nameColumn, readScoreColumn: scoreColumn, readMapQColumn: integerColumn("mapq")})
	layout.HasReads = true
	return layout
}

const (
	maxReadName = 254
	// maxSplitRows bounds the memory of a piece, since four bytes of a CIGAR can make a row with a name.
	maxSplitRows = 1 << 20
)

// readTaker turns the reads of one piece into rows.
type readTaker struct {
	*builder
	selection alignment.Selection
	spans     []alignment.Span
	name      []byte
}

func (t *readTaker) take(read *alignment.Read) error {
	t.spans = t.selection.AppendSpans(t.spans[:0], read)
	if len(t.spans) == 0 {
		return nil
	}
	t.name = t.selection.AppendName(t.name[:0], read)
	switch {
	case len(read.Name) > maxReadName || !utf8.Valid(t.name) || bytes.IndexByte(t.name, 0) >= 0:
		return fmt.Errorf("the read's name is not UTF-8 text of at most %d bytes", maxReadName)
	case len(t.spans) > 1 && t.rows.Len()+len(t.spans) > maxSplitRows:
		return fmt.Errorf("--split makes more than the limit of %d regions from a few megabytes of reads", maxSplitRows)
	}
	columns, strand := t.layout.columns, int64(region.Forward)
	if read.IsReverse() {
		strand = region.Reverse
	}
	for _, span := range t.spans {
		added, err := t.place(read.Reference, span.Start, span.End)
		if err != nil {
			return err
		}
		added.slots[placeSlot] |= strand
		added.setBytes(columns[readNameColumn].slot, t.name)
		added.setReal(&columns[readScoreColumn], float64(read.MapQ))
		added.setInteger(&columns[readMapQColumn], int64(read.MapQ))
		t.rows.keep()
	}
	return nil
}

type bamReader struct {
	Request
	file   *alignment.BAM
	layout *Layout
}

func openBAM(request Request, stored *bufio.Reader) (RecordReader, error) {
	file, err := alignment.OpenBAM(stored)
	if err != nil {
		return nil, request.inFile(err)
	}
	return &bamReader{request, file, readsLayout()}, request.check(bamFormat, Unstated)
}

func (r *bamReader) Next(buffer *[]byte, size int) (*Piece, error) {
	records, err := r.file.Next(*buffer, size)
	if err != nil {
		return nil, r.inFile(err)
	}
	*buffer = records.Data
	return &Piece{Layout: r.layout, Last: records.Last, End: records.First + records.Count, decode: func(b *builder) error {
		taker := readTaker{builder: b, selection: r.Reads}
		return r.inFile(records.Each(taker.take))
	}}, nil
}

// startsLikeSAM reports whether the first line below any header is a read. Picard's lists of intervals have the same header.
func startsLikeSAM(text []byte) bool {
	for line := range bytes.Lines(text) {
		if !alignment.IsSAMHeader(line) {
			return new(alignment.Read).ParseSAM(bytes.TrimRight(line, " \t\n")) == nil
		}
	}
	return false
}

type samReader struct {
	Request
	text   textPieces
	layout *Layout
}

func openSAM(request Request, text textPieces) (RecordReader, error) {
	return &samReader{request, text, readsLayout()}, request.check(samFormat, Unstated)
}

func (r *samReader) Next(buffer *[]byte, size int) (*Piece, error) {
	text, err := r.text.next(buffer, size)
	if err != nil {
		return nil, err
	}
	number := r.text.line
	return &Piece{Layout: r.layout, Last: r.text.lines.Ended(), End: number, decode: func(b *builder) error {
		taker := readTaker{builder: b, selection: r.Reads}
		var read alignment.Read
		for line := range bytes.Lines(text) {
			if line = bytes.TrimRight(line, " \t\n"); len(line) > 0 && !alignment.IsSAMHeader(line) {
				err := read.ParseSAM(line)
				if err == nil {
					err = taker.take(&read)
				}
				if err != nil && !b.bad(number, r.inLine(number, err)) {
					break
				}
			}
			number++
		}
		return nil
	}}, nil
}
