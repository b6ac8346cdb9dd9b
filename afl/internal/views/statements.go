package views

import (
	"strings"

	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/core"
	"arrayd/afl/internal/plan"
	"arrayd/afl/internal/syntax"
	"arrayd/internal/sqlerr"
)

// Statement implements [bind.Derived].
func (w *world) Statement(b *bind.Binder, n syntax.Node) (_ plan.Node, command *bind.Command, err error) {
	switch n := n.(type) {
	case *syntax.Definition:
		command, err = w.definition(b, n)
	case *syntax.Values:
		command, err = w.values(b, n)
	case *syntax.Call:
		if n.Name == "subscribe" {
			node, err := w.subscribe(b, n)
			return node, nil, err
		}
		command, err = w.write(b, n)
	}
	return nil, command, err
}

// write binds a call of an operator that changes arrays, if it is given an object instead.
func (w *world) write(b *bind.Binder, call *syntax.Call) (*bind.Command, error) {
	position, writes := targetPositions[call.Name]
	if !writes || len(call.Args) != position+1 {
		return nil, nil
	}
	name, _ := call.Args[position].(*syntax.Name)
	if name == nil || w.byName[name.Name] == nil {
		return nil, nil
	}
	switch o := w.byName[name.Name]; call.Name {
	case "remove":
		return w.definition(b, &syntax.Definition{Verb: "drop", Kind: o.Kind, Name: name, At: call.At})
	case "insert":
		return w.insert(b, call)
	}
	_, err := b.Table(name) // which says that it is no array
	return nil, err
}

var targetPositions = map[string]int{"remove": 0, "insert": 1, "store": 1}

const (
	exampleStream = "create stream S <k:int64, v:int64, ts:int64> with (time = ts); "
	exampleView   = exampleStream + "create continuous view V as grouped_aggregate(S, sum(v) as s, k); "
	exampleWindow = exampleStream + "create continuous view V with (range = '4 s', slide = '2 s') as aggregate(S, sum(v) as s); "
	exampleRows   = "insert into S values (1, 5, 1000), (1, 2, 3000); "
)

func init() {
	output := func(signature, help, setUp string) {
		name, _, _ := strings.Cut(signature, "(")
		operand := map[bool]string{true: "S", false: "V"}[name == rejectedOf]
		bind.Register(bind.Operator{
			Signature: signature, Help: help + " It is a stream, for a view, a transform or subscribe to read.",
			Example: setUp + "create continuous view Log as " + name + "(" + operand + "); " + exampleRows + "insert into S values (1, 1, 1500); scan(Log)",
			Bind:    func(c *bind.Call) (plan.Node, error) { return nil, errNotKept(c.Syntax) },
		})
	}
	output("changes(view)", "The net change of each step: diff, which is -1 for an old cell and 1 for a new one, and the view's columns.", exampleView)
	output("closed(view)", "The result of each window once it has closed: window_end, and the view's columns.", exampleWindow)
	output("late(view)", "The rows that came after the first window that covers them had closed.", exampleWindow)
	output("rejected(stream)", "The Kafka records that could not be used: partition, offset, raw and message.", exampleStream)
	output("output_of(view or transform)", "The changes of a view, or the rows of a transform.", exampleView)
	bind.Register(bind.Operator{
		Signature: "subscribe(view or stream)",
		Help: "A query that does not end. Of a stream, or of a head over one, it gives step and the attributes of each new row. " +
			"Of a view it gives the cells, and then their changes. In psql, write COPY (subscribe(V)) TO STDOUT.",
		Example: exampleView + "show('subscribe(V)')",
		Bind: func(c *bind.Call) (plan.Node, error) {
			return nil, c.Errorf(c.Syntax, sqlerr.Unsupported, "it does not end, so it cannot be nested in another operator")
		},
	})
	bind.Register(bind.Operator{
		Signature: "recent(view, duration)",
		Help:      "A windowed view's expression over only the last part of its current window. The duration is a whole number of panes.",
		Example:   exampleWindow + exampleRows + "recent(V, '2 s')",
		Bind:      bindRecent,
	})
	bind.Register(bind.Operator{
		Signature: "advance(stream, time)",
		Help:      "Raises a stream's clock, as a row without data would.",
		Example:   exampleWindow + exampleRows + "advance(S, 5000); scan(V)",
		Command:   bindAdvance,
	})
	control("activate(view, transform or Kafka stream)", "Ends deactivate. A view over arrays catches up, and one over a stream goes on at its clock.",
		"deactivate(V); "+exampleRows+"activate(V); insert into S values (1, 1, 4000); ", (*step).activate, viewKind, transformKind, streamKind)
	control("deactivate(view, transform or Kafka stream)", "Freezes it. A view stays readable, and never sees the rows that its stream takes meanwhile.",
		exampleRows+"deactivate(V); "+exampleRows, (*step).deactivate, viewKind, transformKind, streamKind)
	control("truncate(view)", "Empties the state of a view over a stream. Its clock stays.",
		exampleRows+"truncate(V); insert into S values (1, 1, 4000); ", (*step).truncate, viewKind)
}

