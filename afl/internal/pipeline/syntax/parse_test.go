package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"arrayd/internal/sqlerr"
)

var statements = map[string]string{
	"LIST();":                        "list()",
	"Scan(A@2)":                      "scan(A@2)",
	"scan(A@datetime('2020-01-01'))": "scan(A@datetime('2020-01-01'))",
	"f(A as a, a.v desc, w ASC, count(*) as n)":                "f(A as a, a.v desc, w asc, count(*) as n)",
	"f(A, (a, b), (c), k:(1, 2), from:'x')":                    "f(A, (a, b), c, k: (1, 2), from: 'x')",
	`f("and", "Biosample term name" = 'K562')`:                 `f("and", "Biosample term name" = 'K562')`,
	"f(array, as, asc, between, is, left, end)":                "f(array, as, asc, between, is, left, end)",
	"f(1., .5, 1e3, 1e+30, inf, NaN, NULL, True, $0, $_0, $2)": "f(1.0, 0.5, 1000.0, 1e+30, inf, nan, null, true, $0, $_0, $2)",
	"f(a != b, - -1, x::Double Precision)":                     "f(a <> b, - -1, x::double precision)",
	"f($1::TIMESTAMP WITHOUT TIME ZONE as t)":                  "f($1::timestamp without time zone as t)",

	"f(a NOT IN (1), b not between 1 and 2, c like 'x' escape '!')":                                      "f(a not in (1), b not between 1 and 2, c like like_escape('x', '!'))",
	"f(interval '1 day', x::numeric(10, 2), $1::int8[])":                                                 "f('1 day'::interval, x::numeric(10,2), $1::int8[])",
	"f(CASE WHEN a THEN end ELSE start END, case a+1 when 1 then 2 end)":                                 "f(case when a then end else start end, case (a + 1) when 1 then 2 end)",
	"f(case end when when then (case) end, case (then) when 1 then 2 end)":                               `f(case end when when then "case" end, case (then) when 1 then 2 end)`,
	"f(case, case - 1, case as c, case desc, case is null, case and when, like like like, interval, if)": "f(case, case - 1, case as c, case desc, case is null, case and when, like like like, interval, if)",

	"create array if not exists A <v:int64>":      "create_array(A, <v:int64>, false, if_not_exists: true)",
	"create array if exists":                      "create_array(if, exists, false)",
	"drop array if exists A":                      "remove(A, if_exists: true)",
	"drop stream if":                              "drop stream if",
	"DROP CONTINUOUS VIEW IF EXISTS V CASCADE":    "drop continuous view if exists V cascade",
	"CREATE OR REPLACE CONTINUOUS VIEW V AS f(S)": "create or replace continuous view V as f(S)",
	"CREATE STREAM IF NOT EXISTS S <v:int64>":     "create stream if not exists S <v:int64>",

	"create array A <v:int64>[i]": "create_array(A, <v:int64>[i], false)",
	"CREATE TEMP ARRAY temp B":    "create_array(temp, B, true)",
	"create array A <v:int64> distribution hashed emptytag compression 'zlib'": "create_array(A, <v:int64>, false)",

	"f(<a:int8 null, b:bool not null default true compression 'zlib' reserve 8>)": "f(<a:int8, b:bool not null default true compression 'zlib'>)",
	"f(<v:int64 default -1>[i=0:9:1:5; j=-1:*:0:*; k=0:1:0])":                     "f(<v:int64 default -1>[i=0:9:1:5; j=-1:*:0:*; k=0:1:0])",
	"f(<v:int64>[i=0:9,5,1, j=0:*,*,0, k])":                                       "f(<v:int64>[i=0:9:1:5; j=0:*:0:*; k])",
	"f(<v:int64>[i=0:9, j=0:9, k, l=0:9, int64(5), 0])":                           "f(<v:int64>[i=0:9; j=0:9; k; l=0:9:0:int64(5)])",
	"f(<v:int64>[i=?:?:?:7; j=1:?,?,?])":                                          "f(<v:int64>[i=?:?:?:7; j=1:?])",
	"f(<c:int64 labels L>[chr labels CHROMOSOMES; s=0:2 labels STRANDS])":         "f(<c:int64 labels L>[chr labels CHROMOSOMES; s=0:2 labels STRANDS])",
}

func TestStatements(t *testing.T) {
	for text, want := range statements {
		if node, err := Parse(text); err != nil || node.String() != want {
			t.Errorf("%s\n gave %v, %v\n want %s", text, node, err, want)
		}
	}
}

// bracketed shows the structure of an expression.
func bracketed(n Node) string {
	switch n := n.(type) {
	case *Binary:
		return fmt.Sprintf("(%s %s %s)", bracketed(n.X), n.Op, bracketed(n.Y))
	case *Unary:
		return fmt.Sprintf("(%s %s)", n.Op, bracketed(n.X))
	case *Between:
		return fmt.Sprintf("(%s between %s and %s)", bracketed(n.X), bracketed(n.Low), bracketed(n.High))
	case *IsNull, *Cast:
		return "(" + n.String() + ")"
	}
	return n.String()
}

