package expr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// constantCases returns the expressions in testdata with their outcomes.
func constantCases(t testing.TB) map[string]string {
	text, err := os.ReadFile("testdata/constants.txt")
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if expression, want, ok := strings.Cut(strings.TrimSpace(line), " => "); ok {
			cases[expression] = want
		}
	}
	return cases
}

func valueOf(text string) (array.Value, error) {
	e, err := newScope().bind(text)
	if err != nil {
		return array.Value{}, err
	}
	return e.Value()
}

func TestConstants(t *testing.T) {
	for text, want := range constantCases(t) {
		value, err := valueOf(text)
		got := fmt.Sprint(value.Type, " ", value)
		if err != nil {
			got = sqlerr.Code(err)
		}
		if got != want {
			t.Errorf("%s gave %.80s (%v); want %s", text, got, err, want)
		}
	}
}

func TestExamples(t *testing.T) {
	for _, f := range Functions() {
		value, err := valueOf(f.Example)
		needsDatabase := errors.Is(err, errors.ErrUnsupported) // TestManual in package afl runs those on one
		if !needsDatabase && (err != nil || f.Result != "" && value.String() != f.Result) {
			t.Errorf("%s gave %s, %v; want %s", f.Example, value, err, f.Result)
		}
		if f.Help == "" || len(f.Signatures) == 0 || !strings.Contains(f.Example, f.Name+"(") {
			t.Errorf("the entry of %s is incomplete", f.Name)
		}
	}
}

func TestNullable(t *testing.T) {
	for text, want := range map[string]bool{
		"i + 1": false, "1 / 0.0": false, "chr = 'chr1'": false,
		"n": true, "is_null(n)": true, "iif(n is null, 0, n)": true, "is_null(null)": true, "iif(true, 1, null)": true, "missing(i)": true,
	} {
		if got := mustBind(t, text).Nullable(); got != want {
			t.Errorf("%s is nullable: %t", text, got)
		}
	}
}

