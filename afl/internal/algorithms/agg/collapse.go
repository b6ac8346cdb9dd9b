package agg

import (
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
)

func init() {
	register(Function{
		Signature: "collapse(attribute [, separator])",
		Help: "The values that are not null, in row-major order, as one string. Each is written as string() does, " +
			"with a comma or the given separator between them. It is null if there are no values, and its length is limited as for sum.",
		Example:        "aggregate(build(<v:int64>[i=1:4], i * i), collapse(v))",
		accepts:        func(t array.Type) bool { return t != array.Binary },
		needs:          "a value that can be written as text",
		takesSeparator: true,
		make: func(args arguments) Aggregate {
			return Aggregate{
				Result: plan.Column{Type: array.String}, States: []array.Type{array.String, array.Uint64}, Ordered: true, Positional: true, joinsTexts: true,
				New: func() Accumulator {
					return &listing{counts: newCounter(), separator: args.separator, labels: args.labels}
				},
			}
		},
	})
}

// bindSeparator returns the separator among the arguments that follow an attribute, and that attribute's labels.
func bindSeparator(c *bind.Call, attribute plan.Column, rest []syntax.Node) (separator string, labels *array.Labels, err error) {
	if labels, err = c.LabelsOf(attribute); err != nil || len(rest) == 0 {
		return ",", labels, err
	}
	separator, err = c.Text(rest[0])
	return separator, labels, err
}

// listing is the accumulator of collapse. A state is the values, each with a separator before it
// so that states merge by concatenation, and their number.
type listing struct {
	concatenation
	counts    *counter
	separator string
	labels    *array.Labels
	nulls     []uint8
}

func (l *listing) Reset(groups int) {
	l.concatenation.Reset(groups)
	l.counts.Reset(groups)
}

func (l *listing) Grow(groups int) {
	l.concatenation.Grow(groups)
	l.counts.Grow(groups)
}

func (l *listing) Add(to Groups, inputs []chunk.Vector) {
	v := &inputs[0]
	for i := range to.N {
		if v.IsNull(i) {
			continue
		}
		g := to.of(i)
		l.extend(g, l.appendValue(append(l.joined[g], l.separator...), v, i))
	}
	l.counts.Add(to, inputs)
}

func (l *listing) appendValue(dst []byte, v *chunk.Vector, i int) []byte {
	if l.labels != nil {
		return append(dst, l.labels.Text(v.Int(i))...)
	}
	return expr.AppendText(dst, v, i)
}

func (l *listing) Merge(to Groups, states []chunk.Vector) {
	l.concatenation.Merge(to, states)
	l.counts.Merge(to, states[1:])
}

func (l *listing) States(dst []chunk.Vector) {
	l.concatenation.States(dst)
	l.counts.States(dst[1:])
}

func (l *listing) Finish() chunk.Vector {
	v := l.concatenation.Finish()
	for g, text := range v.Texts {
		v.Texts[g] = strings.TrimPrefix(text, l.separator)
	}
	l.nulls = nullsWhere(l.nulls, l.counts.settled(), 1)
	v.Nulls = l.nulls
	return v
}

func (l *listing) Bytes() int { return l.concatenation.Bytes() + l.counts.Bytes() }
