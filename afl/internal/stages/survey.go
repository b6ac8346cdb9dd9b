package stages

import (
	"maps"
	"slices"

	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/plan"
	"arrayd/afl/internal/syntax"
	"arrayd/internal/store"
)

// operand is an array in a statement.
type operand struct {
	syntax syntax.Node
	// node is how the server alone would compute it.
	node     plan.Node
	operands []*operand
	// cells is a guess at their number, and work at the seconds that this operator alone takes on one core.
	cells, work float64

	// piece is set if tasks can compute the cells, and states if they can only compute its partial states.
	piece, states *piece
}

// operator returns the name of o's operator, or "" for an alias or a name.
func (o *operand) operator() string {
	if call, ok := o.syntax.(*syntax.Call); ok {
		return call.Name
	}
	return ""
}

func (o *operand) shape() plan.Shape { return o.node.Shape() }

// scan returns what o reads if it is the name of a stored array or stands for a scan, or else nil.
func (o *operand) scan() *plan.Scan {
	if scan, ok := o.node.(*plan.Scan); ok && len(o.operands) == 0 {
		return scan
	}
	return nil
}

// each calls f for o and all operands within it.
func (o *operand) each(f func(*operand)) {
	f(o)
	for _, inner := range o.operands {
		inner.each(f)
	}
}

// survey is what was seen as a statement was bound.
type survey struct {
	bound map[syntax.Node]plan.Node
	// named has each name that was looked up, other than as an operand of the statement.
	named map[syntax.Node]bind.Use
}

// watch returns a binder like b that reports to a new survey.
func watch(b *bind.Binder) (*bind.Binder, *survey) {
	s := &survey{bound: map[syntax.Node]plan.Node{}, named: map[syntax.Node]bind.Use{}}
	b = b.Fork()
	b.Bound = func(n syntax.Node, node plan.Node) { s.bound[n] = node }
	b.Watcher = func(n syntax.Node, use bind.Use) error {
		if arrayName(n) != "" {
			s.named[n] = use
		}
		return nil
	}
	return b, s
}

func arrayName(n syntax.Node) string {
	switch n := n.(type) {
	case *syntax.Name:
		return n.Name
	case *syntax.Version:
		return n.Array
	}
	return ""
}

// operand returns the tree of n's operands. Its node is nil for a command.
func (s *survey) operand(n syntax.Node) *operand {
	o := &operand{syntax: n, node: s.bound[n]}
	delete(s.named, n)
	if name := o.operator(); name == "explain" || name == "show" { // they place their own queries
		return o
	}
	for _, arg := range syntax.Operands(n) {
		if alias, ok := arg.(*syntax.Alias); ok && s.bound[arg] == nil { // as in scan(A as a)
			arg = alias.X
		}
		if s.bound[arg] != nil {
			o.operands = append(o.operands, s.operand(arg))
		}
	}
	return o
}

// catalogue returns the arrays that a task needs to bind any part of root: whole if they
// give labels or bounds, and empty if they only lend a schema. It fails if a task could not
// bind it, since it would need a view's schema or states.
func (s *survey) catalogue(b *bind.Binder, root *operand) (portions []*store.Portion, ok bool) {
	needsCells, ok := map[string]bool{}, true
	for n, use := range s.named {
		name := arrayName(n)
		needsCells[name] = needsCells[name] || use == bind.Cells
		ok = ok && b.Derived.Kind(name) == ""
	}
	root.each(func(o *operand) {
		if o.node == nil {
			return
		}
		for _, column := range o.shape().Columns {
			needsCells[column.Labels] = true
			ok = ok && column.Origin == nil
		}
	})
	for _, name := range slices.Sorted(maps.Keys(needsCells)) {
		if table, stored := b.Snapshot.Table(name); stored {
			latest, _ := table.At(0) // which every array has
			portion := latest.Portion(nil)
			if !needsCells[name] {
				portion = portion.Empty()
			}
			portions = append(portions, portion)
		}
	}
	return portions, ok
}
