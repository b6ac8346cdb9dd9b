package genomics

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
)

// metadataKeyword names the operand that has the metadata, where no position is free for it.
const metadataKeyword = "metadata"

const ownMetadataHelp = "Unless they are given, the metadata are those of the dataset that the samples come from."

// metadata is an argument with a name and a value in each cell, for some sample.
type metadata struct {
	node plan.Node
	text string
	// sid, name and value are columns.
	sid, name, value int
	notices          *notice.Log
}

func bindMetadata(c *bind.Call, n syntax.Node) (metadata, error) {
	node, err := c.Array(n)
	if err != nil {
		return metadata{}, err
	}
	shape := node.Shape()
	md := metadata{node: node, text: bind.Excerpt(n), sid: columnNamed(shape, "sid"), name: shape.Index("name"), value: shape.Index("value"), notices: c.Notices}
	has := func(column int, t array.Type) bool { return column >= 0 && shape.Columns[column].Type == t }
	if !has(md.sid, array.Int64) || !has(md.name, array.String) || !has(md.value, array.String) {
		return md, c.Errorf(n, sqlerr.TypeMismatch, "expected metadata, with a sid and the strings name and value; got %s", md.text).
			WithHint("A dataset's metadata are in NAME_MD.")
	}
	return md, nil
}

// bindSamplesOn binds any array that has a sid, or the column that on: names. It returns that column and its samples too.
func bindSamplesOn(c *bind.Call, n syntax.Node) (input *bind.Tree, column int, samples bind.Samples, err error) {
	if input, err = c.Operand(n); err != nil {
		return nil, 0, samples, err
	}
	name := bind.Sid
	if on := c.Keyword("on"); on != nil {
		if name, err = c.Name(on); err != nil {
			return nil, 0, samples, err
		}
	}
	if column = bind.SidColumn(input.Node.Shape(), name); column < 0 {
		return nil, 0, samples, c.Errorf(n, sqlerr.TypeMismatch, "%s has no int64 dimension or attribute %s", bind.Excerpt(n), name)
	}
	samples, err = input.Samples(name)
	return input, column, samples, err
}

// bindSecondAsMetadata binds the metadata that may stand second among a call's arguments. If they are not given, they are those of the samples.
func bindSecondAsMetadata(c *bind.Call, input *bind.Tree, samples bind.Samples, isGiven bool) (metadata, error) {
	replaced := 0
	switch {
	case isGiven && !slices.Contains(samples.Former, c.Args[1].String()):
		return bindMetadata(c, c.Args[1])
	case isGiven:
		c.Notices.Inform(fmt.Sprintf("%s: the samples of %s are new, so they keep their own metadata and take none from %s. You can leave it out.",
			c.Syntax.Name, bind.Excerpt(c.Args[0]), bind.Excerpt(c.Args[1])))
		replaced = 1
	case samples.Metadata == nil:
		return metadata{}, errUnknownSamples(c, input).WithHint("Give their metadata as the second argument, as in " + c.Syntax.Name + "(A, NAME_MD, ...).")
	}
	supplied, err := c.SupplyAt(1, 1+replaced, samples.Metadata)
	if err != nil {
		return metadata{}, err
	}
	return bindMetadata(c, supplied)
}

func errUnknownSamples(c *bind.Call, input *bind.Tree) *sqlerr.Error {
	return c.Errorf(input.Syntax, sqlerr.BadArgument, "it is not known which dataset the samples of %s belong to", bind.Excerpt(input.Syntax))
}

// bindMetadataName binds an argument that must be the name of some metadata.
func bindMetadataName(c *bind.Call, n syntax.Node) (string, error) {
	name, ok := n.(*syntax.Name)
	if !ok {
		return "", c.Misuse(n, `expected a metadata name, such as cell or "File format"; got %s`, bind.Excerpt(n))
	}
	return metadataName(name), nil
}

// metadataName returns the name that an argument stands for. GMQL's names have dots.
func metadataName(n *syntax.Name) string {
	if n.Qualifier != "" {
		return n.Qualifier + "." + n.Name
	}
	return n.Name
}

