package expr

import (
	"maps"
	"math"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/sqlerr"
)

// Function describes a scalar function for help and for the catalogue.
type Function struct {
	Name string
	// Signatures are such as "double pow(double, double)".
	Signatures []string
	Help       string
	// Example is an expression of constants, and Result is its value as AFL writes it.
	// Result is empty if it differs from run to run, or depends on what is stored.
	Example, Result string
	// Macro marks what SciDB lists among its macros.
	Macro         bool
	Deterministic bool
}

// function is an entry in the table of functions. It has overloads, or else bind and signature.
type function struct {
	name, help      string
	example, result string
	overloads       []overload
	// bind is for a function whose types follow a rule rather than a list. The call has arity arguments.
	bind      func(b binder, call *syntax.Call, want array.Type) (*Expr, error)
	arity     int
	variadic  bool // it may have more
	signature string
	macro     bool
	varies    bool // from cell to cell, whatever the arguments
	stable    bool // it depends on the clock or the catalogue, and so is constant only within a statement
}

// overload is one signature of a function, with its body. Arguments convert to it implicitly.
type overload struct {
	params []array.Type
	result array.Type
	traits traits
	body   body
	// standsFor is set if the result is of a type that only PostgreSQL has.
	standsFor postgresType
	// prepare stands in for body where that depends on the statement or on constant arguments.
	prepare func(b binder, args []*Expr) (body, error)
}

func takes(params ...array.Type) []array.Type { return params }

// withOptional returns o with and without each of its last few parameters. Its body must allow for that.
func withOptional(count int, o overload) (all []overload) {
	for length := len(o.params) - count; length <= len(o.params); length++ {
		shorter := o
		shorter.params = o.params[:length]
		all = append(all, shorter)
	}
	return all
}

var (
	functions = map[string]function{}
	// postgresFunctions take the place of those of the same names within pg(...).
	postgresFunctions = map[string]function{}
)

func registerPostgres(name string, overloads ...overload) {
	postgresFunctions[name] = function{name: name, overloads: overloads}
}

// IsFunction reports whether there is a scalar function of a name.
func IsFunction(name string) bool {
	_, ok := functions[name]
	return ok
}

func register(entries ...function) {
	for _, f := range entries {
		functions[f.name] = f
	}
}

// Functions returns all the functions, by name.
func Functions() []Function {
	var all []Function
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		f := functions[name]
		all = append(all, Function{
			Name: name, Signatures: f.signatures(), Help: f.help, Example: f.example, Result: f.result, Macro: f.macro,
			Deterministic: !f.varies,
		})
	}
	return all
}

func (f function) signatures() (texts []string) {
	if f.signature != "" {
		texts = append(texts, f.signature)
	}
	for _, o := range f.overloads {
		texts = append(texts, typeName(o.result)+" "+callText(f.name, o.params))
	}
	return texts
}

func typeName(t array.Type) string {
	switch t {
	case untyped:
		return "null"
	case intervalType:
		return "interval"
	}
	return t.String()
}

func callText(name string, types []array.Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = typeName(t)
	}
	return name + "(" + strings.Join(names, ", ") + ")"
}

func (b binder) call(call *syntax.Call, want array.Type) (*Expr, error) {
	f, ok := functions[call.Name]
	if own, differs := postgresFunctions[call.Name]; differs && b.postgres {
		f, ok = own, true
	}
	switch {
	case b.isQuery(call):
		return b.queryValue(call, call)
	case !ok:
		return nil, sqlerr.At(call.At, sqlerr.NoSuchFunction, "there is no function %s", call.Name).
			WithHint(sqlerr.Suggest(call.Name, slices.Sorted(maps.Keys(functions))))
	case len(call.Keywords) > 0:
		return nil, sqlerr.At(call.Keywords[0].At, sqlerr.Syntax, "the function %s takes no keyword arguments", f.name)
	case f.varies || f.stable:
		if err := b.Impure(call, f.varies); err != nil {
			return nil, err
		}
	}
	if f.bind != nil && (len(call.Args) == f.arity || f.variadic && len(call.Args) > f.arity) {
		return f.bind(b, call, want)
	}
	usual := slices.IndexFunc(f.overloads, func(o overload) bool { return len(o.params) == len(call.Args) })
	if usual < 0 {
		return nil, sqlerr.At(call.At, sqlerr.NoSuchFunction, "%s cannot take %d arguments", f.name, len(call.Args)).WithHint(f.usage())
	}
	args := make([]*Expr, len(call.Args))
	for i, node := range call.Args {
		var err error
		if args[i], err = b.bind(node, f.overloads[usual].params[i]); err != nil {
			return nil, err
		}
		if b.postgres && (args[i].typ != array.Uint64 || f.name == "abs") {
			args[i] = shown(args[i])
		}
	}
	if e := modelCall(call, args); e != nil {
		return e, nil
	}
	return b.resolve(f, call, args)
}

func (f function) usage() string {
	return strings.TrimSpace("Expected " + strings.Join(f.signatures(), ", or ") + ". " + f.help)
}

// resolve applies the overload that the arguments convert to most cheaply.
func (b binder) resolve(f function, call *syntax.Call, args []*Expr) (*Expr, error) {
	types := make([]array.Type, len(args))
	for i, arg := range args {
		types[i] = arg.typ
	}
	best := slices.MinFunc(f.overloads, func(x, y overload) int { return b.cost(x, args) - b.cost(y, args) })
	if b.cost(best, args) == impossible {
		return nil, sqlerr.At(call.At, sqlerr.NoSuchFunction, "there is no function %s", callText(f.name, types)).WithHint(f.usage())
	}
	given := slices.Clone(args)
	for i, param := range best.params {
		if isTime(args[i].typ) {
			args[i] = b.convertTime(args[i], param)
		}
		args[i] = convertExactly(b.coerce(args[i], param), param)
	}
	run := best.body
	if best.prepare != nil {
		var err error
		if run, err = best.prepare(b, args); err != nil {
			return nil, pointAt(call.At, err)
		}
	}
	e := compose(call, best.result, callOp{body: run}, best.traits, args...)
	if e.typ == array.Double {
		return e.inheriting(given...), nil
	}
	return e.standingFor(best.standsFor), nil
}

const impossible = math.MaxInt32

// cost says how ill an overload suits some arguments.
func (b binder) cost(o overload, args []*Expr) (total int) {
	const lastResort = 4
	if len(args) != len(o.params) {
		return impossible
	}
	for i, param := range o.params {
		switch from := args[i].typ; {
		// Were numbers taken for bools here, min(1, 2) would be true.
		case isImplicit(from, param) && (param != array.Bool || !isWhole(from)):
			total += conversionCost(from, param)
		case args[i].labels != nil && param == array.String, b.isUnknown(args[i]), b.postgres && from == array.Datetime && param == array.DatetimeTZ:
			total += lastResort
		default:
			return impossible
		}
	}
	return total
}
