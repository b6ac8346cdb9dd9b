package afl

import (
	"strings"
	"sync"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/sql/lower"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

// parsed is a statement in AFL or in SQL. INSERT INTO ... VALUES may be in both: it is AFL if its target
// is a stream, which only a snapshot can tell.
type parsed struct {
	afl syntax.Node
	// sql is nil for a statement that can only be AFL.
	sql func() (ast.Statement, error)
}

func parse(text string) (parsed, error) {
	asSQL := sync.OnceValues(func() (ast.Statement, error) { return ast.Parse(text) })
	if lex.IsSQL(text) {
		_, err := asSQL()
		return parsed{sql: asSQL}, err
	}
	tree, err := syntax.Parse(text)
	if !startsWith(text, "insert into") {
		return parsed{afl: tree}, err
	}
	if err != nil {
		if _, sqlErr := asSQL(); sqlErr == nil || sqlerr.Code(sqlErr) == sqlerr.Unsupported {
			err = sqlErr
		}
	}
	return parsed{afl: tree, sql: asSQL}, err
}

func startsWith(text, words string) bool {
	scanner := lex.NewScanner(text)
	for word := range strings.FieldsSeq(words) {
		if token, _ := scanner.Next(); !token.Is(word) {
			return false
		}
	}
	return true
}

// bind has a function bind the statement's AFL. SQL is lowered anew each time, since what its names mean depends on the snapshot.
func (p parsed) bind(b *bind.Binder, bindAFL func(syntax.Node) (bind.Placement, error)) (bind.Placement, error) {
	if values, ok := p.afl.(*syntax.Values); p.sql == nil || ok && b.Derived.Kind(values.Stream.Name) != "" {
		return bindAFL(p.afl)
	}
	statement, err := p.sql()
	if err != nil {
		return bind.Placement{}, err
	}
	return lower.Bind(b, statement, bindAFL)
}
