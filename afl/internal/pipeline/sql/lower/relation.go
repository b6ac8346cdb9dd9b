package lower

import (
	"slices"
	"strconv"

	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// relation is a table as SQL sees it: an array of AFL, and what SQL calls its columns.
type relation struct {
	node    syntax.Node
	columns []column
	// rows is a guess that orders joins.
	rows float64
	// regions is set, to the labels of chr, if node has the dimensions of regions and they are the first columns.
	regions *string
	// qualifiers is those that the columns of node had before SQL gave it an alias.
	qualifiers []string
	// empty means that it is known to have no rows.
	empty bool
}

// column is a field under one of SQL's names.
type column struct {
	table, name string
	// qualifiedOnly marks a column that USING has merged with another, so that only table.name finds it.
	qualifiedOnly bool
	*field
}

// field is a column of an array. Several of SQL's columns may stand for one, and are then the same expression.
type field struct {
	id syntax.Name
	facts
	untyped *untyped
	// supply, if set, must be called before the array has the field.
	supply func()
}

// untyped is an item of a select list that is a bare NULL or string. It is text, unless a UNION or an INSERT wants another type.
type untyped struct {
	item     *syntax.Alias
	constant syntax.Node
}

// settle gives a field a type, if it is untyped.
func (f *field) settle(typeName string) {
	if f.untyped != nil {
		f.untyped.item.X, f.untyped = pg(cast(f.untyped.constant, typeName)), nil
	}
}

// facts is the little that the lowering must know of an expression's type.
type facts struct {
	// labelled marks a number that stands for a text.
	labelled bool
	// numeric, if set, reports whether PostgreSQL's type would be numeric. Finding that out may take a binding.
	numeric func() bool
	// heldAsDouble marks the result of an aggregate that AFL computes in doubles, where SQL has integers.
	heldAsDouble bool
	// catalogueType is set for a column or a function of the catalogue.
	catalogueType pgcatalog.Type
	// alwaysNull marks a field that need not be read.
	alwaysNull bool
}

// ref returns the expression that reads a field.
func (l *lowerer) ref(at ast.Node, f *field) syntax.Node {
	if f.supply != nil {
		f.supply()
	}
	var id syntax.Node = &syntax.Name{Qualifier: f.id.Qualifier, Name: f.id.Name, At: at.Pos()}
	if f.alwaysNull {
		id = null(at)
	}
	l.facts[id] = f.facts
	return id
}

// ids returns the names by which r's array knows its columns.
func (r *relation) ids() []syntax.Node {
	ids := make([]syntax.Node, len(r.columns))
	for i, c := range r.columns {
		ids[i] = &syntax.Name{Qualifier: c.id.Qualifier, Name: c.id.Name, At: r.node.Pos()}
	}
	return ids
}

// result returns the array of a query under the names that SQL gives its columns, which may repeat.
func (r *relation) result() syntax.Node {
	if !slices.ContainsFunc(r.columns, func(c column) bool { return c.id.Name != c.name || c.catalogueType.IsAlias() }) {
		return r.node
	}
	items := r.ids()
	for i, c := range r.columns {
		items[i] = as(spelledOut(items[i], c.catalogueType), c.name)
	}
	return operator("columns", r.node, items...)
}

// relationOf returns any array as a table of its dimensions and attributes.
func (l *lowerer) relationOf(array syntax.Node) *relation {
	tree := must(l.binder.Array(array))
	array = tree.Syntax // in which any SQL is lowered already
	shape := tree.Node.Shape()
	most, _ := plan.Count(tree.Node)
	r := &relation{node: array, rows: float64(most)}
	shown := plan.Shape{Columns: shape.Pick(shape.Shown())}
	unique := shown.Unique()
	for i, c := range shown.Columns {
		id := unique.Columns[i].Name
		if id != c.Name {
			r.node = renamed(r.node, shape, shape.Shown()[i], id)
		}
		l.taken.add(id)
		r.qualifiers = append(r.qualifiers, c.Qualifiers...)
		if !c.State {
			r.columns = append(r.columns, column{name: c.Name, field: &field{id: syntax.Name{Name: id}, facts: facts{labelled: c.Labels != ""}}})
		}
	}
	if r.node == array && !shape.Dataframe && region.HasDimensions(shape.Names(plan.Span(0, shape.Rank))) {
		r.regions = &shape.Columns[region.Chr].Labels
	}
	return r
}

// renamed gives a column whose name repeats another's a name of its own. Only its place can say which it is.
func renamed(array syntax.Node, shape plan.Shape, place int, id string) syntax.Node {
	if c := shape.Columns[place]; c.Labels != "" {
		panic(sqlerr.At(array.Pos(), sqlerr.DuplicateName, "the array has more than one column %s", c.Name).WithHint("Rename one with AFL's columns."))
	}
	var old syntax.Node = &syntax.Param{Number: place - shape.Rank, At: array.Pos()}
	if place < shape.Rank {
		old = name(array, "$_"+strconv.Itoa(place))
	}
	return operator("cast", array, list([]syntax.Node{old, name(array, id)}))
}

// qualify gives r's array an alias that is new to the statement, so that r can be joined with any other relation.
func (l *lowerer) qualify(r *relation, wanted string) {
	// An alias does not hide the qualifiers that an array has already, so in FROM a, a AS b both would answer to a.v.
	if slices.ContainsFunc(r.qualifiers, func(qualifier string) bool { return l.aliases[qualifier] }) {
		r.node, r.regions = operator("columns", r.node, r.ids()...), nil
	}
	alias := l.taken.fresh(wanted)
	l.aliases[alias] = true
	for _, qualifier := range r.qualifiers {
		l.taken.add(qualifier)
	}
	r.node = as(r.node, alias)
	for _, c := range r.columns {
		c.id.Qualifier = alias
	}
}

// rename gives r, and its first columns, the names that an alias has for them.
func (r *relation) rename(table string, names []ast.Name) {
	if len(names) > len(r.columns) {
		panic(sqlerr.At(names[len(r.columns)].Pos(), sqlerr.BadColumnReference, "there are %d columns, but %d names for them", len(r.columns), len(names)))
	}
	for i := range r.columns {
		r.columns[i].table = table
	}
	for i, name := range names {
		r.columns[i].name = name.Folded()
	}
}
