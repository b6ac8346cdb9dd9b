package general

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/description"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "show(array | schema | 'query' [, 'afl'])",
		Help:      "The schema in its canonical form. A query is planned but not run.",
		Example:   "show('aggregate(build(<v:int64>[i=0:9], i), avg(v))', 'afl')",
		Traits:    traits.Inspection,
		Bind:      bindShow,
	})
}

// emptyTagCompression is a SciDB setting that scripts expect to see, and arrayd does not need.
const emptyTagCompression = "none"

func distribution(schema array.Schema) string {
	if schema.Dataframe {
		return "dataframe"
	}
	return "hashed"
}

func bindShow(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, 2); err != nil {
		return nil, err
	}
	c.Binder = c.AwaitingSubqueries()
	name, schema, err := bindShown(c, c.Args[0])
	dim := plan.Dimension("i", 0, 0)
	dim.Chunk = 1
	return tableOn(c, dim, "schema:string distribution:string etcomp:string", func(*exec.Run) ([]row, error) {
		return []row{{text(name + schema.String()), text(distribution(schema)), text(emptyTagCompression)}}, nil
	}), err
}

func bindShown(c *bind.Call, n syntax.Node) (name string, schema array.Schema, err error) {
	switch n := n.(type) {
	case *syntax.Schema:
		schema, err = c.Schema(n)
		return "", schema, err
	case *syntax.Name:
		schema, err = c.Schema(n)
		return n.Name, schema, err
	case *syntax.Version:
		schema, err = c.Schema(n)
		return n.String(), schema, err
	}
	if language := c.Arg(1); language != nil {
		if word, err := c.Word(language); err != nil || !strings.EqualFold(word, "afl") {
			return "", schema, cmp.Or[error](err, c.Errorf(language, sqlerr.Unsupported, "the only language is 'afl'"))
		}
	}
	call, shown, err := bindQuoted(c, n)
	source := shown.Node
	if source == nil {
		return "", schema, err
	}
	if name = resultName(c, call); strings.ContainsAny(name, "<'") {
		name = call.Name // the released commands parse the text, and would take these for part of the schema
	}
	return name, source.Shape().Schema(), nil
}

// Describe returns as data what show would say of an argument, and what show's text has no place for.
func Describe(r *exec.Run, binder *bind.Binder, n syntax.Node) (description.Description, error) {
	c := binder.AwaitingSubqueries().Loose("show", 0)
	switch n.(type) {
	case *syntax.Schema, *syntax.Name, *syntax.Version:
		schema, err := c.Schema(n)
		return description.New(schema), err
	}
	_, shown, err := bindQuoted(c, n)
	if err != nil {
		return description.Description{}, err
	}
	shape := shown.Node.Shape()
	d := description.New(shape.Schema())
	for i, attr := range shape.Attrs() {
		d.Attributes[i].DefaultName = cmp.Or(attr.DefaultName, attr.Name)
		d.Attributes[i].Inherited = attr.Inherited
	}
	d.SampleSources = shown.Tree.SampleSources()
	d.Locus, err = shown.Tree.Locus(r)
	return d, err
}

// resultName returns what SciDB calls an array that has been bound: most operators hand on the
// name of their first input, and a stored array's includes the version that is read.
func resultName(c *bind.Call, n syntax.Node) string {
	switch n := n.(type) {
	case *syntax.Alias:
		return resultName(c, n.X)
	case *syntax.Version:
		return n.String()
	case *syntax.Name:
		if table, ok := c.Snapshot.Table(n.Name); ok && len(table.Versions()) > 0 {
			return fmt.Sprint(n.Name, "@", table.Versions()[len(table.Versions())-1].Number)
		}
		return n.Name
	case *syntax.Call:
		if len(n.Args) == 0 {
			return n.Name
		}
		switch bind.OperatorOf(n).Naming {
		case bind.AfterBoth:
			return resultName(c, n.Args[0]) + resultName(c, n.Args[1])
		case bind.AfterTarget:
			return n.Args[1].String()
		case bind.AfterSchema:
			if lender, ok := n.Args[0].(*syntax.Name); ok {
				return lender.Name
			}
		case bind.AfterFirst:
		}
		return cmp.Or(resultName(c, n.Args[0]), n.Name)
	}
	return ""
}

// bindQuoted binds a statement that is an argument, as itself or in a string, and returns
// as its Node the array that it gives or consumes. While describing, that may be nil with no error.
func bindQuoted(c *bind.Call, n syntax.Node) (*syntax.Call, bind.Placement, error) {
	statement := n
	switch n.(type) {
	case *syntax.Name, *syntax.Version, *syntax.Alias:
		statement = &syntax.Call{Name: "scan", Args: []syntax.Node{n}, At: n.Pos()}
	case *syntax.Call:
	default:
		query, err := c.Text(n)
		if err != nil || c.Describing() {
			return nil, bind.Placement{}, err
		}
		if statement, err = syntax.Parse(query); err != nil {
			return nil, bind.Placement{}, pointAt(n, err)
		}
		call, placed, err := bindQuoted(c, statement)
		return call, placed, pointAt(n, err)
	}
	call := statement.(*syntax.Call)
	placed, err := c.Place(call)
	if err == nil && placed.Command != nil {
		if placed.Node = placed.Command.Source; placed.Node == nil {
			err = c.Errorf(n, sqlerr.BadArgument, "%s reads no array", call.Name)
		}
	}
	return call, placed, err
}

// pointAt moves an error in the text of a string to the string.
func pointAt(n syntax.Node, err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		e.Position = n.Pos() + 1
	}
	return err
}
