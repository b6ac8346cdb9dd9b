package group

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"arrayd/afl/internal/algorithms/agg"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/reuse"
)

// With a smaller allowance a run would have only a few rows in each partition, and sorting is faster.
const leastHashAllowance = 128 << 10

var (
	// beforeDealing keeps a table in the processor's cache, outside which a lookup costs more than dealing a row.
	beforeDealing = policy{mostGroups: 1 << 17, trustsBox: true, leastGain: 2}
	// beforeSelecting is for the values of a median, which cost so little to keep that only a small table pays.
	beforeSelecting = policy{mostGroups: 1 << 14, leastGain: 8}
)

// hashing is one run of a job that brings groups together by their hashes.
//
// Take count_distinct(u), median(v) and sum(w) by the key k. The input is read once, into three sets of partitions:
//
//	states      k, sum(w), counts     dealt by k
//	values of u k, u                  dealt by k and u, so that one large group is still shared out
//	values of v k, v, how often       dealt by k
//
// Each partition of u's values is then rid of repeats and counted by k, and those counts are dealt by k too.
// Now all that a group needs lies in the same partition of each set, and a [combiner] finishes it.
type hashing struct {
	*job
	run   *exec.Run
	kinds []kind
	// rows has those of each kind. counts has, for each aggregate that counts distinct values, rows of keys and a count.
	rows, counts []*partitions
}

// errNoRoom ends the hashing of a partition whose table does not fit the budget.
var errNoRoom = errors.New("the groups of a partition do not fit in memory")

// hashed returns the step that folds its input and merges the partial rows by their hashes.
func (j *job) hashed(label string, input *plan.Step, order exec.Order) *plan.Step {
	return plan.Over(label, input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
		h := &hashing{job: j, run: r, kinds: j.kinds(), counts: make([]*partitions, len(j.unbounded))}
		if r.Allowance < leastHashAllowance*len(h.kinds) {
			return j.foldAndSort(r, in, order, j.newTables)
		}
		if err := h.deal(in); err != nil {
			return exec.Stream{}, err
		}
		if h.rows[0].allUndealt() {
			partials, err := j.together(r, h.rows[0].undealtStream(), order)
			return j.merged(r, partials, true), err
		}
		results, err := h.combine()
		if errors.Is(err, errNoRoom) {
			return h.sortInstead(order)
		}
		closeAll(h.rows)
		switch {
		case err != nil:
			return exec.Stream{}, err
		case len(j.keys) == 0 || j.keysUnread || j.unsorted && results.rows > chunk.BatchSize: // a few cost nothing to sort
			return results.stream(), nil
		}
		return r.Sort(results.stream(), order)
	})
}

func closeAll(sets []*partitions) {
	for _, set := range sets {
		if set != nil {
			set.close()
		}
	}
}

// dealer is a table whose rows go to partitions.
type dealer struct {
	table  *table
	writer partitionWriter
}

// newDealer returns a dealer of rows of some kind, of which the first keys columns decide the partition.
func (h *hashing) newDealer(k kind, keys int, to *partitions) *dealer {
	allowance := h.run.Allowance / len(h.kinds)
	d := &dealer{h.newTable(k.keys, k.aggregates, allowance), partitionWriter{run: h.run, to: to, keys: keys, allowance: allowance}}
	d.table.policy = beforeDealing
	return d
}

func (d *dealer) add(b *chunk.Batch) error { return d.table.add(b, d.writer.add) }

func (d *dealer) flush() error {
	if err := d.table.endSpan(d.writer.add); err != nil {
		return err
	}
	return d.writer.flush()
}

// crew is the dealers of all workers, to be flushed when the input ends.
type crew struct {
	mu      sync.Mutex
	dealers []*dealer
}

func (c *crew) join(d *dealer) *dealer {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dealers = append(c.dealers, d)
	return d
}

func (c *crew) flush(r *exec.Run) error {
	return r.Parallel(len(c.dealers), func() func(int) error {
		return func(i int) error { return c.dealers[i].flush() }
	})
}

// deal reads the input into h.rows. A table lasts for all the spans that its worker takes, unless
// the results would then depend on which worker took which.
func (h *hashing) deal(in exec.Stream) error {
	for range h.kinds {
		h.rows = append(h.rows, newPartitions(h.run))
	}
	var all crew
	bySpan := h.dependsOnOrder()
	err := h.run.Drain(in.Coarsen(spans), func(read exec.Reader) func(int) error {
		dealers := h.newDealers(&all)
		return func(span int) error {
			if bySpan {
				for _, d := range dealers {
					d.writer.span = span
				}
			}
			err := read(span, func(b *chunk.Batch) error { return eachDealer(dealers, func(d *dealer) error { return d.add(b) }) })
			if err != nil || !bySpan {
				return err
			}
			return dealers[0].flush()
		}
	})
	if err == nil {
		err = all.flush(h.run)
	}
	h.rows[0].seal()
	return err
}

func eachDealer(dealers []*dealer, f func(*dealer) error) error {
	for _, d := range dealers {
		if err := f(d); err != nil {
			return err
		}
	}
	return nil
}

