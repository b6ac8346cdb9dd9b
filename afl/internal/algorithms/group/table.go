package group

import (
	"bytes"
	"math"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
)

const (
	// A table is judged when it has this many groups. If it has not paid, it rests for some times
	// as long as it worked, and is then given a longer trial.
	firstTrial, restFactor, trialGrowth = 1 << 14, 8, 8
	mostFailures                        = 4
	// This many cells are worth a call of their own to the vector kernels.
	longRun = 64
	// sampleCells is how many cells at the start of a batch are taken to show how long its runs are.
	sampleCells = 128
)

// policy says when a table is worth its cost, which depends on what becomes of its rows.
type policy struct {
	// mostGroups is when it gives up its rows. With trustsBox it goes on for as long as a box suits their keys.
	mostGroups int
	trustsBox  bool
	// leastGain is how many lookups for each group it needs in order to have paid.
	leastGain float64
}

// beforeSorting is for rows that are to be sorted, which costs more than any lookup.
var beforeSorting = policy{mostGroups: math.MaxInt, leastGain: 1.5}

// table is one worker's partial states, by key. The rows that it emits have the keys and then the states.
type table struct {
	keyColumns []int
	// keyType is that of a lone key, which may come as codes with no type: see [plan.WithShortcuts].
	keyType   array.Type
	allowance int
	policy
	index  locator
	states *agg.Set
	// lookups is how many runs of equal keys have been folded into the present groups.
	// Joining neighbours needs no table, so that is not to its credit.
	lookups int
	// trial is the number of groups at which it is judged, and resting how many more rows are to pass it by.
	trial, resting int
	// knownGroups, if set, is how many groups it takes before the keys start to repeat. It is not judged sooner.
	knownGroups int
	// failures counts the times in a row that it has not paid although it was full. Each doubles its rest.
	failures int

	// keys is the key columns of the batch in hand, and rest its cells that are still to do.
	keys, restKeys, rest chunk.Batch
	runs                 *Runs
	heads                chunk.Batch
	ids                  []int32
	decoded              chunk.Vector
	totals, row, view    chunk.Batch
}

func (j *job) newTable(keys []int, aggregates agg.List, allowance int) *table {
	const bytesPerPlace, rowsMergedAtOnce = 4, 128
	if aggregates.JoinsTexts() {
		// Keeping such states saves nothing, and one row may have them all. The sort needs room for many rows.
		allowance /= rowsMergedAtOnce
	}
	t := &table{
		keyColumns: keys, allowance: allowance, policy: beforeSorting, states: aggregates.NewSet(), trial: firstTrial,
		keys: chunk.Batch{Cols: make([]chunk.Vector, len(keys))}, runs: NewRuns(plan.Span(0, len(keys))),
		row: chunk.Batch{Cols: make([]chunk.Vector, len(keys)+aggregates.Width())},
	}
	if len(j.keys) == 1 {
		t.keyType = j.input.Columns[j.keys[0]].Type
	}
	t.index.box.extraPlaces = allowance / 4 / bytesPerPlace
	return t
}

func (t *table) add(b *chunk.Batch, emit exec.Emit) error {
	counts := t.states.CountsIn(b.Cols)
	if counts != nil {
		t.totals = chunk.Batch{Len: len(counts), Cols: b.Cols} // a row for each run
		b = &t.totals
	}
	t.keys.Len = b.Len
	for k, column := range t.keyColumns {
		key := &t.keys.Cols[k]
		*key = b.Cols[column]
		if len(key.Nulls) > 0 && bytes.Count(key.Nulls, []byte{0}) == len(key.Nulls) {
			key.Nulls = nil
		}
	}
	coded := len(t.keyColumns) == 1 && block.IsShortcut(&t.keys.Cols[0])
	switch {
	case t.resting > 0:
		if coded {
			t.decodeKey()
		}
		return t.passBy(b, emit)
	case coded:
		t.addTo(agg.ByID(t.index.locateCodes(t.keyType, &t.keys.Cols[0])), b)
	case counts != nil && !allConstant(t.keys.Cols):
		t.addTo(agg.ByID(t.index.locateAll(&t.keys)), b) // totals cannot be cut into pieces
	default:
		t.fold(b)
	}
	return t.judge(emit)
}

// decodeKey turns a lone key that came as dictionary codes into texts.
func (t *table) decodeKey() {
	key := &t.keys.Cols[0]
	t.decoded.Reset(t.keyType, len(key.Ints))
	for i, code := range key.Ints {
		t.decoded.Texts[i] = key.Texts[code]
	}
	*key = t.decoded
}

