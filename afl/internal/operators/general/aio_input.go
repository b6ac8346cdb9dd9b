package general

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/formats/literal"
	"arrayd/internal/formats/scidb"
	"arrayd/internal/sqlerr"
)

var aioKeywords = []string{"num_attributes", "attribute_delimiter", "header", "chunk_size", "buffer_size"}

func init() {
	bind.Register(bind.Operator{
		Signature: "aio_input('path', num_attributes:n, attribute_delimiter:'\\t', header:0)",
		Help: "Splits the lines of a file under the server's --files directory into strings a0, a1 and so on. The attribute error is 'short' " +
			"for a line with too few fields, or 'long' followed by the extra fields.",
		Example:  "save(build(<v:int64>[i=0:2], i*i), 'squares.tsv', format:'tsv+'); aio_input('squares.tsv', num_attributes:2)",
		Keywords: aioKeywords,
		Traits:   traits.Inspection,
		Bind:     bindAioInput,
	})
}

func bindAioInput(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, bind.Many); err != nil {
		return nil, err
	}
	path, err := c.Text(c.Args[0])
	if err != nil {
		return nil, err
	}
	settings, err := aioSettings(c)
	if err != nil {
		return nil, err
	}
	width, ok := settings["num_attributes"].(*syntax.Literal)
	if !ok || width.Value.Type != array.Int64 || width.Value.Int < 1 || width.Value.Int >= expr.MaxAttributes {
		return nil, c.Misuse(c.Syntax, "it needs num_attributes, a number from 1 to %d", expr.MaxAttributes-1)
	}
	delimiter, header := "\t", int64(0)
	if n := settings["attribute_delimiter"]; n != nil {
		if delimiter, err = c.Text(n); err != nil {
			return nil, err
		}
		if len(delimiter) != 1 && !c.Describing() {
			return nil, c.Errorf(n, sqlerr.BadArgument, "the delimiter must be one character; got %.20q", delimiter)
		}
	}
	if n := settings["header"]; n != nil {
		if header, err = c.AtLeast(n, 0, "header"); err != nil {
			return nil, err
		}
	}
	target, err := textTarget(c, aioSchema(width.Value.Int))
	return fileCells(c, path, target, func(in *bufio.Reader, cells *literal.Cells) error {
		return scidb.Split(in, cells, delimiter, header)
	}), err
}

// aioSettings returns the keyword arguments, and those in the old form 'name=value'.
func aioSettings(c *bind.Call) (map[string]syntax.Node, error) {
	settings := map[string]syntax.Node{}
	for _, keyword := range c.Syntax.Keywords {
		settings[keyword.Name] = keyword.Value
	}
	for _, arg := range c.Args[1:] {
		text, err := c.Text(arg)
		if err != nil {
			return nil, err
		}
		name, text, _ := strings.Cut(text, "=")
		if !slices.Contains(aioKeywords, name) || settings[name] != nil {
			return nil, c.Misuse(arg, "the setting %.60q is unknown or given twice", name)
		}
		value := array.Value{Type: array.String, Text: text}
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			value = array.Value{Type: array.Int64, Int: number}
		}
		settings[name] = &syntax.Literal{Value: value, At: arg.Pos()}
	}
	return settings, nil
}

func aioSchema(width int64) array.Schema {
	schema := array.Schema{Dims: []array.Dimension{
		{Name: "tuple_no", High: array.MaxCoordinate}, {Name: "dst_instance_id", Chunk: 1}, {Name: "src_instance_id", Chunk: 1},
	}}
	for a := range width {
		schema.Attrs = append(schema.Attrs, array.Attribute{Name: fmt.Sprint("a", a), Type: array.String})
	}
	schema.Attrs = append(schema.Attrs, array.Attribute{Name: "error", Type: array.String})
	return schema
}
