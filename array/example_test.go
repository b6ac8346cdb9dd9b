package array_test

import (
	"fmt"

	"arrayd/array"
)

func ExampleSchema() {
	schema := array.Schema{
		Dims:  []array.Dimension{{Name: "day", High: array.MaxCoordinate, Chunk: 365}},
		Attrs: []array.Attribute{{Name: "rain", Type: array.Double}, {Name: "station", Type: array.String, NotNull: true}},
	}
	fmt.Println(schema)
	fmt.Printf("%v\n", schema.Types())
	// Output:
	// <rain:double,station:string NOT NULL> [day=0:*:0:365]
	// [int64 double string]
}

func ExampleLabels() {
	chromosomes := array.NewLabels(map[int64]string{0: "chr1", 1: "chrX"})
	fmt.Println(chromosomes.Text(1))
	fmt.Println(chromosomes.Number("chr1"))
	// Output:
	// chrX
	// 0 true
}

func ExamplePackTZ() {
	const noon, berlin = 12 * 3600, 3600
	fmt.Println(array.UnpackTZ(array.PackTZ(noon, berlin)))
	// Output: 43200 3600
}
