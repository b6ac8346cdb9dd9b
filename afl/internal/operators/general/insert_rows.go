package general

import (
	"slices"
	"strings"

	"arrayd/afl/internal/ingest/write"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/pgcopy"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "insert_rows(array, name)",
		Help: "SQL's INSERT. It takes the named array's dimensions and attributes from the columns of the same names, and any other attribute " +
			"gets its default. Text is read as COPY reads it, and a value that its column cannot hold is an error. A row at the coordinates " +
			"of a stored cell is an error too. In a dataframe, or if the only dimension is unbounded and is not given, the rows are added at " +
			"the end.",
		Example: "create array A <v:int8, s:string>[i=0:9]; insert_rows(rows((3, 30), (1, 10), names:(i, v)), A); scan(A)",
		Traits:  traits.Traits{Purity: traits.Writes, Division: traits.OnServer{}, Cost: traits.Cost{Nanos: 100}},
		Naming:  bind.AfterTarget,
		Command: bindInsertRows,
	})
}

// insertion makes cells of a stored array from the rows of another.
type insertion struct {
	table   *store.Table
	columns []insertedColumn
	// numbered means that the rows bring no coordinates, and are numbered along the last dimension.
	numbered bool
}

// insertedColumn is a column of the stored array.
type insertedColumn struct {
	plan.Column
	labels *array.Labels
	// zone is where a time without an offset is read.
	zone pgtext.Zone
	// source is the column of the rows that fills it, or -1 if the default does.
	source int
}

func bindInsertRows(c *bind.Call) (*bind.Command, error) {
	source, err := c.Input(2, 2)
	if err != nil {
		return nil, err
	}
	if _, err := c.Target(c.Args[1]); err != nil {
		return nil, err
	}
	table, err := c.Table(c.Args[1])
	if err != nil {
		return nil, err
	}
	n, source := insertion{table: table}, plan.Valued(source)
	if err := n.match(c, source.Shape()); err != nil {
		return nil, err
	}
	return &bind.Command{Targets: []string{table.Name}, Source: source, Run: func(r *exec.Run, txn *store.Txn) (bind.Outcome, error) {
		values := write.NewValues(table.Schema.Dims)
		cells, err := n.cells(r, source, values)
		if err != nil {
			return bind.Outcome{}, err
		}
		placing, err := values.Place(table.Schema)
		if err != nil {
			return bind.Outcome{}, err
		}
		before, _ := txn.Table(table.Name)
		written, err := placing.Write(r, txn, table.Name, store.Overwrite, cells)
		if err == nil && !n.numbered {
			err = n.checkNoneReplaced(txn, before, written.Cells)
		}
		return write.Outcome(written), err
	}}, nil
}

// checkNoneReplaced fails unless the array has grown by all the cells written. To SQL the dimensions are a primary key.
func (n insertion) checkNoneReplaced(txn *store.Txn, earlier *store.Table, written int64) error {
	if err := txn.FinishWrites(); err != nil {
		return err
	}
	if err := txn.NoteReplacedAsRead(n.table.Name); err != nil {
		return err
	}
	grown, _ := txn.Table(n.table.Name)
	before, err := earlier.At(0)
	if err != nil {
		return err
	}
	after, err := grown.At(0)
	if err != nil {
		return err
	}
	replaced := before.Count() + written - after.Count()
	if replaced == 0 {
		return nil
	}
	target := plan.ShapeOf(n.table.Schema)
	key, hint := strings.Join(target.Names(plan.Span(0, target.Rank)), ", "), "AFL's insert replaces cells."
	if canNumber(target) {
		hint = "Name the other columns and leave out " + key + ", and the rows are added at the end. " + hint
	}
	return sqlerr.New(sqlerr.Collision, "%s already has a cell at the same (%s) as %d of the rows", n.table.Name, key, replaced).WithHint(hint)
}

// canNumber reports whether an array is a plain list of rows, such as arrayd load makes of a table.
func canNumber(target plan.Shape) bool {
	return target.Rank == 1 && !target.Columns[0].Bounded() && target.Columns[0].Labels == ""
}

