package bind

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Table finds a stored array by the name in an argument.
func (b *Binder) Table(n syntax.Node) (*store.Table, error) {
	name, ok := n.(*syntax.Name)
	if !ok || name.Qualifier != "" {
		return nil, sqlerr.At(n.Pos(), sqlerr.Syntax, "expected the name of an array; got %s", Excerpt(n))
	}
	if table, ok := b.Snapshot.Table(name.Name); ok && !strings.HasPrefix(name.Name, store.HiddenPrefix) {
		return table, nil
	}
	if _, ok := b.DerivedName(name); ok {
		return nil, b.errNotStored(name)
	}
	if err := b.Derived.Damage(); err != nil { // the name may be a view's
		return nil, err
	}
	var names []string
	for _, table := range b.Snapshot.Tables() {
		names = append(names, table.Name)
	}
	hint := sqlerr.Suggest(name.Name, names)
	if regions := region.RegionsOf(name.Name); slices.Contains(names, regions) {
		hint = "The dataset's regions are " + regions + " and its metadata " + region.MetadataOf(name.Name) + "."
	}
	return nil, sqlerr.At(n.Pos(), sqlerr.NoSuchArray, "there is no array %s", name).WithHint(hint)
}

// mostNameBytes is the most bytes in the name of an array.
const mostNameBytes = 255

// Target returns the name of an array that is to be changed, which need not exist.
func (c *Call) Target(n syntax.Node) (string, error) {
	name, err := c.Name(n)
	if err != nil {
		return "", err
	}
	if err := CheckTarget(name); err != nil {
		return "", c.Errorf(n, err.Code, "%s", err.Message)
	}
	return name, nil
}

// StoredTarget checks the number of arguments, and binds the first as an array that exists
// and is to be changed.
func (c *Call) StoredTarget(least, most int) (*store.Table, error) {
	if err := c.Arity(least, most); err != nil {
		return nil, err
	}
	if _, err := c.Target(c.Args[0]); err != nil {
		return nil, err
	}
	return c.Table(c.Args[0])
}

// LoadSchema returns the schema that a COPY declares in text or, if that is empty, the named array's.
func (b *Binder) LoadSchema(name, text string) (schema array.Schema, err error) {
	var tree syntax.Node = &syntax.Name{Name: name}
	if text != "" {
		if tree, err = syntax.ParseExpression(text); err != nil {
			return schema, err
		}
	}
	call := b.Loose("COPY", 0)
	call.operator.Signature = "COPY A FROM STDIN (SCHEMA '<v:double>[i]')"
	return call.Schema(tree)
}

// CheckTarget says why no statement may write an array of this name, or returns nil.
func CheckTarget(name string) *sqlerr.Error {
	switch {
	case name == array.Chromosomes || name == array.Strands:
		return sqlerr.New(sqlerr.NotAllowed, "%s labels every dataset, so only the server changes it", name)
	case name == "" || len(name) > mostNameBytes:
		return sqlerr.New(sqlerr.OverLimit, "the name of an array must have 1 to %d bytes; got %d", mostNameBytes, len(name))
	case strings.HasPrefix(name, "$") || strings.Contains(name, "@"):
		return sqlerr.New(sqlerr.Syntax, "the name of an array cannot start with $ or hold @; got %q", name)
	}
	return nil
}

// Scan binds an argument that must be A or A@version, perhaps with an alias.
func (c *Call) Scan(n syntax.Node) (*Tree, error) {
	name := n
	if alias, ok := n.(*syntax.Alias); ok {
		name = alias.X
	}
	if referenceTo(name, false).Name == "" {
		_, err := c.Table(name) // which says that a name was expected
		return nil, err
	}
	return c.tree.bindOperand(n)
}

// shapeOf returns the shape of what A or A@version names, even if that cannot be read.
func (c *Call) shapeOf(n syntax.Node) (plan.Shape, error) {
	c.tree.Consults = append(c.tree.Consults, referenceTo(n, true))
	if name, ok := c.DerivedName(n); ok {
		return c.Derived.Shape(name)
	}
	stored, err := c.tree.named(n)
	if err != nil {
		return plan.Shape{}, err
	}
	return stored.Shape(), nil
}

// named returns the cells of A or A@version, which stands in t.
func (t *Tree) named(n syntax.Node) (plan.Node, error) {
	b := t.binder
	var when syntax.Node
	if versioned, ok := n.(*syntax.Version); ok {
		n, when = &syntax.Name{Name: versioned.Array, At: versioned.At}, versioned.Version
	}
	if name, ok := n.(*syntax.Name); ok && when == nil {
		if node, ok := b.builtIn(name.Name); ok {
			return node, nil
		}
		if _, ok := b.DerivedName(name); ok {
			return t.derived(name)
		}
	}
	table, err := b.Table(n)
	if err != nil {
		return nil, err
	}
	var version int64
	if when != nil {
		if version, err = t.version(table, when); err != nil {
			return nil, err
		}
	}
	return plan.NewScan(table, version)
}

// version returns the number of the version that a number or a time chooses.
func (t *Tree) version(table *store.Table, n syntax.Node) (int64, error) {
	e, err := expr.Bind(n, scope{Tree: t}, array.Int64)
	if err == nil && e.Type() != array.Datetime {
		e, err = expr.Convert(e, array.Int64, false)
	}
	if err != nil || t.binder.Describing() {
		return 0, err
	}
	when, err := e.Value()
	if err != nil {
		return 0, err
	}
	for _, v := range slices.Backward(table.Versions()) {
		if when.Type == array.Datetime && v.Time.Unix() <= when.Int || when.Type == array.Int64 && v.Number == when.Int {
			return v.Number, nil
		}
	}
	return 0, sqlerr.At(n.Pos(), sqlerr.NoSuchArray, "%s has no version %s", table.Name, when).
		WithHint("versions(" + table.Name + ") lists them.")
}

// builtIn returns the label arrays that exist in every database without being stored.
func (b *Binder) builtIn(name string) (plan.Node, bool) {
	var dim plan.Column
	var rows [][]array.Value
	switch _, stored := b.Snapshot.Table(name); {
	case name == array.Strands:
		dim = plan.Dimension("strand", region.Unstranded, region.Reverse)
		for strand := dim.Low; strand <= dim.High; strand++ {
			rows = append(rows, []array.Value{{Int: strand}, {Text: region.StrandLabels.Text(strand)}})
		}
	case name == array.Chromosomes && !stored:
		dim = plan.Dimension("chr", 0, array.MaxCoordinate)
	default:
		return nil, false
	}
	shape := plan.NewShape([]plan.Column{dim}, []plan.Column{{Name: "name", Type: array.String, Nullable: true}})
	return plan.Rows{
		Label: "scan " + name, Result: shape.Qualified(name),
		Make: func(*exec.Run) ([][]array.Value, error) { return rows, nil },
	}, true
}

// Extent returns the corners of the box that the cells of a [Call.Scan] fill, as [plan.Extent] does.
func (t *Tree) Extent() (low, high []int64) {
	if len(t.Operands) > 0 { // an alias
		return t.Operands[0].Extent()
	}
	return plan.Extent(t.Node)
}
