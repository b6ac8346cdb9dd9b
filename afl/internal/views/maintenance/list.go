package maintenance

import (
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/pgcatalog"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/panes"
	"arrayd/array"
)

var listColumns = map[string]string{
	"streams": "name:string kind:string state:string rows_in:int64 rows_skipped:int64 clock:int64 lag:int64 error:string",
	"views": "name:string state:string plan:string engine:string slide:int64 rows_in:int64 rows_late:int64 clock:int64 " +
		"rate:double cost_ms:double state_bytes:int64 definition:string",
}

// List implements [bind.Derived].
func (reader *Reader) List(what string) (plan.Node, error) {
	var columns []plan.Column
	for declaration := range strings.FieldsSeq(listColumns[what]) {
		name, typeName, _ := strings.Cut(declaration, ":")
		t, _ := array.ParseType(typeName)
		columns = append(columns, plan.Column{Name: name, Type: t, Nullable: true})
	}
	var rows [][]array.Value
	for _, o := range slices.SortedFunc(slices.Values(reader.Objects), func(a, b *catalogue.Object) int { return strings.Compare(a.Name, b.Name) }) {
		if (o.Kind == catalogue.View) != (what == "views") {
			continue
		}
		p, err := reader.Progress(o)
		if err != nil {
			return nil, err
		}
		describe := reader.describeStream
		if o.Kind == catalogue.View {
			describe = reader.describeView
		}
		rows = append(rows, append([]array.Value{{Int: int64(len(rows))}, {Text: o.Name}}, describe(o, p)...))
	}
	return plan.Rows{
		Label: "list", Result: plan.NewShape([]plan.Column{plan.Dimension("No", 0, int64(max(0, len(rows)-1)))}, columns),
		Make: func(*exec.Run) ([][]array.Value, error) { return rows, nil },
	}, reader.Damage()
}

// Relations implements [bind.Derived].
func (reader *Reader) Relations() (relations []*pgcatalog.Relation, err error) {
	for _, o := range reader.Objects {
		// A view that can no longer be bound is listed without columns, and does not keep the rest from being listed.
		shape, _ := reader.Shape(&syntax.Name{Name: o.Name})
		schema := shape.Schema()
		for i, attribute := range shape.Attrs() {
			if attribute.Count { // which clients get as a signed integer
				schema.Attrs[i].Type = array.Int64
			}
		}
		relations = append(relations, pgcatalog.Derived(o.ID, o.Kind, o.Name, schema, o.Text))
	}
	return relations, reader.Damage()
}

func stateOf(p *catalogue.Progress) array.Value {
	if p.Inactive {
		return array.Value{Text: "inactive"}
	}
	return array.Value{Text: "active"}
}

func nullUnless(known bool, value array.Value) array.Value {
	if !known {
		return array.Value{Null: 1}
	}
	return value
}

// describeClock gives the present clock, which may be ahead of the stored one.
func (reader *Reader) describeClock(o *catalogue.Object) array.Value {
	clock, err := reader.presentClock(catalogue.Ref{Name: o.Name})
	return nullUnless(err == nil && clock != panes.NoClock, array.Value{Int: clock})
}

func (reader *Reader) describeStream(o *catalogue.Object, p *catalogue.Progress) []array.Value {
	kind, status := o.Kind, reader.Maintainer.Status(o)
	lag := status.Lag.Load()
	if o.IsSink() {
		kind, lag = "sink", unsent(p)
	} else if o.Kafka != "" {
		kind = "kafka"
	}
	fault := *status.fault.Load()
	return []array.Value{
		{Text: kind}, stateOf(p), {Int: p.RowsIn}, {Int: p.RowsSkipped}, reader.describeClock(o),
		nullUnless(o.Kafka != "", array.Value{Int: lag}), nullUnless(fault != "", array.Value{Text: fault}),
	}
}

func (reader *Reader) describeView(o *catalogue.Object, p *catalogue.Progress) []array.Value {
	var bytes int64
	counted := map[int64]bool{}
	for run := range p.AllRuns() {
		if !counted[run.ID] {
			bytes, counted[run.ID] = bytes+run.Bytes, true
		}
	}
	rate, cost := reader.planner(o).Seen()
	return []array.Value{
		stateOf(p), {Text: string(p.Plan)}, {Text: reader.engineOf(o, p)}, nullUnless(o.Range > 0, array.Value{Int: p.Slide}),
		{Int: p.RowsIn}, {Int: p.RowsLate}, reader.describeClock(o),
		{Float: rate}, {Float: cost.Seconds() * 1000}, {Int: bytes}, {Text: o.Text},
	}
}
