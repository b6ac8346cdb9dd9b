package expr

import (
	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

func init() {
	register(function{
		name: "pg_call", signature: "any pg_call(string, any...)", arity: 1, variadic: true, bind: bindCatalogueCall,
		help:    "Calls one of the functions of PostgreSQL's catalogue, by its name. SQL is translated to calls of it.",
		example: "pg_call('format_type', 20, null)", result: "'bigint'",
	})
}

func bindCatalogueCall(b binder, call *syntax.Call, _ array.Type) (*Expr, error) {
	var f *pgcatalog.Function
	if name, ok := call.Args[0].(*syntax.Literal); ok {
		f = pgcatalog.FindFunction(name.Value.Text)
	}
	if f == nil {
		return nil, sqlerr.At(call.At, sqlerr.NoSuchFunction, "the catalogue has no function %.60s", call.Args[0])
	}
	args, err := b.catalogueArguments(f, call)
	if err != nil {
		return nil, err
	}
	catalogue, err := b.Catalogue(call.At, f.Name)
	if err != nil {
		return nil, err
	}
	compute, err := f.Open(catalogue)
	if err != nil {
		return nil, err
	}
	return compose(call, f.Result.Held(), callOp{body: valueByValue(compute), seesNulls: true}, nullable|fallible, args...), nil
}

func (b binder) catalogueArguments(f *pgcatalog.Function, call *syntax.Call) (args []*Expr, err error) {
	nodes := call.Args[1:]
	if len(nodes) < f.Required || len(nodes) > len(f.Params) {
		return nil, sqlerr.At(call.At, sqlerr.NoSuchFunction, "%s cannot take %d arguments", f.Name, len(nodes)).WithHint("Expected " + f.Signature + ".")
	}
	args = make([]*Expr, len(nodes))
	for i, node := range nodes {
		if args[i], err = b.bind(node, f.Params[i].Written()); err != nil {
			return nil, err
		}
		if args[i].typ == untyped {
			args[i] = convert(args[i], f.Params[i].Held())
		}
		if args[i].labels != nil {
			if args[i], err = Convert(args[i], array.String, true); err != nil {
				return nil, err
			}
		}
		if err := f.Check(i, args[i].typ); err != nil {
			return nil, pointAt(node.Pos(), err)
		}
	}
	return args, nil
}

// valueByValue makes a body from a function of whole values. That is slow, but the catalogue is small.
func valueByValue(f func([]array.Value) (array.Value, error)) body {
	return func(out *chunk.Vector, args []*chunk.Vector) error {
		cells, values := len(out.Ints)+len(out.Floats)+len(out.Texts), make([]array.Value, len(args))
		out.Reset(out.Type, 0)
		for i := range cells {
			for a, arg := range args {
				values[a] = arg.Value(i)
			}
			result, err := f(values)
			if err != nil {
				return err
			}
			if len(result.Text) > MaxString {
				return errStringTooLong()
			}
			out.AppendValue(result)
		}
		return nil
	}
}
