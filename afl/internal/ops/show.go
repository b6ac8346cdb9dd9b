package ops

import (
	"cmp"
	"errors"
	"strings"

	"arrayd/afl/internal/bind"
	"arrayd/afl/internal/exec"
	"arrayd/afl/internal/plan"
	"arrayd/afl/internal/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "show(array | schema | 'query' [, 'afl'])",
		Help:      "The schema in its canonical form. A query is planned but not run.",
		Example:   "show('aggregate(build(<v:int64>[i=0:9], i), avg(v))', 'afl')",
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
	name, schema, err := bindShown(c, c.Args[0])
	dim := plan.Dimension("i", 0, 0)
	dim.Chunk = 1
	return tableOn(c, dim, "schema:string distribution:string etcomp:string", func(*exec.Run) ([]row, error) {
		return []row{{text(name + schema.String()), text(distribution(schema)), text(emptyTagCompression)}}, nil
	}), err
}

func bindShown(c *bind.Call, n syntax.Node) (name string, schema array.Schema, err error) {
	switch n.(type) {
	case *syntax.Schema:
		schema, err = c.Schema(n)
		return "", schema, err
	case *syntax.Name, *syntax.Version:
		schema, err = c.Schema(n)
		return n.String(), schema, err
	}
	if language := c.Arg(1); language != nil {
		if word, err := c.Word(language); err != nil || !strings.EqualFold(word, "afl") {
			return "", schema, cmp.Or[error](err, c.Errorf(language, sqlerr.Unsupported, "the only language is 'afl'"))
		}
	}
	call, source, err := bindQuoted(c, n)
	if source == nil {
		return "", schema, err
	}
	return call.Name, source.Shape().Schema(), nil
}

// bindQuoted binds a statement that is an argument, as itself or in a string, and returns
// the array that it gives or consumes. While describing, that may be nil with no error.
func bindQuoted(c *bind.Call, n syntax.Node) (*syntax.Call, plan.Node, error) {
	statement := n
	switch n.(type) {
	case *syntax.Name, *syntax.Version, *syntax.Alias:
		statement = &syntax.Call{Name: "scan", Args: []syntax.Node{n}, At: n.Pos()}
	case *syntax.Call:
	default:
		query, err := c.Text(n)
		if err != nil || c.Describing() {
			return nil, nil, err
		}
		if statement, err = syntax.Parse(query); err != nil {
			return nil, nil, pointAt(n, err)
		}
		call, source, err := bindQuoted(c, statement)
		return call, source, pointAt(n, err)
	}
	call := statement.(*syntax.Call)
	source, command, err := c.Statement(call)
	if err == nil && command != nil {
		if source = command.Source; source == nil {
			err = c.Errorf(n, sqlerr.BadArgument, "%s reads no array", call.Name)
		}
	}
	return call, source, err
}

// pointAt moves an error in the text of a string to the string.
func pointAt(n syntax.Node, err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		e.Position = n.Pos() + 1
	}
	return err
}
