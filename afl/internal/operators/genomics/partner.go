package genomics

import (
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/internal/genome/region"
)

// An operator that pairs gives A's columns, then these of B, then B's attributes, then the distance.
var partnerDims = []int{region.Sid, region.Left, region.Right, region.Strand}

// partnerPrefix starts the names of the columns that come from B.
const partnerPrefix = "b_"

// distanceSource stands for the distance among the columns of B.
const distanceSource = -1

// pairedShape returns the shape of pairs. With optional, a region of A may have no partner.
func pairedShape(a, b operand, optional bool) plan.Shape {
	var columns []plan.Column
	for _, c := range append(partnerDims, plan.Span(region.Rank, b.width())...) {
		column := b.column(c).AsAttribute()
		column.Name, column.Qualifiers = partnerPrefix+column.Name, nil
		column.DefaultName, column.Displaced = "", ""
		columns = append(columns, column)
	}
	columns = append(columns, intColumn("distance"))
	for i := range columns {
		columns[i].Nullable = columns[i].Nullable || optional
	}
	return a.resultShape(a.shape().Attrs(), columns)
}

// partnerSource returns the column of B that a result's column c, past A's, comes from.
func (n perRegion) partnerSource(c int) int {
	switch i := c - n.a.width(); {
	case c == len(n.shape.Columns)-1:
		return distanceSource
	case i < len(partnerDims):
		return partnerDims[i]
	default:
		return region.Rank + i - len(partnerDims)
	}
}

// partnerColumns returns the columns of B that the given ones of the result come from.
func (n perRegion) partnerColumns(columns plan.ColumnSet) plan.ColumnSet {
	sources := n.b.shape().Set()
	for c := n.a.width(); c < len(columns)-1; c++ {
		sources[n.partnerSource(c)] = columns[c]
	}
	return sources
}
