package pgcatalog

import (
	"cmp"
	"strings"
	"sync"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgtext"
)

// Table is a table of pg_catalog or information_schema.
type Table struct {
	Columns []Column

	oid       int64
	namespace *namespace
	name      string
	// rows is nil if the table never has any.
	rows func(*Catalogue) Rows
}

// Column is a column of a [Table].
type Column struct {
	Name string
	Type Type
	// AlwaysNull marks a column for something that arrayd lacks.
	AlwaysNull bool
}

// Rows is the rows of a table in one catalogue. Goroutines may share it.
type Rows struct {
	Len int
	// Fill sets v to a column's values in the rows from from up to to. Nothing is computed before.
	Fill func(v *chunk.Vector, column, from, to int)
}

// tables has every table under its qualified name.
var tables = map[string]*Table{}

// FindTable returns a table, or nil. Without a schema it looks in pg_catalog.
func FindTable(schema, name string) *Table {
	return tables[cmp.Or(schema, systemNamespace.name)+"."+name]
}

// Name returns the table's name, after that of its schema.
func (t *Table) Name() string { return t.namespace.name + "." + t.name }

// AlwaysEmpty reports whether the table lists something that arrayd lacks.
func (t *Table) AlwaysEmpty() bool { return t.rows == nil }

// Open returns the table's rows.
func (t *Table) Open(c *Catalogue) (Rows, error) {
	if t.AlwaysEmpty() {
		return Rows{}, nil
	}
	if err := c.load(true); err != nil {
		return Rows{}, err
	}
	rows, ok := c.listed.Load(t)
	if !ok {
		rows, _ = c.listed.LoadOrStore(t, t.rows(c))
	}
	return rows.(Rows), nil
}

// getters computes some columns from a row, by their names. Each gives what [valueOf] takes.
type getters[Row any] map[string]func(Row) any

// defineTable adds a table. Each word of the declarations is name:type or, for a column that has one value
// in all rows, name:type=value. A column that has neither a value nor a getter is always null.
func defineTable[Row any](in *namespace, name string, oid int64, list func(*Catalogue) []Row, declarations string, computed getters[Row]) {
	t := &Table{oid: oid, namespace: in, name: name}
	tables[t.Name()] = t
	var constants []array.Value
	for declaration := range strings.FieldsSeq(declarations) {
		declaration, text, hasValue := strings.Cut(declaration, "=")
		columnName, typeName, _ := strings.Cut(declaration, ":")
		column := Column{Name: columnName, Type: Type(typeName), AlwaysNull: !hasValue && computed[columnName] == nil}
		value := valueOf(column.Type, nil)
		if hasValue {
			var err error
			if value, err = pgtext.Parse(column.Type.Held(), text); err != nil {
				panic(err)
			}
		}
		t.Columns, constants = append(t.Columns, column), append(constants, value)
	}
	if list == nil {
		return
	}
	t.rows = func(c *Catalogue) Rows {
		rows := list(c)
		return Rows{Len: len(rows), Fill: func(v *chunk.Vector, index, from, to int) {
			column := t.Columns[index]
			get := computed[column.Name]
			if get == nil {
				v.SetConst(constants[index])
				return
			}
			v.Reset(column.Type.Held(), 0)
			for _, row := range rows[from:to] {
				v.AppendValue(valueOf(column.Type, get(row)))
			}
		}}
	}
}

// defineEmptyTable adds a table that never has a row.
func defineEmptyTable(in *namespace, name string, oid int64, declarations string) {
	defineTable[struct{}](in, name, oid, nil, declarations, nil)
}

// oneRow is the rows of a table whose columns are all constants.
func oneRow(*Catalogue) []struct{} { return make([]struct{}, 1) }

// valueOf returns a string, an integer, a float64, a bool or nil as a value of type t.
func valueOf(t Type, x any) array.Value {
	value := array.Value{Type: t.Held()}
	switch x := x.(type) {
	case nil:
		value.Null = 1
	case string:
		value.Text = x
	case int64:
		value.Int = x
	case int:
		value.Int = int64(x)
	case float64:
		value.Float = x
	case bool:
		value.Int = choose[int64](x, 1, 0)
	default:
		panic("the catalogue has no type for a value")
	}
	return value
}

// systemRelations describes the tables themselves, which are rows of pg_class too.
var systemRelations = sync.OnceValue(func() (relations []*Relation) {
	for _, t := range tables {
		r := &Relation{oid: t.oid, namespace: t.namespace, name: t.name}
		for _, column := range t.Columns {
			r.schema.Attrs = append(r.schema.Attrs, array.Attribute{Name: column.Name, Type: column.Type.Written()})
		}
		relations = append(relations, r)
	}
	return relations
})
