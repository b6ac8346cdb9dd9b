package general

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "filter(array, predicate)",
		Help:      "Keeps the cells where the predicate is true. False and null both drop a cell.",
		Example:   "filter(build(<v:int64>[i=0:4], i*i), v > 3 and i < 4)",
		Traits:    traits.PerCell(2),
		Bind:      bindFilter,
	})
}

func bindFilter(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, 2)
	if err != nil {
		return nil, err
	}
	predicate, err := c.Predicate(input.Shape(), c.Args[1])
	if err != nil {
		return nil, err
	}
	declareChosenSamples(c, input.Shape(), predicate)
	return filtered(input, predicate), nil
}

// declareChosenSamples says which samples the result stands for. Terms on sid alone choose from the input's roster, so that
// filter(A, sid < 3 and score > 500) has two samples whatever their scores. After any other test of a sample, only those with a cell are left.
func declareChosenSamples(c *bind.Call, shape plan.Shape, predicate *expr.Expr) {
	sid := bind.SidColumn(shape, bind.Sid)
	var onSid syntax.Node
	for _, term := range expr.Conjuncts(predicate) {
		testsSample, testsMore := false, false
		term.Columns(func(column int) {
			testsSample = testsSample || column == sid || shape.Columns[column].OfSample
			testsMore = testsMore || column != sid
		})
		switch {
		case !testsSample:
		case testsMore || !namesOnly(term.Syntax(), bind.Sid):
			c.Traits.ChoosesSamples = true
			return
		case onSid == nil:
			onSid = term.Syntax()
		default:
			onSid = &syntax.Binary{Op: "and", X: onSid, Y: term.Syntax(), At: onSid.Pos()}
		}
	}
	if onSid == nil {
		return
	}
	c.SetSamples(func() (bind.Samples, error) {
		samples, err := c.Operands()[0].Samples(bind.Sid)
		samples.Roster = &syntax.Call{Name: c.Syntax.Name, Args: []syntax.Node{samples.Roster, onSid}, At: c.Syntax.At}
		return samples, err
	})
}

// namesOnly reports whether an expression uses a name, and no other, without a qualifier.
func namesOnly(n syntax.Node, name string) bool {
	names := bind.ColumnNames(n)
	return len(names) > 0 && !slices.ContainsFunc(names, func(used *syntax.Name) bool { return used.Name != name || used.Qualifier != "" })
}

// filtered hands the simple terms of a predicate down towards storage, and evaluates the rest.
func filtered(input plan.Node, predicate *expr.Expr) plan.Node {
	var rest []*expr.Expr
	for _, term := range expr.Conjuncts(predicate) {
		_, exact := term.Condition()
		for _, condition := range term.Implied() {
			pushed, ok := plan.Push(input, condition)
			exact = exact && ok
			if ok {
				input = pushed
			}
		}
		if !exact {
			rest = append(rest, term)
		}
	}
	if len(rest) == 0 {
		return input
	}
	predicate = expr.And(rest)
	reads := input.Shape().Set()
	predicate.Columns(reads.Add)
	return plan.Filter{
		Input: input, Label: "filter " + predicate.String(), Reads: reads.List(),
		NewSelector: func() plan.Selector { return predicate.NewEvaluator().Select },
	}
}
