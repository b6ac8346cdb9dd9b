// Package results keeps what reading a view gave, until the view changes, so that its tail runs once for each step
// however many clients look.
//
// A result belongs to one way of reading: the conditions that were pushed into the view, and the columns and order that
// were asked for. So a read that misses does no more than it would without a cache, but for copying its cells.
// Nothing tells the cache of a step. Each read brings a stamp of the state that it sees, which the result must share.
package results

import (
	"container/list"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/chunk/where"
)

// Cache holds the results that were last used. Its methods may be called concurrently.
type Cache struct {
	limit int

	mu    sync.Mutex
	bytes int
	byKey map[string]*list.Element
	// byUse has a *result for each key, the one that was last used first.
	byUse list.List
}

// NewCache returns a cache of so many bytes, of which one result may take a quarter.
func NewCache(bytes int) *Cache { return &Cache{limit: bytes, byKey: map[string]*list.Element{}} }

// result never changes once it is in the cache.
type result struct {
	key   string
	stamp []any
	// parts has the cells of each part, unless they proved too many to keep.
	parts    []chunk.Batch
	tooLarge bool
	bytes    int
}

func (c *Cache) get(key string, stamp []any) *result {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.byKey[key]
	if element == nil || !slices.Equal(element.Value.(*result).stamp, stamp) {
		return nil
	}
	c.byUse.MoveToFront(element)
	return element.Value.(*result)
}

func (c *Cache) put(r *result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byKey[r.key]; old != nil {
		c.remove(old)
	}
	c.byKey[r.key], c.bytes = c.byUse.PushFront(r), c.bytes+r.bytes
	for c.bytes > c.limit {
		c.remove(c.byUse.Back())
	}
}

func (c *Cache) remove(element *list.Element) {
	r := c.byUse.Remove(element).(*result)
	delete(c.byKey, r.key)
	c.bytes -= r.bytes
}

// Through returns a node that gives the same cells as n, from the cache if it can. Nodes that have the same name, and
// stamps whose values are all equal, must have the same cells.
func (c *Cache) Through(n plan.Node, name string, stamp []any) plan.Node {
	return cached{Node: n, cache: c, name: name, stamp: stamp}
}

type cached struct {
	plan.Node
	cache *Cache
	name  string
	stamp []any
}

func (n cached) CanOrder(order exec.Order) bool { return plan.CanOrder(n.Node, order) }

func (n cached) Push(c where.Condition) (_ plan.Node, ok bool) {
	if n.Node, ok = plan.Push(n.Node, c); !ok {
		return nil, false
	}
	const mostValues = 64 // A longer list comes from the other side of a join, and will not come again.
	if len(c.Ints)+len(c.Texts) > mostValues {
		return n.Node, true
	}
	n.name += fmt.Sprintf(" %#v", c)
	return n, true
}

func (n cached) Plan(want plan.Request) *plan.Step {
	input, key, hit := n.Node.Plan(want), fmt.Sprint(n.name, want), false
	start := func(r *exec.Run) (exec.Stream, error) {
		known := n.cache.get(key, n.stamp)
		if hit = known != nil && !known.tooLarge; hit {
			return known.stream(), nil
		}
		cells, err := input.Open(r)
		if err != nil || known != nil {
			return cells, err
		}
		made := &result{key: key, stamp: n.stamp}
		if err := made.fill(r, plan.Only(cells, want.Columns), n.cache.limit/4); err != nil {
			return exec.Stream{}, err
		}
		n.cache.put(made)
		if made.tooLarge {
			return cells, nil
		}
		cells.Close()
		return made.stream(), nil
	}
	return &plan.Step{Label: "cache until the next step", Inputs: []*plan.Step{input}, Start: start, Note: func() string {
		return fmt.Sprint("hit=", hit)
	}}
}

var errTooLarge = errors.New("the result is too large to keep")

// fill copies the cells of a stream, unless they take more than limit bytes. The stream can then be read again.
func (res *result) fill(r *exec.Run, cells exec.Stream, limit int) error {
	const entryBytes, partBytes = 256, 128
	parts := make([]chunk.Batch, cells.Parts)
	var bytes atomic.Int64
	fits := func(more int) bool { return bytes.Add(int64(more)) <= int64(limit) }
	err := r.Parallel(cells.Parts, func() func(int) error {
		read := cells.NewReader()
		return func(part int) error {
			if !fits(partBytes) {
				return nil
			}
			kept := &parts[part]
			err := read(part, func(b *chunk.Batch) error {
				kept.Append(b, 0, b.Len)
				var added chunk.Batch
				added.View(kept, kept.Len-b.Len, kept.Len)
				detachTexts(&added)
				if !fits(added.Bytes()) {
					return errTooLarge
				}
				return nil
			})
			if errors.Is(err, errTooLarge) {
				return nil // Any other error stops the whole run.
			}
			return err
		}
	})
	res.bytes, res.tooLarge = entryBytes+len(res.key)+16*len(res.stamp), !fits(0)
	if !res.tooLarge {
		res.parts, res.bytes = parts, res.bytes+int(bytes.Load())
	}
	return err
}

// detachTexts copies a batch's texts, each of which might otherwise keep a whole decoded block in memory.
func detachTexts(b *chunk.Batch) {
	for c := range b.Cols {
		for i, text := range b.Cols[c].Texts {
			b.Cols[c].Texts[i] = strings.Clone(text)
		}
	}
}

func (res *result) stream() exec.Stream {
	return exec.Stream{
		Parts: len(res.parts),
		NewReader: func() exec.Reader {
			var view chunk.Batch
			return func(part int, emit exec.Emit) error { return exec.EmitAll(&res.parts[part], &view, emit) }
		},
		Sizes: func() ([]int64, error) {
			sizes := make([]int64, len(res.parts))
			for i := range sizes {
				sizes[i] = int64(res.parts[i].Len)
			}
			return sizes, nil
		},
	}
}
