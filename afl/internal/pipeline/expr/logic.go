package expr

import (
	"slices"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// logicOp is a chain of and, or of or, in three-valued logic.
type logicOp struct {
	// open is the value of a term that leaves the answer to the terms after it.
	open int64
}

var andOp, orOp = logicOp{open: 1}, logicOp{open: 0}

// logic binds a whole chain of one of the two operators as one step.
func (b binder) logic(n *syntax.Binary) (*Expr, error) {
	var nodes []syntax.Node
	first := syntax.Node(n)
	for link, ok := n, true; ok && link.Op == n.Op; link, ok = first.(*syntax.Binary) {
		nodes, first = append(nodes, link.Y), link.X
	}
	var terms []*Expr
	for _, node := range slices.Backward(append(nodes, first)) {
		term, err := b.predicate(node)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	if n.Op == "and" {
		return compose(n, array.Bool, andOp, 0, terms...), nil
	}
	return asLookup(compose(n, array.Bool, orOp, 0, terms...)), nil
}

func (b binder) predicate(node syntax.Node) (*Expr, error) {
	e, err := b.bind(node, array.Bool)
	if err != nil {
		return nil, err
	}
	if e = b.coerce(e, array.Bool); b.postgres && decided(e.typ, array.Bool) != array.Bool {
		return nil, errNotBool(e)
	}
	return Predicate(e)
}

type notOp struct{ callOp }

func (b binder) not(n *syntax.Unary) (*Expr, error) {
	x, err := b.predicate(n.X)
	if err != nil {
		return nil, err
	}
	return not(n, x), nil
}

func not(source syntax.Node, x *Expr) *Expr {
	return compose(source, array.Bool, notOp{callOp{body: isZero}}, 0, x)
}

func isZero(out *chunk.Vector, args []*chunk.Vector) error {
	kernel.CompareInts(out.Ints, args[0].Ints, kernel.Eq, 0)
	return nil
}

func (e *Expr) is(op logicOp) bool {
	own, ok := e.op.(logicOp)
	return ok && own == op
}

// Conjuncts returns the predicates that are all true just where e is.
func Conjuncts(e *Expr) []*Expr { return appendConjuncts(nil, e) }

func appendConjuncts(terms []*Expr, e *Expr) []*Expr {
	if !e.is(andOp) {
		return append(terms, e)
	}
	if _, between := e.source.(*syntax.Between); between {
		if _, oneRange := e.Condition(); oneRange {
			return append(terms, e)
		}
	}
	for _, arg := range e.args {
		terms = appendConjuncts(terms, arg)
	}
	return terms
}

// And joins predicates. Of none it makes true.
func And(terms []*Expr) *Expr {
	switch len(terms) {
	case 0:
		return Literal(array.Value{Type: array.Bool, Int: 1})
	case 1:
		return terms[0]
	}
	source := terms[0].source
	for _, term := range terms[1:] {
		source = &syntax.Binary{Op: "and", X: source, Y: term.source, At: term.source.Pos()}
	}
	return compose(source, array.Bool, andOp, 0, slices.Clone(terms)...)
}

// isLight reports whether e costs less to compute for all cells than picking some out would.
func (ev *Evaluator) isLight(e *Expr) bool {
	const mostSteps = 4
	return e.size <= mostSteps && !ev.spares(e)
}

// eval keeps l.open in the cells that no term has decided, and marks those where a term was null.
func (l logicOp) eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error) {
	out := ev.vector(array.Bool, in.len())
	kernel.Fill(out.Ints, l.open)
	for i, term := range e.args {
		vectors, indexes := ev.vectors.used, ev.indexes.used
		var places []int32
		undecided := in
		if i > 0 && !ev.isLight(term) {
			if places = ev.placesOf(out, l.open); len(places) == 0 {
				break
			}
			undecided = ev.narrow(in, places)
		}
		v, err := ev.eval(term, undecided)
		if err != nil {
			return nil, err
		}
		l.absorb(out, places, v)
		ev.vectors.used, ev.indexes.used = vectors, indexes
	}
	for i, null := range out.Nulls {
		if out.Ints[i] != l.open {
			out.Nulls[i] = 0
		} else if null != 0 {
			out.Ints[i] = 0
		}
	}
	return out, nil
}

var onlyFalse, onlyTrue = []int64{0}, []int64{1}

// absorb takes in a term's values for the given places of out, or if there are none for all.
func (l logicOp) absorb(out *chunk.Vector, places []int32, term *chunk.Vector) {
	if places == nil && !term.Const && len(term.Nulls) == 0 {
		if l == andOp {
			kernel.Blend(out.Ints, term.Ints, out.Ints, onlyFalse)
		} else {
			kernel.Blend(out.Ints, term.Ints, onlyTrue, out.Ints)
		}
		return
	}
	n := len(out.Ints)
	if places != nil {
		n = len(places)
	}
	for i := range n {
		place := i
		if places != nil {
			place = int(places[i])
		}
		if term.IsNull(i) {
			withNulls(out, len(out.Ints))[place] = 1
		} else if value := term.Int(i); value != l.open {
			out.Ints[place] = value
		}
	}
}
