package genomics

import (
	"strings"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
)

func init() {
	bind.Register(bind.Operator{
		Signature: "with_meta(array [, metadata], name... [, on:b_sid])",
		Help: "Appends the named metadata of each cell's sample, as strings, to any array with a sid. Several values are sorted and joined by " +
			"commas, and a missing one is null. With on:b_sid it appends the metadata of the sample in b_sid, as b_NAME. " + ownMetadataHelp,
		Example:  "with_meta(aggregate(example(peaks), count(*), sid), cell)",
		Keywords: []string{"on"},
		Traits:   traits.Divided(traits.CellByCell{ProbesOthers: true}, traits.Cost{Nanos: 2}).WithSamples(traits.First),
		Bind:     bindWithMeta,
	})
}

type withMeta struct {
	shape plan.Shape
	input plan.Node
	sid   int
	md    metadata
	names []string
}

func bindWithMeta(c *bind.Call) (plan.Node, error) {
	if err := c.Arity(2, bind.Many); err != nil {
		return nil, err
	}
	input, sid, samples, err := bindSamplesOn(c, c.Args[0])
	if err != nil {
		return nil, err
	}
	args, hasMetadata := c.Args[1:], isMetadataArray(c, c.Args[1])
	if hasMetadata {
		if err := c.Arity(3, bind.Many); err != nil {
			return nil, err
		}
		args = args[1:]
	}
	md, err := bindSecondAsMetadata(c, input, samples, hasMetadata)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(args))
	for i, arg := range args {
		if names[i], err = bindMetadataName(c, arg); err != nil {
			return nil, err
		}
	}
	// A partner's metadata are named as its other columns are: b_cell, for b_sid.
	prefix, _, _ := strings.Cut(input.Node.Shape().Columns[sid].Name, bind.Sid)
	if prefix != partnerPrefix {
		prefix = ""
	}
	return newWithMeta(input.Node, sid, md, names, prefix), nil
}

// isMetadataArray tells the array of metadata from the first of their names.
func isMetadataArray(c *bind.Call, n syntax.Node) bool {
	name, isName := n.(*syntax.Name)
	if !isName {
		_, isLiteral := n.(*syntax.Literal)
		return !isLiteral
	}
	if table, stored := c.Snapshot.Table(name.Name); stored && plan.ShapeOf(table.Schema).Index("value") >= 0 {
		return true
	}
	_, isDerived := c.DerivedName(name)
	return isDerived || c.IsGiven(n) || strings.HasSuffix(name.Name, region.MetadataOf("")) || strings.HasSuffix(name.Name, region.RegionsOf(""))
}

func newWithMeta(input plan.Node, sid int, md metadata, names []string, prefix string) withMeta {
	n := withMeta{shape: input.Shape().Clone(), input: input, sid: sid, md: md, names: names}
	for _, name := range names {
		n.shape.Columns = append(n.shape.Columns, plan.Column{Name: prefix + name, Type: array.String, Nullable: true, OfSample: true})
	}
	named := n.shape.Disambiguated()
	for i, column := range n.shape.Columns[:n.width()] { // the input's columns keep their names, even if those repeat
		if named.Columns[i].Name != column.Name {
			named.Columns[i] = column
		}
	}
	n.shape = named
	return n
}

// width returns the number of the input's columns.
func (n withMeta) width() int { return len(n.input.Shape().Columns) }

func (n withMeta) Shape() plan.Shape { return n.shape }

func (n withMeta) CanOrder(order exec.Order) bool {
	order, ok := order.Renumbered(plan.Span(0, n.width()))
	return ok && plan.CanOrder(n.input, order)
}

func (n withMeta) Push(c where.Condition) (_ plan.Node, ok bool) {
	if c.Column < n.width() {
		n.input, ok = plan.Push(n.input, c)
	}
	return n, ok
}

func (n withMeta) Plan(want plan.Request) *plan.Step {
	width := n.width()
	input := plan.Input(n.input, plan.Request{Columns: want.Columns[:width].With(n.sid), Order: want.Order})
	step := &plan.Step{Label: "with_meta", Inputs: []*plan.Step{input}}
	wanted := want.Columns[width:].List()
	for _, name := range wanted {
		step.Label += " " + n.names[name]
		step.Inputs = append(step.Inputs, n.md.lookup(n.names[name]))
	}
	step.Start = func(r *exec.Run) (_ exec.Stream, err error) {
		values := make([]map[int64]string, len(wanted))
		for i, name := range wanted {
			if values[i], err = n.md.joinedValues(r, n.names[name], step.Inputs[1+i], "with_meta"); err != nil {
				return exec.Stream{}, err
			}
		}
		in, err := input.Open(r)
		return in.Through(func() exec.Stage {
			out := chunk.Batch{Cols: make([]chunk.Vector, len(n.shape.Columns))}
			return func(in *chunk.Batch, emit exec.Emit) error {
				out.Len = in.Len
				copy(out.Cols, in.Cols)
				for i, name := range wanted {
					lookUp(&out.Cols[width+name], values[i], &in.Cols[n.sid], in.Len)
				}
				return emit(&out)
			}
		}), err
	}
	return step
}

// lookUp fills dst with the value of each of n samples.
func lookUp(dst *chunk.Vector, values map[int64]string, sids *chunk.Vector, n int) {
	if sids.Const {
		n = 1
	}
	dst.Reset(array.String, n)
	dst.Const = sids.Const
	var value string
	var has bool
	for i, sid := range sids.Ints[:n] {
		if i == 0 || sid != sids.Ints[i-1] {
			value, has = values[sid]
		}
		dst.Texts[i] = value
		if !has || sids.IsNull(i) {
			dst.SetNull(i, 0)
		}
	}
}
