package agg

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// Function is all there is to know about one aggregate function. Help and the reference
// manual are made from it, and its example runs as a test.
type Function struct {
	// Signature starts with the function's name.
	Signature string
	Help      string
	Example   string

	// accepts says which types of attribute it takes. Nil is all. Needs names them, unless they are the numbers.
	accepts func(array.Type) bool
	needs   string
	// takesTwo adds a second attribute.
	takesTwo bool
	// takesStar allows * for the attribute, whose type is then zero.
	takesStar bool
	// takesFraction adds a second argument, a constant from 0 to 1.
	takesFraction bool
	// takesSeparator allows a second argument, a constant string.
	takesSeparator bool
	// keepsValue means that the result is one of the first attribute's values.
	keepsValue bool
	// keepsUnits means that the result is another quantity, but in the first attribute's units.
	keepsUnits bool
	// make returns the aggregate but for its names and its input columns.
	make func(arguments) Aggregate
}

type arguments struct {
	// input is the type of the first attribute, and second that of the other, if there are two.
	input, second array.Type
	fraction      float64
	separator     string
	// labels is set, for a function that takes a separator, if the attribute has any.
	labels *array.Labels
}

// Name returns the function's name.
func (f Function) Name() string {
	name, _, _ := strings.Cut(f.Signature, "(")
	return name
}

// takes reports whether the function takes an attribute of type t.
func (f Function) takes(t array.Type) bool { return f.accepts == nil || f.accepts(t) }

var functions = map[string]Function{}

func register(f Function) { functions[f.Name()] = f }

// Functions returns all aggregate functions, sorted by name.
func Functions() []Function {
	return slices.SortedFunc(maps.Values(functions), func(a, b Function) int { return strings.Compare(a.Name(), b.Name()) })
}

// IsCall reports whether an argument is meant as an aggregate, rather than as a column or a
// constant: it has a name for its result, or calls an aggregate, or calls anything on a column.
func IsCall(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Alias:
		return true
	case *syntax.Call:
		_, known := functions[n.Name]
		return known || slices.ContainsFunc(n.Args, func(arg syntax.Node) bool {
			_, isName := arg.(*syntax.Name)
			return isName
		})
	}
	return false
}

// IsKnownCall reports whether an argument, with or without a name for its result, calls an aggregate function.
func IsKnownCall(n syntax.Node) bool {
	if alias, ok := n.(*syntax.Alias); ok {
		n = alias.X
	}
	call, ok := n.(*syntax.Call)
	return ok && (call.Name == "combine" || functions[call.Name].make != nil)
}

// Bind binds an argument of the form function(expression) [as name] over some cells.
// The aggregate reads only attributes, so it extends the cells by any dimension or expression that it takes.
func Bind(c *bind.Call, cells *bind.Extension, n syntax.Node) (Aggregate, error) {
	name := ""
	if alias, ok := n.(*syntax.Alias); ok {
		n, name = alias.X, alias.Name
	}
	call, ok := n.(*syntax.Call)
	if !ok {
		return Aggregate{}, c.Misuse(n, "expected an aggregate, such as sum(v) or count(*); got %s", bind.Excerpt(n))
	}
	if call.Name == "combine" {
		return bindCombine(c, cells.Shape(), call, name)
	}
	f, ok := functions[call.Name]
	if !ok {
		return Aggregate{}, c.Errorf(call, sqlerr.NoSuchFunction, "there is no aggregate %s", call.Name).
			WithHint(sqlerr.Suggest(call.Name, slices.Sorted(maps.Keys(functions))))
	}
	columns, args, err := f.bindArguments(c, cells, call)
	if err != nil {
		return Aggregate{}, err
	}
	a := f.apply(cells, columns, args)
	a.Label = call.String()
	if name != "" {
		a.Result.Name = name
	}
	// A value that comes through under its old name is still what its labels describe.
	// So is a coordinate, under any name.
	if f.keepsValue {
		input := cells.Shape().Columns[a.Input]
		if !cells.IsAdded(a.Input) {
			input = input.Renamed(a.Result.Name)
		}
		a.Result.Labels, a.Result.Properties = input.Labels, input.Properties
	}
	if f.keepsUnits {
		a.Result.Properties = onlyUnits(cells.Shape().Columns[a.Input].Properties)
	}
	return a, nil
}

