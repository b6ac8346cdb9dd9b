package bind

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Sid is the name of the column that numbers a result's own samples.
const Sid = "sid"

// RosterKeyword names the operand that lists samples, in any operator that needs one.
const RosterKeyword = "samples"

// Samples says whose samples a column numbers, as AFL that an operator can supply to its own call. For
//
//	region_map(GENES_RD, filter(samples(PEAKS_RD, cell = 'K562'), score > 500))
//
// the metadata are PEAKS_MD, and the roster is samples(PEAKS_MD, PEAKS_MD, cell = 'K562'). So a sample
// of K562 is on the roster even if the filter leaves it no region.
type Samples struct {
	// Metadata describes the samples, and perhaps others too. It is nil if nothing is known of them.
	Metadata syntax.Node
	// Roster is an array that has a cell with the sid of each sample that the result stands for.
	// It is nil only for a column other than sid, of which nothing is known.
	Roster syntax.Node
	// Former has the text of the metadata from whose samples these were made, as by pooling. They no longer apply.
	Former []string
}

// Renumbers is for an operator that gives a dimension other coordinates. If that is sid, they no longer number the same samples.
func (c *Call) Renumbers(dimension plan.Column) {
	if dimension.Name == Sid {
		c.Traits.Samples = traits.None
	}
}

// SetSamples is for an operator whose samples are not simply those that its traits name. They are worked out only when asked for.
func (c *Call) SetSamples(find func() (Samples, error)) { c.tree.findSamples = find }

// Samples returns the samples that the named column of t's result numbers.
func (t *Tree) Samples(column string) (Samples, error) {
	if column != Sid {
		return t.partners(column)
	}
	if t.samples == nil {
		samples, err := t.ownSamples()
		if err != nil {
			return samples, err
		}
		t.samples = &samples
	}
	return *t.samples, nil
}

func (t *Tree) ownSamples() (Samples, error) {
	switch {
	case t.findSamples != nil:
		return t.findSamples()
	case t.Reads != nil && t.Reads.Syntax == t.Syntax:
		return t.namedSamples()
	}
	var inherited []Samples
	for i, operand := range t.Operands {
		if !t.Traits.Samples.Has(i) || !operand.has(Sid) {
			continue
		}
		theirs, err := operand.Samples(Sid)
		if err != nil {
			return theirs, err
		}
		inherited = append(inherited, theirs)
	}
	if len(inherited) == 0 || t.computesSid() {
		return Samples{Roster: t.Syntax}, nil
	}
	samples := inherited[0]
	if t.Traits.ChoosesSamples || len(inherited) > 1 {
		samples.Roster = t.Syntax
	}
	for _, other := range inherited[1:] {
		switch {
		case other.Metadata == nil:
		case samples.Metadata == nil:
			samples.Metadata = other.Metadata
		case samples.Metadata.String() != other.Metadata.String():
			return Samples{Roster: t.Syntax}, nil
		}
	}
	return samples, nil
}

// Superseded returns the [Samples.Former] of samples that are made from these.
func (s Samples) Superseded() []string {
	if s.Metadata == nil {
		return s.Former
	}
	return append(slices.Clip(s.Former), s.Metadata.String())
}

// SidColumn returns the int64 column that a name such as sid means in an expression, or -1.
func SidColumn(shape plan.Shape, name string) int {
	if found := Matches(shape, &syntax.Name{Name: name}); len(found) > 0 && shape.Columns[found[0]].Type == array.Int64 {
		return found[0]
	}
	return -1
}

func (t *Tree) has(column string) bool { return SidColumn(t.Node.Shape(), column) >= 0 }

// computesSid reports whether the samples have been given new numbers, as by apply(A, sid, sid + 100).
func (t *Tree) computesSid() bool {
	shape := t.Node.Shape()
	sid := SidColumn(shape, Sid)
	return sid >= shape.Rank && shape.Columns[sid].Computed && !shape.Columns[sid].CopiesDimension
}

