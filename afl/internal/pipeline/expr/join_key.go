package expr

import (
	"math"

	"arrayd/array"
	"arrayd/chunk"
)

// JoinKey returns an int64 for a column of integers or of datetimetz. Two such keys are equal
// where = holds for their columns, provided that at most one of the columns is a uint64.
func JoinKey(c Column) *Expr { return joinKey(ColumnRef(c)) }

func joinKey(x *Expr) *Expr {
	switch x.typ {
	case array.DatetimeTZ:
		return compose(x.source, array.Int64, callOp{body: map1(instantOf)}, 0, x)
	case array.Uint64:
		return compose(x.source, array.Int64, callOp{body: nullBeyondInt64}, nullable, x)
	}
	return convert(x, array.Int64)
}

func nullBeyondInt64(out *chunk.Vector, args []*chunk.Vector) error {
	for i, n := range args[0].Ints[:len(out.Ints)] {
		out.Ints[i] = n
		if uint64(n) > math.MaxInt64 {
			out.SetNull(i, 0)
		}
	}
	return nil
}