func TestPrecedence(t *testing.T) {
	for text, want := range map[string]string{
		"a or b AND c or d":            "((a or (b and c)) or d)",
		"not a = b and c":              "((not (a = b)) and c)",
		"a < b = c":                    "((a < b) = c)",
		"a = b between c and d and e":  "((a = (b between c and d)) and e)",
		"a + 1 between b - 1 and c*2":  "((a + 1) between (b - 1) and (c * 2))",
		"a - b - c * d % e":            "((a - b) - ((c * d) % e))",
		"a - (b - c)":                  "(a - (b - c))",
		"-a * b":                       "((- a) * b)",
		"a + b is null":                "(a + (b is null))",
		"-a is not null":               "(- (a is not null))",
		"-a::int8":                     "(- (a::int8))",
		"(a + b) is null":              "((a + b) is null)",
		"a || b + c like d || e":       "((a || (b + c)) like (d || e))",
		"not a = b is not true":        "(not ((a = b) is not true))",
		"a + 1 is distinct from b = c": "((a + 1) is distinct from (b = c))",
		"a in (1) is null":             "((a in (1)) is null)",
		"(not a) = b":                  "((not a) = b)",
	} {
		node, err := ParseExpression(text)
		if err != nil || bracketed(node) != want {
			t.Fatalf("%s gave %v, %v; want %s", text, node, err, want)
		}
		if again, err := ParseExpression(node.String()); err != nil || bracketed(again) != want {
			t.Errorf("%s prints as %s, which means something else", text, node)
		}
	}
}

func TestErrors(t *testing.T) {
	// A ‸ marks where the error must point.
	for _, c := range []struct{ text, code, mentions string }{
		{"‸A", sqlerr.Syntax, "scan(A)"},
		{"‸select 1", sqlerr.Syntax, "AFL"},
		{"f(A) ‸g(B)", sqlerr.Syntax, "the end"},
		{"f(A‸", sqlerr.Syntax, `")"`},
		{"f(A,‸)", sqlerr.Syntax, "an expression"},
		{"f(a ‸== b)", sqlerr.Syntax, "single ="},
		{"f(a in (‸))", sqlerr.Syntax, "an expression"},
		{"f(a is ‸1)", sqlerr.Syntax, "distinct from"},
		{"f(case when a then b‸)", sqlerr.Syntax, `"end"`},
		{"f(case -a ‸when 1 then 2 end)", sqlerr.Syntax, "parentheses"},
		{"create or replace ‸array A <v:int64>", sqlerr.Syntax, "stream"},
		{"f(‸where)", sqlerr.Syntax, "reserved"},
		{"f(k:1, ‸a)", sqlerr.Syntax, "come last"},
		{"f(k:1, ‸k:2)", sqlerr.Syntax, "twice"},
		{"f(‸'a)", sqlerr.Syntax, "closing"},
		{"f(‸18446744073709551616)", sqlerr.OutOfRange, "int64"},
		{"f(‸1e999)", sqlerr.OutOfRange, "double"},
		{"f(‸$65536)", sqlerr.NoSuchParameter, "65535"},
		{"f(‸ARRAY[1,2])", sqlerr.Unsupported, "ARRAY"},
		{"f(‸<>[i])", sqlerr.Syntax, "attribute"},
		{"f(<v:int64>[i=‸*:9])", sqlerr.Syntax, "an expression"},
		{"f(<v:int64>[i=0:9,5‸])", sqlerr.Syntax, "overlap"},
		{"create array A <v:int64>[i=0:9‸", sqlerr.Syntax, `\;`},
	} {
		before, after, _ := strings.Cut(c.text, "‸")
		_, err := Parse(before + after)
		e, ok := errors.AsType[*sqlerr.Error](err)
		if !ok || e.Code != c.code || e.Position != len(before)+1 || !strings.Contains(e.Message+e.Hint, c.mentions) {
			t.Errorf("%s gave %#v", c.text, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct{ name, text, code string }{
		{"length", "f('" + strings.Repeat("a", MaxLength) + "')", sqlerr.OverLimit},
		{"tokens", "f(" + strings.Repeat("a,", MaxTokens/2) + "a)", sqlerr.OverLimit},
		{"operators", "f(a" + strings.Repeat("+a", MaxOperators+1) + ")", sqlerr.OverLimit},
		{"postfix", "f(a" + strings.Repeat(" is null", MaxOperators+1) + ")", sqlerr.OverLimit},
		{"calls", strings.Repeat("f(", 1e6), sqlerr.NestedTooDeeply},
		{"parentheses", "f" + strings.Repeat("(", 1e6), sqlerr.NestedTooDeeply},
		{"signs", "f(" + strings.Repeat("- not ", 1e5), sqlerr.NestedTooDeeply},
		{"versions", "f(" + strings.Repeat("A@", 1e5), sqlerr.NestedTooDeeply},
		{"schemas", "f(" + strings.Repeat("<a:b default (", 1e5), sqlerr.NestedTooDeeply},
	} {
		if _, err := Parse(c.text); sqlerr.Code(err) != c.code {
			t.Errorf("too many %s gave %v", c.name, err)
		}
	}
	longest := "f(a" + strings.Repeat(" + a", MaxOperators) + ")"
	if node, err := Parse(longest); err != nil || node.String() != longest {
		t.Errorf("the longest chain does not come back: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for text := range statements {
		f.Add(text)
	}
	f.Add("f(not a between -1 and b is null or c % 2 = 0)")
	f.Fuzz(func(t *testing.T, text string) {
		node, err := Parse(text)
		if err != nil {
			if e, ok := errors.AsType[*sqlerr.Error](err); !ok || e.Position > len(text)+1 {
				t.Fatalf("the error is %#v", err)
			}
			return
		}
		again, err := Parse(node.String())
		if sqlerr.Code(err) == sqlerr.NestedTooDeeply { // printing may add parentheses
			return
		}
		if err != nil || again.String() != node.String() {
			t.Errorf("it prints as %s, which parses as %v, %v", node, again, err)
		}
	})
}
