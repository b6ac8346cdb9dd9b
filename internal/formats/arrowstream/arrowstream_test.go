package arrowstream

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/randomcells"
)

// pyarrow reads and writes these streams in the tests of the Python package.

var valueColumns = randomcells.Columns(array.Bool, array.Int8, array.Int16, array.Int32, array.Int64, array.Uint8, array.Uint16,
	array.Uint32, array.Uint64, array.Float, array.Double, array.String, array.Binary, array.Datetime)

type buffer struct{ bytes.Buffer }

func (*buffer) StartMessage(int) error { return nil }

// randomGrid returns some cells of a grid with the given bounds, mostly in row-major order.
func randomGrid(random *rand.Rand, bounds []Bounds) (Schema, *chunk.Batch) {
	schema, coordinates := Schema{Dimensions: bounds}, make([]chunk.Vector, len(bounds))
	cell, cells := make([]int64, len(bounds)), 1+random.IntN(200)
	for i := range cells {
		if len(bounds) > 0 {
			advance(cell, bounds)
		}
		for d, b := range bounds {
			if i == 0 || cell[d] > b.High || random.IntN(20) == 0 {
				cell[d] = b.Low + random.Int64N(b.High-b.Low+1)
			}
			coordinates[d].Type, coordinates[d].Ints = array.Int64, append(coordinates[d].Ints, cell[d])
		}
	}
	for range bounds {
		schema.Fields = append(schema.Fields, Field{Name: "d", Type: array.Int64})
	}
	for _, column := range valueColumns {
		schema.Fields = append(schema.Fields, Field{Name: column.Name, Type: column.Type, Nullable: true})
	}
	b := randomcells.Batch(random, valueColumns, cells)
	b.Cols = slices.Concat(coordinates, b.Cols)
	return schema, b
}

// write cuts the cells into pieces and record batches at random.
func write(t testing.TB, random *rand.Rand, schema Schema, b *chunk.Batch) []byte {
	var out buffer
	w, err := NewWriter(schema, &out)
	encoder := w.NewEncoder()
	var piece chunk.Batch
	for from := 0; from < b.Len && err == nil; from += piece.Len {
		piece.View(b, from, from+1+random.IntN(b.Len-from))
		if err = w.Add(encoder.Append(nil, &piece), piece.Len); err == nil && random.IntN(3) == 0 {
			err = w.Flush()
		}
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// asText leaves out the missing codes, which Arrow does not have.
func asText(text []byte, b *chunk.Batch) []byte {
	for i := range b.Len {
		for c := range b.Cols {
			if text = append(text, '|'); !b.Cols[c].IsNull(i) {
				text = pgtext.Append(append(text, '='), &b.Cols[c], i)
			}
		}
		text = append(text, '\n')
	}
	return text
}

func read(stream []byte) (text []byte, err error) {
	r, err := NewReader(bytes.NewReader(stream), pgtext.Zone{})
	for err == nil {
		var b *chunk.Batch
		if b, err = r.Next(); errors.Is(err, io.EOF) {
			return text, nil
		} else if err == nil {
			text = asText(text, b)
		}
	}
	return text, err
}

var someBounds = [][]Bounds{nil, {{-5, 300}}, {{0, 9}, {1, 7}}, {{2, 40}, {0, 0}, {-1, 1}}}

func TestCellsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 200 {
		schema, b := randomGrid(random, someBounds[round%len(someBounds)])
		if got, err := read(write(t, random, schema, b)); err != nil || !bytes.Equal(got, asText(nil, b)) {
			t.Fatalf("round %d: got %v and\n%s\nwant\n%s", round, err, got, asText(nil, b))
		}
	}
}

func TestAStreamThatIsCutShortIsRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	schema, b := randomGrid(random, someBounds[2])
	stream := write(t, random, schema, b)
	for length := 0; length < len(stream); length += 8 {
		if _, err := read(stream[:length]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("%d of %d bytes gave %v", length, len(stream), err)
		}
	}
}

func TestDamageIsTheClientsError(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for round := range 3000 {
		schema, b := randomGrid(random, someBounds[round%len(someBounds)])
		b.View(b, 0, min(b.Len, 9))
		stream := write(t, random, schema, b)
		stream[random.IntN(len(stream))] = []byte{0, 1, 0x7f, 0xff, byte(random.Uint32())}[random.IntN(5)]
		if _, err := read(stream); err != nil && sqlerr.Code(err) == sqlerr.Internal {
			t.Fatalf("round %d: %v", round, err)
		}
	}
}
