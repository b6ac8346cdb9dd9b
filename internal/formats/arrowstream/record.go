package arrowstream

import (
	"encoding/binary"

	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// column is one array of a record batch. Its buffers are long enough for its length, and its offsets are in order.
type column struct {
	name   string
	t      dataType
	length int
	// validity has a 0 bit for each null. It is nil if there are none.
	validity []byte
	// values has the values, or else their offsets, their views or their indexes into words.
	values []byte
	// texts has what the offsets or the views point into.
	texts [][]byte
	words *chunk.Vector
}

func (c *column) isNull(i int) bool { return c.validity != nil && bit(c.validity, i) == 0 }

func bit(bits []byte, i int) int64 { return int64(bits[i/8] >> (i % 8) & 1) }

func (c *column) offset(i int) int {
	if c.t.width == 4 {
		return int(int32(binary.LittleEndian.Uint32(c.values[4*i:])))
	}
	return int(binary.LittleEndian.Uint64(c.values[8*i:]))
}

func (c *column) damaged(fault string) *sqlerr.Error {
	return invalid("the column %s is damaged: %s", c.name, fault)
}

// checkOffsets panics unless the offsets ascend, and stay within what they point into.
func (c *column) checkOffsets(limit int) {
	last := 0
	for i := 0; i <= c.length && c.length > 0; i++ { // an empty column need not have any
		offset := c.offset(i)
		if offset < last || offset > limit {
			panic(c.damaged("an offset is out of order or out of range"))
		}
		last = offset
	}
}

// record is what has not yet been taken of a record batch. Its arrays and their buffers come in the order of
// the schema, with a list before its items. Its methods panic on damage.
type record struct {
	rows int64
	body []byte
	// nodes has each array's length and count of nulls, and buffers each buffer's offset and length.
	nodes, buffers []int64
	// viewBuffers has the number of buffers of text for each array of views.
	viewBuffers []int64
}

func readRecord(batch table, body []byte) *record {
	if batch.has(recordCompression) {
		panic(sqlerr.New(sqlerr.Unsupported, "COPY does not read compressed Arrow streams").WithHint("Write the stream without compression."))
	}
	return &record{
		rows: batch.GetInt64Slot(slot(recordRows), 0), body: body,
		nodes: batch.integers(recordNodes, 2), buffers: batch.integers(recordBuffers, 2), viewBuffers: batch.integers(recordViewBuffers, 1),
	}
}

func take(from *[]int64) int64 {
	first := (*from)[0]
	*from = (*from)[1:]
	return first
}

func (r *record) takeBuffer() []byte {
	offset, length := take(&r.buffers), take(&r.buffers)
	if offset < 0 || length < 0 || length > int64(len(r.body))-offset {
		panic(invalid("a buffer lies outside its record batch"))
	}
	return r.body[offset : offset+length : offset+length]
}

// takeColumn leaves the check of a list's offsets to the caller, who will know how many items there are.
func (r *record) takeColumn(name string, t dataType) *column {
	c := &column{name: name, t: t, length: int(take(&r.nodes))}
	nulls := take(&r.nodes)
	if c.length < 0 {
		panic(c.damaged("its length is negative"))
	}
	if t.kind == nullKind { // it has no buffers
		return c
	}
	validity := r.takeBuffer()
	if nulls != 0 {
		c.validity = validity
	}
	c.values = r.takeBuffer()
	room := 8 * len(c.values)
	if t.kind != boolKind {
		room = len(c.values) / t.width
	}
	if t.hasOffsets() {
		room = max(0, room-1)
	}
	if c.length > room || nulls != 0 && c.length > 8*len(validity) {
		panic(c.damaged("a buffer is too short"))
	}
	switch {
	case t.isView():
		for range take(&r.viewBuffers) {
			c.texts = append(c.texts, r.takeBuffer())
		}
	case t.hasOffsets() && !t.isList():
		c.texts = append(c.texts, r.takeBuffer())
		c.checkOffsets(len(c.texts[0]))
	}
	return c
}
