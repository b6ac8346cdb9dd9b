package general

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/coords"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "interpolate(array, target [, method:'linear' or 'nearest'])",
		Help: "Resamples an array at the coords of a schema or of another array, in the dimensions that have coords and the same name in " +
			"both. Linear, the default, gives doubles, and nearest takes attributes of any type. A point is empty if it lies outside the " +
			"array's coords, or if a cell that it needs is empty. A null makes it null.",
		Example:  "interpolate(build(<v:double>[x coords double(0, 10, 20)], x * x), <v:double>[x coords double(5 to 25 by 5)])",
		Keywords: []string{"method"},
		Traits:   traits.Whole,
		Bind:     bindInterpolate,
	})
}

// contribution is what a cell gives to one point along a dimension.
type contribution struct {
	point  int64
	weight float64
	// share is 1 if the point needs only this cell, and 1/2 if it needs a neighbour too.
	share float64
}

// dispersal gives a copy of each cell to every point that needs it. The nearest cell is a point's only one, so the copies are the result.
// Otherwise the copies have their weight and share as two more attributes, and are summed: a point is whole if its shares make 1.
// Until then several cells lie at one place, which an aggregate does not mind.
type dispersal struct {
	input plan.Node
	shape plan.Shape
	// contributions has, for each dimension that is interpolated, those of each of the input's positions.
	contributions [][][]contribution
}

