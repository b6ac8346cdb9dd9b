package bind

import (
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// parameters is $1, $2 and so on: their values, or while describing only their types.
type parameters struct {
	describing bool
	values     []array.Value
	types      []array.Type
	// uses counts the times that one was bound, or a subquery.
	uses int
}

func (p *parameters) get(n *syntax.Param, want array.Type) (value array.Value, known bool, err error) {
	p.uses++
	i := n.Number - 1
	if i < 0 || !p.describing && i >= len(p.values) {
		return array.Value{}, false, sqlerr.At(n.At, sqlerr.NoSuchParameter, "there is no parameter $%d", n.Number)
	}
	if !p.describing {
		if value = p.values[i]; isTime(value) {
			value.Float = 0
		}
		return value, true, nil
	}
	if missing := n.Number - len(p.types); missing > 0 {
		p.types = append(p.types, make([]array.Type, missing)...)
	}
	if p.types[i] == 0 {
		p.types[i] = want
	}
	if p.types[i] == 0 {
		p.types[i] = array.String
	}
	return array.Value{Type: p.types[i]}, false, nil
}

func isTime(value array.Value) bool {
	return value.Type == array.Datetime || value.Type == array.DatetimeTZ
}

// MillisecondsOf returns the fraction of a second that came with a parameter which has been bound as a time. A value of
// one of the types of time carries that in its Float, which only a stream looks at.
func (b *Binder) MillisecondsOf(n *syntax.Param) int64 {
	value := b.params.values[n.Number-1]
	if isTime(value) {
		return int64(value.Float)
	}
	return pgtext.Milliseconds(value.Text)
}

// Describing reports whether the statement's parameters or subqueries have types but no values yet.
// Then a constant that depends on one is a stand-in, and checks of its value prove nothing.
func (b *Binder) Describing() bool {
	return b.params.describing && len(b.params.types) > 0 || len(b.Awaited()) > 0
}

// ParamTypes returns the types that a [Describer] was given or has inferred.
func (b *Binder) ParamTypes() []array.Type {
	for i, t := range b.params.types {
		if t == 0 {
			b.params.types[i] = array.String
		}
	}
	return b.params.types
}
