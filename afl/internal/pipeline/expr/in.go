package expr

import (
	"math"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/dates"
	"arrayd/internal/sqlerr"
)

// list is the values on the right of in, any or all: those of a parameter, a string or a query.
type list struct {
	source syntax.Node
	typ    array.Type
	items  []array.Value
	// standIn is set, in place of items, if the list is null or is not known yet.
	standIn *Expr
}

// constants returns an expression for each item.
func (l list) constants() []*Expr {
	constants := make([]*Expr, len(l.items))
	for i, item := range l.items {
		constants[i] = constant(item, l.source)
	}
	return constants
}

// in binds x [not] in (...).
func (b binder) in(n *syntax.In) (*Expr, error) {
	if len(n.Items) == 1 && b.isList(n.Items[0]) {
		x, l, err := b.withList(n.X, n.Items[0])
		if err != nil {
			return nil, err
		}
		found, err := b.inList(n, x, l)
		if err != nil {
			return nil, err
		}
		return negatedIf(n.Not, n, found), nil
	}
	x, first, err := b.pair(n.X, n.Items[0], 0, comparandType)
	if err != nil {
		return nil, err
	}
	items := []*Expr{first}
	for _, node := range n.Items[1:] {
		item, err := b.bind(node, decided(comparandType(x), 0))
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if b.postgres && x.typ == array.Float {
		items = asFloats(items)
	}
	found, err := b.among(n, b.coerce(x, comparandType(first)), items)
	if err != nil {
		return nil, err
	}
	return negatedIf(n.Not, n, found), nil
}

// asFloats gives the items after a float the type that PostgreSQL does. It compares a float with one decimal
// as doubles, so 0.1::real = 0.1 is false. But it makes floats of two or more constants, unless one is a double.
func asFloats(items []*Expr) []*Expr {
	var constants []int
	for i, item := range items {
		switch {
		case item.has(readsColumns):
		case item.typ == array.Double && item.standsFor != numericType:
			return items
		default:
			constants = append(constants, i)
		}
	}
	for _, i := range constants {
		if len(constants) > 1 && items[i].typ.IsNumeric() {
			items[i] = convert(items[i], array.Float)
		}
	}
	return items
}

// isList reports whether the lone item of an in is a whole list. In PostgreSQL a parameter there is one value.
func (b binder) isList(item syntax.Node) bool {
	switch item := item.(type) {
	case *syntax.Param:
		return !b.postgres
	case *syntax.Cast:
		return strings.HasSuffix(item.Type, "[]")
	}
	return b.isQuery(item)
}

// among returns whether x equals one of the items. The constants among them are found by one search.
func (b binder) among(source syntax.Node, x *Expr, items []*Expr) (*Expr, error) {
	var constants []array.Value
	var others []*Expr
	for _, item := range items {
		item, err := b.besideCoords(x, b.coerce(item, comparandType(x)))
		if err != nil {
			return nil, err
		}
		if value, isConstant := item.Constant(); isConstant && (!b.postgres || !lostFraction(item)) {
			constants = append(constants, value)
		} else {
			others = append(others, item)
		}
	}
	b.doubtLabels(x, constants)
	return b.equalsAny(source, x, constants, others)
}

// doubtLabels raises the doubts that = would about the first few constants that are no labels of x.
func (b binder) doubtLabels(x *Expr, constants []array.Value) {
	const mostDoubts = 3
	doubts := 0
	for _, value := range constants {
		if x.labels == nil || doubts == mostDoubts {
			return
		}
		if value.Type != array.String {
			b.doubtLabelNumber(kernel.Eq, x, constant(value, x.source))
			doubts++
		} else if value.Null == 0 {
			_, found := LookupLabel(x.labels, x.labelArray, value.Text, b)
			doubts += int(truth(!found))
		}
	}
}

func (b binder) equalsAny(source syntax.Node, x *Expr, constants []array.Value, others []*Expr) (*Expr, error) {
	set := newValueSet(x, b.postgres)
	hasNull := false
	for _, value := range constants {
		if value.Null != 0 {
			hasNull = true
		} else if !set.add(value) {
			others = append(others, constant(value, source))
		}
	}
	if len(others) == 0 && !hasNull {
		return set.contains(source, x), nil
	}
	return shared(source, x, func(x *Expr) (*Expr, error) {
		terms, err := b.compareEach(source, kernel.Eq, x, others)
		if !set.isEmpty() {
			terms = slices.Insert(terms, 0, set.contains(source, x))
		}
		if hasNull {
			terms = append(terms, nullOf(source, array.Bool))
		}
		return compose(source, array.Bool, orOp, 0, terms...), err
	})
}

func (b binder) compareEach(source syntax.Node, op kernel.Op, x *Expr, items []*Expr) (terms []*Expr, err error) {
	for _, item := range items {
		term, err := b.compare(source, op, x, item)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return terms, nil
}

func (b binder) inList(source syntax.Node, x *Expr, l list) (*Expr, error) {
	// The types must suit even if the list is empty.
	if _, err := b.compare(source, kernel.Eq, x, nullOf(l.source, l.typ)); err != nil {
		return nil, err
	}
	switch {
	case l.standIn != nil:
		return b.compare(source, kernel.Eq, x, l.standIn)
	case !b.isQuery(l.source):
		b.doubtLabels(x, l.items)
	}
	if len(l.items) == 0 {
		// It is false even of a null. That it is nullable all the same keeps a result's schema apart from the data.
		return mayBeNull(boolConstant(source, false)), nil
	}
	var found *Expr
	var err error
	if x.calendar != dates.Gregorian || x.coords != nil && l.typ != x.typ { // beside coords, an item may mean another value
		found, err = b.among(source, x, l.constants())
	} else {
		found, err = b.equalsAny(source, x, l.items, nil)
	}
	if err != nil {
		return nil, err
	}
	return mayBeNull(found), nil
}

// quantifier returns the call if n is any(list) or all(list).
func quantifier(n syntax.Node) (*syntax.Call, bool) {
	call, ok := n.(*syntax.Call)
	return call, ok && (call.Name == "any" || call.Name == "all") && len(call.Args) == 1 && len(call.Keywords) == 0
}

// quantified binds x op any(list) and x op all(list).
func (b binder) quantified(n *syntax.Binary, op kernel.Op, call *syntax.Call) (*Expr, error) {
	x, l, err := b.withList(n.X, call.Args[0])
	if err != nil {
		return nil, err
	}
	all := call.Name == "all"
	if op == kernel.Eq && !all || op == kernel.Ne && all || l.standIn != nil || len(l.items) == 0 {
		found, err := b.inList(n, x, l)
		if err != nil {
			return nil, err
		}
		return negatedIf(all, n, found), nil
	}
	if x.labels == nil || b.postgres { // labels have an order of their own
		l.items = extremes(l.items)
	}
	return shared(n, x, func(x *Expr) (*Expr, error) {
		terms, err := b.compareEach(n, op, x, l.constants())
		if all {
			// Under not, the terms are not taken for conjuncts, which would each need syntax of their own.
			return not(n, not(n, compose(n, array.Bool, andOp, nullable, terms...))), err
		}
		return compose(n, array.Bool, orOp, nullable, terms...), err
	})
}

// extremes returns those of the items that decide a comparison with any or all of them:
// the least, the greatest, a null and a NaN.
func extremes(items []array.Value) (deciding []array.Value) {
	isNull := func(v array.Value) bool { return v.Null != 0 }
	isNaN := func(v array.Value) bool { return math.IsNaN(v.Float) }
	items = slices.Clone(items)
	for _, isUnordered := range []func(array.Value) bool{isNull, isNaN} {
		if i := slices.IndexFunc(items, isUnordered); i >= 0 {
			deciding = append(deciding, items[i])
			items = slices.DeleteFunc(items, isUnordered)
		}
	}
	if len(items) == 0 {
		return deciding
	}
	return append(deciding, slices.MinFunc(items, array.Value.Compare), slices.MaxFunc(items, array.Value.Compare))
}

// withList binds a value and the list that it is compared with. Either may take its type from the other.
func (b binder) withList(left, right syntax.Node) (x *Expr, l list, err error) {
	if isParam(left) {
		if l, err = b.list(right, array.String); err != nil {
			return nil, l, err
		}
		x, err = b.bind(left, l.typ)
		return x, l, err
	}
	if x, err = b.bind(left, 0); err != nil {
		return nil, l, err
	}
	if l, err = b.list(right, decided(comparandType(x), array.String)); err != nil {
		return nil, l, err
	}
	return b.coerce(x, l.typ), l, nil
}

// list binds a list. Want is the type of its items, if nothing else says.
func (b binder) list(node syntax.Node, want array.Type) (list, error) {
	if want = shownType(want); want == intervalType && !b.isQuery(node) {
		return list{}, sqlerr.At(node.Pos(), sqlerr.Unsupported, "there are no lists of intervals")
	}
	switch n := node.(type) {
	case *syntax.Cast:
		target, err := targetOf(n, strings.TrimSuffix(n.Type, "[]"))
		if err != nil {
			return list{}, err
		}
		l, err := b.list(n.X, target.typ)
		keepsValues := l.typ == target.typ || l.typ.IsInteger() && target.typ.IsNumeric() || l.typ == array.Float && target.typ == array.Double
		if err == nil && (!keepsValues || len(target.modifiers) > 0) {
			return l, sqlerr.At(n.At, sqlerr.Unsupported, "a list of %s cannot be cast to %s", l.typ, n.Type)
		}
		return l, err
	case *syntax.Literal:
		return b.listIn(n, n.Value, want)
	case *syntax.Param:
		value, known, err := b.Param(n, array.ListOf(want))
		switch {
		case err != nil:
			return list{}, pointAt(n.At, err)
		case known:
			return b.listIn(n, value, want)
		}
		t, isList := value.Type.Item()
		if !isList && t == array.String && b.postgres {
			t = want
		}
		return list{source: n, typ: t, standIn: awaited(n, t)}, nil
	case *syntax.Call, *syntax.Name, *syntax.Version:
		if call, isCall := n.(*syntax.Call); !isCall || b.isQuery(call) {
			return b.queryList(n)
		}
	}
	return list{}, sqlerr.At(node.Pos(), sqlerr.Unsupported, "expected a parameter, a query or a string such as '{1,2}'; got %.60s", node)
}

// listIn returns the items in the value of a parameter or a literal.
func (b binder) listIn(source syntax.Node, value array.Value, want array.Type) (l list, err error) {
	t, isList := value.Type.Item()
	switch {
	case value.Null != 0:
		return list{source: source, typ: want, standIn: nullOf(source, want)}, nil
	case isList:
		return list{source: source, typ: t, items: value.Items()}, nil
	case t == array.String && (isLiteral(source) || b.postgres):
		value, err = b.TimeZone().Parse(array.ListOf(want), value.Text)
		return list{source: source, typ: want, items: value.Items()}, pointAt(source.Pos(), err)
	}
	return list{source: source, typ: t, items: []array.Value{value}}, nil
}

func errListAsValue(n syntax.Node) error {
	return sqlerr.At(n.Pos(), sqlerr.Unsupported, "%.60s is a list, which can stand only in x = any(...), x <> all(...) and their like", n)
}
