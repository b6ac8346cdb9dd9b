package views

import (
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/feeds"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "advance(stream, time [, force:true])",
		Help: "Moves a stream's clock forward without adding a row. With force:true it can also move the clock back, which reopens the " +
			"windows after that time.",
		Keywords: []string{"force"},
		Example:  exampleWindow + exampleRows + "advance(S, 5000); scan(V)",
		Traits:   traits.Change,
		Command:  bindAdvance,
	})
}

func bindAdvance(c *bind.Call) (*bind.Command, error) {
	if err := c.Arity(2, 2); err != nil {
		return nil, err
	}
	o, err := maintenance.ReaderOf(c.Binder).LookUp(c.Args[0], catalogue.Stream)
	if err != nil {
		return nil, err
	}
	if o.Time == "" {
		return nil, c.Errorf(c.Args[0], sqlerr.WrongObjectKind, "%s follows the wall clock", o.Name).WithHint("Create it with (time = ...) to set its clock yourself.")
	}
	force, err := c.Flag(c.Keyword("force"))
	if err != nil {
		return nil, err
	}
	time, err := bindTime(c, c.Args[1])
	return change(c, o, func(s *maintenance.Step, o *catalogue.Object, p *catalogue.Progress) error {
		return s.AdvanceClock(o, p, time, force)
	}), err
}

// bindTime evaluates an integer of milliseconds, or a timestamp.
func bindTime(c *bind.Call, n syntax.Node) (int64, error) {
	e, err := c.Expr(plan.Shape{}, n, array.Int64)
	if err != nil || e.Type() != array.Datetime && e.Type() != array.DatetimeTZ && !isTimestampText(n) {
		return c.Int(n)
	}
	value, err := feeds.BindTimestamp(c, n, plan.Column{Name: "the time", Type: array.Datetime})
	if err == nil && value.Null != 0 {
		return 0, c.Errorf(n, sqlerr.BadArgument, "the time cannot be null")
	}
	return value.Int, err
}

// isTimestampText tells a string such as '2030-01-31 12:00:00' from the digits that a driver may put in quotes.
func isTimestampText(n syntax.Node) bool {
	literal, ok := n.(*syntax.Literal)
	return ok && strings.LastIndexByte(literal.Value.Text, '-') > 0
}