func worldOf(c *bind.Call) *world { return c.Derived.(*world) }

func bindRecent(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(2, 2); err != nil {
		return nil, err
	}
	o, err := worldOf(c).lookUp(c.Args[0], viewKind)
	if err != nil {
		return nil, err
	}
	if err := needWindow(c.Syntax, o); err != nil {
		return nil, err
	}
	width, err := bindDuration(c, c.Args[1])
	switch {
	case err != nil:
		return nil, err
	case !c.Describing() && (width <= 0 || width > o.Range || width%o.Pane() != 0):
		return nil, c.Errorf(c.Args[1], sqlerr.BadArgument, "the duration must be a multiple of %s's pane, %d ms, up to its range, %d ms; got %d",
			o.Name, o.Pane(), o.Range, width)
	}
	return worldOf(c).read(o, width, c.Combining)
}

// control registers a statement that does something to one object.
func control(signature, help, example string, do func(*step, *object, *progress) error, kinds ...string) {
	bind.Register(bind.Operator{
		Signature: signature, Help: help, Example: exampleView + example + "scan(V)",
		Command: func(c *bind.Call) (*bind.Command, error) {
			if err := c.Arity(1, 1); err != nil {
				return nil, err
			}
			o, err := worldOf(c).lookUp(c.Args[0], kinds...)
			if err != nil {
				return nil, err
			}
			if o.Kind == streamKind && o.Kafka == "" {
				return nil, c.Errorf(c.Args[0], sqlerr.WrongObjectKind, "%s is a stream that does not read from Kafka", o.Name)
			}
			return worldOf(c).change(c, o, do), nil
		},
	})
}

// change returns the command of a call that changes one object.
func (w *world) change(c *bind.Call, o *object, do func(*step, *object, *progress) error) *bind.Command {
	return command(c.Binder, &bind.Outcome{Tag: strings.ToUpper(c.Syntax.Name), Written: []string{o.Name}}, w.m.alone(), func(s *step) error {
		o, err := s.current(o)
		if err != nil {
			return err
		}
		p, err := s.edit(o)
		if err != nil {
			return err
		}
		return do(s, o, p)
	})
}

func (s *step) activate(o *object, p *progress) error {
	wasActive := !p.Inactive
	s.changed[o.Name] = p.Frozen != nil
	switch p.Inactive, p.Frozen = false, nil; {
	case o.Kind == streamKind:
		s.txn.AfterCommit(func() { s.m.watch(o).resumed.Add(1) })
	case wasActive:
	case o.Streamed:
		return s.resume(o)
	default:
		s.activated = o
		return blame(o, s.follow(o, false))
	}
	return nil
}

func (s *step) deactivate(o *object, p *progress) error {
	if p.Inactive {
		return nil
	}
	p.Inactive = true
	return s.freeze(o, p)
}

// freeze keeps the cells of an inactive view, if its tail would not go on giving the same.
func (s *step) freeze(o *object, p *progress) error {
	if p.Frozen = nil; !p.Inactive || len(o.TailReads) == 0 {
		return nil
	}
	cells, err := s.read(o, o.Range, false)
	if err != nil {
		return err
	}
	u, err := s.updater(o)
	if err != nil {
		return err
	}
	u.expiring.column = -1
	frozen, err := u.write(core.Rows{Shape: cells.Shape()}, cells)
	p.Frozen = &pane{Runs: frozen}
	return err
}

func (s *step) truncate(o *object, p *progress) error {
	if !o.Streamed {
		return sqlerr.New(sqlerr.WrongObjectKind, "truncate: %s is a view over arrays, and always equals its expression", o.Name)
	}
	p.Runs, p.Panes, p.Total, s.changed[o.Name] = nil, nil, nil, true
	return s.freeze(o, p)
}
