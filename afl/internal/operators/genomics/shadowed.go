package genomics

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

// An attribute named sid, chr, left, right or strand shadows that dimension, as after
// apply(A, left, left - 100): expressions, redimension and export all see the attribute. So an
// operand's regions are first moved to where its attributes say, and no operator need know.
// A mere copy of a dimension moves nothing, and stays an attribute like any other: that is how
// region_pool(apply(A, sid, sid)) remembers each region's sample, as sid_2.

// hasShadows reports whether an attribute shadows a coordinate of some regions.
func hasShadows(regions plan.Shape) bool {
	return slices.ContainsFunc(regionDims[:region.X], func(dim plan.Column) bool { return shadowOf(regions, dim.Name) >= 0 })
}

// shadowOf returns the attribute that gives other values to the dimension of its name, or -1.
func shadowOf(shape plan.Shape, name string) int {
	if column := columnNamed(shape, name); column >= shape.Rank && !shape.Columns[column].CopiesDimension {
		return column
	}
	return -1
}

// columnNamed returns the column that a name means in an expression, or -1.
func columnNamed(shape plan.Shape, name string) int {
	if found := bind.Matches(shape, &syntax.Name{Name: name}); len(found) > 0 {
		return found[0]
	}
	return -1
}

// relocation is the node that copies shadowing attributes into their dimensions, and numbers x afresh.
type relocation struct {
	a     operand
	shape plan.Shape
	// shadows is in the order of the dimensions.
	shadows   []shadow
	landmarks landmarks
}

// shadow is an attribute that stands for a dimension.
type shadow struct {
	dim, attr int
	// labels turns the attribute into coordinates if it is a string.
	labels *array.Labels
}

// relocated returns o with its shadowing attributes made its coordinates.
func (o operand) relocated(c *bind.Call, at syntax.Node) (operand, error) {
	if !hasShadows(o.shape()) {
		return o, nil
	}
	// The regions do not lie where their dimensions say, and x is numbered anew over all of them.
	// So neither tasks nor views can take the operand, which is the one bound last, in parts.
	whole := traits.Operand(len(c.Operands()) - 1)
	c.Traits.Division, c.Traits.RowByRow, c.Traits.SampleBySample = traits.OnServer{}, c.Traits.RowByRow&^whole, c.Traits.SampleBySample&^whole
	n := relocation{a: o}
	var shadowing []int
	for d, dim := range regionDims[:region.X] {
		attr := shadowOf(o.shape(), dim.Name)
		if attr < 0 {
			continue
		}
		s, err := o.bindShadow(c, at, d, attr)
		if err != nil {
			return o, err
		}
		n.shadows, shadowing = append(n.shadows, s), append(shadowing, attr)
		if d != region.Strand && o.column(attr).Nullable {
			n.a.node = o.withoutNulls(c, n.a.node, attr)
		}
	}
	attrs := plan.Except(plan.Span(region.Rank, o.width()), shadowing)
	if n.isShadowed(region.Left) || n.isShadowed(region.Right) {
		n.landmarks = findLandmarks(c, o, slices.DeleteFunc(slices.Clone(attrs), o.isForNewEnds))
	}
	if len(attrs) == 0 { // an array needs an attribute, so these stay, as left_2 and so on
		attrs = shadowing
	}
	n.shape = n.landmarks.adjust(plan.NewShape(o.resultShape().Dims(), o.shape().Attrs()))
	columns := append(plan.Span(0, region.Rank), attrs...)
	o.withShadows = n
	return o.over(plan.Select(n, plan.Shape{Columns: n.shape.Pick(columns), Rank: region.Rank}, columns)), nil
}

// forAggregates returns an operand that has just been bound with its shadowing attributes still
// there, since in an aggregate such as min(left) a name means the attribute.
func (o operand) forAggregates() operand {
	if o.withShadows == nil {
		return o
	}
	return o.over(o.withShadows)
}

// isForNewEnds reports whether the query computed an attribute after the new ends, so that it suits them already.
func (o operand) isForNewEnds(attr int) bool {
	end := shadowOf(o.shape(), "left")
	if end < 0 {
		end = shadowOf(o.shape(), "right")
	}
	return o.column(attr).Computed && attr > end
}

func (o operand) bindShadow(c *bind.Call, at syntax.Node, d, attr int) (s shadow, err error) {
	s = shadow{dim: d, attr: attr}
	dim, column := o.column(d), o.column(attr)
	switch {
	case column.Type.IsInteger() && column.Type != array.Uint64:
		if column.Labels != "" && dim.Labels != "" && column.Labels != dim.Labels {
			err = c.Errorf(at, sqlerr.TypeMismatch, "the attribute %s of %s is labelled by %s, but the dimension by %s", dim.Name, o.text, column.Labels, dim.Labels)
		}
	case column.Type == array.String && d == region.Chr && o.labels != nil:
		s.labels = o.labels
	case column.Type.Kind() == array.TextKind && d == region.Strand:
		s.labels = region.StrandLabels
	default:
		err = c.Errorf(at, sqlerr.TypeMismatch, "the attribute %s of %s stands for the coordinate of that name, so it must be an int64; it is a %s", dim.Name, o.text, column.Type).
			WithHint("Convert it with int64(), or give it another name.")
	}
	return s, err
}

