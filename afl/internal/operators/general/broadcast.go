package general

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/pair"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/chunk/where"
	"arrayd/internal/coords"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "broadcast(left, right [, function as dimension, ...])",
		Help: "Appends to each cell of left the attributes of the matching cell of right, and drops cells without a match. Each dimension of " +
			"right is matched with left's dimension of that name, or with a function of one, such as month(time) as month. Coords match by " +
			"value. Use it to apply a mask, weights or a climatology.",
		Example: "broadcast(build(<v:int64>[time coords datetime('2020-01-15', '2020-02-15', '2021-01-15'); x=0:1], x), build(<normal:int64>[month=1:12], month * 10), month(time) as month)",
		Traits:  traits.PerCell(4).WithSamples(traits.First).ChoosingSamples(),
		Naming:  bind.AfterBoth,
		Bind:    bindBroadcast,
	})
}

// broadcast is a cross join in which all of the right's dimensions are paired. Its left has a further
// column for each key that is not just the position in one of its dimensions.
type broadcast struct {
	crossJoin
	keys []broadcastKey
}

// broadcastKey pairs a dimension of the right with one of the left.
type broadcastKey struct {
	left, right int
	// partners, unless the positions are the same, has the right's position for each of the left's from low on.
	// Where the right has none, it is [noPartner].
	partners []int64
	function dimensionFunction
}

const noPartner = -array.MaxCoordinate - 1

func bindBroadcast(c *bind.Call) (plan.Node, error) {
	left, err := c.GridInput(2, bind.Many)
	if err != nil {
		return nil, err
	}
	right, err := c.Grid(c.Args[1])
	if err != nil {
		return nil, err
	}
	l, r := left.Shape(), right.Shape()
	keys, err := bindBroadcastKeys(c, l, r)
	if err != nil {
		return nil, err
	}
	cells, join := c.Extend(l), pair.Join{Right: pair.Side{Node: right}}
	for _, key := range keys {
		column := key.left
		if key.partners != nil {
			column = key.function.lookUp(cells, key.partners)
		}
		if paired, isPartial := key.paired(l.Columns[key.left], r.Columns[key.right]); isPartial {
			left = plan.Where(left, paired)
		}
		join.Left.Keys, join.Right.Keys = append(join.Left.Keys, column), append(join.Right.Keys, key.right)
	}
	join.Left.Node = cells.Over(left)
	shape := l
	shape.Columns = slices.Concat(l.Columns, r.Attrs())
	sources := append(plan.Span(0, len(l.Columns)), plan.Span(join.Width()-len(r.Attrs()), join.Width())...)
	return broadcast{crossJoin{join: join, shape: shape, sources: sources}, keys}, nil
}

