package interval

import (
	"iter"
	"math/bits"
)

// Relay carries what is known of some regions to every row of a set that they overlap, without forming pairs.
// It is a network of nodes, in which exactly one path leads from a region to each such row. So whatever can be
// merged in any order, such as a sum or a maximum, costs the logarithm of the set's size for each region and row.
//
// A region and a row overlap in one of two ways, and the network has a segment tree for each:
//
//   - The row starts within the region. Such rows are consecutive, so the region enters at the few nodes
//     that span them. States flow down that tree, and each row takes its own leaf.
//   - The region starts strictly inside the row. The rows' starts and ends cut the line into slots, and the region
//     enters at the leaf of its slot. States flow up that tree, and each row takes the few nodes that span its slots.
//
// The caller keeps a state for each node. It adds regions as [Relay.Enter] says, and then merges along
// [Relay.Levels] and [Relay.Exits]. The set needs [Options.Ends].
type Relay struct {
	// networks has an entry for each of the set's partners, or only one if they are the same.
	networks []network
	nodes    int
}

type network struct {
	*index
	ofRows, ofSlots segmentTree
}

// segmentTree numbers its nodes from base+1. Node base+k has the children base+2k and base+2k+1,
// and leaf i is node base+leaves+i.
type segmentTree struct{ base, leaves int }

func (t segmentTree) leaf(i int) int32 { return int32(t.base + t.leaves + i) }

// appendSpan appends the fewest nodes that have just the leaves from from to to-1 below them.
func (t segmentTree) appendSpan(nodes []int32, from, to int) []int32 {
	for from, to = from+t.leaves, to+t.leaves; from < to; from, to = (from+1)/2, to/2 {
		if from%2 == 1 {
			nodes = append(nodes, int32(t.base+from))
		}
		if to%2 == 1 {
			nodes = append(nodes, int32(t.base+to-1))
		}
	}
	return nodes
}

// depth returns how many levels lie below the root, or a little more.
func (t segmentTree) depth() int { return bits.Len(uint(t.leaves)) }

// level returns the nodes so far below the root, and the parent of each, in the memory of the given slices.
func (t segmentTree) level(depth int, children, parents []int32) (_, _ []int32) {
	children, parents = children[:0], parents[:0]
	for k := 1 << depth; k < min(2<<depth, 2*t.leaves); k++ {
		children, parents = append(children, int32(t.base+k)), append(parents, int32(t.base+k/2))
	}
	return children, parents
}

// NewRelay returns the network of a set. It takes no memory to speak of, and never changes.
func NewRelay(s *Set) *Relay {
	r := new(Relay)
	newTree := func(leaves int) segmentTree {
		r.nodes += 2 * leaves
		return segmentTree{base: r.nodes - 2*leaves, leaves: leaves}
	}
	indexes := s.partners[:]
	if s.rule == AnyStrand {
		indexes = indexes[:1]
	}
	for _, x := range indexes {
		r.networks = append(r.networks, network{x, newTree(len(x.rights)), newTree(2*len(x.rights) + 1)})
	}
	return r
}

// Nodes returns how many states the caller must keep. The relay is of use only if that fits an int32.
func (r *Relay) Nodes() int { return r.nodes }

// slotOf returns a position's slot. It rises just after each start, and at each end.
func (n *network) slotOf(position int64) int {
	return n.starts.below(position) + n.ends.below(position+1)
}

// Enter adds about a batch of pairs: the regions from i on, each with the nodes that it must be added to,
// in the place of rows. It returns the first region not dealt with.
func (r *Relay) Enter(p *Pairs, a Regions, i int) int {
	for ; i < len(a.Lefts) && !p.full(); i++ {
		n, left := &r.networks[min(int(a.Strands[i]), len(r.networks)-1)], a.Lefts[i]
		// A row of length 0 at the region's very start does not overlap it.
		first := n.pastPoints(n.starts.below(left), left, left)
		p.Rows = n.ofRows.appendSpan(p.Rows, first, n.starts.below(a.Rights[i]))
		p.Rows = append(p.Rows, n.ofSlots.leaf(n.slotOf(left)))
		for len(p.Picks) < len(p.Rows) {
			p.Picks = append(p.Picks, int32(i))
		}
	}
	return i
}

// Levels gives lists of nodes, where the state of from[i] must be merged into that of to[i]. No node is
// in both lists, and they must be merged in the order given. The lists are lent until the next.
func (r *Relay) Levels() iter.Seq2[[]int32, []int32] {
	return func(yield func(from, to []int32) bool) {
		var children, parents []int32
		for _, n := range r.networks {
			for depth := 1; depth <= n.ofRows.depth(); depth++ {
				children, parents = n.ofRows.level(depth, children, parents)
				if !yield(parents, children) {
					return
				}
			}
			for depth := n.ofSlots.depth(); depth >= 1; depth-- {
				children, parents = n.ofSlots.level(depth, children, parents)
				if !yield(children, parents) {
					return
				}
			}
		}
	}
}

// Exits gives, about a batch at a time, the nodes whose states make up each row's, once [Relay.Levels] has been followed.
func (r *Relay) Exits() iter.Seq2[[]int32, []int32] {
	return func(yield func(nodes, rows []int32) bool) {
		var p Pairs
		for _, n := range r.networks {
			for place, right := range n.rights {
				p.Picks = append(p.Picks, n.ofRows.leaf(place))
				p.Picks = n.ofSlots.appendSpan(p.Picks, n.slotOf(n.starts.values[place]+1), n.slotOf(right))
				for len(p.Rows) < len(p.Picks) {
					p.Rows = append(p.Rows, n.rowAt(int32(place)))
				}
				if p.full() {
					if !yield(p.Picks, p.Rows) {
						return
					}
					p.Reset()
				}
			}
		}
		yield(p.Picks, p.Rows)
	}
}
