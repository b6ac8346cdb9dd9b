package stages

import (
	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/exec"
	"arrayd/afl/internal/genomics"
	"arrayd/afl/internal/group"
	"arrayd/afl/internal/plan"
	"arrayd/afl/internal/syntax"
	"arrayd/internal/where"
)

// fragment is a piece in the form that is sent. The server binds it just as a task does, and
// so learns what the task will ask of each input.
type fragment struct {
	Root   syntax.Node
	Inputs []fragmentInput
	Gives  product
	// Conditions were handed down by whatever reads the result.
	Conditions []where.Condition
}

type fragmentInput struct {
	Form inputForm
	// Path leads from the root to the operand.
	Path []int
	// Shape is that of a received operand or, if it is halved, of what it groups.
	Shape plan.Shape
	// Resumed is set if the operator at ResumedPath is to be a [plan.Resumable] along the input.
	Resumed     bool
	ResumedPath []int
}

func (p *piece) fragment(conditions []where.Condition) fragment {
	f := fragment{Root: p.top.syntax, Gives: p.gives, Conditions: conditions}
	for _, in := range p.inputs {
		sent := fragmentInput{Form: in.inputForm}
		sent.Path, _ = syntax.PathTo(f.Root, in.at.syntax)
		if in.Halved {
			sent.Shape = in.at.operands[0].shape()
		} else if in.Origin == received {
			sent.Shape = in.at.shape()
		}
		if in.resumed != nil {
			sent.ResumedPath, sent.Resumed = syntax.PathTo(f.Root, in.resumed.syntax)
		}
		f.Inputs = append(f.Inputs, sent)
	}
	return f
}

// supply is where a fragment's cells come from: the server's own arrays, or a task's shares.
type supply interface {
	// cellsOf returns input i, given the array itself if it is built, or a node of its shape if it is received.
	cellsOf(i int, model plan.Node) plan.Node
	// resume returns what stands for the operator that runs along input i.
	resume(i int, operator plan.Resumable) plan.Node
}

// bind returns the fragment's result.
func (f fragment) bind(b *bind.Binder, from supply) (plan.Node, error) {
	b = b.Fork()
	for i, in := range f.Inputs {
		at := syntax.Descend(f.Root, in.Path)[0]
		node, err := in.bind(b, at, func(model plan.Node) plan.Node { return from.cellsOf(i, model) })
		if err != nil {
			return nil, err
		}
		if b.StandIn(at, node); in.Resumed {
			at = syntax.Descend(f.Root, in.ResumedPath)[0]
			if node, err = b.Array(at); err != nil {
				return nil, err
			}
			b.StandIn(at, from.resume(i, node.(plan.Resumable)))
		}
	}
	bindRoot := b.Array
	if f.Gives == viewStates {
		bindRoot = func(call syntax.Node) (plan.Node, error) { return bindViewStates(b, call.(*syntax.Call)) }
	}
	root, err := bindRoot(f.Root)
	if err != nil {
		return nil, err
	}
	if f.Gives == partialStates {
		root = halvesOf(root).Partial
	}
	return plan.Where(root, f.Conditions...), nil
}

func (in fragmentInput) bind(b *bind.Binder, at syntax.Node, cells func(model plan.Node) plan.Node) (plan.Node, error) {
	model := plan.Node(plan.Rows{Result: in.Shape})
	if in.Form.Origin != built && !in.Form.Halved {
		return cells(model), nil
	}
	if in.Form.Halved {
		b.StandIn(syntax.Operands(at)[0], model)
	}
	operator, err := b.Array(at)
	switch {
	case err != nil:
		return nil, err
	case in.Form.Halved:
		halves := halvesOf(operator)
		return halves.Finish(cells(halves.Partial)), nil
	}
	return cells(operator), nil
}

// halvesOf is for an operator that was found to have them when the statement was cut.
func halvesOf(operator plan.Node) group.Halves {
	if genomics.IsHistogram(operator) {
		return group.Halves{Partial: genomics.Steps(operator), Finish: func(steps plan.Node) plan.Node { return genomics.FromSteps(operator, steps) }}
	}
	halves, _ := group.Halve(operator)
	return halves
}

// arrival is the node of a received input.
type arrival struct {
	shape plan.Shape
	form  inputForm
	plan  func(plan.Request) *plan.Step
}

func (a arrival) Shape() plan.Shape { return a.shape }

// CanOrder accepts what the stage before can sort by, given that it sorts by the key first.
func (a arrival) CanOrder(order exec.Order) bool {
	key := exec.By(a.form.Key...).Keys
	return startsWith(order.Keys, key) || startsWith(key, order.Keys)
}

func (a arrival) OrdersStably(order exec.Order) bool { return a.form.Stable && a.CanOrder(order) }

func (a arrival) Plan(want plan.Request) *plan.Step { return a.plan(want) }
