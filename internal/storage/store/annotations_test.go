package store

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"arrayd/array"
)

func TestCoordsAreAsDocumented(t *testing.T) {
	const day = 24 * 60 * 60
	page, err := os.ReadFile("../../../docs/format.md")
	check(t, err)
	if got := fmt.Sprintf("`% x`", appendCoords(nil, &array.Coords{Type: array.Datetime, Ints: []int64{day, 2 * day, 3 * day}})); !strings.Contains(string(page), got) {
		t.Errorf("three days are stored as %s", got)
	}
}

func TestAnnotationsComeBackOrAreFoundDamaged(t *testing.T) {
	units := array.NewProperties(map[string]string{"units": "°C", "\x00\"": ""})
	schema := array.Schema{Properties: units, Attrs: []array.Attribute{{Name: "v", Type: array.Float, Properties: units}}, Dims: []array.Dimension{
		{Name: "a", Low: -1, High: 2, Coords: &array.Coords{Type: array.Double, Floats: []float64{math.MaxFloat64, 0.1, 0, -7}}, Properties: units},
		{Name: "b", High: 1, Coords: &array.Coords{Type: array.Int64, Ints: []int64{math.MinInt64, math.MaxInt64}}},
		{Name: "c", High: -1, Coords: &array.Coords{Type: array.Datetime, Calendar: "noleap"}},
		{Name: "d", High: 9},
	}}
	entry := encodeTable(&Table{Name: "A", Schema: schema})
	if table, err := decodeTable(entry); err != nil || !reflect.DeepEqual(table.Schema, schema) {
		t.Fatalf("got %s, %v; want %s", table.Schema, err, schema)
	}
	for at := range entry {
		for _, flipped := range []byte{0x01, 0x40, 0x80} {
			entry[at] ^= flipped
			if table, err := decodeTable(entry); err == nil {
				for _, dim := range table.Schema.Dims {
					if dim.Coords != nil && int64(dim.Coords.Len()) != dim.High-dim.Low+1 {
						t.Errorf("with byte %d damaged, %s is accepted", at, dim)
					}
				}
			}
			entry[at] ^= flipped
		}
	}
}
