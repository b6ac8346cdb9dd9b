package expr

import (
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/chunk"
)

// shared builds an expression that uses x several times, as nullif(x, y) does, and yet computes x once.
// Otherwise random() would differ from one use to the next, and nesting would double the work at each level.
func shared(source syntax.Node, x *Expr, build func(x *Expr) (*Expr, error)) (*Expr, error) {
	if len(x.args) == 0 && !x.has(random) {
		return build(x)
	}
	key := new(sharedKey)
	use := &Expr{typ: x.typ, op: sharedValueOp{key}, traits: x.traits&nullable | readsColumns, size: 1, standsFor: x.standsFor, source: x.source}
	use.coords, use.calendar = x.coords, x.calendar
	user, err := build(use)
	if err != nil {
		return nil, err
	}
	e := compose(source, user.typ, shareOp{key}, 0, x, user).standingFor(user.standsFor)
	e.traits = e.traits&^nullable | user.traits&nullable
	return e, nil
}

// sharedKey tells one shared value from another by its address, for which it needs a size.
type sharedKey struct{ _ byte }

// shareOp computes its first argument, and keeps it while it computes the second.
type shareOp struct{ key *sharedKey }

func (op shareOp) eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error) {
	v, err := ev.eval(e.args[0], in)
	if err != nil {
		return nil, err
	}
	// The value is laid out as a column of the batch would be, since its uses may ask about fewer cells.
	if in.picked != nil && !v.Const {
		column := ev.vector(v.Type, in.batch.Len)
		scatterVector(column, in.batch.Len, in.picked, v)
		v = column
	}
	if ev.shared == nil {
		ev.shared = map[*sharedKey]*chunk.Vector{}
	}
	ev.shared[op.key] = v
	return ev.eval(e.args[1], in)
}

// sharedValueOp is one use of the value that a [shareOp] keeps.
type sharedValueOp struct{ key *sharedKey }

func (op sharedValueOp) eval(ev *Evaluator, _ *Expr, in cells) (*chunk.Vector, error) {
	return ev.gather(ev.shared[op.key], in), nil
}
