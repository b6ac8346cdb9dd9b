package lower

import (
	"strings"

	"arrayd/afl/internal/pipeline/sql/ast"
)

// itemName returns the name of the column that an item of a select list gives.
func (s *scope) itemName(item ast.Item) string {
	if item.Alias.Text != "" {
		return item.Alias.Folded()
	}
	name, _ := s.columnName(item.X)
	return name
}

// columnName returns the name that PostgreSQL gives a result's column that has no alias. A weak name is that of a type
// or a keyword, and gives way to that of a cast around it.
func (s *scope) columnName(e ast.Expr) (name string, strong bool) {
	if c, ok := s.columnOf(e); ok {
		return c.name, true
	}
	switch e := e.(type) {
	case *ast.Column:
		return e.Name.Folded(), true
	case *ast.Call:
		return e.Name, true
	case *ast.Field:
		return e.Name.Folded(), true
	case *ast.Array:
		return "array", true
	case *ast.Subscript:
		return s.columnName(e.X)
	case *ast.Collate:
		return s.columnName(e.X)
	case *ast.Sublink:
		return sublinkName(e), true
	case *ast.Cast:
		if name, strong := s.columnName(e.X); strong {
			return name, true
		}
		return internalTypeName(e.Type.Name), false
	case *ast.Case:
		if name, strong := s.columnName(e.Else); strong {
			return name, true
		}
		return "case", false
	}
	return "?column?", false
}

// sublinkName returns the name of a subquery's first column.
func sublinkName(e *ast.Sublink) string {
	if e.Kind != "" {
		return e.Kind
	}
	for body := e.Query.Body; ; {
		switch b := body.(type) {
		case *ast.Query:
			body = b.Body
		case *ast.SetOp:
			body = b.Left
		case *ast.Select:
			return (&scope{from: &relation{}}).itemName(b.Items[0])
		default:
			return "column1"
		}
	}
}

var internalTypeNames = map[string]string{
	"boolean": "bool", "smallint": "int2", "int": "int4", "integer": "int4", "bigint": "int8", "decimal": "numeric",
	"real": "float4", "float": "float8", "double precision": "float8", "character varying": "varchar", "char": "bpchar", "character": "bpchar",
	"timestamp without time zone": "timestamp", "timestamp with time zone": "timestamptz",
}

func internalTypeName(name string) string {
	if internal, ok := internalTypeNames[name]; ok {
		return internal
	}
	return strings.Trim(name, `"`)
}
