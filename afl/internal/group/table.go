package group

import (
	"bytes"
	"slices"

	"arrayd/afl/internal/agg"
	"arrayd/afl/internal/exec"
	"arrayd/chunk"
)

const (
	// A table with this many groups has seen enough cells to tell whether keys repeat.
	trialGroups = 1 << 14
	// A table that did not pay is tried again after this many times the cells it took.
	restFactor = 16
	// A run of equal keys this long is worth a call of its own to the vector kernels.
	longRun = 64
)

// table is one worker's partial states, by key.
type table struct {
	keyColumns []int
	allowance  int
	index      index
	states     *agg.Set
	// cells is how many have been folded into the present groups.
	cells int
	// resting is how many more cells are to be passed on as groups of one.
	resting int

	// keys is the key columns of the batch in hand, and rest its cells that are still to do.
	keys, restKeys, rest chunk.Batch
	// row is a partial row, of which the table fills the columns at places: first keys, then states.
	row, view chunk.Batch
	places    []int
	lent      []chunk.Vector
}

func newTable(keys []int, aggregates agg.List, allowance int, blank []chunk.Vector, places []int) *table {
	return &table{
		keyColumns: keys, allowance: allowance, states: aggregates.NewSet(),
		keys: chunk.Batch{Cols: make([]chunk.Vector, len(keys))},
		row:  chunk.Batch{Cols: slices.Clone(blank)}, places: places, lent: make([]chunk.Vector, len(places)),
	}
}

func (t *table) add(b *chunk.Batch, emit exec.Emit) error {
	t.keys.Len = b.Len
	for k, column := range t.keyColumns {
		key := &t.keys.Cols[k]
		if *key = b.Cols[column]; len(key.Nulls) > 0 && bytes.Count(key.Nulls, []byte{0}) == len(key.Nulls) {
			key.Nulls = nil
		}
	}
	if t.resting > 0 {
		t.resting -= b.Len
		t.states.Reset(b.Len)
		t.states.Add(agg.Each(0, b.Len), b.Cols)
		return t.emit(&t.keys, emit)
	}

	t.fold(b)
	t.cells += b.Len
	groups := t.states.Len()
	// Early on, a table that will pay in the end has merged only a few cells.
	hopeless := groups >= trialGroups && t.cells < groups+groups/16
	if !hopeless && t.index.bytes()+t.states.Bytes() < t.allowance {
		return nil
	}
	if t.cells < groups+groups/2 {
		t.resting = restFactor * t.cells
	}
	return t.flush(emit)
}

// fold adds cells to their groups: a run at a time for as long as runs are long.
func (t *table) fold(b *chunk.Batch) {
	keys, rest := &t.keys, b
	for from := 0; ; {
		n := leadingRun(keys)
		// The first run may be the end of a long one.
		if n < keys.Len && n < longRun && (from > 0 || keys.Len < 2*longRun || !sameKey(keys, n, n+longRun-1)) {
			t.addTo(t.index.locate(keys), rest)
			return
		}
		t.addTo(agg.One(t.index.locateFirst(keys), n), rest)
		if from += n; from == b.Len {
			return
		}
		keys, rest = &t.restKeys, &t.rest
		keys.View(&t.keys, from, b.Len)
		rest.View(b, from, b.Len)
	}
}

func (t *table) addTo(groups agg.Groups, b *chunk.Batch) {
	t.states.Grow(t.index.keys.Len)
	t.states.Add(groups, b.Cols)
}

// endSpan gives up the groups, and forgets all that would make the next span's rows depend on
// which worker took it.
func (t *table) endSpan(emit exec.Emit) error {
	t.resting = 0
	return t.flush(emit)
}

func (t *table) flush(emit exec.Emit) error {
	err := t.emit(&t.index.keys, emit)
	t.index.reset()
	t.cells = 0
	return err
}

// emit gives up the states, under the given keys.
func (t *table) emit(keys *chunk.Batch, emit exec.Emit) error {
	defer t.states.Reset(0)
	copy(t.lent, keys.Cols)
	t.states.States(t.lent[len(t.keyColumns):])
	t.row.Len = keys.Len
	for i, place := range t.places {
		t.row.Cols[place] = t.lent[i]
	}
	return exec.EmitAll(&t.row, &t.view, emit)
}