// judge gives up the rows if the table is full or hopeless, and has it rest if it has not paid.
func (t *table) judge(emit exec.Emit) error {
	groups := t.states.Len()
	boxed := t.trustsBox && t.index.box.suits(groups)
	full := groups >= t.mostGroups && !boxed || t.index.bytes()+t.states.Bytes() >= t.allowance
	if !full && !t.isHopeless() {
		return nil
	}
	if float64(t.lookups) >= t.leastGain*float64(groups) {
		t.failures = 0
		return t.flush(emit)
	}
	if full || groups >= t.mostGroups {
		t.failures = min(t.failures+1, mostFailures)
	}
	t.resting, t.trial = restFactor*t.lookups<<t.failures, min(max(t.trial, trialGrowth*groups), t.mostGroups)
	return t.flush(emit)
}

// isHopeless reports whether the keys seem too many to repeat. Early on, a table that will pay in the end
// has met only a few keys twice, or none: but keys that are scattered over a small box must repeat once it is full.
func (t *table) isHopeless() bool {
	groups := t.states.Len()
	scatteredInBox := t.index.box.suits(groups) && volume(t.index.box.own) >= groups/2
	return groups >= t.trial && groups > t.knownGroups && t.lookups < groups+groups/16 && !scatteredInBox
}

// passBy emits a row for each cell, or for each run of equal keys if there are such.
func (t *table) passBy(b *chunk.Batch, emit exec.Emit) error {
	keys, to := &t.keys, agg.Each(0, b.Len)
	t.view.View(keys, 0, min(b.Len, sampleCells))
	if len(t.startsOf(&t.view)) < t.view.Len-t.view.Len/16 {
		starts := t.startsOf(keys)
		t.heads.Gather(keys, starts)
		keys, to = &t.heads, agg.One(0, b.Len)
		if len(starts) > 1 {
			t.ids = numberRuns(t.ids, starts, b.Len, -1)
			to = agg.ByID(t.ids)
		}
	}
	t.resting -= keys.Len
	t.states.Reset(keys.Len)
	t.states.Add(to, b.Cols)
	return t.emit(keys, emit)
}

func (t *table) startsOf(keys *chunk.Batch) []int32 {
	t.runs.Reset()
	return t.runs.Starts(keys)
}

// fold adds cells to their groups. For as long as it can, it takes them in long pieces that
// go to one group or to consecutive ones.
func (t *table) fold(b *chunk.Batch) {
	keys, rest := &t.keys, b
	for from, wasShort := 0, false; ; {
		to := t.index.locatePiece(keys)
		// One short piece may be just the end of a long one.
		isShort := to.N < min(longRun, keys.Len)
		if isShort && (wasShort || keys.Len < longRun) {
			to = agg.ByID(t.index.locateAll(keys))
		}
		t.addTo(to, rest)
		from, wasShort = from+to.N, isShort
		if from == b.Len {
			return
		}
		keys, rest = &t.restKeys, &t.rest
		keys.View(&t.keys, from, b.Len)
		rest.View(b, from, b.Len)
	}
}

func (t *table) addTo(to agg.Groups, b *chunk.Batch) {
	t.states.Grow(t.index.keys.Len)
	t.states.Add(to, b.Cols)
	t.lookups += runsIn(to)
}

// runsIn estimates how many runs of cells go to one group each.
func runsIn(to agg.Groups) int {
	if to.Consecutive {
		return to.N
	}
	if to.IDs == nil {
		return 1
	}
	runs, sample := 1, to.IDs[:min(to.N, sampleCells)]
	for i := 1; i < len(sample); i++ {
		runs += int(min(uint32(sample[i]^sample[i-1]), 1))
	}
	return runs * to.N / len(sample)
}

func (t *table) endSpan(emit exec.Emit) error {
	t.trial, t.resting, t.failures = firstTrial, 0, 0
	return t.flush(emit)
}

func (t *table) flush(emit exec.Emit) error {
	err := t.emit(&t.index.keys, emit)
	t.index.reset()
	t.lookups = 0
	return err
}

// emit gives up the states, under the given keys.
func (t *table) emit(keys *chunk.Batch, emit exec.Emit) error {
	defer t.states.Reset(0)
	t.row.Len = keys.Len
	copy(t.row.Cols, keys.Cols)
	t.states.States(t.row.Cols[len(t.keyColumns):])
	return exec.EmitAll(&t.row, &t.view, emit)
}
