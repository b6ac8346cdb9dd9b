package maintenance

import (
	"maps"
	"slices"

	"arrayd/afl/internal/views/catalogue"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Who takes turns
//
// A step takes a turn for each object that it may change: those where it starts, and all that are downstream of them.
// With the streams S and T, an array J, and the views
//
//	V = equi_join(S, J)      W = equi_join(T, J)      Both = join(V, W)
//
// an insert into S takes the turns of S, V and Both, and a write to J those of J, V, W and Both. Without Both, the steps of
// S and T would run side by side, though both read J. Reading needs no turn, since whoever changes J has to take the
// turn of every view that reads it.
//
// A new view takes the turns of what it uses, so each step upstream either comes before the view, or finds it.

// scope is where a step starts.
type scope struct {
	// names lists the arrays and objects that the step changes of its own accord.
	names []string
	// uses lists what a new object reads. The step changes none of that, nor anything else downstream of it.
	uses []string
	// redefines means that the step changes the definitions, which are all in one record.
	redefines bool
}

// definitionsTurn is a name that no object can have.
const definitionsTurn = ""

// turns returns the names whose turns a step needs, given the definitions.
func (sc scope) turns(c *catalogue.Catalogue) map[string]bool {
	turns := c.Downstream(sc.names...)
	for _, name := range sc.uses {
		turns[name] = true
	}
	if sc.redefines {
		turns[definitionsTurn] = true
	}
	return turns
}

// takeTurns waits until no other step can change what one of the given scope can, and returns the turns that it took.
func (m *Maintainer) takeTurns(txn *store.Txn, sc scope) (turns map[string]bool, err error) {
	err = txn.TakeTurns(func(snapshot *store.Snapshot) []string {
		c, _ := m.cache.Catalogue(snapshot) // the step reports the damage
		turns = sc.turns(c)
		return slices.Collect(maps.Keys(turns))
	})
	return turns, err
}

// checkTurn fails if the step has changed an object that another step may be changing.
func (s *Step) checkTurn(o *catalogue.Object) error {
	if !s.turns[o.Name] {
		return sqlerr.New(sqlerr.Internal, "the %s %s is changed out of its turn", o.Kind, o.Name)
	}
	return nil
}