func onlyUnits(p array.Properties) array.Properties {
	kept := p.Map()
	maps.DeleteFunc(kept, func(name, _ string) bool { return name != "units" })
	return array.NewProperties(kept)
}

// bindArguments returns the columns that a call reads, of which count(*) has none, and what else it says.
func (f Function) bindArguments(c *bind.Call, cells *bind.Extension, call *syntax.Call) (columns []int, args arguments, err error) {
	attributes := f.attributes()
	least, most := attributes, attributes
	switch {
	case f.takesFraction:
		least, most = attributes+1, attributes+1
	case f.takesSeparator:
		most++
	}
	if len(call.Args) < least || len(call.Args) > most || len(call.Keywords) > 0 {
		return nil, args, c.Errorf(call, sqlerr.Syntax, "expected %s; got %s", f.Signature, bind.Excerpt(call))
	}
	if _, isStar := call.Args[0].(*syntax.Star); isStar && f.takesStar {
		return nil, args, nil
	}
	for _, arg := range call.Args[:attributes] {
		column, err := f.bindAttribute(c, cells, arg)
		if err != nil {
			return nil, args, err
		}
		columns = append(columns, column)
	}
	shape := cells.Shape()
	args.input, args.second = shape.Columns[columns[0]].Type, shape.Columns[columns[attributes-1]].Type
	switch {
	case f.takesFraction:
		args.fraction, err = bindFraction(c, call.Args[1])
	case f.takesSeparator:
		args.separator, args.labels, err = bindSeparator(c, shape.Columns[columns[0]], call.Args[1:])
	}
	return columns, args, err
}

// attributes returns how many attributes the function takes.
func (f Function) attributes() int {
	if f.takesTwo {
		return 2
	}
	return 1
}

func (f Function) bindAttribute(c *bind.Call, cells *bind.Extension, n syntax.Node) (int, error) {
	column, err := cells.Column(n)
	if err == nil && column < cells.Shape().Rank {
		column, err = cells.Copy(column)
	}
	if err != nil {
		return 0, err
	}
	if t := cells.Shape().Columns[column].Type; !f.takes(t) {
		return 0, c.Errorf(n, sqlerr.TypeMismatch, "%s needs %s; %s is a %s", f.Name(), cmp.Or(f.needs, "a number"), bind.Excerpt(n), t)
	}
	return column, nil
}

func bindFraction(c *bind.Call, n syntax.Node) (float64, error) {
	p, err := c.Required(n, array.Double)
	if inRange := 0 <= p.Float && p.Float <= 1; err == nil && !inRange {
		return 0, c.Errorf(n, sqlerr.BadArgument, "the fraction must be from 0 to 1; got %s", p)
	}
	return p.Float, err
}

// apply returns the function of some columns, under its default name: v_sum for a column v, and sum for an expression.
func (f Function) apply(cells *bind.Extension, columns []int, args arguments) Aggregate {
	a := f.make(args)
	a.function = f.Name()
	a.Input, a.Result.Name, a.Result.Nullable = -1, f.Name(), true
	if len(columns) > 0 {
		a.Input, a.second = columns[0], columns[1:]
		if name, ok := cells.NameOf(a.Input); ok {
			a.Result.Name = name + "_" + f.Name()
		}
	}
	return a
}

// BindAll binds arguments that must all be aggregates.
func BindAll(c *bind.Call, cells *bind.Extension, args []syntax.Node) (List, error) {
	list := make(List, len(args))
	for i, arg := range args {
		var err error
		if list[i], err = Bind(c, cells, arg); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// BindLeading binds the aggregates with which some arguments start, of which there must be
// one, and returns the rest.
func BindLeading(c *bind.Call, cells *bind.Extension, args []syntax.Node) (List, []syntax.Node, error) {
	if len(args) == 0 {
		return nil, nil, c.Misuse(c.Syntax, "at least one aggregate is needed")
	}
	n := 1
	for n < len(args) && IsCall(args[n]) {
		n++
	}
	if i := slices.IndexFunc(args[n:], IsCall); i >= 0 {
		return nil, nil, c.Misuse(args[n+i], "aggregates must come before %s", bind.Excerpt(args[n]))
	}
	list, err := BindAll(c, cells, args[:n])
	return list, args[n:], err
}
