package window

import (
	"sort"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// tree solves sparse tasks, as a range tree that is built a level at a time and never kept.
//
// Cells are divided into sets, and a window is a union of sets. At first all cells are one set.
// Each dimension in turn cuts the sets into slices by coordinate, so that a window's share of a
// set is a range of slices. That range is covered by a few runs of 1, 2, 4... slices, which are
// the sets of the next dimension. After the last, each set is aggregated once for all its windows.
type tree struct {
	run *exec.Run
	task
	levels        []level
	sets, windows *agg.Set

	permuter      exec.Permuter
	keys          chunk.Batch
	states, taken []chunk.Vector
}

// shares says that window windows[i] holds the cells of set sets[i], as far as the earlier dimensions go.
type shares struct{ windows, sets []int32 }

// level is the memory for one dimension.
type level struct {
	// sliceOf has each cell's slice, coordinates each slice's coordinate, and firsts each set's first slice.
	sliceOf     []int32
	coordinates []int64
	firsts      []int32
	ranges      []sliceRange
	next        shares
}

// sliceRange is the slices from to to-1, which a window holds.
type sliceRange struct{ window, from, to int32 }

func newTree(r *exec.Run, aggregates agg.List) tree {
	return tree{
		run: r, sets: aggregates.NewSet(), windows: aggregates.NewSet(), keys: chunk.Batch{Cols: make([]chunk.Vector, 2)},
		states: make([]chunk.Vector, aggregates.Width()), taken: make([]chunk.Vector, aggregates.Width()),
	}
}

// solve lends the task's results.
func (t *tree) solve(work task, results []chunk.Vector) error {
	t.task, t.levels = work, reuse.Resized(t.levels, len(work.reach))
	n := t.to - t.from
	all := shares{windows: make([]int32, n), sets: make([]int32, n)}
	for w := range all.windows {
		all.windows[w] = int32(w)
	}
	t.windows.Reset(n)
	if err := t.descend(0, make([]int32, t.cells.Len), 1, all); err != nil {
		return err
	}
	return t.windows.Finish(results)
}

// descend merges into the windows their shares of some sets, narrowed by the dimensions from d on.
func (t *tree) descend(d int, setOf []int32, sets int, wanted shares) error {
	if err := t.run.Err(); err != nil || len(wanted.sets) == 0 {
		return err
	}
	if d == len(t.levels) {
		t.mergeSets(setOf, sets, wanted)
		return nil
	}
	l := &t.levels[d]
	l.cut(t.sortBy(setOf, t.coordinates[d]), setOf, sets, t.coordinates[d])
	l.findRanges(wanted, t.coordinates[d][t.from:], t.reach[d])
	for runs := len(l.coordinates); len(l.ranges) > 0; runs = (runs + 1) / 2 {
		l.takeOddEnds()
		if err := t.descend(d+1, l.sliceOf, runs, l.next); err != nil {
			return err
		}
		for i := range l.sliceOf {
			l.sliceOf[i] >>= 1
		}
	}
	return nil
}

func (t *tree) mergeSets(setOf []int32, sets int, wanted shares) {
	t.sets.Reset(sets)
	t.sets.Add(agg.ByID(setOf), t.cells.Cols)
	t.sets.States(t.states)
	for s := range t.states {
		t.taken[s].Gather(&t.states[s], wanted.sets)
	}
	t.windows.Merge(agg.ByID(wanted.windows), t.taken)
}

// sortBy returns the cells by set and coordinate, lent until the next call.
func (t *tree) sortBy(setOf []int32, coordinates []int64) []int32 {
	t.keys.Len = len(setOf)
	t.keys.Cols[0].Reset(array.Int64, len(setOf))
	for i, set := range setOf {
		t.keys.Cols[0].Ints[i] = int64(set)
	}
	t.keys.Cols[1] = chunk.Vector{Type: array.Int64, Ints: coordinates}
	order, _ := t.permuter.Sort(&t.keys, exec.RowMajor(2).Keys)
	return order
}

// cut numbers the slices, given the cells in order. No set is empty.
func (l *level) cut(order, setOf []int32, sets int, coordinates []int64) {
	l.sliceOf, l.coordinates, l.firsts = reuse.Resized(l.sliceOf, len(order)), l.coordinates[:0], reuse.Resized(l.firsts, sets+1)
	set := int32(-1)
	for _, i := range order {
		if setOf[i] != set {
			set = setOf[i]
			l.firsts[set] = int32(len(l.coordinates))
			l.coordinates = append(l.coordinates, coordinates[i])
		} else if coordinates[i] != l.coordinates[len(l.coordinates)-1] {
			l.coordinates = append(l.coordinates, coordinates[i])
		}
		l.sliceOf[i] = int32(len(l.coordinates) - 1)
	}
	l.firsts[sets] = int32(len(l.coordinates))
}

// findRanges finds the slices in each share, given the coordinate of each window's own cell.
func (l *level) findRanges(wanted shares, centres []int64, reach Reach) {
	l.ranges = l.ranges[:0]
	from, to := 0, 0
	for i, window := range wanted.windows {
		first, end := l.firsts[wanted.sets[i]], l.firsts[wanted.sets[i]+1]
		low, high := reach.around(centres[window])
		from, to = seek(l.coordinates[first:end], low, from), seek(l.coordinates[first:end], high+1, to)
		if from < to {
			l.ranges = append(l.ranges, sliceRange{window, first + int32(from), first + int32(to)})
		}
	}
}

// takeOddEnds moves to next the runs at the ends of each range that have no partner in it, and
// counts what is left in runs of twice the length.
func (l *level) takeOddEnds() {
	windows, sets, left := l.next.windows[:0], l.next.sets[:0], l.ranges[:0]
	for _, r := range l.ranges {
		if r.from%2 == 1 {
			windows, sets = append(windows, r.window), append(sets, r.from)
		}
		if r.to%2 == 1 {
			windows, sets = append(windows, r.window), append(sets, r.to-1)
		}
		if r.from, r.to = (r.from+1)/2, r.to/2; r.from < r.to {
			left = append(left, r)
		}
	}
	l.next, l.ranges = shares{windows, sets}, left
}

// seek returns how many of some rising coordinates are below target. It is quick if that is a
// little more than guess.
func seek(coordinates []int64, target int64, guess int) int {
	const fewSteps = 4
	if guess > len(coordinates) || guess > 0 && coordinates[guess-1] >= target {
		guess = 0
	}
	for end := guess + fewSteps; guess < end; guess++ {
		if guess == len(coordinates) || coordinates[guess] >= target {
			return guess
		}
	}
	rest := coordinates[guess:]
	return guess + sort.Search(len(rest), func(i int) bool { return rest[i] >= target })
}
