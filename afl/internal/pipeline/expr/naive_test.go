package expr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/array"
	"arrayd/chunk"
)

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func randomValue(rng *rand.Rand, t array.Type) array.Value {
	value := array.Value{Type: t}
	switch t {
	case array.Bool:
		value.Int = rng.Int64N(2)
	case array.Int8:
		value.Int = oneOf[int64](rng, -128, -2, 0, 1, 3, 127)
	case array.Float, array.Double:
		value.Float = oneOf(rng, 0, 1, -0.5, 2.5, 3, math.Inf(1), math.NaN())
	case array.String:
		value.Text = oneOf(rng, "", "a", "ab", "b")
	default:
		value.Int = oneOf[int64](rng, 0, 1, 2, 3, -1, -2, -7, 1000, 1<<53+1, math.MaxInt64, math.MinInt64)
	}
	return value
}

// randomBatch fills the test scope's columns. Some are constant, and some have nulls.
func randomBatch(rng *rand.Rand, n int) *chunk.Batch {
	b := &chunk.Batch{Len: n}
	for _, column := range newScope().columns {
		v, hasNulls := chunk.Vector{Type: column.Type}, column.Nullable && rng.IntN(2) == 0
		for range n {
			if hasNulls && rng.IntN(4) == 0 {
				v.AppendValue(array.Value{Null: oneOf[uint8](rng, 1, 4)})
			} else {
				v.AppendValue(randomValue(rng, column.Type))
			}
		}
		if rng.IntN(5) == 0 {
			v.SetConst(v.Value(0))
		}
		b.Cols = append(b.Cols, v)
	}
	return b
}

// naive is an expression with its own way to compute one cell. That panics on a division by zero.
type naive struct {
	text string
	eval func(cell []array.Value) array.Value
}

type generator struct{ rng *rand.Rand }

func boolean(b bool) array.Value { return array.Value{Type: array.Bool, Int: truth(b)} }

func (g generator) of(t array.Type, depth int) naive {
	switch choice := g.rng.IntN(8); {
	case depth == 0 || choice == 0:
		return g.leaf(t)
	case g.rng.IntN(4) == 0:
		return g.choice(t, depth-1)
	case t == array.Bool && g.rng.IntN(3) == 0:
		return g.membership(oneOf(g.rng, array.Int64, array.Int8, array.Double, array.String), depth-1)
	case choice <= 2:
		c, yes, no := g.of(array.Bool, depth-1), g.of(t, depth-1), g.of(t, depth-1)
		return naive{fmt.Sprintf("iif(%s, %s, %s)", c.text, yes.text, no.text), func(cell []array.Value) array.Value {
			if c.eval(cell) == boolean(true) {
				return yes.eval(cell)
			}
			return no.eval(cell)
		}}
	case t != array.Bool:
		return g.arithmetic(t, depth-1)
	case choice <= 5:
		return g.logic(depth - 1)
	}
	return g.comparison(oneOf(g.rng, array.Int64, array.Int8, array.Double, array.String), depth-1)
}

func (g generator) several(t array.Type, depth int) (all []naive, text string) {
	var texts []string
	for range 1 + g.rng.IntN(6) {
		x := g.of(t, g.rng.IntN(depth+1))
		all, texts = append(all, x), append(texts, x.text)
	}
	return all, strings.Join(texts, ", ")
}

// equal is = for values that are not null.
func equal(a, b array.Value) bool { return a.Null == 0 && a == b }

