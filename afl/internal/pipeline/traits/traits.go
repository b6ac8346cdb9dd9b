// Package traits is the vocabulary in which an operator describes itself to the rest of the engine.
//
// Continuous views, the cluster and clients never look at an operator's name. They read its
// [Traits], which it declares in its own entry. Each trait is a promise, so the cautious value is
// always correct, only slower: an operator that is [OnServer] and row by row in no operand still
// works in a view and in a staged query.
//
// For example, filter declares PerCell(2), which is short for
//
//	Traits{Purity: Pure, RowByRow: First, Division: CellByCell{}, Cost: Cost{Nanos: 2}, Samples: All}
//
// and from that a view knows to pass only new rows through it, the cluster knows that any share
// of the input will do for a task, and export knows whose metadata name the result's samples.
//
// Where a trait depends on a call's arguments, the entry declares the usual case, and the
// operator's Bind function corrects the call's own copy.
package traits

import (
	"fmt"
	"strings"
)

// Traits describes an operator, or one call of it. Purity and Division must be declared.
type Traits struct {
	Purity Purity

	// RowByRow is the operands whose cells it takes one at a time: with the other operands fixed,
	// its result for two sets of cells is its result for the one together with that for the other.
	RowByRow Operands
	// SampleBySample is the operands for which the same holds of two sets of whole samples.
	SampleBySample Operands
	// Padded is the operands that an outer join fills with nulls where they have no match.
	// A row that arrives there later would take a result away, which a stream cannot do.
	Padded Operands
	// NumbersRows means that it drops its operands' dimensions and lists its cells by value_no.
	// It must put a dimension that is marked by [plan.Shape.WithTrace] in the place of value_no.
	NumbersRows bool
	// NumbersCollisions means that it numbers the cells that land in one place by their order, as a synthetic dimension does.
	NumbersCollisions bool
	// Decomposes means that it has a [plan.Decomposition], so that views and tasks can work with its partial states.
	Decomposes bool
	// RejectsCells means that some cells are an error to it, such as those out of bounds. A view tries
	// it on each new row, so that a bad row fails the step that brings it, and not every later read.
	RejectsCells bool
	// Endless means that its result never ends, so it can only be a whole statement.
	Endless bool

	// Division says how the tasks of a cluster can share its work.
	Division Division
	Cost     Cost

	// Samples is the operands whose samples are those of the result: a sid means the same in both.
	Samples Operands
	// ChoosesSamples means that it may drop cells for their sid or their place, as limit does. Its result then stands
	// only for the samples that are left. Otherwise it stands for all of its operand's, even those that it leaves no cell.
	ChoosesSamples bool
	// Partners is the operand whose samples the result numbers as b_sid.
	Partners Operands
}

// The traits that many operators share.
var (
	// Inspection is for an operator that reads the catalogue or a file.
	Inspection = Traits{Purity: Stable, Division: OnServer{}, Cost: Cost{Nanos: 2}}
	// Whole is for a pure operator that promises nothing else. It sees all its cells at once, on the server.
	Whole = Traits{Purity: Pure, Division: OnServer{}, Cost: Cost{Nanos: 20}, Samples: All}
	// Change is for a command that consumes no array.
	Change = Traits{Purity: Writes, Division: OnServer{}, Cost: Cost{Nanos: 2}}
)

// PerCell returns the traits of a pure operator that takes each cell of its first operand by itself,
// in about so many nanoseconds, and leaves it at its coordinates.
func PerCell(nanos float64) Traits {
	return Traits{Purity: Pure, RowByRow: First, Division: CellByCell{}, Cost: Cost{Nanos: nanos}, Samples: All}
}

// Divided returns the traits of a pure operator that tasks can share, but that a view must compute whole.
func Divided(division Division, cost Cost) Traits {
	return Traits{Purity: Pure, Division: division, Cost: cost, Samples: All}
}

// ChoosingSamples returns t with [Traits.ChoosesSamples] set.
func (t Traits) ChoosingSamples() Traits {
	t.ChoosesSamples = true
	return t
}

// WithSamples returns t with the given [Traits.Samples].
func (t Traits) WithSamples(of Operands) Traits {
	t.Samples = of
	return t
}

// WithPartners returns t with the given [Traits.Partners].
func (t Traits) WithPartners(of Operands) Traits {
	t.Partners = of
	return t
}

// Declared reports whether the traits that have no default are set.
func (t Traits) Declared() bool { return t.Purity != 0 && t.Division != nil }

// String returns the traits that are set, on one line.
func (t Traits) String() string {
	words := []string{t.Purity.String()}
	add := func(isSet bool, word ...any) {
		if isSet {
			words = append(words, fmt.Sprint(word...))
		}
	}
	add(t.RowByRow != None, "row by row in ", t.RowByRow)
	add(t.SampleBySample != None, "sample by sample in ", t.SampleBySample)
	add(t.Padded != None, "pads ", t.Padded)
	add(t.NumbersRows, "numbers rows")
	add(t.NumbersCollisions, "numbers collisions")
	add(t.Decomposes, "decomposes")
	add(t.RejectsCells, "rejects cells")
	add(t.Endless, "endless")
	add(true, t.Division, "; ", t.Cost)
	add(t.Samples != None, "samples of ", t.Samples)
	add(t.ChoosesSamples, "chooses samples")
	add(t.Partners != None, "partners of ", t.Partners)
	return strings.Join(words, "; ")
}

// Purity says what a result depends on besides the cells of the operands. The middle two words are PostgreSQL's.
type Purity uint8

const (
	// Pure depends on nothing else. A continuous view may use only what is pure.
	Pure Purity = iota + 1
	// Stable is the same throughout one statement, but depends on the catalogue, a file, the clock or a seed.
	Stable
	// Volatile differs each time that it is computed.
	Volatile
	// Writes changes something.
	Writes
)

func (p Purity) String() string {
	return [...]string{"undeclared", "pure", "stable", "volatile", "writes"}[p]
}

// Operands is a set of an operator's array arguments, which count from 0.
type Operands uint8

// The sets that operators need.
const (
	None   Operands = 0
	First  Operands = 1 << 0
	Second Operands = 1 << 1
	later  Operands = 1 << 2
	All             = First | Second | later
)

// Operand returns the set that has only the given operand.
func Operand(operand int) Operands { return 1 << min(operand, 2) }

// Has reports whether an operand is in the set.
func (s Operands) Has(operand int) bool { return s&Operand(operand) != 0 }

func (s Operands) String() string {
	return map[Operands]string{None: "none", First: "the first", Second: "the second", First | Second: "both", All: "all"}[s]
}
