package lex

import (
	"slices"
	"testing"

	"arrayd/internal/sqlerr"
)

func TestScan(t *testing.T) {
	for _, c := range []struct {
		text string
		kind Kind
		want string
	}{
		{"a_$1", Name, "a_$1"}, {"$n", Name, "$n"}, {"$_0", Name, "$_0"}, {"$12", Param, "$12"},
		{`"a ""b"" \n"`, QuotedName, `a "b" \n`},
		{"007", Integer, "007"}, {"1.", Real, "1."}, {".5", Real, ".5"}, {"1e-3", Real, "1e-3"}, {"1.5E+20", Real, "1.5E+20"},
		{`'it''s'`, String, "it's"}, {`E'it\'s'`, String, "it's"}, {`e'a\\b'`, String, `a\b`}, {`''`, String, ""},
		{`'\n\t\r\f\v'`, String, "\n\t\r\f\v"}, {`'\d+'`, String, `\d+`}, {`'-- /*'`, String, "-- /*"},
		{"<>", Symbol, "<>"}, {"::", Symbol, "::"}, {"~", Symbol, "~"}, {"é", Symbol, "é"},
		{"-- a\n// b\r/* c /* d */ e */ x -- f", Name, "x"}, {"\uFEFFx", Name, "x"},
	} {
		got, err := Scan(c.text)
		if err != nil || len(got) != 1 || got[0].Kind != c.kind || got[0].Text != c.want {
			t.Errorf("Scan(%q) = %v, %v; want one token, %q", c.text, got, err, c.want)
		}
	}
	for _, unclosed := range []string{`'a`, `'a\'`, `"a`, `/* /* */`} {
		if _, err := Scan(unclosed); sqlerr.Code(err) != sqlerr.Syntax {
			t.Errorf("Scan(%q) gave the error %v", unclosed, err)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		text     string
		want     []Statement
		complete bool
	}{
		{"", nil, false},
		{"-- ping", nil, false},
		{" ; ;", nil, true},
		{"a; b", []Statement{{"a", 0}, {"b", 3}}, false},
		{"a /* ; */ ; -- b;", []Statement{{"a", 0}}, true},
		{`f(';', ";"; 1);`, []Statement{{`f(';', ";"; 1)`, 0}}, true},
		{"<v>[i; j];", []Statement{{"<v>[i; j]", 0}}, true},
		{"a[i;", []Statement{{"a[i;", 0}}, false},
		{"a; 'b;", []Statement{{"a", 0}, {"'b;", 3}}, false},
		{"a; /* b;", []Statement{{"a", 0}, {"/* b;", 3}}, false},
		{"j]; b;", []Statement{{"j]", 0}, {"b", 4}}, true},
	} {
		if got := Split(c.text); !slices.Equal(got, c.want) || Complete(c.text) != c.complete {
			t.Errorf("%q splits into %v, complete %t; want %v, %t", c.text, got, Complete(c.text), c.want, c.complete)
		}
	}
}

func FuzzQuote(f *testing.F) {
	for _, text := range []string{"", "a", "a b", "and", "NULL", "nan", "$1", "1a", `\'); remove(A); --`, `"`, "a\n\\", "e"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tokens, err := Scan(QuoteString(text) + " " + QuoteName(text))
		if err != nil || len(tokens) != 2 || tokens[0].Kind != String || tokens[0].Text != text || tokens[1].Text != text {
			t.Fatalf("%q came back as %v, %v", text, tokens, err)
		}
		if name := tokens[1]; name.Kind != QuotedName && (name.Kind != Name || IsReserved(text)) {
			t.Errorf("%q is not quoted, and is no name", text)
		}
	})
}
