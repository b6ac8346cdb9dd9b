package correlation

import (
	"cmp"
	"math"
	"sort"
	"sync"
	"sync/atomic"

	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

// coordinates is some features in row-major order, with a slice for each dimension but the samples'.
type coordinates [][]int64

func (c coordinates) len() int { return len(c[0]) }

// compare orders feature i of c and feature j of other.
func (c coordinates) compare(i int, other coordinates, j int) int {
	for d := range c {
		if order := cmp.Compare(c[d][i], other[d][j]); order != 0 {
			return order
		}
	}
	return 0
}

// agreement returns how many features of c from i on are those of other from j on.
func (c coordinates) agreement(i int, other coordinates, j int) int {
	n := min(c.len()-i, other.len()-j)
	for d := range c {
		n = kernel.Mismatch(c[d][i:i+n], other[d][j:j+n])
	}
	return n
}

// seek returns the first feature of c, from i on, that is not before feature j of other. It is quick if that is near.
func (c coordinates) seek(i int, other coordinates, j int) int {
	step := 1
	for i+step <= c.len() && c.compare(i+step-1, other, j) < 0 {
		i, step = i+step, 2*step
	}
	return i + sort.Search(min(step-1, c.len()-i), func(k int) bool { return c.compare(i+k, other, j) >= 0 })
}

// add appends features from to to-1 of other.
func (c coordinates) add(other coordinates, from, to int) {
	for d := range c {
		c[d] = append(c[d], other[d][from:to]...)
	}
}

// featureList is the features that had been met at some time. It never changes, so workers read it without a lock.
type featureList struct {
	coordinates
	// ids has the number that each feature got when it was first met, which depends on the workers' timing.
	ids []int64
}

// catalogue is the features of all samples. Usually the first sample brings them all.
type catalogue struct {
	latest  atomic.Pointer[featureList]
	mu      sync.Mutex
	reserve Reserve
}

func newCatalogue(dimensions int, reserve Reserve) *catalogue {
	c := &catalogue{reserve: reserve}
	c.latest.Store(&featureList{coordinates: make(coordinates, dimensions)})
	return c
}

// enter returns the IDs of some features, and adds those that it lacks.
func (c *catalogue) enter(features coordinates) (ids []int64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.latest.Load()
	// places has, for each feature that is new, how many old ones come before it, and for the others -1.
	ids, places := make([]int64, features.len()), make([]int, features.len())
	total, at := old.len(), 0
	for j := range ids {
		at = old.seek(at, features, j)
		if at < old.len() && old.compare(at, features, j) == 0 {
			ids[j], places[j] = old.ids[at], -1
		} else {
			ids[j], places[j] = int64(total), at
			total++
		}
	}
	if total == old.len() {
		return ids, nil
	}
	if total > math.MaxInt32/2 { // ranks are doubled, and sorted by int32 indexes
		return nil, sqlerr.New(sqlerr.OverLimit, "correlate: the samples have more than %d different regions", math.MaxInt32/2)
	}
	const listsAtOnce = 2
	if err := c.reserve(int64(listsAtOnce*8*(len(features)+1)*(total-old.len())), "the list of its regions"); err != nil {
		return nil, err
	}
	c.latest.Store(old.with(features, ids, places, total))
	return ids, nil
}

// with returns a list of total features, which are l's and the new ones among some others.
func (l *featureList) with(features coordinates, ids []int64, places []int, total int) *featureList {
	merged := &featureList{coordinates: make(coordinates, len(features)), ids: make([]int64, 0, total)}
	for d := range features {
		merged.coordinates[d] = make([]int64, 0, total)
	}
	copied := 0
	copyUpTo := func(end int) {
		merged.add(l.coordinates, copied, end)
		merged.ids, copied = append(merged.ids, l.ids[copied:end]...), end
	}
	for j, place := range places {
		if place > copied {
			copyUpTo(place)
		}
		if place >= 0 {
			merged.add(features, j, j+1)
			merged.ids = append(merged.ids, ids[j])
		}
	}
	copyUpTo(l.len())
	return merged
}

// unknown stands for the ID of a feature that a matcher's list lacks.
const unknown = -1

// matcher finds the features of one sample's cells, which come in row-major order as the features do.
type matcher struct {
	catalogue *catalogue
	list      *featureList
	// at is the first feature of the list that a later cell may have.
	at int
	// ids has the feature of each cell so far, and strangers the coordinates of those that are unknown.
	ids       []int64
	strangers coordinates

	batch coordinates
	flat  []chunk.Vector
}

func newMatcher(c *catalogue) *matcher {
	dimensions := len(c.latest.Load().coordinates)
	return &matcher{catalogue: c, batch: make(coordinates, dimensions), flat: make([]chunk.Vector, dimensions)}
}

// start begins a sample.
func (m *matcher) start() {
	m.list, m.at, m.ids, m.strangers = m.catalogue.latest.Load(), 0, m.ids[:0], make(coordinates, len(m.batch))
}

// add takes the coordinates of the next n cells.
func (m *matcher) add(columns []chunk.Vector, n int) {
	// Comparing whole slices pays only if they mostly agree, so it waits until a few cells in a row have.
	const promisingStreak = 4
	for d := range m.batch {
		m.batch[d] = columns[d].Flat(n, &m.flat[d]).Ints[:n]
	}
	for i, streak := 0, promisingStreak; i < n; {
		if streak == promisingStreak {
			same := m.list.agreement(m.at, m.batch, i)
			m.ids = append(m.ids, m.list.ids[m.at:m.at+same]...)
			i, m.at, streak = i+same, m.at+same, 0
			continue
		}
		place := m.list.seek(m.at, m.batch, i)
		streak++
		if place > m.at {
			m.at, streak = place, 0
		}
		if place < m.list.len() && m.list.compare(place, m.batch, i) == 0 {
			m.ids, m.at = append(m.ids, m.list.ids[place]), place+1
		} else {
			m.ids, streak = append(m.ids, unknown), 0
			m.strangers.add(m.batch, i, i+1)
		}
		i++
	}
}

// finish returns the feature of each cell of the sample, lent until the next start.
func (m *matcher) finish() ([]int64, error) {
	if m.strangers.len() == 0 {
		return m.ids, nil
	}
	entered, err := m.catalogue.enter(m.strangers)
	if err != nil {
		return nil, err
	}
	for i, id := range m.ids {
		if id == unknown {
			m.ids[i], entered = entered[0], entered[1:]
		}
	}
	return m.ids, nil
}
