package feeds

import (
	"context"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/afl/internal/views/analysis"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/sqlerr"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "subscribe(view or stream)",
		Help: "A query that does not end. For a stream, or row-by-row operators over one, it gives step and the attributes of each new row. " +
			"For a view it gives the cells, and then their changes. In psql, write COPY (subscribe(V)) TO STDOUT.",
		Example: "create stream S <k:int64, v:int64, ts:int64> with (time = ts); " +
			"create continuous view V as grouped_aggregate(S, sum(v) as s, k); show('subscribe(V)')",
		Traits: traits.Traits{Purity: traits.Stable, Endless: true, Division: traits.OnServer{}},
		Bind:   bindSubscribe,
	})
}

// subscription is the node of a query that does not end. Once open, it needs no snapshot.
type subscription struct {
	m *maintenance.Maintainer
	// binder has the statement's parameters.
	binder *bind.Binder
	// head is the expression that each new row passes through, and sourceShape the shape in which it sees the stream.
	head        *catalogue.Object
	definitions *catalogue.Catalogue
	sourceShape plan.Shape
	// owner is the object that the rows come from. With startsWithCells it is a view, whose present cells are sent first.
	owner           *catalogue.Object
	startsWithCells bool
}

func bindSubscribe(c *bind.Call) (plan.Node, error) {
	reader, b, call := maintenance.ReaderOf(c.Binder), c.Binder, c.Syntax
	if len(call.Args) != 1 {
		return nil, sqlerr.At(call.At, sqlerr.Syntax, "subscribe takes one view, stream, or head over a stream")
	}
	n, tree := subscription{m: reader.Maintainer, binder: b, definitions: reader.Catalogue, head: &catalogue.Object{Kind: "subscription to"}}, call.Args[0]
	if name, ok := tree.(*syntax.Name); ok && reader.Kind(name.Name) == catalogue.View {
		n.startsWithCells, tree = true, &syntax.Call{Name: catalogue.Changes, Args: call.Args, At: name.At}
	}
	if err := analysis.AnalyseHead(reader.Snapshot, b, n.head, tree); err != nil {
		return nil, err
	}
	n.head.Name, n.owner, n.sourceShape = n.head.Source.Name, reader.ByName[n.head.Source.Name], reader.SourceShape(n.head)
	return n, catalogue.CheckNames(call, n.attrs())
}

func (n subscription) attrs() []catalogue.Attribute {
	return append([]catalogue.Attribute{catalogue.IntAttribute("step")}, n.head.Attrs...)
}

// Shape is that of a dataframe, since rows of a subscription have no place.
func (n subscription) Shape() plan.Shape { return plan.NewDataframe(catalogue.ColumnsOf(n.attrs())) }

// Plan implements [plan.Node].
func (n subscription) Plan(plan.Request) *plan.Step {
	return &plan.Step{Label: "subscribe " + n.head.Text, Start: func(r *exec.Run) (exec.Stream, error) {
		sub := n.m.NewSubscriber(n.head, n.owner, n.startsWithCells)
		r.Defer(func() { sub.End(context.Canceled) })
		err := n.begin(r, sub)
		return exec.Stream{Parts: 1, NewReader: func() exec.Reader {
			return func(_ int, emit exec.Emit) error { return n.read(r, sub, emit) }
		}}, err
	}}
}

func (n subscription) begin(r *exec.Run, sub *maintenance.Subscriber) error {
	if hasBegun, err := sub.BeginOnFollower(r); hasBegun || err != nil {
		return err
	}
	if err := n.m.CatchUp(r.Context(), n.definitions, n.head.Source); err != nil {
		return err
	}
	_, err := n.m.Update(r.Context(), n.owner.Name, sub.Begin)
	return err
}

func (n subscription) read(r *exec.Run, sub *maintenance.Subscriber, emit exec.Emit) error {
	for {
		d, err := sub.Next(r)
		if err != nil {
			return err
		}
		if err := n.send(r, d, emit); err != nil {
			return err
		}
	}
}

func (n subscription) send(whole *exec.Run, d maintenance.Delivery, emit exec.Emit) error {
	if d.Snapshot == nil {
		d.Snapshot = n.m.DB().Snapshot()
	}
	defer d.Release()
	r := n.m.NewExecution(whole.Context())
	defer r.Close()
	reader, leading := n.m.At(d.Snapshot), []chunk.Vector{{}, {}, constant(d.Step)} // after a dataframe's dimensions
	numbered := func(b *chunk.Batch) error {
		return emit(&chunk.Batch{Len: b.Len, Cols: slices.Concat(leading, b.Cols)})
	}
	if d.Batches == nil {
		cells, err := reader.ReadView(reader.ByName[n.owner.Name], n.owner.Range, false)
		if err != nil {
			return err
		}
		leading = append(leading, constant(1))
		return maintenance.EachBatch(r, maintenance.SortedCells(cells), numbered)
	}
	for _, batch := range d.Batches {
		rows, _, err := maintenance.RunHead(r, n.binder.In(reader.Environment()), n.head, n.sourceShape, &batch.Rows)
		if err == nil && rows.Len > 0 {
			err = numbered(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func constant(value int64) chunk.Vector {
	return chunk.Vector{Type: array.Int64, Const: true, Ints: []int64{value}}
}
