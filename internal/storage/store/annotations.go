package store

import (
	"math"
	"slices"

	"arrayd/array"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/coords"
	"arrayd/internal/sqlerr"
)

// A schema's annotations are its coords and its properties. They can change without touching a block.

// Annotate gives an array the coords and the properties of a schema that is otherwise its own.
// Coords may only grow at their end, so the cells of every version keep their values.
func (txn *Txn) Annotate(name string, schema array.Schema) error {
	t, err := txn.draft(name)
	if err != nil {
		return err
	}
	annotated := t.Schema
	annotated.Dims, annotated.Attrs, annotated.Properties = slices.Clone(t.Schema.Dims), slices.Clone(t.Schema.Attrs), schema.Properties
	for d, given := range schema.Dims {
		dim := &annotated.Dims[d]
		if dim.Coords != given.Coords {
			if dim.Coords == nil || given.Coords == nil || given.Coords.Len() < dim.Coords.Len() || !coords.Agree(dim.Coords, given.Coords) {
				return sqlerr.New(sqlerr.Internal, "the coords of %s in array %s are changed, and not just extended", dim.Name, name)
			}
			dim.Coords, dim.High = given.Coords, dim.Low+int64(given.Coords.Len())-1
		}
		if dim.High > array.MaxCoordinate {
			return sqlerr.New(sqlerr.OutOfBounds, "the new coords would take %s past the greatest position", dim.Name)
		}
		dim.Properties = given.Properties
	}
	for a, given := range schema.Attrs {
		annotated.Attrs[a].Properties = given.Properties
	}
	t.Schema = annotated
	return nil
}

func isAnnotated(schema array.Schema) bool {
	none := array.Properties{}
	return schema.Properties != none ||
		slices.ContainsFunc(schema.Dims, func(dim array.Dimension) bool { return dim.Coords != nil || dim.Properties != none }) ||
		slices.ContainsFunc(schema.Attrs, func(a array.Attribute) bool { return a.Properties != none })
}

// appendAnnotations ends an array's entry. It appends nothing if there are none, as in the formats before 3.
func appendAnnotations(entry []byte, schema array.Schema) []byte {
	if !isAnnotated(schema) {
		return entry
	}
	entry = appendProperties(entry, schema.Properties)
	for _, dim := range schema.Dims {
		entry = appendCoords(appendProperties(entry, dim.Properties), dim.Coords)
	}
	for _, a := range schema.Attrs {
		entry = appendProperties(entry, a.Properties)
	}
	return entry
}

func readAnnotations(in *codec.Input, schema *array.Schema) {
	if len(in.Rest()) == 0 {
		return
	}
	schema.Properties = readProperties(in)
	for d := range schema.Dims {
		dim := &schema.Dims[d]
		dim.Properties = readProperties(in)
		dim.Coords = readCoords(in, *dim)
	}
	for a := range schema.Attrs {
		schema.Attrs[a].Properties = readProperties(in)
	}
}

func appendProperties(entry []byte, properties array.Properties) []byte {
	entry = codec.AppendCount(entry, len(properties.Map()))
	for name, value := range properties.All {
		entry = appendTexts(entry, name, value)
	}
	return entry
}

func readProperties(in *codec.Input) array.Properties {
	values := map[string]string{}
	for range readCount(in) {
		name := readText(in)
		values[name] = readText(in)
	}
	return array.NewProperties(values)
}

// appendCoords writes runs of equal differences, so an append to a daily grid rewrites a few bytes however long the grid is.
func appendCoords(entry []byte, c *array.Coords) []byte {
	if c == nil {
		return append(entry, 0)
	}
	entry = appendTexts(append(entry, byte(c.Type)), c.Calendar)
	words := slices.Clip(c.Ints)
	for _, value := range c.Floats {
		words = append(words, int64(math.Float64bits(value)))
	}
	for previous := int64(0); len(words) > 0; {
		run, difference := 1, words[0]-previous
		for run < len(words) && words[run]-words[run-1] == difference {
			run++
		}
		entry = appendInts(codec.AppendCount(entry, run), difference)
		previous, words = words[run-1], words[run:]
	}
	return entry
}

func readCoords(in *codec.Input, dim array.Dimension) *array.Coords {
	c := &array.Coords{Type: readType(in)}
	if c.Type == 0 {
		return nil
	}
	c.Calendar = readText(in)
	length := dim.High - dim.Low + 1
	if length < 0 || length > coords.Max {
		in.Fail("the bounds of %s do not suit its coords", dim.Name)
		return nil
	}
	var word int64
	for c.Len() < int(length) && in.Err() == nil {
		run, difference := in.Count(int(length)-c.Len()), in.Int()
		for range run {
			word += difference
			coords.Append(c, array.Value{Int: word, Float: math.Float64frombits(uint64(word))})
		}
	}
	if in.Err() != nil {
		return nil
	}
	if err := coords.Check(dim.Name, c); err != nil {
		in.Fail("%v", err)
	}
	return c
}