// withoutNulls drops the cells in which a shadowing attribute is null, as redimension does, and says so.
func (o operand) withoutNulls(c *bind.Call, cells plan.Node, attr int) plan.Node {
	name, notices := o.column(attr).Name, c.Notices
	doubt := fmt.Sprintf("%s: the regions of %s whose attribute %s is null have no place, and are left out. Choose the others first, with filter(..., %[3]s is not null).",
		o.operator, o.text, name)
	return plan.Filter{Input: cells, Label: "filter " + name + " is not null", Reads: []int{attr}, NewSelector: func() plan.Selector {
		var kept []int32
		return func(b *chunk.Batch) ([]int32, error) {
			kept = kept[:0]
			for i := range b.Len {
				if !b.Cols[attr].IsNull(i) {
					kept = append(kept, int32(i))
				}
			}
			if len(kept) < b.Len {
				notices.Doubt(doubt)
			}
			return kept, nil
		}
	}}
}

func (n relocation) isShadowed(dim int) bool {
	return slices.ContainsFunc(n.shadows, func(s shadow) bool { return s.dim == dim })
}

func (n relocation) Shape() plan.Shape { return n.shape }

func (n relocation) CanOrder(order exec.Order) bool { return isRowMajor(order) }

// Push accepts conditions on the coordinates that stay, which take or leave all the regions at one place.
func (n relocation) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= region.X || n.isShadowed(c.Column) {
		return nil, false
	}
	n.a = n.a.where(c)
	return n, true
}

func (n relocation) Plan(want plan.Request) *plan.Step {
	after := arrangeSortedBy(want, 0)
	reads := after.columns.With(n.landmarks.only(after.columns).columns()...).With(region.Left, region.Right)
	for _, s := range n.shadows {
		reads.Add(s.attr)
	}
	var order exec.Order
	if after.number {
		order = exec.RowMajor(region.Rank)
	}
	input := plan.Input(n.a.node, plan.Request{Columns: reads, Order: order})
	return after.apply(plan.Streaming("take coordinates from attributes", input, func() exec.Stage { return n.newStage(after.columns) }))
}

func (n relocation) newStage(wanted plan.ColumnSet) exec.Stage {
	mover := n.landmarks.newMover(n.shape, wanted)
	coordinates := make([][]int64, len(n.shadows))
	var out chunk.Batch
	var flat flattener
	var all []int32
	return func(in *chunk.Batch, emit exec.Emit) error {
		out.Len, out.Cols = in.Len, append(out.Cols[:0], in.Cols...)
		for i, s := range n.shadows {
			coordinates[i] = reuse.Resized(coordinates[i], in.Len)
			if err := n.readCoordinates(coordinates[i], s, &in.Cols[s.attr]); err != nil {
				return err
			}
			out.Cols[s.dim] = integers(coordinates[i])
		}
		moved := flat.regions(&out, false)
		for i, left := range moved.Lefts {
			if left < 0 || moved.Rights[i] < left {
				return sqlerr.New(sqlerr.OutOfBounds, "%s: the attributes of %s give a region from %d to %d; expected 0 <= left <= right", n.a.operator, n.a.text, left, moved.Rights[i]).
					WithHint("Leave such regions out with filter, or move their ends with iif.")
			}
		}
		for len(all) < in.Len {
			all = append(all, int32(len(all)))
		}
		if err := mover.move(&out, in, all[:in.Len], moved.Lefts, moved.Rights); err != nil {
			return err
		}
		return emit(&out)
	}
}

// readCoordinates fills dst from a shadowing attribute, and checks it against the dimension's bounds.
func (n relocation) readCoordinates(dst []int64, s shadow, values *chunk.Vector) error {
	dim := &n.shape.Columns[s.dim]
	for i := range dst {
		switch {
		case values.IsNull(i): // only a strand can be null here
			dst[i] = region.Unstranded
		case s.labels != nil:
			var known bool
			if dst[i], known = s.labels.Number(values.Text(i)); !known {
				return sqlerr.New(sqlerr.BadArgument, "%s: the attribute %s of %s is %q, but no loaded region has such a %[2]s", n.a.operator, dim.Name, n.a.text, values.Text(i))
			}
		default:
			if dst[i] = values.Int(i); dst[i] < dim.Low || dst[i] > dim.High {
				return sqlerr.New(sqlerr.OutOfBounds, "%s: the attribute %s of %s is %d; expected %d to %d", n.a.operator, dim.Name, n.a.text, dst[i], dim.Low, dim.High).
					WithHint("Leave such regions out with filter, or change the value with iif.")
			}
		}
	}
	return nil
}
