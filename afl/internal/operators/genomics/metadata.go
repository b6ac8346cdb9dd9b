package genomics

import (
	"cmp"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "metadata(array [, on:b_sid] [, by:(name, ...)] [, metadata:MD] [, samples:ARRAY])",
		Help: "Lists the metadata of an array's samples, including samples that have no cell left in it. A sample with no metadata gets a " +
			"name, such as sample_1. With on:b_sid it lists the metadata of the samples in b_sid, and with by: those of the groups that by: " +
			"makes in region_cover and similar operators. The metadata and the samples are the array's own unless the keywords give others.",
		Example:  "metadata(samples(example(peaks), target = 'YY1'))",
		Keywords: []string{"on", "by", metadataKeyword, bind.RosterKeyword},
		Traits:   traits.Whole.WithSamples(traits.None),
		Bind:     bindMetadataList,
	})
}

// nameOfSample is the metadata name whose value names a sample.
const nameOfSample = "sample"

var metadataListShape = plan.NewShape(
	[]plan.Column{plan.Dimension(bind.Sid, 1, array.MaxCoordinate), plan.Dimension("n", 0, array.MaxCoordinate)},
	[]plan.Column{nullable("name", array.String), nullable("value", array.String)},
)

// metadataPair is one name and value of one sample.
type metadataPair struct {
	sid         int64
	name, value string
}

// metadataList is the node of metadata's result.
type metadataList struct {
	roster roster
	// md is nil if nothing is known of the samples.
	md *metadata
}

func bindMetadataList(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(1, 1); err != nil {
		return nil, err
	}
	input, _, samples, err := bindSamplesOn(c, c.Args[0])
	if err != nil {
		return nil, err
	}
	declareOwnMetadata(c)
	if c.Keyword("by") != nil {
		groups, err := bindGroups(c, input, samples)
		return groupList{groups}, err
	}
	if samples.Roster == nil && c.Keyword(bind.RosterKeyword) == nil {
		return nil, errUnknownSamples(c, input)
	}
	var n metadataList
	if n.md, err = bindMetadataKeyword(c, metadataKeyword, samples); err != nil {
		return nil, err
	}
	n.roster.node, n.roster.sid, err = c.RosterOf(samples)
	return n, err
}

// declareOwnMetadata says that the call's result is metadata, and so describes its own samples.
func declareOwnMetadata(c *bind.Call) {
	c.SetSamples(func() (bind.Samples, error) { return bind.Samples{Metadata: c.Written(), Roster: c.Written()}, nil })
}

// bindMetadataKeyword binds a keyword such as metadata:, which defaults to those of the samples. It returns nil if there are none.
func bindMetadataKeyword(c *bind.Call, keyword string, samples bind.Samples) (_ *metadata, err error) {
	n := c.Keyword(keyword)
	if n == nil && samples.Metadata != nil {
		n, err = c.Supply(keyword, samples.Metadata)
	}
	if n == nil {
		return nil, err
	}
	md, err := bindMetadata(c, n)
	return &md, err
}

func (n metadataList) Shape() plan.Shape {
	shape := metadataListShape.Clone()
	if listed := n.roster.node.Shape(); n.roster.sid < listed.Rank {
		shape.Columns[0].Low = min(1, listed.Columns[n.roster.sid].Low)
	} else {
		shape.Columns[0].Low = -array.MaxCoordinate
	}
	return shape
}

func (metadataList) CanOrder(order exec.Order) bool { return order.IsRowMajor(metadataListShape.Rank) }

func (n metadataList) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != 0 {
		return nil, false
	}
	n.roster = n.roster.where(c)
	return n, true
}

func (n metadataList) Plan(plan.Request) *plan.Step {
	step := &plan.Step{Label: "metadata", Inputs: []*plan.Step{n.roster.plan()}}
	if n.md != nil {
		step.Inputs = append(step.Inputs, n.md.planPairs())
	}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		sids, err := n.roster.sids(r, step.Inputs[0])
		if err != nil {
			return exec.Stream{}, err
		}
		var pairs []metadataPair
		if n.md != nil {
			pairs, err = n.md.readPairs(r, step.Replan(1, n.md.planPairs(where.OneOf(n.md.sid, sids))), "metadata")
		}
		return listPairs(withDefaultNames(pairs, sids)), err
	}
	return step
}

// withDefaultNames adds a name for each of the samples that has no pair.
func withDefaultNames(pairs []metadataPair, sids []int64) []metadataPair {
	described := map[int64]bool{}
	for _, pair := range pairs {
		described[pair.sid] = true
	}
	for _, sid := range sids {
		if !described[sid] {
			pairs = append(pairs, metadataPair{sid, nameOfSample, "sample_" + integer(sid).String()})
		}
	}
	return pairs
}

// listPairs sorts some pairs, and returns them as cells of metadataListShape.
func listPairs(pairs []metadataPair) exec.Stream {
	slices.SortFunc(pairs, func(a, b metadataPair) int {
		return cmp.Or(cmp.Compare(a.sid, b.sid), strings.Compare(a.name, b.name), strings.Compare(a.value, b.value))
	})
	cells := &chunk.Batch{Len: len(pairs), Cols: make([]chunk.Vector, len(metadataListShape.Columns))}
	for c, column := range metadataListShape.Columns {
		cells.Cols[c].Reset(column.Type, len(pairs))
	}
	sids, numbers, names, values := cells.Cols[0].Ints, cells.Cols[1].Ints, cells.Cols[2].Texts, cells.Cols[3].Texts
	for i, pair := range pairs {
		sids[i], numbers[i], names[i], values[i] = pair.sid, 0, pair.name, pair.value
		if i > 0 && sids[i-1] == pair.sid {
			numbers[i] = numbers[i-1] + 1
		}
	}
	return exec.Of(cells)
}
