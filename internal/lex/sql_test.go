package lex

import (
	"slices"
	"testing"
)

func scanSQL(text string) (texts []string, _ error) {
	for s := NewSQLScanner(text); ; {
		token, err := s.Next()
		if err != nil || token.Kind == EOF {
			return texts, err
		}
		texts = append(texts, token.Text)
	}
}

func TestSQLTokens(t *testing.T) {
	for text, want := range map[string][]string{
		"a // 2":                    {"a", "//", "2"},
		"a<-1":                      {"a", "<", "-", "1"},
		"a!~*b--c":                  {"a", "!~*", "b"},
		"a*/* c */b::int":           {"a", "*", "b", "::", "int"},
		"größe$ $1":                 {"größe$", "$1"},
		`$$it's \n;$$ $a$ $$ $a$`:   {`it's \n;`, " $$ "},
		`'\d\\\'''' E'\x41\101\b'`:  {`d\''`, "AA\b"},
		`'\u00e9\uD83D\uDE00\xg\v'`: {"é😀xgv"},
	} {
		if got, err := scanSQL(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
	for _, bad := range []string{"0x1F", "1_000", "$1a", "$$a", `'\0'`, `'\xff'`, `'\u12'`, `'\uD83D'`, `'\UFFFFFFFF'`} {
		if got, err := scanSQL(bad); err == nil {
			t.Errorf("%s gives %q; want an error", bad, got)
		}
	}
}

func TestIsSQL(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"/* a */ SELECT 1", "((select 1)) union select 2", "with a as (select 1) table a", "values (1)", "table A",
			"explain select 1", "explain (analyze) select 1", "explain(select 1)", "create temp table t (a int)", "drop table t",
			"create or replace continuous view V with (range = '1 s') as select 1", "insert into t (a) select 1", "delete from t",
		},
		false: {
			"", "scan(A)", "explain(scan(A));", "explain(table)", "explain(A, analyze:true)", "create array A <v:int64>[i]", "delete(A, true)",
			"create continuous view V as filter(A, true)", "create continuous view V as table", "insert into S values (1)", "insert(A, B)",
			"drop continuous view V", "truncate(V)", "merge(A, B)",
		},
	} {
		for _, text := range texts {
			if IsSQL(text) != want {
				t.Errorf("IsSQL(%q) is %t", text, !want)
			}
		}
	}
	got := Split("select $$;$$ // 2; scan(A) // ;\n")
	if want := []Statement{{"select $$;$$ // 2", 0}, {"scan(A)", 19}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
