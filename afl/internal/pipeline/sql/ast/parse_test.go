package ast

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"arrayd/internal/sqlerr"
)

// outline writes an expression with every operator first, in parentheses.
func outline(e Expr) string {
	var head string
	switch e := e.(type) {
	case *Column:
		return strings.TrimPrefix(e.Table.Folded()+"."+e.Name.Folded(), ".")
	case *Literal:
		return e.Text
	case *Unary:
		head = e.Op
	case *Binary:
		head = e.Op
	case *Quantified:
		head = fmt.Sprint(e.Op, " all:", e.All)
	case *Call:
		head = e.Name
	case *Cast:
		head = e.Type.String()
	default:
		head = strings.TrimPrefix(fmt.Sprintf("%T", e), "*ast.")
	}
	for _, operand := range Operands(e) {
		head += " " + outline(operand)
	}
	return "(" + head + ")"
}

var outlines = map[string]string{
	"a or b and not c = 1":               "(or a (and b (not (= c 1))))",
	"a = b is not true":                  "(is not (= a b) true)",
	"a || b + c * -d ^ 2":                "(|| a (+ b (* c (^ (- d) 2))))",
	"-1::text":                           "(- (text 1))",
	"a - -1":                             "(- a -1)",
	"a between 1 and 2 and b not in (3)": "(and (Between a 1 2) (In b 3))",
	"a not like b || c escape d":         "(not like a (like_escape (|| b c) d))",
	"a OPERATOR(pg_catalog.~) b collate x.default":   "(~ a (Collate b))",
	"a not in ((select 1) union select 2)":           "(<> all:true a (Sublink))",
	"a = any(array[1, 2]) and b[1]":                  "(and (= all:false a (Array 1 2)) (Subscript b 1))",
	"right - left + left(s.t.left, 1)":               "(+ (- right left) (left t.left 1))",
	"trim(leading 'x' from s)":                       "(ltrim s x)",
	"substring(s for 2) || position(a in b)":         "(|| (substring s 1 2) (position b a))",
	"extract(YEAR from t at time zone 'UTC')":        "(extract year (timezone UTC t))",
	"interval '2' day + timestamp with time zone ''": "(+ (interval 2 day) (timestamp with time zone ))",
	"cast(a as pg_catalog.numeric(10, 2)[])":         "(numeric(10,2)[] a)",
	"count(*) filter (where a) over ()":              "(count (Star) a)",
}

func TestExpressions(t *testing.T) {
	for text, want := range outlines {
		if e, err := parse(text, func(p *parser) Node { return p.expr() }); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := outline(e); got != want {
			t.Errorf("%s is read as %s; want %s", text, got, want)
		}
	}
}

// In each of these, the error points at the ».
var faults = map[string]string{
	"select a < b »< c":                          sqlerr.Syntax,
	"select * from a left join b»":               sqlerr.Syntax,
	"select * from (a»)":                         sqlerr.Syntax,
	"select »order from t":                       sqlerr.Syntax,
	"select »18446744073709551616":               sqlerr.OutOfRange,
	"select »$0":                                 sqlerr.NoSuchParameter,
	"select a from t group by »rollup (a)":       sqlerr.Unsupported,
	"select a from t »for update":                sqlerr.Unsupported,
	"select a from t fetch first row »with ties": sqlerr.Unsupported,
	"»update t set a = 1":                        sqlerr.Unsupported,
	"create table t (a int »primary key)":        sqlerr.Unsupported,
	"insert into t values (1) »returning a":      sqlerr.Unsupported,
	"explain (»format json) select 1":            sqlerr.Unsupported,
}

func TestFaults(t *testing.T) {
	for marked, code := range faults {
		before, after, _ := strings.Cut(marked, "»")
		_, err := Parse(before + after)
		if e, ok := errors.AsType[*sqlerr.Error](err); !ok || e.Code != code || e.Position != len(before)+1 {
			t.Errorf("%s: got %#v; want %s", marked, err, code)
		}
	}
}

func TestDepthIsBounded(t *testing.T) {
	const many = 100_000
	for _, text := range []string{
		strings.Repeat("(", many), "select " + strings.Repeat("(", many), "select " + strings.Repeat("- ", many),
		"select 1 from " + strings.Repeat("(", many), "select 1 from a" + strings.Repeat(" join a", many), "select array" + strings.Repeat("[", many),
	} {
		if _, err := Parse(text); sqlerr.Code(err) != sqlerr.NestedTooDeeply {
			t.Errorf("%.30s: got %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range outlines {
		f.Add("with w (a) as (values (1)) select distinct " + text + " x from w left join (select 1) u using (a) group by 1 order by 1 desc limit $1")
	}
	for marked := range faults {
		f.Add(strings.Replace(marked, "»", "", 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		statement, err := Parse(text)
		if e, ok := errors.AsType[*sqlerr.Error](err); !ok && statement == nil || ok && (e.Position < 1 || e.Position > len(text)+1) {
			t.Errorf("got %v, %#v", statement, err)
		}
	})
}
