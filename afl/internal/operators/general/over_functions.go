package general

import (
	"cmp"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/window"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// windowCall is a call of a window function that is being bound.
type windowCall struct {
	*bind.Call
	cells *bind.Extension
	frame window.Frame
	args  []syntax.Node
}

// windowFunction is one of the functions of over that are not aggregates. It takes from least to most arguments.
type windowFunction struct {
	least, most int
	bind        func(windowCall) (window.Function, error)
}

var windowFunctions = map[string]windowFunction{
	"row_number": ofPlace(window.Function{Integer: func(p window.Place) int64 { return p.Row + 1 }}),
	"rank":       ofPlace(window.Function{Integer: func(p window.Place) int64 { return p.FirstPeer + 1 }}),
	"dense_rank": ofPlace(window.Function{Integer: func(p window.Place) int64 { return p.PeerGroup + 1 }}),
	"percent_rank": ofPlace(window.Function{
		Needs:    window.Needs{Rows: true},
		Fraction: func(p window.Place) float64 { return float64(p.FirstPeer) / float64(max(p.Rows-1, 1)) },
	}),
	"cume_dist": ofPlace(window.Function{
		Needs:    window.Needs{Rows: true, LastPeer: true},
		Fraction: func(p window.Place) float64 { return float64(p.LastPeer+1) / float64(p.Rows) },
	}),
	"ntile":       {1, 1, bindNtile},
	"lag":         {1, 3, func(w windowCall) (window.Function, error) { return bindShift(w, -1) }},
	"lead":        {1, 3, func(w windowCall) (window.Function, error) { return bindShift(w, 1) }},
	"first_value": {1, 1, bindNthValue},
	"nth_value":   {2, 2, bindNthValue},
	"last_value": {1, 1, func(w windowCall) (window.Function, error) {
		return w.fetchInFrame(w.frame.Last)
	}},
}

// ofPlace returns a function that takes no arguments.
func ofPlace(f window.Function) windowFunction {
	return windowFunction{bind: func(windowCall) (window.Function, error) { return f, nil }}
}

// bindWindowFunction binds function(...) [as name], and returns the column of its result too.
func bindWindowFunction(c *bind.Call, cells *bind.Extension, frame window.Frame, arg syntax.Node) (f window.Function, result plan.Column, err error) {
	n, name := unaliased(arg)
	call, isCall := n.(*syntax.Call)
	if !isCall {
		return f, result, c.Misuse(n, "expected a function, such as rank() or sum(v); got %s", bind.Excerpt(n))
	}
	entry, ok := windowFunctions[call.Name]
	if !ok {
		a, err := agg.Bind(c, cells, arg)
		return window.Function{Label: a.Label, Aggregate: &a}, agg.List{a}.Results()[0], err
	}
	if len(call.Args) < entry.least || len(call.Args) > entry.most || len(call.Keywords) > 0 {
		return f, result, c.Errorf(call, sqlerr.Syntax, "%s cannot take these arguments", bind.Excerpt(call)).WithHint("help('over') lists the functions.")
	}
	if f, err = entry.bind(windowCall{Call: c, cells: cells, frame: frame, args: call.Args}); err != nil {
		return f, result, err
	}
	f.Label, result = call.String(), plan.Column{Name: call.Name, Type: array.Int64, Computed: true}
	switch {
	case f.Fraction != nil:
		result.Type = array.Double
	case f.Fetch != nil:
		source := cells.Shape().Columns[f.Column]
		result.Type, result.Labels, result.Count, result.Nullable = source.Type, source.Labels, source.Count, true
		if sourceName, ok := cells.NameOf(f.Column); ok {
			result.Name = sourceName + "_" + call.Name
		}
	}
	result.Name = cmp.Or(name, result.Name)
	return f, result, nil
}

// bindNtile cuts a partition into tiles whose sizes differ by one at most, the larger first.
func bindNtile(w windowCall) (window.Function, error) {
	tiles, err := w.AtLeast(w.args[0], 1, "the number of tiles")
	return window.Function{Needs: window.Needs{Rows: true}, Integer: func(p window.Place) int64 {
		size, larger := p.Rows/tiles, p.Rows%tiles
		if p.Row < larger*(size+1) {
			return p.Row/(size+1) + 1
		}
		return (p.Row-larger)/size + 1
	}}, err
}

// bindShift binds lag, for a direction of -1, or lead.
func bindShift(w windowCall, direction int64) (f window.Function, err error) {
	offset := int64(1)
	if len(w.args) > 1 {
		if offset, err = w.Int(w.args[1]); err != nil {
			return f, err
		}
	}
	offset = direction * withinPartition(offset)
	f.Fetch, f.Default = func(p window.Place) int64 { return p.Row + offset }, -1
	if len(w.args) < 3 {
		f.Column, err = w.cells.Column(w.args[0])
	} else {
		f.Column, f.Default, err = w.bindWithDefault(w.args[0], w.args[2])
	}
	return f, err
}

// bindWithDefault returns the columns that have a value and its default, in one type.
func (w windowCall) bindWithDefault(valueArg, defaultArg syntax.Node) (valueColumn, defaultColumn int, err error) {
	shape := w.Operands()[0].Node.Shape()
	value, err := w.Expr(shape, valueArg, 0)
	if err != nil {
		return 0, 0, err
	}
	otherwise, err := w.Expr(shape, defaultArg, value.Type())
	if err != nil || isNull(otherwise) {
		return w.cells.ColumnOf(value), -1, err
	}
	columnOf := func(e *expr.Expr) plan.Column { return plan.Column{Type: e.Type(), Labels: e.LabelArray()} }
	common, ok := commonColumn(columnOf(value), columnOf(otherwise))
	if !ok {
		return 0, 0, w.Errorf(defaultArg, sqlerr.TypeMismatch, "the default must suit %s, a %s; %s is a %s",
			bind.Excerpt(valueArg), textIfLabelled(columnOf(value)), bind.Excerpt(defaultArg), otherwise.Type())
	}
	if value, err = convertTo(value, common.Type); err != nil {
		return 0, 0, err
	}
	if otherwise, err = convertTo(otherwise, common.Type); err != nil {
		return 0, 0, err
	}
	return w.cells.ColumnOf(value), w.cells.ColumnOf(otherwise), nil
}

// bindNthValue binds nth_value, or first_value, which has no second argument.
func bindNthValue(w windowCall) (_ window.Function, err error) {
	nth := int64(1)
	if len(w.args) > 1 {
		if nth, err = w.AtLeast(w.args[1], 1, "n"); err != nil {
			return window.Function{}, err
		}
	}
	return w.fetchInFrame(func(p window.Place) int64 { return w.frame.First(p) + withinPartition(nth) - 1 })
}

// fetchInFrame returns the function that gives its first argument in some row, or null if that row is outside the frame.
func (w windowCall) fetchInFrame(rowOf func(window.Place) int64) (window.Function, error) {
	column, err := w.cells.Column(w.args[0])
	return window.Function{Needs: w.frame.Needs(), Column: column, Default: -1, Fetch: func(p window.Place) int64 {
		if row := rowOf(p); w.frame.First(p) <= row && row <= w.frame.Last(p) {
			return row
		}
		return -1
	}}, err
}
