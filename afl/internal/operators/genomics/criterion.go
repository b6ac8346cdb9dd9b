package genomics

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/sqlerr"
)

// criterion is a predicate on samples: tests of single metadata names, joined by and, or and not.
type criterion struct {
	md    metadata
	tests []valueTest
	// combine gives the samples chosen, from those that pass each test.
	combine combiner
}

type combiner func(passed []sidSet) sidSet

// valueTest is passed by a sample if any of its values under a name satisfies the predicate.
type valueTest struct {
	name string
	// predicate has the value as its only column. If it is nil, any value will do.
	predicate *expr.Expr
	// numeric makes that column a double. Then a value that is no number fails.
	numeric bool
	// If the predicate only compares the value with a constant text, op is the = or <> that it uses.
	text, op string
}

func bindCriterion(c *bind.Call, md metadata, n syntax.Node) (_ *criterion, err error) {
	k := &criterion{md: md}
	k.combine, err = k.bind(c, n)
	return k, err
}

func (k *criterion) bind(c *bind.Call, n syntax.Node) (combiner, error) {
	switch n := n.(type) {
	case *syntax.Binary:
		if n.Op == "and" || n.Op == "or" {
			return k.bindJunction(c, n)
		}
	case *syntax.Unary:
		if n.Op == "not" {
			x, err := k.bind(c, n.X)
			return negated(x), err
		}
	case *syntax.IsNull:
		if name, ok := n.X.(*syntax.Name); ok {
			present := k.add(valueTest{name: metadataName(name)})
			if n.Not {
				return present, nil
			}
			return negated(present), nil
		}
	}
	return k.bindTest(c, n)
}

func negated(x combiner) combiner { return func(passed []sidSet) sidSet { return x(passed).not() } }

func (k *criterion) bindJunction(c *bind.Call, n *syntax.Binary) (combiner, error) {
	x, err := k.bind(c, n.X)
	if err != nil {
		return nil, err
	}
	y, err := k.bind(c, n.Y)
	if n.Op == "and" {
		return func(passed []sidSet) sidSet { return x(passed).and(y(passed)) }, err
	}
	return func(passed []sidSet) sidSet { return x(passed).not().and(y(passed).not()).not() }, err
}

func (k *criterion) add(test valueTest) combiner {
	i := len(k.tests)
	k.tests = append(k.tests, test)
	return func(passed []sidSet) sidSet { return passed[i] }
}

func (k *criterion) bindTest(c *bind.Call, n syntax.Node) (combiner, error) {
	names := bind.ColumnNames(n)
	if len(names) == 0 {
		holds, err := c.Constant(n, array.Bool)
		return func([]sidSet) sidSet { return sidSet{inverted: holds.Int != 0} }, err
	}
	test := valueTest{name: metadataName(names[0]), numeric: comparesWithNumber(c, n)}
	for _, other := range names {
		if metadataName(other) != test.name {
			return nil, c.Errorf(other, sqlerr.Unsupported, "a comparison takes one metadata name; got %s and %s", names[0], other).
				WithHint("Values go in single quotes, as in cell = 'k562'.")
		}
	}
	value := plan.Column{Name: names[0].Name, Type: array.String, Nullable: true, Qualifiers: []string{names[0].Qualifier}}
	if test.numeric {
		value.Type = array.Double
	}
	test.text, test.op = comparedText(c, n)
	var err error
	test.predicate, err = c.Predicate(plan.Shape{Columns: []plan.Column{value}}, n)
	return k.add(test), err
}

