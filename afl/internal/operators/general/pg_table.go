package general

import (
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "pg_table(name)",
		Help:      "Gives a table of pg_catalog or information_schema, as a dataframe. SQL is translated to calls of it.",
		Example:   "project(pg_table('pg_catalog.pg_namespace'), nspname)",
		Traits:    traits.Inspection,
		Bind:      bindPGTable,
	})
}

func bindPGTable(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, 1); err != nil {
		return nil, err
	}
	qualified, err := c.Word(c.Args[0])
	if err != nil {
		return nil, err
	}
	schema, name, _ := strings.Cut(qualified, ".")
	table := pgcatalog.FindTable(schema, name)
	if table == nil {
		return nil, c.Errorf(c.Args[0], sqlerr.NoSuchArray, "the catalogue has no table %q", qualified)
	}
	rows, err := table.Open(c.Catalogue)
	columns := make([]plan.Column, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = plan.Column{Name: column.Name, Type: column.Type.Held(), Nullable: true}
	}
	return pgTable{table.Name(), plan.NewDataframe(columns), rows}, err
}

// pgTable computes a batch of rows for each part, with only the columns that are asked for.
type pgTable struct {
	name  string
	shape plan.Shape
	rows  pgcatalog.Rows
}

func (n pgTable) Shape() plan.Shape { return n.shape }

func (n pgTable) CanOrder(order exec.Order) bool { return order.IsRowMajor(n.shape.Rank) }

func (n pgTable) Count() (most int64, exact bool) { return int64(n.rows.Len), true }

func (n pgTable) Plan(want plan.Request) *plan.Step {
	newReader := func() exec.Reader {
		batch := &chunk.Batch{Cols: make([]chunk.Vector, len(n.shape.Columns))}
		return func(part int, emit exec.Emit) error {
			from := part * chunk.BatchSize
			batch.Len = min(chunk.BatchSize, n.rows.Len-from)
			for _, column := range want.Columns.List() {
				n.fill(&batch.Cols[column], column, from, from+batch.Len)
			}
			return emit(batch)
		}
	}
	return &plan.Step{Label: "scan " + n.name, Start: func(*exec.Run) (exec.Stream, error) {
		return exec.Stream{Parts: (n.rows.Len + chunk.BatchSize - 1) / chunk.BatchSize, NewReader: newReader}, nil
	}}
}

// fill sets v to a column of some rows. The last of a dataframe's dimensions numbers them, and the others are 0.
func (n pgTable) fill(v *chunk.Vector, column, from, to int) {
	switch rank := n.shape.Rank; {
	case column >= rank:
		n.rows.Fill(v, column-rank, from, to)
	case column < rank-1:
		v.SetConst(array.Value{Type: array.Int64})
	default:
		v.Reset(array.Int64, to-from)
		for i := range v.Ints {
			v.Ints[i] = int64(from + i)
		}
	}
}
