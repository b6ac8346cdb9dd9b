package bind

import (
	"math/rand/v2"
	"time"

	"arrayd/afl/internal/pipeline/expr"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/array"
	"arrayd/internal/formats/pgtext"
)

// Placer decides which parts of a statement other machines run.
type Placer interface {
	Place(statement *Tree) (Placement, error)
}

// Placement is a statement that is ready to run.
type Placement struct {
	// Tree is the statement as the server alone would run it.
	Tree *Tree
	// Node or Command is how it is to run, which may be in stages.
	Node    plan.Node
	Command *Command
	// Why says which engine was chosen and for what reason, if there was a choice.
	Why string
	// Staged means that it was the cluster.
	Staged bool
	// Ran, if set, is to be told how long the statement took to succeed.
	Ran func(time.Duration)
}

// Do calls the function that does the statement's work, so that the next choice can learn from it.
func (p Placement) Do(work func() error) error {
	if p.Ran == nil {
		return work()
	}
	start := time.Now()
	err := work()
	if err == nil {
		p.Ran(time.Since(start))
	}
	return err
}

// Place is [Binder.Statement] for a statement that is to be run or explained.
func (b *Binder) Place(n syntax.Node) (Placement, error) {
	statement, err := b.Statement(n)
	if err != nil {
		return Placement{}, err
	}
	return statement.Place()
}

// Place decides where the statement t runs.
func (t *Tree) Place() (Placement, error) {
	if t.binder.Placer == nil {
		return t.Locally(), nil
	}
	return t.binder.Placer.Place(t)
}

// Locally returns the placement of t on the server alone.
func (t *Tree) Locally() Placement { return Placement{Tree: t, Node: t.Node, Command: t.Command} }

// Constants is what a statement's expressions depend on besides their text and the database.
type Constants struct {
	Params []array.Value
	Now    time.Time
	Seed   uint64
	// Zone is the name of the time zone.
	Zone string
	// Answers has what the subqueries gave.
	Answers map[string]expr.Answer
}

// Constants returns the constants of the statement being bound.
func (b *Binder) Constants() Constants {
	constants := Constants{Params: b.params.values, Now: b.now, Seed: b.seed, Zone: b.Zone.Name()}
	if b.subqueries != nil {
		constants.Answers = b.subqueries.answers
	}
	return constants
}

// Resume returns a binder for part of a statement that began elsewhere.
func Resume(env Environment, constants Constants) *Binder {
	env.Zone = pgtext.ZoneNamed(constants.Zone)
	return &Binder{
		Environment: env, params: &parameters{values: constants.Params}, subqueries: &subqueries{answers: constants.Answers, closed: true},
		now: constants.Now, seed: constants.Seed,
	}
}

// Seed returns a random number that stays the same wherever this run of the statement binds the call.
func (c *Call) Seed() int64 { return rand.New(rand.NewPCG(c.seed, uint64(c.Syntax.At))).Int64() }