// comparesWithNumber reports whether n compares a bare name with a constant number.
func comparesWithNumber(c *bind.Call, n syntax.Node) (numeric bool) {
	if _, isCall := n.(*syntax.Call); isCall {
		return false
	}
	if isListTest(n) { // A list has no type apart from what it is compared with, so the test itself is tried on a text.
		name := bind.ColumnNames(n)[0]
		text := plan.Column{Name: name.Name, Type: array.String, Qualifiers: []string{name.Qualifier}}
		_, err := c.Predicate(plan.Shape{Columns: []plan.Column{text}}, n)
		return syntax.Subexpressions(n)[0] == name && sqlerr.Code(err) == sqlerr.NoSuchFunction
	}
	for _, operand := range syntax.Subexpressions(n) {
		if _, isName := operand.(*syntax.Name); isName {
			continue
		}
		if len(bind.ColumnNames(operand)) > 0 {
			return false
		}
		e, err := c.Expr(plan.Shape{}, operand, array.String)
		numeric = numeric || err == nil && e.Type().IsNumeric()
	}
	return numeric
}

// isListTest reports whether n is x in (...), x op any(...) or x op all(...).
func isListTest(n syntax.Node) bool {
	if comparison, ok := n.(*syntax.Binary); ok {
		call, ok := comparison.Y.(*syntax.Call)
		return ok && (call.Name == "any" || call.Name == "all")
	}
	_, ok := n.(*syntax.In)
	return ok
}

// plan returns a step for each test, for [criterion.evaluate].
func (k *criterion) plan() []*plan.Step {
	steps := make([]*plan.Step, len(k.tests))
	for i, test := range k.tests {
		var conditions []where.Condition
		if test.predicate != nil && !test.numeric {
			if condition, ok := test.predicate.Condition(); ok {
				condition.Column = k.md.value
				conditions = append(conditions, condition)
			}
		}
		steps[i] = k.md.lookup(test.name, conditions...)
	}
	return steps
}

// evaluate runs the planned steps, and returns the samples chosen.
func (k *criterion) evaluate(r *exec.Run, steps []*plan.Step) (sidSet, error) {
	passed := make([]sidSet, len(steps))
	for i, test := range k.tests {
		var sids []int64
		var unread nonNumbers
		selector := test.newSelector(&unread)
		err := readAll(r, steps[i], func(b *chunk.Batch) error {
			kept, err := selector(&b.Cols[k.md.value], b.Len)
			for _, cell := range kept {
				if sid := &b.Cols[k.md.sid]; !sid.IsNull(int(cell)) {
					sids = append(sids, sid.Int(int(cell)))
				}
			}
			return err
		})
		if err == nil && len(sids) == 0 {
			err = k.md.noteIfUnknown(r, test.name)
		}
		if err == nil {
			err = k.md.noteOtherSpelling(r, test, len(sids))
		}
		if err != nil {
			return sidSet{}, err
		}
		unread.report(k.md, test.name)
		slices.Sort(sids)
		passed[i].sids = slices.Compact(sids)
	}
	return k.combine(passed), nil
}

// newSelector returns a function that gives the indexes of those of n values that pass.
// It tells unread of the values that should be numbers and are not.
func (t valueTest) newSelector(unread *nonNumbers) func(values *chunk.Vector, n int) ([]int32, error) {
	if t.predicate == nil {
		return func(_ *chunk.Vector, n int) ([]int32, error) {
			all := make([]int32, n)
			for i := range all {
				all[i] = int32(i)
			}
			return all, nil
		}
	}
	evaluator := t.predicate.NewEvaluator()
	return func(values *chunk.Vector, n int) ([]int32, error) {
		if t.numeric {
			values = parseNumbers(values, n, unread)
		}
		return evaluator.Select(&chunk.Batch{Len: n, Cols: []chunk.Vector{*values}})
	}
}

// parseNumbers returns n texts as doubles, with a null for each that is no number.
func parseNumbers(texts *chunk.Vector, n int, unread *nonNumbers) *chunk.Vector {
	numbers := new(chunk.Vector)
	numbers.Reset(array.Double, n)
	for i := range n {
		var err error
		if numbers.Floats[i], err = strconv.ParseFloat(strings.TrimSpace(texts.Text(i)), 64); err != nil || math.IsNaN(numbers.Floats[i]) {
			numbers.SetNull(i, 0)
			unread.add(texts.Text(i))
		}
	}
	return numbers
}