// match sets n.columns.
func (n *insertion) match(c *bind.Call, rows plan.Shape) error {
	target := plan.ShapeOf(n.table.Schema)
	for _, column := range target.Columns {
		labels, err := c.LabelsOf(column)
		if err != nil {
			return err
		}
		n.columns = append(n.columns, insertedColumn{Column: column.AsAttribute(), labels: labels, zone: c.Zone, source: -1})
	}
	for _, source := range rows.Shown() {
		from := rows.Columns[source]
		place := target.Index(from.Name)
		if !slices.Contains(target.Shown(), place) {
			return c.Errorf(c.Args[0], sqlerr.NoSuchColumn, "%s has no column %s", n.table.Name, from.Name)
		}
		switch to := &n.columns[place]; {
		case to.source >= 0:
			return c.Errorf(c.Args[0], sqlerr.DuplicateName, "the column %s is given twice", from.Name)
		case !canInsert(from, to.Column):
			return c.Errorf(c.Args[0], sqlerr.TypeMismatch, "%s is a %s; got a %s", to.Name, textIfLabelled(to.Column), textIfLabelled(from))
		default:
			to.source = source
		}
	}
	n.numbered = target.Dataframe || canNumber(target) && n.columns[0].source < 0
	for _, place := range target.Shown() {
		if n.numbered && place < target.Rank {
			continue
		}
		if to := n.columns[place]; to.source < 0 && !to.Nullable && to.Default.Type == 0 {
			return c.Errorf(c.Args[0], sqlerr.NullNotAllowed, "%s cannot be null and has no default, so it needs a value", to.Name)
		}
	}
	return nil
}

func canInsert(from, to plan.Column) bool {
	if from.Labels != "" || to.Labels != "" {
		return from.Labels == to.Labels || from.Type == array.String
	}
	return expr.HoldsAll(to.Type, from.Type) || from.Type.IsInteger() && to.Type.IsInteger() || from.Type == array.String
}

// cells returns the rows as cells of the array, in row-major order.
func (n insertion) cells(r *exec.Run, source plan.Node, values *write.Values) (exec.Stream, error) {
	shape := source.Shape()
	want := plan.Request{Columns: shape.Set(shape.Shown()...)}
	if n.numbered {
		want.Order = exec.RowMajor(shape.Rank)
	}
	rows, err := plan.Input(source, want).Open(r)
	if err != nil {
		return rows, err
	}
	if !n.numbered {
		return values.Sort(r, rows.Through(n.newConverter))
	}
	along, first, hasCells := write.NextRow(n.table)
	if !hasCells {
		first = max(0, n.table.Schema.Dims[along].Low)
	}
	return write.Numbered(rows.Through(n.newConverter), first, along), nil
}

func (n insertion) newConverter() exec.Stage {
	out, converted := chunk.Batch{Cols: make([]chunk.Vector, len(n.columns))}, make([]chunk.Vector, len(n.columns))
	for i, to := range n.columns {
		value := to.Default
		if value.Type == 0 && to.Nullable {
			value.Null = 1
		}
		value.Type = to.Type
		out.Cols[i].SetConst(value)
	}
	return func(in *chunk.Batch, emit exec.Emit) error {
		for i, to := range n.columns {
			if to.source < 0 {
				continue
			}
			v := &in.Cols[to.source]
			if !to.Nullable && len(v.Nulls) > 0 && slices.Max(v.Nulls) != 0 {
				return sqlerr.New(sqlerr.NullNotAllowed, "the column %s of %s cannot be null", to.Name, n.table.Name)
			}
			if v.Type != to.Type {
				if err := to.convert(&converted[i], v, in.Len); err != nil {
					return sqlerr.New(sqlerr.Code(err), "the column %s of %s: %w", to.Name, n.table.Name, err)
				}
				v = &converted[i]
			}
			out.Cols[i] = *v
		}
		out.Len = in.Len
		return emit(&out)
	}
}

// convert reads each value's text as COPY would, so that nothing is cut off or wraps round.
func (to insertedColumn) convert(out, in *chunk.Vector, length int) (err error) {
	out.Reset(to.Type, 0)
	var written []byte
	for i := 0; i < length && err == nil; i++ {
		value := in.Value(i)
		switch {
		case value.Null != 0 || expr.HoldsAll(to.Type, in.Type):
		case to.labels != nil:
			value.Int, err = pgcopy.ParseLabel(to.labels, value.Text)
		default:
			written = pgtext.Append(written[:0], in, i)
			value, err = to.zone.Parse(to.Type, string(written))
		}
		value.Type = to.Type
		out.AppendValue(value)
	}
	return err
}