func TestParameterTypes(t *testing.T) {
	for text, want := range map[string]string{
		"$1": "string", "$1 is null": "string", "$1 + $2": "string string", "$1 * $2": "double double",
		"d > $1": "double", "$1 < i": "int64", "-$1 < i": "int64", "s = $1": "string", "t > $1": "datetime",
		"t + $1": "int64", "s * $1": "int64", "chr = $1": "string", "int64(chr) = $1": "int64",
		"chr between $1 and $2": "string string", "$1 between d and $2": "double double",
		"i in ($1)": "int64[]", "pg(i in ($1))": "int64", "i8 = any($1)": "int16[]", "chr <> all($1)": "string[]", "d in ($1, $2)": "double double",
		"coalesce($1, f)": "float", "case when $1 then $2 else i end": "bool int64", "s like $1": "string", "t + $1::interval": "string",
		"double($1)": "double", "$1::float8": "double", "$1::VARCHAR": "string",
		"$1 and not $2": "bool bool", "iif($1, $2, f)": "bool float", "substr($1, $2, 1)": "string int64", "sqrt($1)": "double",
	} {
		scope := newScope()
		e, err := scope.bind(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var got []string
		for n := range len(scope.params) {
			got = append(got, scope.params[n+1].String())
		}
		if _, constant := e.Constant(); constant || strings.Join(got, " ") != want {
			t.Errorf("%s has the parameters %v, and is constant: %t; want %s", text, got, constant, want)
		}
	}
}

func TestLabels(t *testing.T) {
	for _, c := range []struct {
		text   string
		want   []int32
		notice string
	}{
		{"chr = 'chr2'", []int32{1}, ""},
		{"'chr' + '2' <= chr", []int32{1, 2}, ""},
		{"chr = 2", []int32{2}, "not the label 'chr2'"},
		{"int64(chr) = 2", []int32{2}, ""},
		{"string(chr) = 'chrM' or chr::text = 'chr1'", []int32{0, 2}, ""},
		{"chr = 'chr' + string(chr + 1)", []int32{0, 1}, ""},
		{"chr = string(null)", nil, ""},
		{"chr = '1'", nil, "Did you mean chr1?"},
		{"chr > 'MT'", nil, "Did you mean chrM?"},
		{"chr <> 'scaffold'", []int32{0, 1, 2}, "'scaffold' is unknown"},
	} {
		scope := newScope()
		e, err := scope.bind(c.text)
		if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		b := &chunk.Batch{Len: 3, Cols: make([]chunk.Vector, len(scope.columns))}
		b.Cols[len(b.Cols)-1] = chunk.Vector{Type: array.Int64, Ints: []int64{0, 1, 2}}
		got, err := e.NewEvaluator().Select(b)
		notices := strings.Join(scope.notices, "\n")
		if err != nil || !slices.Equal(got, c.want) || !strings.Contains(notices, c.notice) || (notices == "") != (c.notice == "") {
			t.Errorf("%s selects %v, %v, with the notices %q", c.text, got, err, notices)
		}
	}
}

func TestErrorsPointAndSuggest(t *testing.T) {
	for text, hint := range map[string]string{
		"1 + ‸sqr(4)": "Did you mean sqrt?", "'chr' ‸+ 7": "string(x)", "‸min(1, 2)": "func_min", "b ‸+ 1": "iif",
		"t ‸> '2020-01-01'": "datetime(x)", "2 ‸^ 2": "pow", "1 + 1 ‸/ 0": "", "1 + ‸x": "",
	} {
		before, after, _ := strings.Cut(text, "‸")
		_, err := valueOf(before + after)
		if e, ok := errors.AsType[*sqlerr.Error](err); !ok || e.Position != len(before)+1 || !strings.Contains(e.Hint, hint) {
			t.Errorf("%s gave %#v", text, err)
		}
	}
}

func TestLongChainsTakeFewVectors(t *testing.T) {
	const terms = syntax.MaxOperators / 3
	b := randomBatch(rand.New(rand.NewPCG(1, 1)), 50)
	for _, term := range []string{" + i", " + 1/i", " = 1 or d > n", " = 1 and 1/n", " is null"} {
		ev := mustBind(t, "i"+strings.Repeat(term, terms)).NewEvaluator()
		if _, err := ev.Eval(b); err != nil && sqlerr.Code(err) != sqlerr.DivisionByZero || len(ev.vectors.items) > 8 {
			t.Errorf("a chain of %q took %d vectors: %v", term, len(ev.vectors.items), err)
		}
	}
	doubling := strings.Repeat("(", 100) + "b" + strings.Repeat(" between b and b)", 100)
	if _, err := newScope().bind(doubling); sqlerr.Code(err) != sqlerr.NestedTooDeeply {
		t.Errorf("an expression of 2^100 steps gave %v", err)
	}
}

func TestStringsHeldAtOnceAreLimited(t *testing.T) {
	// Each substr makes nothing new, but counts, and is held while the rest is computed.
	text := strings.Repeat("min(substr(s, 0, 9999999), ", 100) + "s" + strings.Repeat(")", 100)
	b := &chunk.Batch{Len: 4, Cols: make([]chunk.Vector, len(newScope().columns))}
	b.Cols[3] = chunk.Vector{Type: array.String, Texts: slices.Repeat([]string{strings.Repeat("a", 1<<20)}, b.Len)}
	if _, err := mustBind(t, text).NewEvaluator().Eval(b); sqlerr.Code(err) != sqlerr.OverLimit {
		t.Errorf("holding 400 MiB gave %v", err)
	}
}

func TestSeedRepeatsRandom(t *testing.T) {
	draw := func(part int) []int64 {
		ev := mustBind(t, "random()").NewEvaluator()
		ev.Seed(7, part)
		v, _ := ev.Eval(&chunk.Batch{Len: 4})
		return v.Ints
	}
	if first := draw(0); !slices.Equal(first, draw(0)) || slices.Equal(first, draw(1)) || first[0] == first[1] {
		t.Errorf("part 0 drew %v and %v, and part 1 %v", first, draw(0), draw(1))
	}
}

func FuzzBind(f *testing.F) {
	for text := range constantCases(f) {
		if !strings.Contains(text, "16777216") {
			f.Add(text)
		}
	}
	f.Add("iif(n > $1 or chr = '1', s + string(d), substr(s, i8, u64)) <> strftime(t + i, s)")
	for _, text := range postgresCases(f) {
		f.Add("pg(" + text + ")")
	}
	f.Add("<v:int64 not null default 1+1>[i=0:9:0:5; j]")
	b := randomBatch(rand.New(rand.NewPCG(1, 1)), 5)
	f.Fuzz(func(t *testing.T, text string) {
		node, err := syntax.ParseExpression(text)
		if err != nil {
			return
		}
		if schema, ok := node.(*syntax.Schema); ok {
			_, err = SchemaOf(schema, newScope())
		} else if e, bindErr := Bind(node, newScope(), 0); bindErr != nil {
			err = bindErr
		} else {
			err = checkConsistent(t, e, b)
		}
		if err != nil && sqlerr.Code(err) == sqlerr.Internal {
			t.Errorf("the error has no SQLSTATE: %v", err)
		}
	})
}

// checkConsistent checks that e gives what it declares, and that its conditions agree with it.
func checkConsistent(t *testing.T, e *Expr, b *chunk.Batch) error {
	t.Helper()
	v, err := e.NewEvaluator().Eval(b)
	if err != nil {
		return err
	}
	exact, isExact := e.Condition()
	for i := range b.Len {
		value := v.Value(i)
		if value.Type != e.Type() || value.Null != 0 && (!e.Nullable() || value != array.Value{Type: value.Type, Null: value.Null}) {
			t.Fatalf("%s, a %s, gave %#v", e, e.Type(), value)
		}
		if isExact && exact.Holds(&b.Cols[exact.Column], i) != (value.Int == 1) {
			t.Fatalf("%s is %s for %s, but its condition is %s", e, value, b.Cols[exact.Column].Value(i), exact.Describe("x"))
		}
		for _, c := range e.Implied() {
			if value.Int == 1 && !c.Holds(&b.Cols[c.Column], i) {
				t.Fatalf("%s is true for %s, but implies %s", e, b.Cols[c.Column].Value(i), c.Describe("x"))
			}
		}
	}
	return nil
}

func BenchmarkEvaluate(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	scope, batch := &testScope{}, &chunk.Batch{Len: chunk.BatchSize}
	for _, name := range []string{"count", "el", "er", "rl", "rr", "bin"} {
		v := chunk.Vector{Type: array.Int64}
		for range batch.Len {
			v.Ints = append(v.Ints, rng.Int64N(2000))
		}
		scope.columns, batch.Cols = append(scope.columns, Column{Name: name, Type: array.Int64}), append(batch.Cols, v)
	}
	for _, text := range []string{
		"iif(count > 0, 1, 0)", "count * (er - el)", "el / 1000", "el * 0.5", "pg(count * (er - el))", "pg(el * 0.5)", "el in (1, 5, 70, 900)",
		"er - el > 9 and rr - rl > 9", "pg(er - el > 9 and rr - rl > 9)", "iif(el > rl, er - el, rr - rl)", "pg(iif(el > rl, er - el, rr - rl))",
		"'chr' + string(el)",
		"el < rr and rl < er and iif(el > rl, el, rl) / 1000 = bin",
	} {
		e, err := scope.bind(text)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(text, func(b *testing.B) {
			b.ReportAllocs()
			for ev := e.NewEvaluator(); b.Loop(); {
				if e.Type() == array.Bool {
					_, err = ev.Select(batch)
				} else {
					_, err = ev.Eval(batch)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Len), "ns/cell")
		})
	}
}
