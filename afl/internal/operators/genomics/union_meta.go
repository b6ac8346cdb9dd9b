package genomics

import (
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/chunk/where"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "union_meta(first, second [, metadata:MD] [, b_metadata:MD])",
		Help: "Lists the metadata of the samples of region_union(first, second), under the sids that they have there. with_meta, " +
			"store_dataset and export use it automatically.",
		Example:  "union_meta(samples(example(peaks), target = 'YY1'), samples(example(peaks), cell = 'K562'))",
		Keywords: []string{metadataKeyword, partnerPrefix + metadataKeyword},
		Traits:   traits.Whole.WithSamples(traits.None),
		Bind:     bindUnionMeta,
	})
}

// unionMeta has the first operand at 0 and the second at 1.
type unionMeta struct {
	regions [2]operand
	// metadata has nil for samples of which nothing is known.
	metadata [2]*metadata
}

func bindUnionMeta(c *bind.Call) (_ plan.Node, err error) {
	var n unionMeta
	if n.regions[0], n.regions[1], err = bindTwo(c, 2); err != nil {
		return nil, err
	}
	for side, keyword := range []string{metadataKeyword, partnerPrefix + metadataKeyword} {
		samples, err := n.regions[side].tree.Samples(bind.Sid)
		if err != nil {
			return nil, err
		}
		if n.metadata[side], err = bindMetadataKeyword(c, keyword, samples); err != nil {
			return nil, err
		}
	}
	declareOwnMetadata(c)
	return n, nil
}

func (unionMeta) Shape() plan.Shape {
	shape := metadataListShape.Clone()
	shape.Columns[0].Low = -array.MaxCoordinate
	return shape
}

func (unionMeta) CanOrder(order exec.Order) bool { return order.IsRowMajor(metadataListShape.Rank) }

func (n unionMeta) Plan(plan.Request) *plan.Step {
	step := &plan.Step{Label: "union_meta", Inputs: []*plan.Step{planSids(n.regions[0].node), planSids(n.regions[1].node)}}
	var lookups [2]int // places among the inputs
	for side, md := range n.metadata {
		if md != nil {
			lookups[side], step.Inputs = len(step.Inputs), append(step.Inputs, md.planPairs())
		}
	}
	step.Start = func(r *exec.Run) (_ exec.Stream, err error) {
		var sids [2][]int64
		for side := range sids {
			if sids[side], err = sidsOf(r, step.Inputs[side]); err != nil {
				return exec.Stream{}, err
			}
		}
		raise, err := unionRaise(sids[0], sids[1], n.regions[0], n.regions[1])
		if err != nil {
			return exec.Stream{}, err
		}
		var all []metadataPair
		for side, md := range n.metadata {
			var pairs []metadataPair
			if md != nil {
				if pairs, err = md.readPairs(r, step.Replan(lookups[side], md.planPairs(where.OneOf(md.sid, sids[side]))), "union_meta"); err != nil {
					return exec.Stream{}, err
				}
			}
			for i := range pairs {
				pairs[i].sid += int64(side) * raise
			}
			for i := range sids[side] {
				sids[side][i] += int64(side) * raise
			}
			all = append(all, withDefaultNames(pairs, sids[side])...)
		}
		return listPairs(all), nil
	}
	return step
}
