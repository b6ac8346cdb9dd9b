// Package bind turns a statement's syntax into a [Tree] of plan nodes: it finds operators, arrays
// and columns by name and checks types, against one snapshot and without reading cells.
//
// Each operator registers itself from a file of its own, and takes its arguments apart
// with the methods of [Call].
//
// A tree can be walked, and bound again over other inputs. That is all that views and the cluster
// need in order to run part of a statement on other cells. Given the tree of
//
//	aggregate(filter(A, v > 0), sum(v))
//
// a view finds the level that reads A, and tree.Over(level.As(newCells)) is the same query over
// only the cells that a commit has added.
package bind

import (
	"maps"
	"slices"
	"strings"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/internal/storage/store"
)

// Operator is all there is to know about one operator. Help and the reference manual are
// made from it, and its example runs as a test.
type Operator struct {
	// Signature starts with the operator's name.
	Signature string
	Help      string
	// Example is one or more statements that run on an empty database.
	Example string
	// Keywords is the keyword arguments that it accepts.
	Keywords []string
	// Macro marks an abbreviation, which SciDB lists apart.
	Macro bool
	// Traits tells views, the cluster and clients how it behaves.
	Traits traits.Traits
	// Naming says what show calls its result.
	Naming Naming

	// Bind is set for an operator that gives an array, and Command for any other.
	Bind    func(*Call) (plan.Node, error)
	Command func(*Call) (*Command, error)
}

// Name returns the operator's name.
func (op Operator) Name() string {
	name, _, _ := strings.Cut(op.Signature, "(")
	return name
}

// Naming is one of the ways in which SciDB names the result of an operator.
type Naming uint8

const (
	// AfterFirst hands on the name of the first argument, or else takes the operator's own.
	AfterFirst Naming = iota
	// AfterBoth runs the names of two operands together.
	AfterBoth
	// AfterTarget takes the second argument, which names the array that is written.
	AfterTarget
	// AfterSchema takes the name of the array that lends its schema as the first argument, if one does.
	AfterSchema
)

// Command is a bound statement that gives no cells.
type Command struct {
	// Targets is the arrays that it changes. Their other writers wait for it, and it is
	// bound again once they have finished.
	Targets []string
	// Harmless allows it to clients that may only read.
	Harmless bool
	// StoresNothing says that it changes nothing in the database. Any other command without targets makes a
	// commit of its own, unless it is harmless, and so is refused in a transaction.
	StoresNothing bool
	// Source, if set, is the array that it consumes, for explain and show.
	Source plan.Node
	// Run does it. The transaction is nil unless there are targets.
	Run func(*exec.Run, *store.Txn) (Outcome, error)
}

// Change returns a command that changes only the catalogue.
func Change(tag string, change func(*store.Txn) error, targets ...string) *Command {
	return &Command{Targets: targets, Run: func(_ *exec.Run, txn *store.Txn) (Outcome, error) {
		return Outcome{Tag: tag, Written: targets}, change(txn)
	}}
}

// Skip returns the command for a statement with if exists or if not exists that has nothing to do, and says why not.
func (b *Binder) Skip(tag, why string) *Command {
	return &Command{StoresNothing: true, Run: func(*exec.Run, *store.Txn) (Outcome, error) {
		b.Notices.Inform(why + ", so nothing was done")
		return Outcome{Tag: tag}, nil
	}}
}

// Outcome is what a command did.
type Outcome struct {
	// Tag is the protocol's command tag, such as INSERT 0 12.
	Tag string
	// Written is the arrays changed, as A, or as A@3 for a new version.
	Written []string
}

var operators = map[string]Operator{}

// Register adds an operator. Call it from an init function.
func Register(op Operator) {
	if _, taken := operators[op.Name()]; taken {
		panic("two operators are named " + op.Name())
	}
	operators[op.Name()] = op
}

// OperatorOf returns the entry of the operator that n calls, without binding it. For other syntax it is zero.
func OperatorOf(n syntax.Node) Operator {
	if call, ok := n.(*syntax.Call); ok {
		return operators[call.Name]
	}
	return Operator{}
}

// Operators returns all operators, sorted by name.
func Operators() []Operator {
	return slices.SortedFunc(maps.Values(operators), func(a, b Operator) int { return strings.Compare(a.Name(), b.Name()) })
}
