package expr

import (
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

func init() {
	register(
		extentFunction("low", "The least coordinate at which an array has a cell.", func(x extent) int64 { return x.low }),
		extentFunction("high", "The greatest coordinate at which an array has a cell.", func(x extent) int64 { return x.high }),
		extentFunction("first_index", "A dimension's declared low bound.", func(x extent) int64 { return x.declared.Low }),
		extentFunction("last_index", "A dimension's declared high bound.", func(x extent) int64 { return x.declared.High }),
		extentFunction("length", "A dimension's declared length.", func(x extent) int64 { return x.declared.High - x.declared.Low + 1 }),
		function{
			name: "sizeof", signature: "uint64 sizeof(any)", arity: 1, bind: bindAny(array.Uint64, callOp{body: sizeOf}),
			help:    "The bytes that a value takes in SciDB, where a string ends in a NUL.",
			example: "sizeof(1.5)", result: "8",
		},
		function{
			name: "instanceid", overloads: []overload{{result: array.Int64, body: always(0)}},
			help:    "The number of the server that computes a cell, which is always 0.",
			example: "instanceid()", result: "0",
		},
	)
}

// extent is one dimension of a stored array, with the coordinates that its cells span.
type extent struct {
	declared  array.Dimension
	low, high int64
}

func extentFunction(name, help string, part func(extent) int64) function {
	prepare := func(b binder, args []*Expr) (body, error) {
		names := make([]string, len(args))
		for i, arg := range args {
			if arg.has(readsColumns | random) {
				return nil, sqlerr.At(arg.source.Pos(), sqlerr.BadArgument, "%s takes constant names; got %.60s", name, arg)
			}
			if arg.has(pending) {
				return always(0), nil // never run: the argument fails first
			}
			value, err := arg.Value()
			if err != nil {
				return nil, err
			}
			names[i] = value.Text
		}
		x, err := b.extentOf(names[0], names[1:])
		return always(part(x)), err
	}
	return function{
		name: name, stable: true, example: name + "('STRANDS')",
		help: help + " It takes the array's name and, if there are several dimensions, the dimension's.",
		overloads: []overload{
			{params: takes(array.String), result: array.Int64, prepare: prepare},
			{params: takes(array.String, array.String), result: array.Int64, prepare: prepare},
		},
	}
}

// extentOf looks up an array's only dimension, or the one that is named.
func (b binder) extentOf(arrayName string, named []string) (extent, error) {
	schema, low, high, err := b.Array(arrayName)
	if err != nil {
		return extent{}, err
	}
	var names []string
	for _, dim := range schema.Dims {
		names = append(names, dim.Name)
	}
	d := 0
	if len(named) > 0 {
		if d = slices.Index(names, named[0]); d < 0 {
			return extent{}, sqlerr.New(sqlerr.NoSuchColumn, "%s has no dimension %.60s", arrayName, named[0]).WithHint(sqlerr.Suggest(named[0], names))
		}
	} else if len(names) != 1 {
		return extent{}, errBadArgument("%s has %d dimensions, so name one in a second argument", arrayName, len(names))
	}
	if len(low) == 0 {
		return extent{schema.Dims[d], array.MaxCoordinate, -array.MaxCoordinate}, nil
	}
	return extent{schema.Dims[d], low[d], high[d]}, nil
}

func sizeOf(out *chunk.Vector, args []*chunk.Vector) error {
	size := int64(8)
	switch t := args[0].Type; {
	case t.Kind() == array.TextKind:
		for i, text := range args[0].Texts {
			out.Ints[i] = int64(len(text)) + truth(t == array.String)
		}
		return nil
	case isWhole(t):
		size = int64(bitsOf[t] / 8)
	case t == array.Bool:
		size = 1
	case t == array.Float:
		size = 4
	case t == array.DatetimeTZ:
		size = 16
	}
	kernel.Fill(out.Ints, size)
	return nil
}
