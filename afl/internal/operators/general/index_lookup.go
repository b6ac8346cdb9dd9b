package general

import (
	"slices"

	"arrayd/afl/internal/algorithms/pair"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "index_lookup(array, index, attribute [, name])",
		Help: "Appends the coordinate at which index, an array of one attribute and one dimension, holds the attribute's value, or null. " +
			"Values match as they do in equi_join.",
		Example:  "index_lookup(build(<v:int64>[i=0:2], i*10), build(<k:int64>[n=5:6], (n-4)*10), v)",
		Keywords: []string{"memory_limit", "index_sorted"},
		Traits:   traits.PerCell(15),
		Bind:     bindIndexLookup,
	})
}

type indexLookup struct {
	join  pair.Join
	shape plan.Shape
}

func bindIndexLookup(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(3, bind.Many)
	if err != nil {
		return nil, err
	}
	index, err := c.Grid(c.Args[1])
	if err != nil {
		return nil, err
	}
	shape := input.Shape()
	attr, err := c.Attribute(shape, c.Args[2])
	if err != nil {
		return nil, err
	}
	key := shape.Columns[attr]
	if columns := index.Shape().Columns; len(columns) != 2 || !canJoin(key.Type, columns[1].Type) {
		return nil, c.Errorf(c.Args[1], sqlerr.TypeMismatch, "the index must have one dimension and one attribute, a %s as %s is", key.Type, key.Name)
	}
	c.DoubtLabels(key, index.Shape().Columns[1])
	name, err := bindIndexName(c, key.Name+"_index")
	if err != nil {
		return nil, err
	}
	if shape.Index(name) >= 0 {
		return nil, c.Errorf(c.Syntax, sqlerr.DuplicateName, "there is already a column %s", name)
	}
	join := pair.Join{Left: pair.Side{Node: input, Keys: []int{attr}, Outer: true}, Right: pair.Side{Node: index, Keys: []int{1}}, FirstOnly: true}
	return indexLookup{
		join:  byValues(join),
		shape: plan.NewShape(shape.Dims(), shape.Attrs(), []plan.Column{{Name: name, Type: array.Int64, Nullable: true}}),
	}, nil
}

// bindIndexName returns the new attribute's name, and checks the settings that may follow it.
func bindIndexName(c *bind.Call, otherwise string) (string, error) {
	if err := c.CheckSizes("memory_limit"); err != nil {
		return "", err
	}
	if _, err := c.Flag(c.Keyword("index_sorted")); err != nil {
		return "", err
	}
	switch names := slices.DeleteFunc(slices.Clone(c.Args[3:]), isOldIndexSetting); len(names) {
	case 0:
		return otherwise, nil
	case 1:
		return c.Name(names[0])
	default:
		return "", c.Misuse(names[1], "expected nothing after %s", bind.Excerpt(names[0]))
	}
}

var oldIndexSetting = lazyregexp.New(`^(memory_limit=[1-9]\d*|index_sorted=(true|false))$`)

func isOldIndexSetting(n syntax.Node) bool {
	setting, ok := n.(*syntax.Literal)
	return ok && oldIndexSetting().MatchString(setting.Value.Text)
}

func (n indexLookup) Shape() plan.Shape { return n.shape }

func (n indexLookup) CanOrder(order exec.Order) bool {
	order, ok := order.Renumbered(plan.Span(0, len(n.shape.Columns)-1))
	return ok && plan.CanOrder(n.join.Left.Node, order)
}

func (n indexLookup) Plan(want plan.Request) *plan.Step {
	sources := append(plan.Span(0, len(n.shape.Columns)-1), len(n.join.Left.Node.Shape().Columns)) // the last is the index's dimension
	return plan.Picked(n.join.Plan("index_lookup", want.Through(sources, n.join.Width()), want.Order), sources)
}
