package bind

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/genome/region"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// Matches returns the columns that a name may mean: attributes from left to right, then
// dimensions. Failing those, it returns the dimensions that were joined with one of that name.
func Matches(shape plan.Shape, name *syntax.Name) []int {
	isNamed := func(column plan.Column) bool {
		return column.Name == name.Name && (name.Qualifier == "" || slices.Contains(column.Qualifiers, name.Qualifier))
	}
	var found []int
	for i := range shape.Columns {
		c := (i + shape.Rank) % len(shape.Columns)
		if isNamed(shape.Columns[c]) && (c >= shape.Rank || !shape.Dataframe) {
			found = append(found, c)
		}
	}
	if len(found) > 0 {
		return found
	}
	for d, dim := range shape.Dims() {
		if slices.ContainsFunc(dim.Joined, isNamed) {
			found = append(found, d)
		}
	}
	return found
}

func noSuchColumn(shape plan.Shape, name *syntax.Name) error {
	return sqlerr.At(name.At, sqlerr.NoSuchColumn, "there is no attribute or dimension %s", name).
		WithHint(strings.TrimSpace(sqlerr.Suggest(name.Name, shape.Names(plan.Span(0, len(shape.Columns)))) + " " + metadataHint(shape, name)))
}

// metadataHint says how to use a name as the samples' metadata, if the cells belong to samples.
func metadataHint(shape plan.Shape, name *syntax.Name) string {
	sid := shape.Index("sid")
	if sid < 0 {
		return ""
	}
	dataset := "DS"
	for _, qualifier := range shape.Columns[sid].Qualifiers {
		if prefix, isRegions := strings.CutSuffix(qualifier, region.RegionsOf("")); isRegions {
			dataset = prefix
		}
	}
	return fmt.Sprintf("If %s is metadata, choose by it with samples(%s, %[1]s = ...), or make it an attribute with with_meta.",
		name, region.RegionsOf(dataset))
}

// noteDisplaced raises a doubt if a name finds an input's attribute, while the column that an operator
// added under that name had to take another. Whoever uses that other name too, within the same
// expression or call, knows of both.
func (b *Binder) noteDisplaced(shape plan.Shape, column int, name *syntax.Name, within []syntax.Node) {
	other := &syntax.Name{Qualifier: name.Qualifier, Name: shape.Columns[column].Displaced}
	if other.Name == "" || len(Matches(shape, other)) == 0 || slices.ContainsFunc(within, func(n syntax.Node) bool { return mentions(n, other.Name) }) {
		return
	}
	rename := "Rename the earlier one with cast, before the operator,"
	if name.Name == "count" {
		rename = "Name either count with count:NAME"
	}
	b.Notices.Doubt(fmt.Sprintf("the name %s was taken when an operator added its own, which became %s. Here %[1]s means the earlier attribute; write %[2]s for the added one. %s to tell them apart.",
		name.Name, other.Name, rename))
}

// mentions reports whether a word occurs in a node's text, outside strings.
func mentions(n syntax.Node, word string) bool {
	tokens, _ := lex.Scan(n.String()) // it was parsed from text
	return slices.ContainsFunc(tokens, func(t lex.Token) bool { return t.Kind != lex.String && t.Text == word })
}

// Column binds an argument that must name exactly one column.
func (c *Call) Column(shape plan.Shape, n syntax.Node) (int, error) {
	return c.column(shape, n, func(int) bool { return true })
}

// column passes over the matches that are of the wrong kind, if one is of the right kind.
func (c *Call) column(shape plan.Shape, n syntax.Node, suits func(column int) bool) (int, error) {
	name, ok := n.(*syntax.Name)
	if !ok {
		return 0, c.Misuse(n, "expected the name of an attribute or a dimension; got %s", Excerpt(n))
	}
	found := Matches(shape, name)
	if slices.ContainsFunc(found, suits) {
		found = slices.DeleteFunc(found, func(column int) bool { return !suits(column) })
	}
	switch len(found) {
	case 0:
		return 0, noSuchColumn(shape, name)
	case 1:
		c.noteDisplaced(shape, found[0], name, c.Args[min(1, len(c.Args)):])
		return found[0], nil
	}
	return 0, c.Errorf(n, sqlerr.Ambiguous, "%s matches more than one column", name).
		WithHint("Give the inputs aliases, as in X as a, and write a." + name.Name + ".")
}

