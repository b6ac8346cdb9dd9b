package genomics

import (
	"maps"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "sample_table(dataset [, name...])",
		Help: "Gives a cell for each sample of a dataset, with an attribute for each metadata name, as with_meta would. " +
			"Unless names are listed it has all of them, sample first. A view must list them.",
		Example: "store_dataset(example(peaks), DS); sample_table(DS)",
		Traits:  traits.Whole.WithSamples(traits.None),
		Bind:    bindSampleTable,
	})
}

func bindSampleTable(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, bind.Many); err != nil {
		return nil, err
	}
	source, err := bindDatasetMetadata(c)
	if err != nil {
		return nil, err
	}
	md, err := bindMetadata(c, source)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(c.Args)-1)
	for i, arg := range c.Args[1:] {
		if names[i], err = bindMetadataName(c, arg); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		if names, err = allMetadataNames(c, source); err != nil {
			return nil, err
		}
	}
	c.SetSamples(func() (bind.Samples, error) { return bind.Samples{Metadata: source, Roster: source}, nil })
	return newWithMeta(sampleList{roster{md.node, md.sid}}, 0, md, names, ""), nil
}

// bindDatasetMetadata returns the array of metadata that the first argument means. That is DS_MD for any of DS, DS_RD and DS_MD.
func bindDatasetMetadata(c *bind.Call) (syntax.Node, error) {
	name, err := c.Name(c.Args[0])
	if err != nil {
		return nil, err
	}
	metadata := region.MetadataOf(datasetNamed(c, name))
	if metadata == name || c.IsGiven(c.Args[0]) {
		return c.Args[0], nil
	}
	return c.SupplyAt(0, 1, &syntax.Name{Name: metadata, At: c.Args[0].Pos()})
}

// allMetadataNames reads the names from the stored array while binding, since they decide the result's shape.
func allMetadataNames(c *bind.Call, source syntax.Node) ([]string, error) {
	if err := c.Impure("sample_table without a list of names", traits.Stable); err != nil {
		return nil, err
	}
	table, err := c.Table(source)
	if err != nil {
		return nil, err
	}
	cells, err := table.At(0)
	if err != nil {
		return nil, err
	}
	shape := plan.ShapeOf(table.Schema)
	column, names := shape.Index("name"), map[string]bool{nameOfSample: true}
	scan := cells.Scan(store.ScanOptions{Columns: shape.Set(column), Threads: 1, Context: c.Context})
	read := scan.NewReader()
	for part := 0; part < scan.Parts && err == nil; part++ {
		err = read(part, func(b *chunk.Batch) error {
			for i := range b.Len {
				if name := b.Cols[column].Text(i); name != "" && !names[name] {
					names[strings.Clone(name)] = true
				}
			}
			if len(names) > expr.MaxAttributes {
				return c.Errorf(source, sqlerr.OverLimit, "%s has more than %d names, which is the limit of attributes", source, expr.MaxAttributes).
					WithHint("List the names that you want.")
			}
			return nil
		})
	}
	delete(names, nameOfSample)
	return append([]string{nameOfSample}, slices.Sorted(maps.Keys(names))...), err
}

// sampleList is the node that has a cell, and no attribute, for each sample on a roster.
type sampleList struct{ roster roster }

func (sampleList) Shape() plan.Shape {
	return plan.NewShape([]plan.Column{plan.Dimension(bind.Sid, 1, array.MaxCoordinate)})
}

func (sampleList) CanOrder(order exec.Order) bool { return order.IsRowMajor(1) }

func (n sampleList) Plan(plan.Request) *plan.Step {
	input := n.roster.plan()
	return &plan.Step{Label: "list the samples", Inputs: []*plan.Step{input}, Start: func(r *exec.Run) (exec.Stream, error) {
		sids, err := n.roster.sids(r, input)
		return exec.Of(&chunk.Batch{Len: len(sids), Cols: []chunk.Vector{integers(sids)}}), err
	}}
}
