package agg

import (
	"slices"
	"unsafe"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

// concatenation is the sum of strings.
type concatenation struct {
	// joined is only ever appended to, or dropped. So strings may share its bytes.
	joined         [][]byte
	bytes, longest int
	results        []string
}

func (c *concatenation) Reset(groups int) {
	clear(c.joined)
	clear(c.results)
	c.joined, c.bytes, c.longest = grown(c.joined[:0], groups), 0, 0
}

func (c *concatenation) Grow(groups int) { c.joined = grown(c.joined, groups) }

func (c *concatenation) Add(to Groups, inputs []chunk.Vector) {
	v := &inputs[0]
	for i := range to.N {
		g := to.of(i)
		c.extend(g, append(c.joined[g], v.Text(i)...))
	}
}

// extend gives a group a text that starts with the one it has.
func (c *concatenation) extend(g int, longer []byte) {
	c.bytes, c.longest = c.bytes+len(longer)-len(c.joined[g]), max(c.longest, len(longer))
	c.joined[g] = longer
}

func (c *concatenation) longestText() int { return c.longest }

func (c *concatenation) Merge(to Groups, states []chunk.Vector) { c.Add(to, states) }

func (c *concatenation) States(dst []chunk.Vector) { dst[0] = c.Finish() }

func (c *concatenation) Finish() chunk.Vector {
	c.results = reuse.Resized(c.results, len(c.joined))
	for g, joined := range c.joined {
		c.results[g] = unsafe.String(unsafe.SliceData(joined), len(joined))
	}
	return vectorOf(array.String, c.results)
}

func (c *concatenation) Bytes() int {
	const sliceHeader = 24
	return c.bytes + sliceHeader*len(c.joined)
}

// JoinsTexts reports whether a joins strings, so that its state is as large as its input.
func (a Aggregate) JoinsTexts() bool { return a.joinsTexts }

// JoinsTexts reports whether any of the aggregates does.
func (l List) JoinsTexts() bool { return slices.ContainsFunc(l, Aggregate.JoinsTexts) }

// CheckLengths fails if a joined string has grown too long for a budget of the given size.
// One value cannot spill, and is copied a few times on its way to the client.
func (s *Set) CheckLengths(budget int64) error {
	const alwaysAllowed, copies = 16 << 20, 4
	limit := max(alwaysAllowed, budget/copies)
	for i, member := range s.members {
		if p, ok := member.(*partial); ok {
			member = p.Accumulator
		}
		if c, ok := member.(interface{ longestText() int }); ok && int64(c.longestText()) > limit {
			return sqlerr.New(sqlerr.OutOfMemory, "%s would make a string of more than %d bytes, for which there is not enough memory", s.list[i].Label, limit).
				WithHint("Join fewer strings in each group, or start the server with more --memory.")
		}
	}
	return nil
}
