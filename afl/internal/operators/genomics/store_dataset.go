package genomics

import (
	"maps"
	"slices"
	"sync"

	"arrayd/afl/internal/ingest/dataset"
	"arrayd/afl/internal/ingest/write"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "store_dataset(regions [, metadata], name)",
		Help: "Stores the regions as NAME_RD and the metadata of their samples as NAME_MD, in one commit. An existing dataset gets a new version. " +
			ownMetadataHelp,
		Example: "store_dataset(filter(example(peaks), sid = 2), KEPT); scan(KEPT_MD)",
		Traits:  traits.Traits{Purity: traits.Writes, Division: traits.OnServer{}, Cost: traits.Cost{Nanos: 50}},
		Command: bindStoreDataset,
	})
}

func bindStoreDataset(c *bind.Call) (*bind.Command, error) {
	a, err := bindFirst(c, 2, 3)
	if err != nil {
		return nil, err
	}
	samples, err := a.tree.Samples(bind.Sid)
	if err != nil {
		return nil, err
	}
	if samples.Metadata == nil { // The new dataset needs only a name for each sample.
		samples.Metadata = callOf(c, "metadata", samples.Roster)
	}
	md, err := bindSecondAsMetadata(c, a.tree, samples, len(c.Args) == 3)
	if err != nil {
		return nil, err
	}
	name, arrays, err := datasetArrays(c, c.Args[len(c.Args)-1])
	if err != nil {
		return nil, err
	}
	dataset.DoubtName(c.Snapshot, name, c.Notices)
	// The attributes take nulls, as a loaded dataset's do, so that files can be appended.
	shape := a.resultShape(a.shape().Attrs())
	for i := range shape.Attrs() {
		shape.Attrs()[i].Nullable = true
	}
	for i, shape := range []plan.Shape{shape, hashed{md}.Shape()} {
		if table, exists := c.Snapshot.Table(arrays[i]); exists {
			if err := write.CheckFit(shape, table); err != nil {
				return nil, err
			}
		}
	}
	regions := plan.Relabel(a.node, shape)
	return &bind.Command{Targets: arrays, Source: regions, Run: func(r *exec.Run, txn *store.Txn) (bind.Outcome, error) {
		return keepingSids(txn, name, func() (bind.Outcome, error) {
			noted := &notingSids{Node: regions, sids: map[int64]bool{}}
			first, err := write.Node(r, txn, arrays[0], store.Replace, noted)
			if err != nil {
				return bind.Outcome{}, err
			}
			md.node = plan.Where(md.node, where.OneOf(md.sid, slices.Collect(maps.Keys(noted.sids))))
			second, err := write.Node(r, txn, arrays[1], store.Replace, hashed{md})
			return write.Outcome(first, second), err
		})
	}}, nil
}

// notingSids is regions whose samples are noted as they pass, which spares computing them twice.
type notingSids struct {
	plan.Node
	mu   sync.Mutex
	sids map[int64]bool
}

func (n *notingSids) CanOrder(order exec.Order) bool { return plan.CanOrder(n.Node, order) }

func (n *notingSids) Plan(want plan.Request) *plan.Step {
	note := func(in *chunk.Batch, emit exec.Emit) error {
		n.mu.Lock()
		for from := range runsOf(in, region.Sid) {
			n.sids[in.Cols[region.Sid].Int(from)] = true
		}
		n.mu.Unlock()
		return emit(in)
	}
	return plan.Streaming("note the samples", n.Node.Plan(want), func() exec.Stage { return note })
}

// hashed is any metadata in the shape of a dataset's, less the pairs with a null.
type hashed struct{ metadata }

func (hashed) Shape() plan.Shape { return plan.ShapeOf(array.MetadataSchema()) }

func (n hashed) Plan(plan.Request) *plan.Step {
	input := plan.Input(n.node, plan.Request{Columns: n.node.Shape().Set(n.sid, n.name, n.value)})
	return plan.Streaming("hash the metadata", input, func() exec.Stage { return n.hash })
}

func (n hashed) hash(in *chunk.Batch, emit exec.Emit) error {
	types := array.MetadataSchema().Types()
	out := chunk.Batch{Cols: make([]chunk.Vector, len(types))}
	for c, t := range types {
		out.Cols[c].Reset(t, 0)
	}
	for i := range in.Len {
		name, value := in.Cols[n.name].Value(i), in.Cols[n.value].Value(i)
		if name.Null != 0 || value.Null != 0 {
			continue
		}
		nid1, nid2 := array.Hash(name.Text)
		vid1, vid2 := array.Hash(value.Text)
		for c, v := range []array.Value{in.Cols[n.sid].Value(i), integer(nid1), integer(nid2), integer(vid1), integer(vid2), name, value} {
			out.Cols[c].AppendValue(v)
		}
		out.Len++
	}
	return exec.EmitAll(&out, new(chunk.Batch), emit)
}
