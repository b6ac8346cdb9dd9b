package group

import (
	"slices"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
)

// combiner is one worker's means to finish the groups of a share of partitions.
type combiner struct {
	*hashing
	memory  *reservation
	results *partitions

	index  locator
	states *agg.Set
	// For each unbounded aggregate there is either a sum of its counts of distinct values, or a selection.
	sums       []agg.Accumulator
	selections []*agg.Selection

	buffer   runBuffer
	out      chunk.Batch
	finished []chunk.Vector
	ids      []int32
	// batches has the groups of each batch of a selection's values, and valueIDs the memory for them.
	batches          []agg.Groups
	valueIDs         []int32
	hashes           []uint64
	destinations     []uint8
	permuter         exec.Permuter
	hashesAndKeys    chunk.Batch
	hashesAsIntegers chunk.Vector
}

func newCombiner(h *hashing, memory *reservation, results *partitions) *combiner {
	c := &combiner{
		hashing: h, memory: memory, results: results, states: h.bounded.NewSet(),
		sums: make([]agg.Accumulator, len(h.unbounded)), selections: make([]*agg.Selection, len(h.unbounded)),
		finished: make([]chunk.Vector, len(h.all)),
	}
	for u, a := range h.unbounded {
		if a.CountsDistinct() {
			c.sums[u] = agg.Count(-1).New()
		} else {
			c.selections[u] = a.NewSelection()
		}
	}
	return c
}

// finish adds the groups of a share to the results.
func (c *combiner) finish(s share) error {
	c.index.reset()
	c.states.Reset(0)
	if err := c.read(c.rows[0], s, func(to agg.Groups, rest []chunk.Vector) {
		c.states.Grow(c.groups())
		if to.IDs == nil { // states merge one by one, so that it does not matter where the tables cut them
			c.ids = numberRuns(c.ids, nil, to.N, to.First)
			to = agg.ByID(c.ids)
		}
		c.states.Merge(to, rest)
	}); err != nil {
		return err
	}
	for u := range c.unbounded {
		if err := c.collect(u, s); err != nil {
			return err
		}
	}
	if c.groups() == 0 {
		return nil
	}
	if err := c.setOut(); err != nil {
		return err
	}
	return c.keep(s)
}

// groups returns how many groups have been met. With no keys there is always one.
func (c *combiner) groups() int {
	if len(c.keys) == 0 {
		return 1
	}
	return c.index.keys.Len
}

// read hands take the groups of a share's rows, and the columns that follow their keys.
func (c *combiner) read(rows *partitions, s share, take func(to agg.Groups, rest []chunk.Vector)) error {
	keys := len(c.keys)
	return rows.read(s, 0, &c.buffer, func(b *chunk.Batch) error {
		take(c.locate(b.Cols[:keys], b.Len), b.Cols[keys:])
		if err := c.states.CheckLengths(c.run.Memory.Limit()); err != nil {
			return err
		}
		return c.memory.cover(c.bytes())
	})
}

func (c *combiner) locate(keys []chunk.Vector, rows int) agg.Groups {
	switch {
	case len(keys) == 0:
		return agg.One(0, rows)
	case allConstant(keys):
		return agg.One(int(c.index.locateScattered(&chunk.Batch{Len: 1, Cols: keys})[0]), rows)
	}
	return agg.ByID(c.index.locateScattered(&chunk.Batch{Len: rows, Cols: keys}))
}

func (c *combiner) bytes() int {
	const orderingBytes = 40 // for each group, in keep
	bytes := c.index.bytes() + c.states.Bytes() + (orderingBytes+8*len(c.all))*c.groups() + 4*cap(c.valueIDs)
	for _, selection := range c.selections {
		if selection != nil {
			bytes += selection.Bytes()
		}
	}
	return bytes
}

// collect reads what a share has for an unbounded aggregate.
func (c *combiner) collect(u int, s share) error {
	if sum := c.sums[u]; sum != nil {
		sum.Reset(0)
		return c.read(c.counts[u], s, func(to agg.Groups, counts []chunk.Vector) {
			sum.Grow(c.groups())
			sum.Merge(to, counts)
		})
	}
	return c.collectValues(c.selections[u], c.rows[1+u], s)
}

// collectValues reads the values twice. They are counted first, so that each can go straight to
// its place, and so that no memory is used before it has been granted.
func (c *combiner) collectValues(selection *agg.Selection, values *partitions, s share) error {
	selection.Reset(c.groups()) // every group has a row with states, so all are known by now
	c.batches, c.valueIDs = c.batches[:0], c.valueIDs[:0]
	err := c.read(values, s, func(to agg.Groups, _ []chunk.Vector) {
		selection.Expect(to)
		c.batches, c.valueIDs = append(c.batches, to), append(c.valueIDs, to.IDs...)
	})
	if err != nil {
		return err
	}
	selection.Allocate()
	batches, ids, keys := c.batches, c.valueIDs, len(c.keys)
	return values.read(s, keys, &c.buffer, func(rows *chunk.Batch) error {
		to := batches[0]
		batches = batches[1:]
		if to.IDs != nil {
			to.IDs, ids = ids[:to.N], ids[to.N:]
		}
		selection.Add(to, &rows.Cols[keys], &rows.Cols[keys+1])
		return c.run.Err()
	})
}

// setOut makes c.out the keys, or a dimension that is 0, and then the results.
func (c *combiner) setOut() (err error) {
	c.states.Grow(c.groups())
	unbounded := c.finished[len(c.bounded):]
	for u := range unbounded {
		if sum := c.sums[u]; sum != nil {
			sum.Grow(c.groups())
			unbounded[u] = sum.Finish()
		} else {
			unbounded[u] = c.selections[u].Finish()
		}
	}
	c.out.Len, c.out.Cols = c.groups(), append(c.out.Cols[:0], c.index.keys.Cols...)
	c.out.Cols, err = c.appendResults(c.out.Cols, c.states, c.finished)
	return err
}

// keep adds c.out to the results in the order of the keys' hashes, which does not depend on how the rows came.
func (c *combiner) keep(s share) error {
	keys := c.out.Cols[:len(c.keys)]
	c.hashes = hashKeys(c.hashes, keys, c.out.Len)
	c.hashesAsIntegers.Reset(array.Uint64, c.out.Len)
	c.destinations = reuse.Resized(c.destinations, c.out.Len)
	for g, hash := range c.hashes {
		c.hashesAsIntegers.Ints[g], c.destinations[g] = int64(hash), partitionOf(hash)
	}
	c.hashesAndKeys.Len, c.hashesAndKeys.Cols = c.out.Len, slices.Concat([]chunk.Vector{c.hashesAsIntegers}, keys)
	// A hash has more bits than the sort takes at once, so it looks at the keys only where hashes tie.
	order, _ := c.permuter.Sort(&c.hashesAndKeys, exec.RowMajor(1+len(keys)).Keys)
	c.ids = inverted(c.ids, order)
	if c.keysUnread {
		clear(keys)
	}
	kept := &run{span: s.first, starts: startsOf(c.destinations)}
	c.results.add(kept, c.out.Len, c.out.Bytes())
	return c.results.fill(kept, &c.out, c.ids, &c.buffer)
}
