package expr

import (
	"errors"
	"math/rand/v2"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

// Evaluator computes one expression for one goroutine. What it returns is lent until its next call.
type Evaluator struct {
	root     *Expr
	vectors  pool[chunk.Vector]
	indexes  pool[[]int32]
	operands []*chunk.Vector // a stack of the arguments of the calls under way
	all      []int32         // 0, 1, 2...: the selection of every cell
	random   rand.PCG
	// textBytes counts the strings that the steps under way have made and still hold.
	textBytes int
	// words has what calls gave for the words of dictionaries. It lasts from batch to batch.
	words map[*Expr]*wordResults
	// cautious is set once a step that is [checked] may have failed for a cell that did not reach it.
	cautious bool
	// shared has the values that the steps under way use more than once.
	shared map[*sharedKey]*chunk.Vector
}

// NewEvaluator returns an evaluator of e.
func (e *Expr) NewEvaluator() *Evaluator {
	return &Evaluator{root: e, cautious: e.has(random), random: *rand.NewPCG(rand.Uint64(), rand.Uint64())}
}

// Seed fixes what random() gives from now on. Call it before each part of a stream, with one
// seed for the whole stream, so that a part which is read twice has the same values both times.
func (ev *Evaluator) Seed(seed uint64, part int) {
	const spread = 0x9e3779b97f4a7c15 // so that neighbouring parts start far apart
	ev.random.Seed(seed, uint64(part+1)*spread)
}

// Eval returns the expression's value for each cell of b. The vector may be constant, and may be one of b's.
func (ev *Evaluator) Eval(b *chunk.Batch) (*chunk.Vector, error) {
	ev.reset()
	if b.Len == 0 {
		return ev.vector(ev.root.typ, 0), nil
	}
	v, err := ev.eval(ev.root, cells{batch: b})
	if ev.becomesCautious(err) {
		return ev.Eval(b)
	}
	return v, err
}

// Select returns the indexes, rising, of the cells of b where the expression, a bool, is true.
func (ev *Evaluator) Select(b *chunk.Batch) ([]int32, error) {
	ev.reset()
	if b.Len == 0 {
		return nil, nil
	}
	selected, err := ev.selectTrue(ev.root, b)
	if ev.becomesCautious(err) {
		return ev.Select(b)
	}
	return selected, err
}

// spares reports whether e must be computed only for the cells that reach it. Picking those out costs more than
// checked arithmetic does. So that is tried on all cells, until it fails and the batch has to be done again.
func (ev *Evaluator) spares(e *Expr) bool { return e.has(fallible) || ev.cautious && e.has(checked) }

func (ev *Evaluator) becomesCautious(err error) bool {
	if err == nil || ev.cautious || !ev.root.has(checked) {
		return false
	}
	ev.cautious = true
	return true
}

func (ev *Evaluator) reset() {
	ev.vectors.used, ev.indexes.used, ev.textBytes, ev.operands = 0, 0, 0, ev.operands[:0]
}

// eval computes e for some cells, at least one, and frees all that it used but the result.
// So memory follows the depth of an expression's right side, not its length.
func (ev *Evaluator) eval(e *Expr, in cells) (*chunk.Vector, error) {
	vectors, indexes, textBytes := ev.vectors.used, ev.indexes.used, ev.textBytes
	v, err := e.op.eval(ev, e, in)
	for _, freed := range ev.vectors.freeFrom(vectors, v) {
		clear(freed.Texts) // or its strings would stay in memory
	}
	ev.indexes.used, ev.textBytes = indexes, textBytes
	if err == nil && len(v.Texts) > 0 && e.has(fallible) {
		ev.textBytes += v.Bytes()
		if ev.textBytes > maxBatchText {
			return nil, errBatchTextTooLong()
		}
	}
	return v, err
}

// vector returns n values of type t, none null, for the caller to set.
func (ev *Evaluator) vector(t array.Type, n int) *chunk.Vector {
	v := ev.vectors.take()
	v.Reset(t, n)
	return v
}

// pool is a stack of buffers that keep their memory from batch to batch.
type pool[T any] struct {
	items []*T
	used  int
}

func (p *pool[T]) take() *T {
	if p.used == len(p.items) {
		p.items = append(p.items, new(T))
	}
	p.used++
	return p.items[p.used-1]
}

// freeFrom gives back what was taken since used was mark, except for kept, and returns it.
func (p *pool[T]) freeFrom(mark int, kept *T) (freed []*T) {
	if i := slices.Index(p.items[mark:p.used], kept); i >= 0 {
		p.items[mark], p.items[mark+i] = kept, p.items[mark]
		mark++
	}
	freed, p.used = p.items[mark:p.used], mark
	return freed
}

// isLatest reports whether item is the last that was taken and is still in use.
func (p *pool[T]) isLatest(item *T) bool { return p.used > 0 && p.items[p.used-1] == item }

// cells is the cells of a batch that a step is asked about. Its result has one value for each, in order.
type cells struct {
	batch  *chunk.Batch
	picked []int32 // nil for all of them
}

func (c cells) len() int {
	if c.picked == nil {
		return c.batch.Len
	}
	return len(c.picked)
}

// narrow returns those of the cells that stand at the given places, of which there is at least one.
func (ev *Evaluator) narrow(in cells, places []int32) cells {
	switch {
	case len(places) == in.len():
		return in
	case in.picked == nil:
		return cells{in.batch, places}
	}
	picked := ev.indexes.take()
	*picked = reuse.Resized(*picked, len(places))
	for i, place := range places {
		(*picked)[i] = in.picked[place]
	}
	return cells{in.batch, *picked}
}

// placesOf returns the places where a vector of bools that is not constant holds truth. A null holds 0.
func (ev *Evaluator) placesOf(v *chunk.Vector, truth int64) []int32 {
	places := ev.indexes.take()
	*places = kernel.SelectInts(*places, v.Ints, truth, truth)
	return *places
}

// body computes a function for a run of cells. out has a place for each, and any of args may be
// constant. Nulls are already marked in out: whatever is put in their places is wiped afterwards,
// and they must not cause an error.
type body func(out *chunk.Vector, args []*chunk.Vector) error

// callOp evaluates all its arguments, then its body. A null argument makes the result null.
type callOp struct {
	body body
	// seesNulls leaves nulls wholly to the body.
	seesNulls bool
}

func (c callOp) eval(ev *Evaluator, e *Expr, in cells) (*chunk.Vector, error) {
	base := len(ev.operands)
	for _, arg := range e.args {
		v, err := ev.eval(arg, in)
		if err != nil {
			return nil, err
		}
		ev.operands = append(ev.operands, v)
	}
	out, err := c.applyToWords(ev, e, ev.operands[base:], in.len())
	if out == nil && err == nil {
		out, err = c.apply(ev, e.typ, ev.operands[base:], in.len())
	}
	ev.operands = ev.operands[:base]
	if err != nil {
		return nil, pointAt(e.source.Pos(), err)
	}
	return out, nil
}

func (c callOp) apply(ev *Evaluator, t array.Type, args []*chunk.Vector, n int) (*chunk.Vector, error) {
	allConstant := len(args) > 0
	for _, arg := range args {
		allConstant = allConstant && arg.Const
	}
	if allConstant {
		n = 1
	}
	out := ev.vector(t, n)
	if !c.seesNulls {
		markNulls(out, args, n)
	}
	if err := c.body(out, args); err != nil {
		return nil, err
	}
	wipeNulls(out)
	out.Const = allConstant
	return out, nil
}

// markNulls makes out null wherever an argument is. Only a lone argument's missing code is kept.
func markNulls(out *chunk.Vector, args []*chunk.Vector, n int) {
	if len(args) == 1 {
		out.Nulls = append(out.Nulls, args[0].Nulls...)
		return
	}
	for _, arg := range args {
		if len(arg.Nulls) == 0 {
			continue
		}
		nulls, mask := withNulls(out, n), indexMask(arg)
		for i := range nulls {
			nulls[i] |= min(arg.Nulls[i&mask], 1)
		}
	}
}

// withNulls returns the null marks of v's n values, which it makes if there are none.
func withNulls(v *chunk.Vector, n int) []uint8 {
	if len(v.Nulls) == 0 {
		v.Nulls = reuse.Resized(v.Nulls, n)
		clear(v.Nulls)
	}
	return v.Nulls
}

// wipeNulls puts zero in the place of each null, as package chunk requires.
func wipeNulls(v *chunk.Vector) {
	switch v.Type.Kind() {
	case array.IntKind:
		wipe(v.Ints, v.Nulls)
	case array.FloatKind:
		wipe(v.Floats, v.Nulls)
	case array.TextKind:
		wipe(v.Texts, v.Nulls)
	}
}

func wipe[T any](values []T, nulls []uint8) {
	var zero T
	for i, null := range nulls {
		if null != 0 {
			values[i] = zero
		}
	}
}

// pointAt gives a user's error the offset, unless it has a position already.
func pointAt(offset int, err error) error {
	e, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || e.Position != 0 {
		return err
	}
	placed := *e
	placed.Position = offset + 1
	return &placed
}