// choice makes a coalesce, a nullif or one of the two forms of case.
func (g generator) choice(t array.Type, depth int) naive {
	values, list := g.several(t, depth)
	null := array.Value{Type: t, Null: 1}
	switch g.rng.IntN(4) {
	case 0:
		return naive{"coalesce(" + list + ")", func(cell []array.Value) array.Value {
			for _, x := range values {
				if value := x.eval(cell); value.Null == 0 {
					return value
				}
			}
			return null
		}}
	case 1:
		x, y := values[0], g.of(t, depth)
		return naive{"nullif(" + x.text + ", " + y.text + ")", func(cell []array.Value) array.Value {
			if a, b := x.eval(cell), y.eval(cell); !equal(a, b) {
				return a
			}
			return null
		}}
	}
	text, operand, tested := "case", naive{eval: func([]array.Value) array.Value { return boolean(true) }}, array.Bool
	if g.rng.IntN(2) == 0 {
		operand, tested = g.of(array.Int8, depth), array.Int8
		text += " (" + operand.text + ")"
	}
	tests := make([]naive, len(values))
	for i, value := range values {
		tests[i] = g.of(tested, g.rng.IntN(depth+1))
		text += " when " + tests[i].text + " then " + value.text
	}
	return naive{text + " end", func(cell []array.Value) array.Value {
		wanted := operand.eval(cell)
		for i, test := range tests {
			if equal(test.eval(cell), wanted) {
				return values[i].eval(cell)
			}
		}
		return null
	}}
}

// membership makes an in or an is distinct from. The items of an in cannot fail, since their order is not promised.
func (g generator) membership(t array.Type, depth int) naive {
	x, negation := g.of(t, depth), oneOf(g.rng, "", "not ")
	if g.rng.IntN(3) == 0 {
		y := g.of(t, depth)
		return naive{"(" + x.text + " is " + negation + "distinct from " + y.text + ")", func(cell []array.Value) array.Value {
			a, b := x.eval(cell), y.eval(cell)
			return boolean((equal(a, b) || a.Null != 0 && b.Null != 0) == (negation != ""))
		}}
	}
	items, list := g.several(t, 0)
	return naive{"(" + x.text + " " + negation + "in (" + list + "))", func(cell []array.Value) array.Value {
		a, result := x.eval(cell), boolean(negation != "")
		for _, item := range items {
			if b := item.eval(cell); equal(a, b) {
				return boolean(negation == "")
			} else if a.Null != 0 || b.Null != 0 {
				result = array.Value{Type: array.Bool, Null: 1}
			}
		}
		return result
	}}
}

func (g generator) leaf(t array.Type) naive {
	columns := newScope().columns
	if g.rng.IntN(3) > 0 {
		c := slices.IndexFunc(columns, func(c Column) bool { return c.Type == t && c.Nullable })
		if t == array.Int64 {
			c = g.rng.IntN(2)
		}
		return naive{columns[c].Name, func(cell []array.Value) array.Value { return cell[c] }}
	}
	value := randomValue(g.rng, t)
	if g.rng.IntN(6) == 0 || value.Int == math.MinInt64 {
		value = array.Value{Type: t, Null: 3}
	}
	return naive{fmt.Sprintf("%s(%s)", t, value), func([]array.Value) array.Value { return value }}
}

// binary joins two expressions by an operator that gives null for a null.
func binary(x naive, op string, y naive, t array.Type, f func(a, b array.Value) array.Value) naive {
	return naive{"(" + x.text + " " + op + " " + y.text + ")", func(cell []array.Value) array.Value {
		a, b := x.eval(cell), y.eval(cell)
		if a.Null != 0 || b.Null != 0 {
			return array.Value{Type: t, Null: 1}
		}
		return f(a, b)
	}}
}

func calculate[T int8 | int64 | float64](a T, op string, b T) T {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	return a / b
}

func (g generator) arithmetic(t array.Type, depth int) naive {
	op := oneOf(g.rng, "+", "-", "*", "/", "%")
	if t == array.String || t == array.Double && op == "%" {
		op = "+"
	}
	return binary(g.of(t, depth), op, g.of(t, depth), t, func(a, b array.Value) array.Value {
		switch {
		case t == array.String:
			a.Text += b.Text
		case t == array.Double:
			a.Float = calculate(a.Float, op, b.Float)
		case op == "%":
			a.Int %= b.Int
		case t == array.Int8:
			a.Int = int64(calculate(int8(a.Int), op, int8(b.Int)))
		default:
			a.Int = calculate(a.Int, op, b.Int)
		}
		return a
	})
}

