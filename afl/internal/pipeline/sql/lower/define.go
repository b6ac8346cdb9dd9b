package lower

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/sql/ast"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// createTable lowers CREATE TABLE. A table is a dataframe.
func (l *lowerer) createTable(c *ast.CreateTable) syntax.Node {
	if c.Temporary {
		panic(unsupported(c, "a temporary table").WithHint("No table belongs to one session. Create a plain table, and drop it afterwards."))
	}
	checkPublic(c.Table)
	if existing := l.arrayName(c.Table); existing != "" {
		if !c.IfNotExists {
			panic(sqlerr.At(c.Table.Pos(), sqlerr.ArrayExists, `relation "%s" already exists`, existing))
		}
		return withKeyword(call(c, "create_array", name(c.Table, existing), name(c.Table, existing)), "if_not_exists", truth(c))
	}
	target, schema := name(c.Table, c.Table.Name.Folded()), &syntax.Schema{Dataframe: true, At: c.Pos()}
	if c.Query == nil {
		for _, column := range c.Columns {
			schema.Attrs = append(schema.Attrs, l.attribute(column))
		}
		return call(c, "create_array", target, schema)
	}
	// The cast lets every column take nulls later, as in PostgreSQL.
	rows := l.stored(c.Query, c.Table)
	for _, attr := range l.bound(rows).Shape().Attrs() {
		schema.Attrs = append(schema.Attrs, syntax.AttrDecl{Name: attr.Name, Type: attr.Type.String(), At: c.Pos(), TypeAt: c.Pos()})
	}
	return call(c, "store", operator("cast", operator("flatten", rows), schema), target)
}

func checkPublic(t *ast.TableName) {
	if !isPublic(t) {
		panic(sqlerr.At(t.Pos(), sqlerr.NotAllowed, `only the schema public can be changed; got "%s"`, t.Schema.Folded()))
	}
}

// stored lowers the query that defines a table or a view, whose columns must have names of their own.
func (l *lowerer) stored(q *ast.Query, t *ast.TableName) syntax.Node {
	r := l.query(q, nil)
	r.rename("", t.Alias.Columns)
	names := namesOf(r.columns)
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			panic(sqlerr.At(q.Pos(), sqlerr.DuplicateName, `column "%s" specified more than once`, name))
		}
	}
	return r.result()
}

func (l *lowerer) attribute(c ast.ColumnDefinition) syntax.AttrDecl {
	t, known := pgtext.TypeByName(c.Type.Name)
	switch {
	case !known || c.Type.Array:
		panic(unsupported(c.Type, "a column of type "+c.Type.String()))
	case c.Type.Name == "numeric" || c.Type.Name == "decimal":
		panic(unsupported(c.Type, "a column of type numeric").WithHint("Use bigint or double precision."))
	case c.Type.Name == "date": // which would keep a time of day
		panic(unsupported(c.Type, "a column of type date").WithHint("Use timestamp."))
	case slices.Contains([]string{"char", "character", "bpchar"}, c.Type.Name): // which would not be padded
		panic(unsupported(c.Type, "a column of type character").WithHint("Use text."))
	}
	attr := syntax.AttrDecl{Name: c.Name.Folded(), Type: t.String(), NotNull: c.NotNull, At: c.Name.Pos(), TypeAt: c.Type.Pos()}
	if c.Default == nil {
		return attr
	}
	if contains(c.Default, func(e ast.Expr) bool { _, isCall := e.(*ast.Call); return isCall || isSublink(e) }) {
		panic(unsupported(c.Default, "a function or a subquery in DEFAULT")) // which would be computed once, not for each row
	}
	attr.Default = pg(cast(l.constants("DEFAULT", nil).expr(c.Default), c.Type.Name))
	return attr
}

// createView lowers the query of a view or a transform. The statement is AFL's, so the name keeps its letter case.
func (l *lowerer) createView(c *ast.CreateView) syntax.Node {
	checkPublic(c.Table)
	target := l.arrayName(c.Table)
	if target == "" {
		target = c.Table.Name.Text
	}
	l.binder = l.binder.ForContinuous()
	return &syntax.Definition{
		Verb: "create", Kind: c.Kind, Name: name(c.Table, target), Body: l.stored(c.Query, c.Table), Options: c.Options,
		OrReplace: c.OrReplace, IfNotExists: c.IfNotExists, At: c.Pos(),
	}
}

func (l *lowerer) dropTable(d *ast.DropTable) syntax.Node {
	checkPublic(d.Table)
	existing := l.arrayName(d.Table)
	switch kind := l.binder.Derived.Kind(existing); {
	case existing == "" && d.IfExists:
		return withKeyword(call(d, "remove", name(d.Table, d.Table.Name.Folded())), "if_exists", truth(d))
	case existing == "":
		panic(l.noSuchRelation(d.Table))
	case kind != "":
		drop := syntax.Definition{Verb: "drop", Kind: kind}
		panic(sqlerr.At(d.Table.Pos(), sqlerr.WrongObjectKind, `"%s" is not a table`, existing).WithHint("Use " + strings.ToUpper(drop.Title()) + "."))
	}
	return call(d, "remove", name(d.Table, existing))
}

// retagged returns a command whose outcome has the tag that PostgreSQL gives the statement.
func retagged(command bind.Command, statement ast.Statement) *bind.Command {
	run := command.Run
	command.Run = func(r *exec.Run, txn *store.Txn) (bind.Outcome, error) {
		outcome, err := run(r, txn)
		outcome.Tag = tag(statement, outcome.Tag)
		return outcome, err
	}
	return &command
}

func tag(statement ast.Statement, aflTag string) string {
	switch statement.(type) {
	case *ast.DropTable:
		return "DROP TABLE"
	case *ast.CreateTable:
		if rows, ok := strings.CutPrefix(aflTag, "INSERT 0 "); ok {
			return "SELECT " + rows
		}
		return "CREATE TABLE"
	}
	return aflTag
}
