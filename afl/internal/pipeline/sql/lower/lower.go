// Package lower writes a statement of SQL as AFL's syntax, which the ordinary binder then binds. So SQL has
// no evaluator of its own, and views, stages and explain need know nothing of it. Given an array A,
//
//	SELECT k, sum(v) AS total FROM A WHERE v > 0 GROUP BY k ORDER BY 2 DESC
//
// becomes
//
//	columns(
//	  sort(
//	    columns(grouped_aggregate(filter(A as a, pg(a.v > 0)), strict_sum(a.v) as total, a.k as k, nulls: true), k, total),
//	    total desc, sql: true),
//	  k, total)
//
// The work here is finding names, as SQL's scopes have it, and choosing operators. Types are left to the binder: each
// expression goes into pg(...), within which operators and functions have PostgreSQL's meaning. Every table gets an
// alias of its own, so a column of FROM always has a qualified name that no join can make ambiguous.
//
// The AFL is built as a tree and never as text, so a user's string cannot become code. Each node has the offset of the
// SQL that it came from, so the binder's errors point there too. On a fault the lowering panics with a *sqlerr.Error,
// which [Statement] recovers.
package lower

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
)

// Bind lowers a statement, and has a function bind its AFL. The errors and the command tag are then those of SQL.
func Bind(b *bind.Binder, statement ast.Statement, bindAFL func(syntax.Node) (bind.Placement, error)) (bind.Placement, error) {
	lowered, err := Statement(b, statement)
	if err != nil {
		return bind.Placement{}, err
	}
	placed, err := bindAFL(lowered)
	if err == nil && placed.Command != nil {
		placed.Command = retagged(*placed.Command, statement)
	}
	return placed, reword(err)
}

// Statement returns the AFL for a statement. It holds only for the binder's snapshot and parameters.
func Statement(b *bind.Binder, statement ast.Statement) (_ syntax.Node, err error) {
	defer sqlerr.Recover(&err)
	quiet := b.Environment
	quiet.Notices = nil // the AFL draws them when it is bound as a whole
	l := &lowerer{binder: b.In(quiet).AwaitingSubqueries(), notices: b.Notices, taken: newNames(), aliases: map[string]bool{}, facts: map[syntax.Node]facts{}, sets: map[syntax.Node]*relation{}}
	return l.statement(statement), nil
}

// lowerer holds what the parts of one statement share.
type lowerer struct {
	binder *bind.Binder
	// notices takes the doubts about SQL's own text, which the AFL no longer shows.
	notices *notice.Log
	// taken is every name of an alias or a column in the AFL so far.
	taken names
	// aliases is those of the names that have been given to tables.
	aliases map[string]bool
	// facts is what is known of some of the expressions that have been made.
	facts map[syntax.Node]facts
	// sets has the subqueries that stand after IN, by their arrays.
	sets map[syntax.Node]*relation
	// with is the innermost query of WITH that is in scope.
	with *commonTable
	// tables and terms count what has been made, and volatiles the calls of random among the terms.
	tables, terms, volatiles int
}

// A query of WITH is written out at each use, so a short statement can stand for a huge one.
const (
	maxTables = 2000
	maxTerms  = syntax.MaxTokens
)

func (l *lowerer) countTable(at ast.Node) {
	l.tables++
	if l.tables > maxTables {
		panic(sqlerr.At(at.Pos(), sqlerr.OverLimit, "the statement uses tables more than %d times, counting each use of a query of WITH anew", maxTables))
	}
}

func (l *lowerer) countTerm(at ast.Node) {
	l.terms++
	if l.terms > maxTerms {
		panic(sqlerr.At(at.Pos(), sqlerr.OverLimit, "the statement has more than %d terms, counting each use of a query of WITH anew", maxTerms))
	}
}

func (l *lowerer) statement(statement ast.Statement) syntax.Node {
	switch s := statement.(type) {
	case *ast.CreateTable:
		return l.createTable(s)
	case *ast.CreateView:
		return l.createView(s)
	case *ast.Insert:
		return l.insert(s)
	case *ast.DropTable:
		return l.dropTable(s)
	case *ast.Explain:
		return l.explain(s)
	}
	return l.query(statement.(*ast.Query), nil).result()
}

// bound binds an array, for the few choices that depend on its shape or its size.
func (l *lowerer) bound(array syntax.Node) plan.Node {
	tree, err := l.binder.Array(array)
	return must(tree, reword(err)).Node
}

// must hands on a result, or fails the statement with the error that came with it.
func must[T any](result T, err error) T {
	if err != nil {
		panic(sqlerr.From(err))
	}
	return result
}

func unsupported(at ast.Node, what string) *sqlerr.Error { return ast.Unsupported(at, what) }
