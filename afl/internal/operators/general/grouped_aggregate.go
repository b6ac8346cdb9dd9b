package general

import (
	"math"
	"slices"
	"strings"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/algorithms/group"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "grouped_aggregate(array, aggregate [as name], ..., key [as name], ... [, nulls:true])",
		Help: "Groups cells by the keys, which are attributes, dimensions or expressions, and aggregates each group. A cell with a null key " +
			"is skipped, with a notice, unless nulls:true makes null a key like any other. The result lists the keys and the aggregates, in " +
			"the order of the keys. With no aggregate it lists the distinct keys.",
		Example:  "grouped_aggregate(build(<v:int64>[i=0:4], i), sum(v), count(*), v % 2 = 1 as odd)",
		Keywords: []string{"nulls", "input_sorted", "max_table_size", "num_hash_buckets", "spill_chunk_size", "merge_chunk_size", "output_chunk_size"},
		Traits:   groupingTraits(10, listedGroups),
		Bind:     bindGroupedAggregate,
	})
}

func bindGroupedAggregate(c *bind.Call) (plan.Node, error) {
	input, err := c.Input(2, bind.Many)
	if err != nil {
		return nil, err
	}
	keepsNulls, err := c.Flag(c.Keyword("nulls"))
	if err != nil {
		return nil, err
	}
	cells := c.Extend(input.Shape())
	var calls []syntax.Node
	var keys groupKeys
	for _, arg := range c.Args[1:] {
		switch {
		case isOldSetting(arg):
		case meansAggregate(arg):
			calls = append(calls, arg)
		default:
			if err := keys.bind(c, cells, arg); err != nil {
				return nil, err
			}
		}
	}
	if len(keys.sources) == 0 {
		return nil, c.Misuse(c.Syntax, "at least one key is needed")
	}
	aggregates, err := agg.BindAll(c, cells, calls)
	if err != nil {
		return nil, err
	}
	input = cells.Over(input)
	if !keepsNulls {
		input = withoutNulls(c, input, keys.sources)
	}
	for k := range keys.columns {
		key := &keys.columns[k]
		key.Nullable, key.Default = key.Nullable && keepsNulls, array.Value{}
	}
	result, err := aggregateShape(c, keys.columns, aggregates)
	groups := group.Node{Input: input, Keys: keys.sources, Aggregates: aggregates, Result: result}
	return groups.Listed(plan.GroupDimensions()), err
}

// isOldSetting reports whether an argument is such as 'max_table_size=128', which tunes SciDB and changes nothing here.
func isOldSetting(arg syntax.Node) bool {
	setting, ok := arg.(*syntax.Literal)
	return ok && setting.Value.Type == array.String && strings.Contains(setting.Value.Text, "=")
}

// meansAggregate tells an aggregate from a key. A call of no known function is taken for a misspelt aggregate.
func meansAggregate(arg syntax.Node) bool {
	n, _ := unaliased(arg)
	call, isCall := n.(*syntax.Call)
	return agg.IsKnownCall(n) || isCall && !expr.IsFunction(call.Name)
}

// groupKeys has each key's column in the input, and in the result.
type groupKeys struct {
	sources []int
	columns []plan.Column
}

func (k *groupKeys) bind(c *bind.Call, cells *bind.Extension, arg syntax.Node) error {
	switch arg.(type) {
	case *syntax.Literal:
		return c.Misuse(arg, "expected an aggregate or a key; got the constant %s", bind.Excerpt(arg))
	case *syntax.Name: // one that means both an attribute and a dimension is refused
		if _, err := c.Column(c.Operands()[0].Node.Shape(), arg); err != nil {
			return err
		}
	}
	source, column, err := bindNamedColumn(cells, arg, len(k.sources))
	if err != nil {
		return err
	}
	if slices.Contains(k.sources, source) {
		if k.columns[slices.Index(k.sources, source)].Name == column.Name {
			return c.Errorf(arg, sqlerr.DuplicateName, "the key %s is given twice", arg)
		}
		source, err = cells.Copy(source)
	}
	k.sources, k.columns = append(k.sources, source), append(k.columns, column)
	return err
}

// listedGroups is a guess for keys of which nothing is known.
func listedGroups(_ plan.Shape, operands []traits.Size) float64 { return math.Sqrt(operands[0].Cells) }
