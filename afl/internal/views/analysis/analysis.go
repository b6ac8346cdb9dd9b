// Package analysis takes a continuous expression apart into source, head, core and tail, and finds what
// it depends on. The package views has a worked example.
//
// It walks the tree that the binder returns and reads each operator's traits, so it knows no operator by
// name. It reads no cells and changes nothing but the [catalogue.Object] that it is given.
package analysis

import (
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/array"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

// analyser finds the [catalogue.Split] of an expression by walking its bound tree.
type analyser struct {
	*catalogue.Snapshot
	o *catalogue.Object
	// stream is the level that names a stream, if any does.
	stream *bind.Tree
	// changing lists, from left to right, the levels that read an array or a view whose cells may change.
	changing []*bind.Tree
	// levels is the chain from the source, at 0, up to the whole expression.
	levels []*bind.Tree
}

// Analyse checks an expression and sets o's text, split and attributes.
func Analyse(s *catalogue.Snapshot, b *bind.Binder, o *catalogue.Object, expression syntax.Node) error {
	whole, err := b.ForContinuous().Array(expression)
	if err != nil {
		return err
	}
	expression = whole.Syntax // It names every array that the view depends on, even those that the user left out.
	shape := whole.Node.Shape()
	o.Text, o.Split, o.Attrs = expression.String(), catalogue.Split{}, catalogue.AttributesOf(shape.Pick(StreamedColumns(shape)))
	a := &analyser{Snapshot: s, o: o}
	if err := a.findDependencies(whole); err != nil {
		return err
	}
	source := a.chooseSource(whole)
	a.levels = whole.Chain(source.Syntax)
	o.Path, _ = syntax.PathTo(expression, source.Syntax)
	o.Levels = syntax.Descend(expression, o.Path)
	if err := a.findHead(); err != nil {
		return err
	}
	a.findCore()
	a.classifyInputs()
	return nil
}

// StreamedColumns returns the columns of a result that its output streams carry. It leaves out the dimensions that only
// number the cells, such as row_no, or the i of a total.
func StreamedColumns(shape plan.Shape) []int {
	return slices.DeleteFunc(shape.Shown(), func(i int) bool {
		c := shape.Columns[i]
		ofTotal := c.Name == "i" && c.Low == 0 && c.High == 0 && c.Chunk == 1
		return i < shape.Rank && (ofTotal || c.Name == catalogue.RowNo || c.Name == "instance_id" || c.Name == "value_no")
	})
}

// findDependencies notes every array and object that a level or any within it names.
func (a *analyser) findDependencies(level *bind.Tree) (err error) {
	stream, isStream := level.Node.(placeholder)
	switch {
	case isStream && len(level.Operands) == 0:
		err = a.useStream(level, stream.source)
	case level.Reads != nil:
		var changes bool
		changes, err = a.use(*level.Reads)
		if changes {
			a.changing = append(a.changing, level)
		}
	}
	if err != nil {
		return err
	}
	for _, operand := range level.Operands {
		if err := a.findDependencies(operand); err != nil {
			return err
		}
	}
	for _, consulted := range level.Consults {
		if _, err := a.use(consulted); err != nil {
			return err
		}
	}
	return nil
}

func (a *analyser) useStream(level *bind.Tree, ref catalogue.Ref) error {
	if a.stream != nil {
		return sqlerr.At(level.Syntax.Pos(), sqlerr.Unsupported, "an expression may name one stream, once; got %s and %s", a.stream.Syntax, level.Syntax).
			WithHint("Make a windowed view of each, and join the views.")
	}
	a.stream, a.o.Source, a.o.Streamed, a.o.SourceAttrs = level, ref, true, len(a.AttrsOf(ref))
	_, err := a.use(bind.Reference{Syntax: level.Syntax, Name: ref.Name, SchemaOnly: true})
	return err
}

// use records that the expression depends on an array or an object. It reports whether the expression reads cells there
// that may change, as it does not from a schema or a pinned version.
func (a *analyser) use(r bind.Reference) (changes bool, err error) {
	changes = !r.SchemaOnly
	if version, ok := r.Syntax.(*syntax.Version); ok {
		if err := a.pin(version); err != nil {
			return false, err
		}
		changes = false
	}
	table, stored := a.Arrays.Table(r.Name)
	used := a.ByName[r.Name]
	switch {
	case used != nil:
		a.o.Depth = max(a.o.Depth, used.Depth)
	case r.Name == array.Chromosomes && changes: // the first load of a dataset stores it, if it is not stored yet
	case !stored || r.Name == array.Chromosomes:
		return false, nil
	case table.Temp:
		return false, sqlerr.At(r.Syntax.Pos(), sqlerr.Unsupported, "%s is a temp array, which loses its cells with no commit that a view could follow", r.Name)
	}
	if !slices.Contains(a.o.Uses, r.Name) {
		a.o.Uses = append(a.o.Uses, r.Name)
	}
	return changes, nil
}

// pin notes a version that must not be removed while the expression is in use.
func (a *analyser) pin(n *syntax.Version) error {
	number, ok := n.Version.(*syntax.Literal)
	if !ok || number.Value.Type != array.Int64 {
		return sqlerr.At(n.At, sqlerr.Unsupported, "a continuous expression must name a version by its number")
	}
	if a.o.Pins == nil {
		a.o.Pins = map[string]int64{}
	}
	if least, ok := a.o.Pins[n.Array]; !ok || number.Value.Int < least {
		a.o.Pins[n.Array] = number.Value.Int
	}
	return nil
}

// chooseSource returns the level whose changes the view follows. That is the stream if there is one. Otherwise it is the
// array that an operator takes sample by sample, as region_map does, or else the leftmost array. If nothing can change,
// it is the whole expression.
func (a *analyser) chooseSource(whole *bind.Tree) *bind.Tree {
	if a.stream != nil {
		return a.stream
	}
	if len(a.changing) == 0 {
		return whole
	}
	source := a.changing[0]
	if samples := firstSampleBySample(whole); samples != nil {
		source = a.changing[max(0, slices.IndexFunc(a.changing, func(level *bind.Tree) bool { return contains(samples, level) }))]
	}
	a.o.Source.Name = source.Reads.Name
	_, a.o.FollowsArray = a.Arrays.Table(source.Reads.Name)
	return source
}

// firstSampleBySample returns the first operand within a tree that its operator takes sample by sample, or nil.
func firstSampleBySample(whole *bind.Tree) *bind.Tree {
	for level := range whole.All() {
		for i, operand := range level.Operands {
			if level.Traits.SampleBySample.Has(i) {
				return operand
			}
		}
	}
	return nil
}

func contains(outer, inner *bind.Tree) bool { return outer.Chain(inner.Syntax) != nil }

// towardsSource returns the operand of the operator at a level that leads to the source.
func (a *analyser) towardsSource(level int) traits.Operands {
	return traits.Operand(slices.Index(a.levels[level].Operands, a.levels[level-1]))
}

// findHead counts the operators above the source that take its cells row by row.
func (a *analyser) findHead() error {
	for level := 1; level < len(a.levels); level++ {
		operator, side := a.levels[level], a.towardsSource(level)
		if a.o.Streamed && operator.Traits.Padded&side != traits.None {
			return sqlerr.At(operator.Syntax.Pos(), sqlerr.Unsupported, "%s: an outer join may preserve only the side of the stream", operator.Operator())
		}
		if operator.Traits.RowByRow&side == traits.None {
			break
		}
		a.o.Head = level
	}
	return nil
}

// findCore decides whether the operator that follows the head is a core, whose states are stored. Over arrays the states
// must merge in any order, since a commit may change cells anywhere.
func (a *analyser) findCore() {
	o, top := a.o, len(a.levels)-1
	if o.Head == top {
		return
	}
	next := a.levels[o.Head+1]
	core, decomposes := next.Decompose(plan.Storage)
	decomposes = decomposes && !core.States.Obsolete
	switch {
	case o.Streamed:
		o.Core = decomposes
	case decomposes && !core.States.Ordered && !next.Combines:
		o.Core = true
	case o.FollowsArray && next.Traits.SampleBySample&a.towardsSource(o.Head+1) != traits.None && a.headKeepsSamples():
		o.Head, o.BySample = o.Head+1, true
	default: // the expression has no incremental form, so all of it is computed in each commit
		o.Head, o.FollowsArray = top, false
	}
}

// headKeepsSamples reports whether the head's first dimension is the source's sid.
func (a *analyser) headKeepsSamples() bool {
	for level := 1; level <= a.o.Head; level++ {
		if a.towardsSource(level) != traits.First {
			return false
		}
	}
	return a.levels[0].Node.Shape().Columns[region.Sid].Name == "sid"
}

// classifyInputs sorts the arrays that may change, other than a followed source, into side inputs, on which the stored
// state depends, and tail inputs, which matter only when the view is read.
func (a *analyser) classifyInputs() {
	o := a.o
	for _, level := range a.changing {
		switch {
		case level == a.levels[0] && o.FollowsArray:
		case contains(a.levels[o.StoredLevel()], level):
			o.SideInputs = append(o.SideInputs, level.Reads.Name)
		default:
			o.TailInputs = append(o.TailInputs, level.Reads.Name)
		}
	}
}
