package bind

import (
	"fmt"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// A subquery is a query within an expression. It is treated as a parameter whose value the statement finds for itself. Take
//
//	filter(A, v > value(aggregate(A, avg(v))))
//
// The first binding learns only that the value is a double, which is all that Prepare and explain need. Just before
// the statement runs it is bound again, and this time each subquery is run as it is met, on the same snapshot. So the
// filter sees a constant, and hands it down to the scan. Tasks are sent the answers along with the parameters.

// subqueries is what a statement knows of its subqueries.
type subqueries struct {
	// answers is keyed by a subquery's place and text, which stay the same wherever the statement is bound.
	answers map[string]expr.Answer
	// awaited lists the subqueries that have been bound and have not run.
	awaited []*Tree
	// run is set once subqueries are to be run.
	run *exec.Run
	// closed means that the statement has no subqueries but those answered, as in a task.
	closed bool
}

// AwaitingSubqueries returns a binder for the same statement that binds subqueries and does not run them.
// A binder that comes neither from here nor from [Describer] refuses any whose answer it has not been given.
func (b *Binder) AwaitingSubqueries() *Binder {
	other := *b
	other.subqueries = &subqueries{answers: map[string]expr.Answer{}}
	return &other
}

// Awaited returns the subqueries that must run before the statement can, each after any that it holds.
func (b *Binder) Awaited() []*Tree {
	if b.subqueries == nil {
		return nil
	}
	return b.subqueries.awaited
}

// RunSubqueries runs the subqueries of a statement that a binder from [Binder.AwaitingSubqueries] has bound,
// and returns the statement bound with their answers.
func (t *Tree) RunSubqueries(run *exec.Run, written syntax.Node) (*Tree, error) {
	if len(t.binder.Awaited()) == 0 {
		return t, nil
	}
	*t.binder.subqueries = subqueries{answers: map[string]expr.Answer{}, run: run}
	return t.binder.Statement(written)
}

func (s scope) IsOperator(name string) bool { return operators[name].Bind != nil }

func (s scope) Ask(query syntax.Node, question expr.Question) (expr.Answer, error) {
	b := s.binder
	switch {
	case b.continuous:
		return expr.Answer{}, sqlerr.At(query.Pos(), sqlerr.Unsupported, "a continuous expression cannot hold a query within an expression, since its value would go stale").
			WithHint("Join with " + Excerpt(query) + " instead, or use it in a query that reads the view.")
	case b.subqueries == nil:
		return expr.Answer{}, sqlerr.At(query.Pos(), sqlerr.Unsupported, "a query cannot stand within an expression here")
	}
	s.Traits.Purity = max(s.Traits.Purity, traits.Stable)
	b.params.uses++
	key := fmt.Sprint(query.Pos(), " ", question, " ", query)
	if answer, ok := b.subqueries.answers[key]; ok {
		return answer, nil
	}
	if b.subqueries.closed {
		return expr.Answer{}, sqlerr.At(query.Pos(), sqlerr.Internal, "the answer of %s was not sent with the statement", Excerpt(query))
	}
	answer, err := b.answer(query, question)
	if err == nil {
		b.subqueries.answers[key] = answer
	}
	return answer, err
}

func (b *Binder) answer(query syntax.Node, question expr.Question) (expr.Answer, error) {
	tree, err := b.Array(query)
	if err != nil {
		return expr.Answer{}, err
	}
	attrs := tree.Node.Shape().Attrs()
	answer := expr.Answer{Values: chunk.Vector{Type: attrs[0].Type}}
	switch {
	case question == expr.AnyCell:
		answer.Values.Type = array.Bool
	case len(attrs) != 1:
		return answer, sqlerr.At(query.Pos(), sqlerr.Syntax, "a query within an expression must have one attribute; %s has %d", Excerpt(query), len(attrs)).
			WithHint("Choose one with project.")
	case attrs[0].Labels != "":
		answer.Values.Type = array.String
	}
	if b.subqueries.run == nil {
		b.subqueries.awaited = append(b.subqueries.awaited, tree)
		return answer, nil
	}
	return b.runSubquery(narrowed(query, attrs[0].Name, question), question)
}

// narrowed returns a query whose first attribute has no more cells than the question needs.
func narrowed(query syntax.Node, attribute string, question expr.Question) syntax.Node {
	at := query.Pos()
	literal := func(t array.Type, n int64) syntax.Node {
		return &syntax.Literal{Value: array.Value{Type: t, Int: n}, At: at}
	}
	switch question {
	case expr.AnyCell:
		return &syntax.Call{Name: "limit", Args: []syntax.Node{query, literal(array.Int64, 1)}, At: at}
	case expr.OnlyValue:
		return &syntax.Call{Name: "limit", Args: []syntax.Node{query, literal(array.Int64, 2)}, At: at}
	}
	const key = "value"
	values := &syntax.Call{Name: "columns", Args: []syntax.Node{query, &syntax.Alias{X: &syntax.Name{Name: attribute, At: at}, Name: key, At: at}}, At: at}
	return &syntax.Call{
		Name: "grouped_aggregate", Args: []syntax.Node{values, &syntax.Name{Name: key, At: at}},
		Keywords: []syntax.Keyword{{Name: "nulls", Value: literal(array.Bool, 1), At: at}}, At: at,
	}
}

func (b *Binder) runSubquery(query syntax.Node, question expr.Question) (answer expr.Answer, err error) {
	const bytesInSet = 96 // for each value, in the expression's own list and in its hash table
	placed, err := b.Place(query)
	if err != nil {
		return answer, err
	}
	shape := placed.Node.Shape()
	var cells *chunk.Batch
	err = placed.Do(func() (err error) {
		step := plan.Input(placed.Node, plan.Request{Columns: shape.Set(shape.Rank)})
		cells, err = plan.Hold(b.subqueries.run, step, bytesInSet, "the values of a query within an expression")
		return err
	})
	if err != nil {
		return answer, err
	}
	if question == expr.AnyCell {
		return expr.Answer{Known: true, Len: 1, Values: chunk.Vector{Type: array.Bool, Ints: []int64{int64(cells.Len)}}}, nil
	}
	column := shape.Columns[shape.Rank]
	labels, err := b.LabelsOf(column)
	answer = expr.Answer{Known: true, Len: cells.Len, Values: chunk.Vector{Type: column.Type}}
	if labels != nil {
		answer.Values.Type = array.String
	}
	for i := range cells.Len {
		value := cells.Cols[shape.Rank].Value(i)
		if labels != nil && value.Null == 0 {
			value = array.Value{Type: array.String, Text: labels.Text(value.Int)}
		}
		answer.Values.AppendValue(value)
	}
	return answer, err
}

// ColumnNames is [syntax.Names] without the names within subqueries, which are not those of the expression's columns.
func ColumnNames(n syntax.Node) (names []*syntax.Name) {
	switch n := n.(type) {
	case *syntax.Name:
		return []*syntax.Name{n}
	case *syntax.Call:
		if n.Name == "any" || n.Name == "all" || !expr.IsFunction(n.Name) && OperatorOf(n).Bind != nil {
			return nil
		}
	}
	for _, operand := range syntax.Subexpressions(n) {
		names = append(names, ColumnNames(operand)...)
	}
	return names
}