// lookup plans the sids and values under one name, where the conditions hold too.
func (md metadata) lookup(name string, conditions ...where.Condition) *plan.Step {
	named := where.Condition{Column: md.name, Type: array.String, Texts: []string{name}}
	node := plan.Where(plan.Where(md.node, named), conditions...)
	return plan.Input(node, plan.Request{Columns: node.Shape().Set(md.sid, md.value)})
}

// pairBytes is about what it takes to hold a name and a value, besides their texts.
const pairBytes = 96

// joinedValues runs the lookup of a name, and returns each sample's values, sorted and joined by commas.
func (md metadata) joinedValues(r *exec.Run, name string, lookup *plan.Step, operator string) (map[int64]string, error) {
	memory, lists := r.Memory.Share(), map[int64][]string{}
	err := readAll(r, lookup, func(b *chunk.Batch) error {
		sids, values := &b.Cols[md.sid], &b.Cols[md.value]
		bytes := 0
		for i := range b.Len {
			if !sids.IsNull(i) && !values.IsNull(i) {
				lists[sids.Int(i)] = append(lists[sids.Int(i)], strings.Clone(values.Text(i)))
				bytes += pairBytes + len(values.Text(i))
			}
		}
		return insist(memory, int64(bytes), operator, "the values of "+name)
	})
	if err == nil && len(lists) == 0 {
		err = md.noteIfUnknown(r, name)
	}
	joined := make(map[int64]string, len(lists))
	for sid, list := range lists {
		slices.Sort(list)
		joined[sid] = strings.Join(list, ",")
	}
	return joined, err
}

// planPairs plans the pairs for which the conditions hold.
func (md metadata) planPairs(conditions ...where.Condition) *plan.Step {
	return plan.Input(plan.Where(md.node, conditions...), plan.Request{Columns: md.node.Shape().Set(md.sid, md.name, md.value)})
}

// readPairs runs the step of [metadata.planPairs]. It returns the pairs that have no null, in any order.
func (md metadata) readPairs(r *exec.Run, step *plan.Step, operator string) (pairs []metadataPair, err error) {
	memory := r.Memory.Share()
	err = readAll(r, step, func(b *chunk.Batch) error {
		sids, names, values := &b.Cols[md.sid], &b.Cols[md.name], &b.Cols[md.value]
		bytes := 0
		for i := range b.Len {
			if !sids.IsNull(i) && !names.IsNull(i) && !values.IsNull(i) {
				pairs = append(pairs, metadataPair{sids.Int(i), strings.Clone(names.Text(i)), strings.Clone(values.Text(i))})
				bytes += pairBytes + len(names.Text(i)) + len(values.Text(i))
			}
		}
		return insist(memory, int64(bytes), operator, "the metadata")
	})
	return pairs, err
}

// noteIfUnknown sends a notice if no sample has the name, as when it is misspelt.
func (md metadata) noteIfUnknown(r *exec.Run, name string) error {
	const mostCandidates = 10_000
	var known bool
	candidates := map[string]bool{}
	names := plan.Input(md.node, plan.Request{Columns: md.node.Shape().Set(md.name)})
	err := readAll(r, names, func(b *chunk.Batch) error {
		for i := range b.Len {
			other := b.Cols[md.name].Text(i)
			known = known || other == name
			if len(candidates) < mostCandidates && !candidates[other] {
				candidates[strings.Clone(other)] = true
			}
		}
		return nil
	})
	if err == nil && !known {
		suggestion := sqlerr.Suggest(name, slices.Sorted(maps.Keys(candidates)))
		md.notices.Doubt(strings.TrimSpace(fmt.Sprintf("no sample in %s has metadata named %q. %s", md.text, name, suggestion)))
	}
	return err
}

// readAll runs a step on all workers, and hands its batches to take one at a time, in any order.
func readAll(r *exec.Run, step *plan.Step, take exec.Emit) error {
	stream, err := step.Open(r)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	takeAlone := func(b *chunk.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		return take(b)
	}
	return r.Drain(stream, func(read exec.Reader) func(int) error {
		return func(part int) error { return read(part, takeAlone) }
	})
}
