package lower

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/sqlerr"
)

// windowFunctions are those that exist only with OVER.
var windowFunctions = map[string]bool{
	"row_number": true, "rank": true, "dense_rank": true, "percent_rank": true, "cume_dist": true, "ntile": true,
	"lag": true, "lead": true, "first_value": true, "last_value": true, "nth_value": true,
}

// windowing gathers the window functions of a SELECT.
type windowing struct {
	// named is the WINDOW clause.
	named   []*ast.Window
	windows []*window
}

// window is one use of the operator over.
type window struct {
	partition []syntax.Node
	order     sortKeys
	// frame is the keyword argument rows or range, if there is one.
	frame *syntax.Keyword
	calls []syntax.Node
}

func newWindowing(named []*ast.Window) *windowing {
	for i, w := range named {
		if slices.ContainsFunc(named[:i], func(earlier *ast.Window) bool { return earlier.Name.Folded() == w.Name.Folded() }) {
			panic(sqlerr.At(w.Name.Pos(), sqlerr.BadWindow, `window "%s" is already defined`, w.Name.Folded()))
		}
	}
	return &windowing{named: named}
}

// over returns the input with an attribute for each window function.
func (ws *windowing) over(input syntax.Node) syntax.Node {
	for _, w := range ws.windows {
		input = w.over(input)
	}
	return input
}

func (w *window) over(input syntax.Node) *syntax.Call {
	over := operator("over", input, w.calls...)
	if w.partition != nil {
		withKeyword(over, "partition", list(w.partition))
	}
	if w.order.keys != nil {
		w.order.placeNulls(withKeyword(over, "order", list(w.order.keys)))
	}
	if w.frame != nil {
		over.Keywords = append(over.Keywords, *w.frame)
	}
	return over
}

// share returns the window that is the same as w, so that their functions share a sort. If there is none it adds w.
func (ws *windowing) share(w *window) *window {
	textOf := func(w *window) string {
		bare := *w
		bare.calls = nil
		return bare.over(&syntax.Name{}).String()
	}
	wanted := textOf(w)
	if i := slices.IndexFunc(ws.windows, func(other *window) bool { return textOf(other) == wanted }); i >= 0 {
		return ws.windows[i]
	}
	ws.windows = append(ws.windows, w)
	return w
}

// windowFunction lowers the use of a function with OVER, to the name of an attribute.
func (s *scope) windowFunction(c *ast.Call) syntax.Node {
	if s.windows == nil {
		panic(sqlerr.At(c.Pos(), sqlerr.BadWindow, "window functions are not allowed in %s", s.clause))
	}
	rows := s.in("the arguments or the window of a window function")
	rows.groups = s.groups
	lowered := rows.windowCall(c)
	f := &field{id: syntax.Name{Name: s.taken.fresh(c.Name)}, facts: rows.aggregateFacts(c, lowered, s.windowInput)}
	if s.groups != nil {
		s.groups.ids.add(f.id.Name) // or an aggregate that comes later could take it
	}
	w := rows.window(resolveWindow(c.Over, s.windows.named))
	if shared := s.windows.share(w); shared == w {
		s.countTable(c)
	} else {
		w = shared
	}
	w.calls = append(w.calls, as(lowered, f.id.Name))
	return s.aggregateResult(c, f)
}

// windowInput returns the rows that window functions read, as far as they are known yet.
func (s *scope) windowInput() syntax.Node {
	if s.groups == nil {
		return s.from.node
	}
	groups, _ := s.groups.over(s.from)
	return groups
}

func (s *scope) windowCall(c *ast.Call) *syntax.Call {
	switch {
	case c.Distinct || c.OrderBy != nil:
		panic(unsupported(c, "DISTINCT or ORDER BY in the arguments of a window function"))
	case isAggregateName(c.Name):
		return s.aggregateCall(c)
	case !windowFunctions[c.Name]:
		panic(sqlerr.At(c.Pos(), sqlerr.WrongObjectKind, "OVER specified, but %s is not a window function nor an aggregate function", c.Name))
	}
	checkPlain(c)
	lowered := call(c, c.Name)
	for _, arg := range c.Args {
		lowered.Args = append(lowered.Args, pg(s.asText(s.expr(arg))))
	}
	return lowered
}

// resolveWindow returns a window with what it takes from the named one that it extends.
func resolveWindow(w *ast.Window, named []*ast.Window) ast.Window {
	if w.Base.Text == "" {
		return *w
	}
	i := slices.IndexFunc(named, func(other *ast.Window) bool { return other.Name.Folded() == w.Base.Folded() })
	if i < 0 {
		panic(sqlerr.At(w.Base.Pos(), sqlerr.NoSuchObject, `window "%s" does not exist`, w.Base.Folded()))
	}
	base := resolveWindow(named[i], named[:i])
	if w.PartitionBy != nil || w.OrderBy != nil && base.OrderBy != nil || base.Frame != nil && (w.OrderBy != nil || w.Frame != nil) {
		panic(sqlerr.At(w.Pos(), sqlerr.BadWindow, `cannot override the PARTITION BY, the ORDER BY or the frame of window "%s"`, w.Base.Folded()))
	}
	if w.OrderBy != nil {
		base.OrderBy = w.OrderBy
	}
	if w.Frame != nil {
		base.Frame = w.Frame
	}
	return base
}

func (s *scope) window(written ast.Window) *window {
	w := &window{order: s.orderBy(written.OrderBy)}
	for _, key := range written.PartitionBy {
		if x := s.expr(key); !s.isConstant(key) {
			w.partition = append(w.partition, pg(x))
		}
	}
	if f := written.Frame; f != nil {
		w.frame = s.frame(f)
	}
	return w
}

func (s *scope) frame(f *ast.Frame) *syntax.Keyword {
	switch {
	case f.From.Side > 0 && f.From.Offset == nil, f.To.Side < 0 && f.To.Offset == nil, f.From.Side > f.To.Side:
		panic(sqlerr.At(f.Pos(), sqlerr.BadWindow, "the frame cannot end before it starts"))
	case f.Unit != "rows" && (f.From.Offset != nil || f.To.Offset != nil):
		panic(unsupported(f, "an offset in a frame of "+strings.ToUpper(f.Unit)))
	}
	keyword := &syntax.Keyword{Name: "range", Value: list([]syntax.Node{s.frameBound(f, f.From), s.frameBound(f, f.To)}), At: f.Pos()}
	if f.Unit == "rows" {
		keyword.Name = "rows"
	}
	return keyword
}

// frameBound returns a bound as a number of rows after the current one, or null if it is unbounded.
func (s *scope) frameBound(f *ast.Frame, b ast.Bound) syntax.Node {
	switch {
	case b.Side == 0:
		return integer(f, 0)
	case b.Offset == nil:
		return null(f)
	}
	offset := s.constants("ROWS", s.outer).evaluate(b.Offset)
	if offset.Null != 0 || offset.Int < 0 {
		panic(sqlerr.At(b.Offset.Pos(), sqlerr.BadArgument, "the offset of a frame must not be null or negative"))
	}
	return integer(b.Offset, int64(b.Side)*offset.Int)
}