// dependsOnOrder reports whether the rows with states must be merged in the order of the input.
// Those have the first say on a group's keys, which matters if they are 0 and -0.
func (h *hashing) dependsOnOrder() bool {
	isFloat := func(key int) bool { return h.input.Columns[key].Type.Kind() == array.FloatKind }
	return !h.bounded.Commutative() || slices.ContainsFunc(h.keys, isFloat)
}

// newDealers returns those of one worker. The first deals the states, if any are needed.
func (h *hashing) newDealers(all *crew) (dealers []*dealer) {
	onlyDistinct := len(h.bounded) == 0 && len(h.unbounded) > 0 &&
		!slices.ContainsFunc(h.unbounded, func(a agg.Aggregate) bool { return !a.CountsDistinct() })
	if !onlyDistinct || h.dependsOnOrder() {
		dealers = append(dealers, all.join(h.newDealer(h.kinds[0], len(h.keys), h.rows[0])))
		dealers[0].writer.mayRise = len(h.unbounded) == 0 && !h.unsorted
	}
	for u, a := range h.unbounded {
		d := all.join(h.newDealer(h.kinds[1+u], len(h.keys), h.rows[1+u]))
		if a.CountsDistinct() {
			d.writer.keys++
		} else {
			d.table.policy, d.table.index.box.extraPlaces, d.writer.anyOrder = beforeSelecting, 0, true
		}
		dealers = append(dealers, d)
	}
	return dealers
}

// combine returns the finished groups, in the order of their hashes.
func (h *hashing) combine() (*partitions, error) {
	defer closeAll(h.counts)
	if err := h.rows[0].dealTheRest(h.run, len(h.keys)); err != nil {
		return nil, err
	}
	rows := h.rows[0].rows
	for u, a := range h.unbounded {
		if !a.CountsDistinct() {
			rows += h.rows[1+u].rows
			continue
		}
		if err := h.countDistinct(u); err != nil {
			return nil, err
		}
		rows += h.counts[u].rows
	}
	if len(h.keys) == 0 {
		rows = 0 // the one group is one task
	}
	results := newPartitions(h.run)
	err := h.eachShare(rows, func(memory *reservation) func(share) error { return newCombiner(h, memory, results).finish })
	if err != nil {
		results.close()
	}
	results.seal()
	return results, err
}

// countDistinct fills h.counts[u].
func (h *hashing) countDistinct(u int) error {
	var all crew
	values, keys := h.rows[1+u], len(h.keys)
	h.counts[u] = newPartitions(h.run)
	err := h.eachShare(values.rows, func(memory *reservation) func(share) error {
		counter := all.join(h.newDealer(kind{keys: plan.Span(0, keys), aggregates: agg.List{agg.Count(keys)}}, keys, h.counts[u]))
		distinct := index{borrows: values.inMemory()}
		var buffer runBuffer
		var ids []int32
		return func(s share) error {
			distinct.reset()
			err := values.read(s, 0, &buffer, func(rows *chunk.Batch) error {
				ids = reuse.Resized(ids, rows.Len)
				distinct.locate(ids, rows)
				return memory.cover(distinct.bytes())
			})
			if err != nil {
				return err
			}
			return exec.EmitAll(&distinct.keys, &buffer.view, counter.add)
		}
	})
	if err != nil {
		return err
	}
	return all.flush(h.run)
}

// eachShare works on all shares of partitions that hold so many rows. Unlike other errors, errNoRoom does not stop the run.
func (h *hashing) eachShare(rows int, newWorker func(*reservation) func(share) error) error {
	memory, shares := h.run.Memory.Share(), sharesFor(rows)
	defer memory.GiveAll()
	var noRoom atomic.Bool
	err := h.run.Parallel(len(shares), func() func(int) error {
		work := newWorker(&reservation{run: h.run, budget: memory, covered: h.run.Allowance})
		return func(i int) error {
			if noRoom.Load() {
				return nil
			}
			err := work(shares[i])
			if errors.Is(err, errNoRoom) {
				noRoom.Store(true)
				return nil
			}
			return err
		}
	})
	if err == nil && noRoom.Load() {
		return errNoRoom
	}
	return err
}

// reservation is the memory that one worker may use for a partition: its allowance, and what the budget has granted.
type reservation struct {
	run     *exec.Run
	budget  *budget.Budget
	covered int
}

// cover makes the reservation at least so many bytes. It is asked once a batch, so it also notices a cancelled run.
func (r *reservation) cover(bytes int) error {
	if bytes > r.covered {
		if !r.budget.TryTake(int64(bytes - r.covered)) {
			return errNoRoom
		}
		r.covered = bytes
	}
	return r.run.Err()
}

// sortInstead merges the rows that were dealt, by sorting them. Those of a group are still in the order of the input.
func (h *hashing) sortInstead(order exec.Order) (exec.Stream, error) {
	streams := make([]exec.Stream, len(h.kinds))
	for i, k := range h.kinds {
		streams[i] = h.rows[i].stream().Through(func() exec.Stage {
			widen := h.widening(k)
			return func(rows *chunk.Batch, emit exec.Emit) error {
				if err := h.run.Err(); err != nil {
					return err
				}
				return widen(rows, emit)
			}
		})
	}
	partials, err := h.together(h.run, exec.Concat(streams...), order)
	return h.merged(h.run, partials, true), err
}