// partners follows a column such as b_sid down to the operator that made it.
func (t *Tree) partners(column string) (Samples, error) {
	definition, err := t.definition()
	if err != nil {
		return Samples{}, err
	}
	if definition != nil {
		return definition.partners(column)
	}
	maker := -1
	for i, operand := range t.Operands {
		// An operator with partners renames the columns that it takes from them.
		if t.Traits.Partners.Has(i) {
			maker = i
		} else if operand.has(column) {
			return operand.partners(column)
		}
	}
	if maker < 0 || !strings.HasPrefix(column, "b_"+Sid) {
		return Samples{}, nil
	}
	return t.Operands[maker].Samples(Sid)
}

// definition returns the expression of the view that t names, or nil.
func (t *Tree) definition() (*Tree, error) {
	if name, ok := t.binder.DerivedName(t.Syntax); ok && t.Reads != nil {
		return t.binder.Derived.Definition(name)
	}
	return nil, nil
}

// namedSamples returns the samples of a stored array or a view.
func (t *Tree) namedSamples() (Samples, error) {
	name := t.Reads.Name
	if strings.HasSuffix(name, region.MetadataOf("")) {
		return Samples{Metadata: t.Syntax, Roster: t.Syntax}, nil
	}
	if dataset, ok := strings.CutSuffix(name, region.RegionsOf("")); ok {
		if metadata := t.datasetMetadata(region.MetadataOf(dataset)); metadata != nil {
			return Samples{Metadata: metadata, Roster: metadata}, nil
		}
	}
	definition, err := t.definition()
	if definition == nil || !definition.has(Sid) {
		return Samples{Roster: t.Syntax}, err
	}
	samples, err := definition.Samples(Sid)
	if samples.Roster == definition.Syntax {
		samples.Roster = t.Syntax // Reading the view is cheaper than computing it.
	}
	return samples, err
}

// datasetMetadata returns the named metadata as they were when the version that t reads was made, or nil if there are none.
func (t *Tree) datasetMetadata(name string) syntax.Node {
	latest := &syntax.Name{Name: name, At: t.Syntax.Pos()}
	table, stored := t.binder.Snapshot.Table(name)
	if !stored {
		if _, isDerived := t.binder.DerivedName(latest); isDerived {
			return latest
		}
		return nil
	}
	scan, isScan := t.Node.(*plan.Scan)
	if _, versioned := t.Syntax.(*syntax.Version); !versioned || !isScan {
		return latest
	}
	versions := scan.Table.Versions()
	at := slices.IndexFunc(versions, func(v store.Version) bool { return v.Number == scan.Cells.Version() })
	if at < 0 || len(table.Versions()) == 0 {
		return latest
	}
	// The two versions of one commit are made a moment apart, in either order.
	apart := func(v store.Version) time.Duration { return v.Time.Sub(versions[at].Time).Abs() }
	nearest := slices.MinFunc(table.Versions(), func(a, b store.Version) int { return cmp.Compare(apart(a), apart(b)) })
	return &syntax.Version{Array: name, Version: &syntax.Literal{Value: array.Value{Type: array.Int64, Int: nearest.Number}}, At: latest.At}
}

// Roster binds the array that lists an operand's samples, and returns its sid column too. It is the
// keyword argument samples: if there is one. The operator must list [RosterKeyword] among its keywords.
func (c *Call) Roster(of *Tree) (node plan.Node, sid int, err error) {
	samples, err := of.Samples(Sid)
	if err != nil {
		return nil, 0, err
	}
	return c.RosterOf(samples)
}

// RosterOf is [Call.Roster] for samples that have been found already.
func (c *Call) RosterOf(samples Samples) (node plan.Node, sid int, err error) {
	return c.RosterUnder(RosterKeyword, samples)
}

// RosterUnder is [Call.RosterOf] with another keyword, for an operator that has two rosters.
func (c *Call) RosterUnder(keyword string, samples Samples) (node plan.Node, sid int, err error) {
	n := c.Keyword(keyword)
	if n == nil {
		if n, err = c.Supply(keyword, samples.Roster); err != nil {
			return nil, 0, err
		}
	}
	if node, err = c.Array(n); err != nil {
		return nil, 0, err
	}
	if sid = SidColumn(node.Shape(), Sid); sid < 0 {
		return nil, 0, c.Errorf(n, sqlerr.TypeMismatch, "%s has no int64 dimension or attribute sid, so it lists no samples", Excerpt(n))
	}
	return node, sid, nil
}
