package feeds

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

// writableStream finds a stream that takes rows from clients.
func writableStream(reader *maintenance.Reader, n syntax.Node) (*catalogue.Object, error) {
	o, err := reader.LookUp(n, catalogue.Stream)
	if err == nil && o.Kafka != "" {
		return nil, sqlerr.At(n.Pos(), sqlerr.WrongObjectKind, "%s reads the topic %s, and takes no other rows", o.Name, o.Topic)
	}
	return o, err
}

// appendCommand returns the command that appends to a stream, in one step, all the micro-batches that rows sends.
func appendCommand(m *maintenance.Maintainer, b *bind.Binder, o *catalogue.Object, rows func(r *exec.Run, send exec.Emit) error) *bind.Command {
	outcome := &bind.Outcome{Written: []string{o.Name}}
	return m.Command(b, outcome, o.Name, func(s *maintenance.Step) error {
		o, err := s.Current(o)
		if err != nil {
			return err
		}
		var total int64
		err = rows(s.Execution, func(batch *chunk.Batch) error {
			accepted, err := s.Append(o, batch)
			total += accepted
			if err != nil {
				return err
			}
			return s.Propagate(false)
		})
		outcome.Tag = fmt.Sprint("INSERT 0 ", total)
		return err
	})
}

// BindValues binds INSERT INTO.
func BindValues(reader *maintenance.Reader, b *bind.Binder, n *syntax.Values) (*bind.Command, error) {
	o, err := writableStream(reader, n.Stream)
	if err != nil {
		return nil, err
	}
	c, attrs := b.Loose("INSERT INTO "+o.Name, n.At), o.WritableAttrs()
	places, err := listedAttrs(c, attrs, n.Columns)
	if err != nil {
		return nil, err
	}
	rows, columns := &chunk.Batch{Len: len(n.Rows), Cols: make([]chunk.Vector, len(attrs))}, catalogue.ColumnsOf(attrs)
	for i, a := range attrs {
		rows.Cols[i].Reset(a.Type, 0)
		if a.Name == o.Time { // in milliseconds, whatever its type
			rows.Cols[i].Reset(array.Int64, 0)
		}
		if !slices.Contains(places, i) {
			null := maintenance.NullOf(rows.Cols[i].Type)
			rows.Cols[i].Append(&null, 0, rows.Len)
		}
	}
	for _, row := range n.Rows {
		if len(row.Items) != len(places) {
			return nil, c.Errorf(row, sqlerr.Syntax, "expected %d values, for %v; got %d", len(places), plan.Shape{Columns: columns}.Names(places), len(row.Items))
		}
		for i, item := range row.Items {
			evaluate := valueFor
			if attrs[places[i]].Name == o.Time && o.HasDatetime() {
				evaluate = BindTimestamp
			}
			value, err := evaluate(c, item, columns[places[i]])
			if err != nil {
				return nil, err
			}
			rows.Cols[places[i]].AppendValue(value)
		}
	}
	return appendCommand(reader.Maintainer, b, o, func(_ *exec.Run, send exec.Emit) error { return send(rows) }), nil
}

// listedAttrs returns which attributes a list names, or all if there is no list.
func listedAttrs(c *bind.Call, attrs []catalogue.Attribute, names []syntax.Node) (places []int, err error) {
	if names == nil {
		return plan.Span(0, len(attrs)), nil
	}
	for _, n := range names {
		if name := n.(*syntax.Name).Name; name == catalogue.RowNo || name == catalogue.Arrival {
			return nil, c.Errorf(n, sqlerr.DuplicateName, "%s is set by the server", name)
		}
		place, err := c.Column(plan.Shape{Columns: catalogue.ColumnsOf(attrs)}, n)
		if err != nil {
			return nil, err
		}
		if slices.Contains(places, place) {
			return nil, c.Errorf(n, sqlerr.DuplicateName, "%s is listed twice", n)
		}
		places = append(places, place)
	}
	return places, nil
}

// BindInsert binds insert(source, stream), which matches columns by name.
func BindInsert(reader *maintenance.Reader, c *bind.Call, source syntax.Node, stream *syntax.Name) (*bind.Command, error) {
	o, err := writableStream(reader, stream)
	if err != nil {
		return nil, err
	}
	input, err := c.Array(source)
	if err != nil {
		return nil, err
	}
	shape, attrs := input.Shape(), o.WritableAttrs()
	matches, reads := make([]*expr.Expr, len(attrs)), shape.Set()
	for i, a := range attrs {
		if len(bind.Matches(shape, catalogue.SyntaxOf(a.Name))) == 0 {
			continue
		}
		column, err := c.Expr(shape, catalogue.SyntaxOf(a.Name), a.Type)
		if err != nil {
			return nil, err
		}
		if matches[i], err = expr.Convert(column, a.Type, false); err != nil {
			return nil, c.Errorf(c.Syntax, sqlerr.BadText, "%s needs a %s; got a %s", a.Name, a.Type, column.Type()).WithHint("cast converts it.")
		}
		column.Columns(reads.Add)
	}
	if len(reads.List()) == 0 {
		return nil, c.Errorf(c.Syntax, sqlerr.NoSuchColumn, "the array has none of the attributes of %s, which are matched by name", o.Name)
	}
	command := appendCommand(reader.Maintainer, c.Binder, o, func(r *exec.Run, send exec.Emit) error {
		ordered := plan.Input(input, plan.Request{Columns: reads, Order: exec.RowMajor(shape.Rank)})
		return maintenance.InMicroBatches(r, plan.Streaming("match by name", ordered, func() exec.Stage { return matcher(attrs, matches) }), send)
	})
	command.Source = input
	return command, nil
}

// matcher returns a stage that gives each attribute the value of its expression, or null if it has none.
func matcher(attrs []catalogue.Attribute, matches []*expr.Expr) exec.Stage {
	out, evaluators := chunk.Batch{Cols: make([]chunk.Vector, len(attrs))}, map[int]*expr.Evaluator{}
	for i, match := range matches {
		out.Cols[i] = maintenance.NullOf(attrs[i].Type)
		if match != nil {
			evaluators[i] = match.NewEvaluator()
		}
	}
	return func(in *chunk.Batch, emit exec.Emit) error {
		for i, evaluator := range evaluators {
			v, err := evaluator.Eval(in)
			if err != nil {
				return err
			}
			out.Cols[i] = *v
		}
		out.Len = in.Len
		return emit(&out)
	}
}
