package genomics

import (
	"cmp"
	"fmt"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/genome/region"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_move(regions, new_left, new_right [, sizes])",
		Help: "Gives each region the ends that two integer expressions compute from its old coordinates and attributes. " + chromosomeEndsHelp +
			" A region is left out if either expression is null, with a notice. A left beyond the right is an error.",
		Example: "region_move(example(peaks), left + peak - 10, right)",
		Traits:  withinSamples(30, region.Sid, region.Chr),
		Bind:    bindMove,
	})
}

// newEnds is the work of region_move.
type newEnds struct {
	moving
	left, right *expr.Expr
	notices     *notice.Log
}

func bindMove(c *bind.Call) (plan.Node, error) {
	a, err := bindFirst(c, 3, 4)
	if err != nil {
		return nil, err
	}
	ends := newEnds{notices: c.Notices}
	if ends.left, err = bindEnd(c, a, c.Args[1]); err != nil {
		return nil, err
	}
	if ends.right, err = bindEnd(c, a, c.Args[2]); err != nil {
		return nil, err
	}
	if ends.moving, err = bindMoving(c, a, 3, anyDistance); err != nil {
		return nil, err
	}
	n := ends.node
	read := func(column int) { n.reads = append(n.reads, column) }
	ends.left.Columns(read)
	ends.right.Columns(read)
	n.newFind = ends.newFinder
	return n, nil
}

func bindEnd(c *bind.Call, a operand, n syntax.Node) (*expr.Expr, error) {
	end, err := c.Expr(a.shape(), n, array.Int64)
	switch {
	case err != nil:
		return nil, err
	case !end.Type().IsInteger():
		return nil, c.Errorf(n, sqlerr.TypeMismatch, "a region's end must be an integer; %s is a %s", bind.Excerpt(n), end.Type()).WithHint("Convert it with int64().")
	case !end.Deterministic(): // The regions may be read twice, and must be the same both times.
		return nil, c.Errorf(n, sqlerr.Unsupported, "%s differs each time that it is computed", bind.Excerpt(n)).WithHint("Compute it with apply first, and name that attribute here.")
	}
	return expr.Convert(end, array.Int64, false)
}

func (e newEnds) newFinder() finder {
	leftOf, rightOf, operand := e.left.NewEvaluator(), e.right.NewEvaluator(), e.node.a.text
	return func(regions probes, _ int, sizes *loaded, out *found) (int, error) {
		lefts, err := leftOf.Eval(regions.cells)
		if err != nil {
			return 0, err
		}
		rights, err := rightOf.Eval(regions.cells)
		if err != nil {
			return 0, err
		}
		var sawNull bool
		var crossed error
		err = e.moveAll(out, &regions, sizes, func(out *found, regions *probes, i int, chromosome stretch) {
			switch left, right := lefts.Int(i), rights.Int(i); {
			case lefts.IsNull(i) || rights.IsNull(i):
				sawNull = true
			case left <= right:
				out.moved(i, chromosome.clamp(left), chromosome.clamp(right))
			case crossed == nil:
				crossed = sqlerr.New(sqlerr.OutOfBounds, "region_move: the region of %s from %d to %d would go from %d to %d; expected left <= right",
					operand, regions.Lefts[i], regions.Rights[i], left, right).WithHint("Leave such regions out with filter, or choose their ends with iif.")
			}
		})
		if sawNull {
			e.notices.Doubt(fmt.Sprintf("region_move: the regions of %s that get a null end have no place, and are left out. Choose the others first, with filter.", operand))
		}
		return len(regions.Lefts), cmp.Or(err, crossed)
	}
}
