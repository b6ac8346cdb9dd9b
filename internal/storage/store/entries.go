package store

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"arrayd/array"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/storage/pack"
)

// This file has the stored form of each kind of catalogue entry, as docs/format.md gives it.

func appendInts(dst []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		dst = binary.AppendVarint(dst, number)
	}
	return dst
}

func appendTexts(dst []byte, texts ...string) []byte {
	for _, text := range texts {
		dst = codec.AppendSized(dst, text)
	}
	return dst
}

func appendFlag(dst []byte, flag bool) []byte {
	if flag {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func readText(in *codec.Input) string { return string(in.Sized()) }

// readCount reads the number of things to come, each of which takes a byte or more.
func readCount(in *codec.Input) int { return in.Count(len(in.Rest())) }

func readFlag(in *codec.Input) bool { return in.Count(1) == 1 }

func readType(in *codec.Input) array.Type { return array.Type(in.Count(int(array.DatetimeTZ))) }

func (db *DB) encodeHeader() []byte {
	return appendInts(codec.AppendCount(nil, db.instances), int64(db.lastTable.Load()))
}

func (db *DB) decodeHeader(entry []byte) error {
	in := codec.NewInput(entry)
	instances := in.Count(math.MaxUint16)
	if instances == 0 {
		in.Fail("there are no instances")
	} else if instances != db.instances { // only at Open, before any goroutine reads it
		db.instances = instances
	}
	raise(&db.lastTable, uint64(in.Int()))
	return in.Finish()
}

func encodeTable(t *Table) []byte {
	entry := appendFlag(appendFlag(appendTexts(nil, t.Name), t.Temp), t.Schema.Dataframe)
	entry = codec.AppendCount(entry, len(t.Schema.Dims))
	for _, dim := range t.Schema.Dims {
		entry = appendInts(appendTexts(entry, dim.Name, dim.Labels), dim.Low, dim.High, dim.Overlap, dim.Chunk)
	}
	entry = codec.AppendCount(entry, len(t.Schema.Attrs))
	for _, a := range t.Schema.Attrs {
		entry = appendFlag(appendTexts(entry, a.Name, a.Labels, a.Compression), a.NotNull)
		entry = append(entry, byte(a.Type), byte(a.Default.Type))
		if a.Default.Type != 0 {
			entry = codec.AppendValue(entry, a.Default)
		}
	}
	entry = appendFlag(entry, t.grid != nil)
	for _, length := range t.grid {
		entry = appendInts(entry, int64(length))
	}
	return appendAnnotations(entry, t.Schema)
}

func decodeTable(entry []byte) (*Table, error) {
	in := codec.NewInput(entry)
	t := &Table{Name: readText(in), Temp: readFlag(in), Schema: array.Schema{Dataframe: readFlag(in)}}
	for range in.Count(len(entry)) {
		t.Schema.Dims = append(t.Schema.Dims, array.Dimension{
			Name: readText(in), Labels: readText(in), Low: in.Int(), High: in.Int(), Overlap: in.Int(), Chunk: in.Int(),
		})
	}
	for range in.Count(len(entry)) {
		a := array.Attribute{Name: readText(in), Labels: readText(in), Compression: readText(in), NotNull: readFlag(in), Type: readType(in)}
		if defaultType := readType(in); defaultType != 0 {
			a.Default = in.Value(defaultType)
		}
		t.Schema.Attrs = append(t.Schema.Attrs, a)
	}
	if readFlag(in) {
		for range t.Schema.Dims {
			t.grid = append(t.grid, uint64(in.Int()))
		}
	}
	readAnnotations(in, &t.Schema)
	if t.rank() == 0 || slices.Contains(t.grid, 0) {
		in.Fail("an array has no dimensions or empty chunks")
	}
	return t, in.Finish()
}

func encodeVersion(v Version) []byte { return appendInts(nil, v.Time.UnixNano()) }

func decodeVersion(number uint64, entry []byte) (Version, error) {
	in := codec.NewInput(entry)
	v := Version{Number: int64(number), Time: time.Unix(0, in.Int()).UTC()}
	return v, in.Finish()
}

// Where a segment is.
const (
	inSSTable = iota
	inBatch
	inPack
)

func encodeSegment(s *segment) []byte {
	switch p := s.pack.Load(); {
	case p != nil:
		return p.Append(appendInts([]byte{inPack}, s.bytes))
	case s.inline:
		return appendInts([]byte{inBatch}, s.bytes)
	}
	return appendInts([]byte{inSSTable}, s.bytes)
}

func decodeSegment(id uint64, entry []byte) (*segment, error) {
	in := codec.NewInput(entry)
	place := in.Count(inPack)
	s := &segment{id: id, inline: place == inBatch, bytes: in.Int()}
	if place == inPack {
		s.pack.Store(pack.ReadIndex(in))
	}
	return s, in.Finish()
}

func encodeBlock(b *storedBlock, extents []extent) []byte {
	info, _ := b.info.AppendBinary(nil) // it never fails
	entry := codec.AppendSized(nil, info)
	entry = codec.AppendCount(appendInts(entry, b.decodedBytes), len(extents))
	for _, e := range extents {
		entry = codec.AppendCount(codec.AppendCount(entry, e.start), e.cells)
		entry = appendInts(entry, e.born, e.died%never)
		if e.cells < b.info.Cells {
			entry = appendInts(entry, slices.Concat(e.first, e.last, e.low, e.high)...)
		}
	}
	return entry
}

// decodeBlock fills in b and returns its extents.
func decodeBlock(b *storedBlock, entry []byte) (extents []extent, err error) {
	in := codec.NewInput(entry)
	if b.info, err = block.Parse(in.Sized()); err != nil {
		return nil, err
	}
	b.decodedBytes, b.firstVersion = in.Int(), never
	for range in.Count(len(entry)) {
		e := extent{block: b, start: in.Count(b.info.Cells)}
		cells := in.Count(b.info.Cells - e.start)
		e.born, e.died = in.Int(), in.Int()
		if e.died == 0 {
			e.died = never
		}
		if cells == b.info.Cells {
			e.footprint = b.whole()
		} else {
			e.footprint = readFootprint(in, cells, len(b.info.First))
		}
		extents, b.firstVersion = append(extents, e), min(b.firstVersion, e.born)
	}
	return extents, in.Finish()
}

func readFootprint(in *codec.Input, cells, rank int) *footprint {
	if cells == 0 {
		in.Fail("an extent is empty")
	}
	corners := make([]int64, 4*rank)
	for i := range corners {
		corners[i] = in.Int()
	}
	corner := slices.Collect(slices.Chunk(corners, rank))
	return &footprint{cells: cells, first: corner[0], last: corner[1], low: corner[2], high: corner[3]}
}
