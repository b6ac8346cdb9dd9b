package pgcatalog

import (
	"strings"

	"arrayd/array"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
)

// Function is one of PostgreSQL's functions of the catalogue, the session or arrays of text.
type Function struct {
	Name string
	// Signature is such as "text format_type(oid, int4?)". A question mark follows a parameter that may be left out.
	Signature string
	Params    []Type
	// Required is how many arguments a call has at least.
	Required int
	Result   Type

	flags flags
	body  body
}

// body computes a function. The arguments have their parameters' types, and the result is what [valueOf] takes.
type body func(c *Catalogue, args []array.Value) (any, error)

type flags uint8

const (
	// readsRelations marks a function that looks at the arrays and views.
	readsRelations flags = 1 << iota
	// seesNulls marks a function that is called for null arguments too. Any other gives null for them.
	seesNulls
)

var functions = map[string]*Function{}

// FindFunction returns a function, or nil.
func FindFunction(name string) *Function { return functions[name] }

func defineFunction(signature string, flags flags, body body) {
	result, rest, _ := strings.Cut(signature, " ")
	name, params, _ := strings.Cut(strings.TrimSuffix(rest, ")"), "(")
	f := &Function{Name: name, Signature: signature, Result: Type(result), flags: flags, body: body}
	for param := range strings.FieldsSeq(strings.ReplaceAll(params, ",", "")) {
		param, optional := strings.CutSuffix(param, "?")
		f.Params = append(f.Params, Type(param))
		if !optional {
			f.Required++
		}
	}
	functions[name] = f
}

// always is the body of a function that has one answer here.
func always(result any) body {
	return func(*Catalogue, []array.Value) (any, error) { return result, nil }
}

// Check says why an argument of some type may not stand for a parameter, or returns nil.
// A string may stand for anything, as a quoted constant does in SQL.
func (f *Function) Check(param int, given array.Type) error {
	isInteger := func(t array.Type) bool { return t.IsNumeric() && t.Kind() == array.IntKind }
	switch t := f.Params[param]; {
	case t == "any", given == array.String, given == t.Held(), isInteger(given) && isInteger(t.Held()):
		return nil
	case f.Name == ArrayItem:
		return sqlerr.New(sqlerr.Unsupported, "an array of %s is not supported", typeOf(given).sqlName).WithHint("Cast its items to text.")
	}
	return sqlerr.New(sqlerr.NoSuchFunction, "%s cannot take a %s as argument %d", f.Name, given, param+1).WithHint("Expected " + f.Signature + ".")
}

// Open returns the function of a catalogue, which goroutines may share. It takes arguments that pass [Function.Check],
// and may change them.
func (f *Function) Open(c *Catalogue) (func(args []array.Value) (array.Value, error), error) {
	return func(args []array.Value) (_ array.Value, err error) {
		for i, arg := range args {
			switch {
			case arg.Null != 0 && f.flags&seesNulls == 0:
				return valueOf(f.Result, nil), nil
			case arg.Null == 0 && arg.Type == array.String:
				if args[i], err = c.read(f.Params[i], arg.Text); err != nil {
					return array.Value{}, err
				}
			}
		}
		result, err := f.body(c, args)
		return valueOf(f.Result, result), err
	}, c.load(f.flags&readsRelations != 0)
}

// read returns the value of type t that a text stands for.
func (c *Catalogue) read(t Type, text string) (array.Value, error) {
	if t.Held() == array.String {
		return valueOf(t, text), nil
	}
	value, err := pgtext.Parse(t.Held(), text)
	if err != nil && t.IsAlias() {
		oid, err := aliases[t].find(c, text)
		return valueOf(t, oid), err
	}
	return value, err
}
