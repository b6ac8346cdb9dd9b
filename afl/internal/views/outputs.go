package views

import (
	"cmp"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/afl/internal/views/analysis"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/internal/sqlerr"
)

func init() {
	registerOutput("changes(view [, per:'window'])", "The net change of each step: diff, which is -1 for an old cell and 1 for a new one, and "+
		"the view's columns. With per:'window', it gives window_end and how each closed window differs from the one before, however the "+
		"rows were batched.",
		exampleView, "V", output{name: catalogue.Changes, kinds: []string{catalogue.View}, keyword: "per"})
	registerOutput("closed(view [, empty:true])", "The result of each window once it has closed: window_end, for a session window_start, and the view's columns. "+
		"With empty:true, a window without rows is there too, as the result over no rows or else as a row of nulls.",
		exampleWindow, "V", output{name: catalogue.Closed, kinds: []string{catalogue.View}, needsWindow: true, keyword: "empty"})
	registerOutput("late(view)", "The rows that came after the first window that covers them had closed.",
		exampleWindow, "V", output{name: catalogue.Late, kinds: []string{catalogue.View}, needsWindow: true})
	registerOutput("rejected(stream)", "The Kafka records that could not be used: partition, offset, raw and message.",
		exampleStream, "S", output{name: catalogue.Rejected, kinds: []string{catalogue.Stream}})
	registerOutput("output_of(view or transform)", "The changes of a view, or the rows of a transform.",
		exampleView, "V", output{name: catalogue.Changes, kinds: []string{catalogue.View, catalogue.Transform}})
}

// output is an operator that names one of an object's output streams.
type output struct {
	name string
	// kinds lists the kinds of object that have this output.
	kinds       []string
	needsWindow bool
	// keyword, if any, can ask for a variant of the output, which needs a range.
	keyword string
}

// registerOutput registers an output, whose example applies it to an object that setUp makes.
func registerOutput(signature, help, setUp, object string, o output) {
	name, _, _ := strings.Cut(signature, "(")
	bind.Register(bind.Operator{
		Signature: signature,
		Help:      help + " The result is a stream, which a view, a transform or subscribe can read.",
		Example:   setUp + "create continuous view Log as " + name + "(" + object + "); " + exampleRows + "insert into S values (1, 1, 1500); scan(Log)",
		Keywords:  strings.Fields(o.keyword),
		Traits:    traits.Whole,
		Bind:      o.bind,
	})
}

func (out output) bind(c *bind.Call) (plan.Node, error) {
	if !c.Continuous() {
		return nil, maintenance.ErrNotKept(c.Syntax)
	}
	if len(c.Args) != 1 {
		return nil, sqlerr.At(c.Syntax.At, sqlerr.Syntax, "%s takes one name", c.Syntax.Name)
	}
	reader := maintenance.ReaderOf(c.Binder)
	o, err := reader.LookUp(c.Args[0], out.kinds...)
	if err != nil {
		return nil, err
	}
	variant, err := bindVariant(c)
	if err != nil {
		return nil, err
	}
	if variant != "" || out.needsWindow && o.Gap == 0 {
		if err := needWindow(c.Syntax, o); err != nil {
			return nil, err
		}
	}
	ref := catalogue.Ref{Output: cmp.Or(variant, out.name), Name: o.Name}
	if o.Kind == catalogue.Transform { // A transform is itself the stream of its rows.
		ref.Output = ""
	}
	return analysis.Placeholder(reader.Catalogue, ref), catalogue.CheckNames(c.Syntax, reader.AttrsOf(ref))
}

// bindVariant returns the output that a call's keyword asks for in the place of the usual one, or "".
func bindVariant(c *bind.Call) (string, error) {
	if empty, err := c.Flag(c.Keyword("empty")); empty || err != nil {
		return catalogue.AllClosed, err
	}
	n := c.Keyword("per")
	if n == nil {
		return "", nil
	}
	switch per, err := c.Word(n); {
	case err != nil || per == "window":
		return catalogue.WindowChanges, err
	case per != "step":
		return "", c.Errorf(n, sqlerr.BadArgument, "per must be 'step' or 'window'; got %s", bind.Excerpt(n))
	}
	return "", nil
}

func needWindow(call *syntax.Call, o *catalogue.Object) error {
	switch {
	case o.Range > 0:
		return nil
	case o.Gap > 0:
		return sqlerr.At(call.At, sqlerr.WrongObjectKind, "%s needs a view with a range, and the windows of %s are sessions", bind.Excerpt(call), o.Name)
	}
	return sqlerr.At(call.At, sqlerr.WrongObjectKind, "%s needs a view with a window, and %s has none", call.Name, o.Name).
		WithHint("Create the view with (range = ...).")
}