// Dimension is [Call.Column] for a dimension.
func (c *Call) Dimension(shape plan.Shape, n syntax.Node) (int, error) {
	column, err := c.column(shape, n, func(column int) bool { return column < shape.Rank })
	if err == nil && column >= shape.Rank {
		return 0, c.Errorf(n, sqlerr.TypeMismatch, "expected a dimension; %s is an attribute", n)
	}
	return column, err
}

// Attribute is [Call.Column] for an attribute.
func (c *Call) Attribute(shape plan.Shape, n syntax.Node) (int, error) {
	column, err := c.column(shape, n, func(column int) bool { return column >= shape.Rank })
	if err == nil && column < shape.Rank {
		return 0, c.Errorf(n, sqlerr.TypeMismatch, "expected an attribute; %s is a dimension", n).
			WithHint("apply makes an attribute of it.")
	}
	return column, err
}

// Expr binds an expression over the cells of a shape. Want is the type for a null or a
// parameter that nothing else decides, or zero.
func (c *Call) Expr(shape plan.Shape, n syntax.Node, want array.Type) (*expr.Expr, error) {
	return expr.Bind(n, scope{c.tree, shape, n}, want)
}

// Predicate binds an expression that chooses cells.
func (c *Call) Predicate(shape plan.Shape, n syntax.Node) (*expr.Expr, error) {
	e, err := c.Expr(shape, n, array.Bool)
	if err != nil {
		return nil, err
	}
	if !e.Deterministic() {
		return nil, c.Errorf(n, sqlerr.Unsupported, "the predicate must give the same answer each time").
			WithHint("Compute the random value with apply first.")
	}
	predicate, err := expr.Predicate(e)
	if err != nil {
		return nil, c.Errorf(n, sqlerr.TypeMismatch, "the predicate must be a bool; %s is a %s", Excerpt(n), e.Type())
	}
	return predicate, nil
}

// scope is what an expression sees. What the expression uses is noted in the tree of its operator.
type scope struct {
	*Tree
	shape plan.Shape
	// whole is the expression that is being bound.
	whole syntax.Node
}

func (s scope) Column(name *syntax.Name) (expr.Column, error) {
	found := Matches(s.shape, name)
	if len(found) == 0 {
		return expr.Column{}, noSuchColumn(s.shape, name)
	}
	s.binder.noteDisplaced(s.shape, found[0], name, []syntax.Node{s.whole})
	return s.binder.exprColumn(s.shape, found[0])
}

// exprColumn describes one column of a shape to package expr.
func (b *Binder) exprColumn(shape plan.Shape, index int) (expr.Column, error) {
	column := shape.Columns[index]
	labels, err := b.LabelsOf(column)
	return expr.Column{
		Index: index, Name: column.Name, Type: column.Type, Nullable: column.Nullable, Coordinate: index < shape.Rank,
		Labels: labels, LabelArray: column.Labels, Coords: column.Coords, Low: column.Low,
	}, err
}

func (s scope) Param(p *syntax.Param, want array.Type) (array.Value, bool, error) {
	return s.binder.params.get(p, want)
}

func (s scope) Notice(text string) { s.binder.Notices.Doubt(text) }

func (s scope) Now() time.Time { return s.binder.now }

func (s scope) Impure(call *syntax.Call, volatile bool) error {
	if volatile {
		return s.noteImpure(call.Name, call.At, traits.Volatile)
	}
	return s.noteImpure(call.Name, call.At, traits.Stable)
}

func (s scope) Catalogue(at int, function string) (*pgcatalog.Catalogue, error) {
	s.readsCatalogue = true
	return s.binder.Catalogue, s.noteImpure(function, at, traits.Stable)
}

func (s scope) TimeZone() pgtext.Zone { return s.binder.Zone }

func (s scope) Array(name string) (schema array.Schema, low, high []int64, err error) {
	stored, err := s.bindOperand(&syntax.Name{Name: name})
	if err != nil {
		return schema, nil, nil, err
	}
	low, high = stored.Extent()
	return stored.Node.Shape().Schema(), low, high, nil
}
