package maintenance

import (
	"fmt"
	"maps"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/analysis"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/internal/chunk/where"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Reader reads the streams and views of one snapshot, and implements [bind.Derived].
// It belongs to one goroutine, but the nodes that it binds do not depend on it.
type Reader struct {
	*catalogue.Snapshot
	Maintainer *Maintainer
	// isDraft marks the reader of a step, whose state is not yet that of any commit.
	isDraft bool
}

// At returns the streams and views of a snapshot.
func (m *Maintainer) At(snapshot *store.Snapshot) *Reader {
	return &Reader{Snapshot: m.cache.At(snapshot), Maintainer: m}
}

// Environment returns what a binder needs in order to find names in this snapshot.
func (reader *Reader) Environment() bind.Environment {
	return bind.Environment{Snapshot: reader.Arrays, Labels: reader.Maintainer.options.Labels, Derived: reader}
}

// Binder returns a binder for an object's definition, which means the same whoever reads or feeds the object.
func (reader *Reader) Binder(o *catalogue.Object) *bind.Binder {
	env := reader.Environment()
	env.Zone = pgtext.ZoneNamed(o.TimeZone)
	return bind.New(env, nil)
}

// Names implements [bind.Derived].
func (reader *Reader) Names() []string { return slices.Sorted(maps.Keys(reader.ByName)) }

// Shape implements [bind.Derived].
func (reader *Reader) Shape(name *syntax.Name) (plan.Shape, error) {
	o := reader.ByName[name.Name]
	if o.Kind != catalogue.View {
		return catalogue.StreamShape(o.Name, o.Attrs), nil
	}
	node, err := reader.ReadView(o, o.Range, false)
	if err != nil {
		return plan.Shape{}, err
	}
	return node.Shape(), nil
}

// Read implements [bind.Derived].
func (reader *Reader) Read(name *syntax.Name, withStates bool) (plan.Node, error) {
	switch o := reader.ByName[name.Name]; {
	case o.Kind == catalogue.View:
		return reader.ReadView(o, o.Range, withStates)
	case o.Retain == 0:
		return nil, ErrNotKept(name)
	default:
		return reader.retainedRows(o)
	}
}

// Source implements [bind.Derived].
func (reader *Reader) Source(name *syntax.Name) (plan.Node, bool) {
	if reader.Kind(name.Name) == catalogue.View {
		return nil, false
	}
	return analysis.Placeholder(reader.Catalogue, catalogue.Ref{Name: name.Name}), true
}

// Definition implements [bind.Derived].
func (reader *Reader) Definition(name *syntax.Name) (*bind.Tree, error) {
	o := reader.ByName[name.Name]
	if o.Kind != catalogue.View || o.Streamed {
		return nil, nil
	}
	return reader.Binder(o).Array(o.Root())
}

// ErrNotKept is the error of a query that reads a stream which does not retain its rows.
func ErrNotKept(n syntax.Node) error {
	return sqlerr.At(n.Pos(), sqlerr.WrongObjectKind, "%s is a stream that keeps no rows, so a query cannot read it", n).
		WithHint("Make a continuous view of it, subscribe to it, or give it the option retain.")
}

// ReadView returns a view's cells, for a window of the given width if it has windows. With withStates, the states behind
// its aggregates come as further columns, for combine.
func (reader *Reader) ReadView(o *catalogue.Object, width int64, withStates bool) (plan.Node, error) {
	v, err := reader.bindView(o)
	if err != nil {
		return nil, catalogue.NameInError(o, err)
	}
	set := v.visibleRuns(width)
	node, err := v.result(set, withStates)
	if err != nil {
		return nil, catalogue.NameInError(o, err)
	}
	shape := node.Shape().Clone()
	if v.p.Frozen != nil && width == o.Range && !withStates {
		node = v.concat(rowsOf(shape), v.p.Frozen.Runs)
	} else if !reader.isDraft && v.isWorthCaching(set) {
		node = reader.Maintainer.results.Through(node, fmt.Sprint(o.ID, width, withStates), reader.Stamp(o))
	}
	for i := range shape.Columns {
		shape.Columns[i].Qualifiers = []string{o.Name}
	}
	label := fmt.Sprintf("view %s plan=%s engine=%s", o.Name, v.p.Plan, reader.engineOf(o, v.p))
	return labelled{plan.Relabel(node, shape), label, v.describePlans}, nil
}

// labelled is a node that has a line of its own in explain, and notes under that.
type labelled struct {
	plan.Node
	label string
	notes func() []string
}

func (n labelled) CanOrder(order exec.Order) bool { return plan.CanOrder(n.Node, order) }

func (n labelled) Push(c where.Condition) (_ plan.Node, ok bool) {
	n.Node, ok = plan.Push(n.Node, c)
	return n, ok
}

func (n labelled) Plan(want plan.Request) *plan.Step {
	input := n.Node.Plan(want)
	planned := &plan.Step{Label: n.label, Start: input.Open}
	for _, note := range n.notes() {
		planned.Inputs = append(planned.Inputs, &plan.Step{Label: note})
	}
	planned.Inputs = append(planned.Inputs, input)
	return planned
}

// isWorthCaching reports whether reading a set of runs costs much more than reading the result would.
func (v *boundView) isWorthCaching(set runSet) bool {
	const mostStates = 1 << 20 // More would hardly give a result that fits.
	return v.o.HasTail() || v.o.Core && (v.o.HasWindows() || set.rows() <= mostStates) && !v.core.States.Bulky
}

// ReaderOf returns the streams and views that a binder finds names in.
func ReaderOf(b *bind.Binder) *Reader { return b.Derived.(*Reader) }