// bindBroadcastKeys returns a key for each of the right's dimensions, in the order of the left's.
func bindBroadcastKeys(c *bind.Call, left, right plan.Shape) (keys []broadcastKey, err error) {
	isPaired := func(d int) bool {
		return slices.ContainsFunc(keys, func(key broadcastKey) bool { return key.right == d })
	}
	for _, arg := range c.Args[2:] {
		key := broadcastKey{}
		if key.function, err = bindDimensionFunction(c, left, arg); err != nil {
			return nil, err
		}
		if key.right, err = c.Dimension(right, &syntax.Name{Name: key.function.name, At: arg.Pos()}); err != nil {
			return nil, err
		}
		if isPaired(key.right) {
			return nil, c.Errorf(arg, sqlerr.DuplicateName, "%s is paired twice", key.function.name)
		}
		if err := key.pairByValue(c, right.Columns[key.right]); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	for d, theirs := range right.Dims() {
		if isPaired(d) {
			continue
		}
		key, err := bindNamesake(c, left, theirs)
		if err != nil {
			return nil, err
		}
		key.right = d
		keys = append(keys, key)
	}
	slices.SortStableFunc(keys, func(a, b broadcastKey) int { return cmp.Compare(a.left, b.left) })
	return keys, nil
}

// bindNamesake pairs a dimension of the right with the left's of the same name.
func bindNamesake(c *bind.Call, left plan.Shape, theirs plan.Column) (key broadcastKey, err error) {
	name, dims := &syntax.Name{Name: theirs.Name, At: c.Args[1].Pos()}, plan.NewShape(left.Dims())
	if len(bind.Matches(dims, name)) == 0 {
		return key, c.Errorf(c.Args[1], sqlerr.NoSuchColumn, "the left has no dimension %s to pair with the right's", name).
			WithHint(fmt.Sprintf("Pair it with a function of one, as in month(time) as %s. cross_join pairs every cell with every other.", name))
	}
	if key.left, err = c.Dimension(dims, name); err != nil {
		return key, err
	}
	ours := left.Columns[key.left]
	c.DoubtLabels(ours, theirs)
	switch {
	case ours.Coords == nil && theirs.Coords == nil:
		return key, nil
	case ours.Coords == nil || theirs.Coords == nil:
		if ours.Low == theirs.Low && ours.High == theirs.High { // one has only lost the other's coords, or never had them
			return key, nil
		}
		if values := cmp.Or(ours.Coords, theirs.Coords); !values.Type.IsInteger() {
			return key, c.Errorf(name, sqlerr.TypeMismatch, "only one array has coords for %s, and the two have other bounds", name).
				WithHint("cast gives an array coords, and drop_coords takes them away.")
		}
	case ours.Low == theirs.Low && coords.Equal(ours.Coords, theirs.Coords):
		return key, nil
	}
	if key.function, err = bindDimensionFunction(c, dims, name); err != nil {
		return key, err
	}
	return key, key.pairByValue(c, theirs)
}

// pairByValue finds the position that the right's dimension has for each value of the key's function.
func (key *broadcastKey) pairByValue(c *bind.Call, theirs plan.Column) error {
	values, at := key.function.values, key.function.expr.Syntax()
	wanted := cmp.Or(theirs.Coords, &array.Coords{Type: array.Int64})
	if !coords.Comparable(values, wanted) || theirs.Coords == nil && !values.Type.IsInteger() {
		return c.Errorf(at, sqlerr.TypeMismatch, "%s is of type %s, but the right's %s of type %s", bind.Excerpt(at), coords.Describe(values), theirs.Name, coords.Describe(wanted))
	}
	key.left, key.partners = key.function.dimension, make([]int64, values.Len())
	for i := range key.partners {
		value := coords.Held(values, i)
		position, found := value.Int, theirs.Low <= value.Int && value.Int <= theirs.High
		if theirs.Coords != nil {
			var index int
			index, found = coords.Match(theirs.Coords, value)
			position = theirs.Low + int64(index)
		}
		key.partners[i] = position
		if !found {
			key.partners[i] = noPartner
		}
	}
	if len(key.partners) > 0 && slices.Max(key.partners) == noPartner {
		c.Notices.Doubt(fmt.Sprintf("broadcast gives no cells, since the right's %s has no value of %s. interpolate brings an array to another's coords.", theirs.Name, bind.Excerpt(at)))
	}
	return nil
}

// paired returns the left's positions for which the right has one, and whether there are others.
func (key broadcastKey) paired(ours, theirs plan.Column) (_ where.Condition, isPartial bool) {
	if key.partners == nil {
		return where.Between(key.left, theirs.Low, theirs.High), ours.Low < theirs.Low || ours.High > theirs.High
	}
	hasPartner := func(i int) bool { return key.partners[i] != noPartner }
	return where.Positions(key.left, ours.Low, len(key.partners), hasPartner), slices.Contains(key.partners, noPartner)
}

// Push also narrows the right to the partners of what is left, so the anomaly of one day needs the climatology of one month.
func (n broadcast) Push(c where.Condition) (plan.Node, bool) {
	pushed, ok := n.crossJoin.Push(c)
	n.crossJoin = pushed.(crossJoin)
	for _, key := range n.keys {
		if key.left != c.Column || key.partners == nil {
			continue
		}
		var needed []int64
		for i, partner := range key.partners {
			if position := key.function.low + int64(i); partner != noPartner && c.JudgeInts(position, position) == where.All {
				needed = append(needed, partner)
			}
		}
		n.join.Right.Node = plan.Where(n.join.Right.Node, where.OneOf(key.right, needed))
	}
	return n, ok
}

func (n broadcast) Plan(want plan.Request) *plan.Step {
	label := "broadcast on " + strings.Join(n.join.Left.Node.Shape().Names(n.join.Left.Keys), ", ")
	leftOrder, _ := n.leftOrder(want.Order)
	return plan.Picked(n.join.PlanBroadcast(label, want.Through(n.sources, n.join.Width()), leftOrder), n.sources)
}