func (g generator) comparison(t array.Type, depth int) naive {
	op := oneOf(g.rng, comparisonSymbols[:]...)
	return binary(g.of(t, depth), op, g.of(t, depth), array.Bool, func(a, b array.Value) array.Value {
		less, equal, more := a.Int < b.Int || a.Float < b.Float || a.Text < b.Text, a == b, a.Int > b.Int || a.Float > b.Float || a.Text > b.Text
		return boolean(map[string]bool{"=": equal, "<>": !equal, "<": less, "<=": less || equal, ">": more, ">=": more || equal}[op])
	})
}

func (g generator) logic(depth int) naive {
	x, y, op := g.of(array.Bool, depth), g.of(array.Bool, depth), oneOf(g.rng, "and", "or")
	decisive := boolean(op == "or")
	return naive{"(" + x.text + " " + op + " " + y.text + ")", func(cell []array.Value) array.Value {
		a := x.eval(cell)
		if a == decisive {
			return a
		}
		if b := y.eval(cell); b == decisive || a.Null == 0 && b.Null == 0 {
			return b
		}
		return array.Value{Type: array.Bool, Null: 1}
	}}
}

// all computes every cell, or returns nil if one fails.
func (n naive) all(b *chunk.Batch) (values []array.Value) {
	defer func() {
		if recover() != nil {
			values = nil
		}
	}()
	for i := range b.Len {
		var cell []array.Value
		for c := range b.Cols {
			cell = append(cell, b.Cols[c].Value(i))
		}
		values = append(values, n.eval(cell))
	}
	return values
}

func TestAgainstNaiveEvaluator(t *testing.T) {
	for seed := range uint64(4000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		typ := oneOf(rng, array.Bool, array.Bool, array.Int64, array.Int8, array.Double, array.String)
		model := generator{rng}.of(typ, 1+rng.IntN(4))
		ev := mustBind(t, model.text).NewEvaluator()
		for range 3 { // an evaluator's buffers must carry nothing over
			b := randomBatch(rng, oneOf(rng, 1, 2, 7, 40))
			if fault := disagreement(ev, b, model.all(b)); fault != "" {
				t.Fatalf("seed %d: %s: %s", seed, model.text, fault)
			}
		}
	}
}

func disagreement(ev *Evaluator, b *chunk.Batch, want []array.Value) string {
	before := fmt.Sprint(b)
	got, err := ev.Eval(b)
	if (err != nil) != (want == nil) {
		return fmt.Sprintf("got the error %v; want the values %v", err, want)
	}
	var passing []int32
	for i, value := range want {
		if cell := got.Value(i); cell.Type != value.Type || cell.Int != value.Int || cell.String() != value.String() {
			return fmt.Sprintf("cell %d is %#v; want %#v", i, cell, value)
		}
		if value == boolean(true) {
			passing = append(passing, int32(i))
		}
	}
	if want != nil && want[0].Type == array.Bool {
		if selected, err := ev.Select(b); err != nil || !slices.Equal(selected, passing) {
			return fmt.Sprintf("it selects %v, %v; want %v", selected, err, passing)
		}
	}
	if fmt.Sprint(b) != before {
		return "it changed the batch"
	}
	return ""
}

func TestDivideByConstant(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range 20000 {
		divisor := max(oneOf(rng, rng.Int64(), math.MaxInt64, 1<<62, 1<<62+1)>>rng.IntN(63), 2)
		multiple := rng.Int64() / divisor * divisor
		dividends := []int64{0, -1, math.MaxInt64, math.MinInt64, multiple, multiple - 1, -multiple, 1 - multiple}
		got := make([]int64, len(dividends))
		divideByConstant(got, dividends, uint64(divisor))
		for i, dividend := range dividends {
			if got[i] != dividend/divisor {
				t.Fatalf("%d / %d gave %d", dividend, divisor, got[i])
			}
		}
	}
}