func bindInterpolate(c *bind.Call) (plan.Node, error) {
	input, err := c.GridInput(2, 2)
	if err != nil {
		return nil, err
	}
	method := "linear"
	if keyword := c.Keyword("method"); keyword != nil {
		if method, err = c.Word(keyword); err != nil {
			return nil, err
		}
		if method != "linear" && method != "nearest" {
			return nil, c.Errorf(keyword, sqlerr.BadArgument, "the method must be 'linear' or 'nearest'; got %s", bind.Excerpt(keyword))
		}
	}
	targets, err := bindTargetDimensions(c, c.Args[1])
	if err != nil {
		return nil, err
	}
	n := dispersal{input: input, shape: input.Shape().Clone(), contributions: make([][][]contribution, input.Shape().Rank)}
	for d, dim := range input.Shape().Dims() {
		t := slices.IndexFunc(targets, func(target plan.Column) bool { return target.Name == dim.Name && target.Coords != nil })
		if t < 0 {
			continue
		}
		if err := n.aim(c, d, targets[t], method == "nearest"); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(n.contributions, func(along [][]contribution) bool { return along != nil }) {
		return nil, c.Errorf(c.Args[1], sqlerr.NoSuchColumn, "the target has coords for none of the array's dimensions")
	}
	for _, target := range targets {
		if target.Coords != nil && input.Shape().Index(target.Name) < 0 {
			c.Notices.Doubt("interpolate: the array has no dimension " + target.Name + ", so the target's coords for it are not used.")
		}
	}
	if method == "nearest" {
		return n, nil
	}
	return n.summed(c)
}

func bindTargetDimensions(c *bind.Call, n syntax.Node) ([]plan.Column, error) {
	switch n.(type) {
	case *syntax.Call, *syntax.Alias:
		target, err := c.Grid(n)
		if err != nil {
			return nil, err
		}
		return target.Shape().Dims(), nil
	}
	schema, err := c.Schema(n)
	return plan.ShapeOf(schema).Dims(), err
}

// aim gives a dimension the target's coords, and keeps only the input's cells that contribute to them.
func (n *dispersal) aim(c *bind.Call, d int, target plan.Column, nearest bool) error {
	dim := &n.shape.Columns[d]
	switch {
	case dim.Coords == nil:
		return c.Errorf(c.Args[0], sqlerr.TypeMismatch, "%s has no coords to interpolate between", dim.Name).WithHint("cast gives an array coords.")
	case !coords.Comparable(dim.Coords, target.Coords):
		return c.Errorf(c.Args[1], sqlerr.TypeMismatch, "the coords of %s are of type %s, but the target's of type %s", dim.Name, coords.Describe(dim.Coords), coords.Describe(target.Coords))
	}
	along := contributionsOf(dim.Coords, target, nearest)
	n.input = plan.Where(n.input, where.Positions(d, dim.Low, len(along), func(i int) bool { return len(along[i]) > 0 }))
	n.contributions[d] = along
	dim.Low, dim.High, dim.Overlap, dim.Coords = target.Low, target.High, 0, target.Coords
	dim.Properties = cmp.Or(target.Properties, dim.Properties)
	c.Renumbers(*dim)
	return nil
}

// contributionsOf returns what the cell at each of some coords gives to a target's points.
func contributionsOf(source *array.Coords, target plan.Column, nearest bool) [][]contribution {
	along := make([][]contribution, source.Len())
	for i := range target.Coords.Len() {
		point, value := target.Low+int64(i), coords.Held(target.Coords, i)
		after, found := coords.Search(source, value)
		if found {
			along[after] = append(along[after], contribution{point, 1, 1})
		}
		if found || after == 0 || after == source.Len() {
			continue
		}
		lesser, greater := after-1, after
		if coords.Direction(source) < 0 {
			lesser, greater = greater, lesser
		}
		start := coords.Real(coords.Held(source, lesser))
		switch weight := (coords.Real(value) - start) / (coords.Real(coords.Held(source, greater)) - start); {
		case !nearest:
			along[lesser] = append(along[lesser], contribution{point, 1 - weight, 0.5})
			along[greater] = append(along[greater], contribution{point, weight, 0.5})
		case weight <= 0.5: // a tie goes to the lesser, as in SciPy
			along[lesser] = append(along[lesser], contribution{point, 1, 1})
		default:
			along[greater] = append(along[greater], contribution{point, 1, 1})
		}
	}
	return along
}

// summed returns the weighted sum of each point's copies.
func (n dispersal) summed(c *bind.Call) (plan.Node, error) {
	result := n.shape.Clone()
	var dims, sums, values, names []string
	for i, column := range result.Columns {
		name := fmt.Sprint("c", i)
		n.shape.Columns[i] = plan.Column{Name: name, Type: column.Type, Nullable: column.Nullable, Low: column.Low, High: column.High}
		switch {
		case i < result.Rank:
			dims = append(dims, name)
			continue
		case !column.Type.IsNumeric() || column.Labels != "":
			return nil, c.Errorf(c.Args[0], sqlerr.TypeMismatch, "%s is a %s, which has no values in between", column.Name, textIfLabelled(column)).
				WithHint("Leave it out with project, or use method:'nearest'.")
		}
		sums = append(sums, fmt.Sprintf("sum(%s * weight) as sum_%[1]s, count(%[1]s) as count_%[1]s", name))
		values, names = append(values, fmt.Sprintf("%s, iif(count_%[1]s = copies, sum_%[1]s, null)", name)), append(names, name)
		result.Columns[i] = plan.Column{Name: column.Name, Type: array.Double, Nullable: column.Nullable, Qualifiers: column.Qualifiers, Properties: column.Properties}
	}
	n.shape.Columns = append(n.shape.Columns, attributes("weight:double share:double")...)
	points, err := c.Expand(fmt.Sprintf("project(apply(filter(aggregate(COPIES, %s, count(*) as copies, sum(share) as shares, %s), shares = 1), %s), %s)",
		strings.Join(sums, ", "), strings.Join(dims, ", "), strings.Join(values, ", "), strings.Join(names, ", ")), map[string]plan.Node{"COPIES": n})
	if err != nil {
		return nil, err
	}
	return plan.Relabel(points, result), nil
}

func (n dispersal) Shape() plan.Shape { return n.shape }

// Push hands on a condition on any column that is only copied.
func (n dispersal) Push(c where.Condition) (plan.Node, bool) {
	if c.Column >= len(n.input.Shape().Columns) || c.Column < n.shape.Rank && n.contributions[c.Column] != nil {
		return nil, false
	}
	n.input = plan.Where(n.input, c)
	return n, true
}

func (n dispersal) Plan(want plan.Request) *plan.Step {
	var moved []int
	for d, along := range n.contributions {
		if along != nil {
			moved = append(moved, d)
		}
	}
	read := want.Columns[:len(n.input.Shape().Columns)]
	input := n.input.Plan(plan.Request{Columns: read.With(moved...), Aggregated: want.Aggregated})
	return plan.Streaming("spread over the target's "+strings.Join(n.input.Shape().Names(moved), ", "), input, func() exec.Stage {
		s := &spreader{dispersal: n, dims: n.input.Shape().Dims(), moved: moved, copied: plan.Except(read.List(), moved), points: make([]int64, len(moved))}
		s.out.Reset(len(read) + 2)
		return s.spreadAll
	})
}

// spreader is one worker's share of a dispersal.
type spreader struct {
	dispersal
	// dims is the input's dimensions. Moved is those that are interpolated, and copied the other columns that are wanted.
	dims          []plan.Column
	moved, copied []int

	// points is where the copy in hand goes along each of moved. Sources has, for each cell of out so far, the cell that it copies.
	points  []int64
	sources []int32
	out     chunk.Batch
}

func (s *spreader) spreadAll(in *chunk.Batch, emit exec.Emit) error {
	s.restart()
	for i := range in.Len {
		if err := s.spreadCell(in, i, 0, contribution{weight: 1, share: 1}, emit); err != nil {
			return err
		}
	}
	return s.flush(in, emit)
}

// spreadCell copies cell i to every combination of its points along the moved dimensions from the m-th on.
func (s *spreader) spreadCell(in *chunk.Batch, i, m int, soFar contribution, emit exec.Emit) error {
	if m < len(s.moved) {
		d := s.moved[m]
		for _, c := range s.contributions[d][in.Cols[d].Int(i)-s.dims[d].Low] {
			s.points[m] = c.point
			if err := s.spreadCell(in, i, m+1, contribution{weight: soFar.weight * c.weight, share: soFar.share * c.share}, emit); err != nil {
				return err
			}
		}
		return nil
	}
	for m, d := range s.moved {
		s.out.Cols[d].Ints = append(s.out.Cols[d].Ints, s.points[m])
	}
	weights, shares := s.weightsAndShares()
	weights.Floats, shares.Floats = append(weights.Floats, soFar.weight), append(shares.Floats, soFar.share)
	s.sources = append(s.sources, int32(i))
	if len(s.sources) < chunk.BatchSize {
		return nil
	}
	return s.flush(in, emit)
}

func (s *spreader) weightsAndShares() (weights, shares *chunk.Vector) {
	return &s.out.Cols[len(s.out.Cols)-2], &s.out.Cols[len(s.out.Cols)-1]
}

func (s *spreader) flush(in *chunk.Batch, emit exec.Emit) error {
	if len(s.sources) == 0 {
		return nil
	}
	defer s.restart()
	for _, c := range s.copied {
		s.out.Cols[c].Gather(&in.Cols[c], s.sources)
	}
	return emit(&chunk.Batch{Len: len(s.sources), Cols: s.out.Cols[:len(s.shape.Columns)]})
}

func (s *spreader) restart() {
	s.sources = s.sources[:0]
	for _, d := range s.moved {
		s.out.Cols[d].Reset(array.Int64, 0)
	}
	weights, shares := s.weightsAndShares()
	weights.Reset(array.Double, 0)
	shares.Reset(array.Double, 0)
}
