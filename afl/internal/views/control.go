package views

import (
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/internal/sqlerr"
)

func init() {
	control("activate(view, transform or Kafka stream)", "Undoes deactivate. A view over arrays catches up, and a view over a stream resumes "+
		"at the stream's present clock.",
		"deactivate(V); "+exampleRows+"activate(V); insert into S values (1, 1, 4000); ", (*maintenance.Step).Activate, catalogue.View, catalogue.Transform, catalogue.Stream)
	control("deactivate(view, transform or Kafka stream)", "Stops its updates until activate. A view stays readable, and never sees the rows "+
		"that its stream receives meanwhile.",
		exampleRows+"deactivate(V); "+exampleRows, (*maintenance.Step).Deactivate, catalogue.View, catalogue.Transform, catalogue.Stream)
	control("truncate(view)", "Empties the state of a view over a stream. Its clock stays.",
		exampleRows+"truncate(V); insert into S values (1, 1, 4000); ", (*maintenance.Step).Truncate, catalogue.View)
}

// control registers a statement that does something to one object.
func control(signature, help, example string, do func(*maintenance.Step, *catalogue.Object, *catalogue.Progress) error, kinds ...string) {
	bind.Register(bind.Operator{
		Signature: signature, Help: help, Example: exampleView + example + "scan(V)",
		Traits: traits.Change,
		Command: func(c *bind.Call) (*bind.Command, error) {
			if err := c.Arity(1, 1); err != nil {
				return nil, err
			}
			o, err := maintenance.ReaderOf(c.Binder).LookUp(c.Args[0], kinds...)
			if err != nil {
				return nil, err
			}
			if o.Kind == catalogue.Stream && o.Kafka == "" {
				return nil, c.Errorf(c.Args[0], sqlerr.WrongObjectKind, "%s is a stream that does not read from Kafka", o.Name)
			}
			return change(c, o, do), nil
		},
	})
}

// change returns the command that applies do to one object, in a step with a commit of its own.
func change(c *bind.Call, o *catalogue.Object, do func(*maintenance.Step, *catalogue.Object, *catalogue.Progress) error) *bind.Command {
	outcome := &bind.Outcome{Tag: strings.ToUpper(c.Syntax.Name), Written: []string{o.Name}}
	return maintenance.ReaderOf(c.Binder).Maintainer.Command(c.Binder, outcome, o.Name, func(s *maintenance.Step) error {
		o, p, err := s.EditCurrent(o)
		if err != nil {
			return err
		}
		return do(s, o, p)
	})
}
