package agg

import "arrayd/internal/reuse"

// nobody is the winner among no players.
const nobody = -1

// tournament finds the best of any range of players, who are numbered from 0, in logarithmic time.
// It is a segment tree: node k holds the winner of nodes 2k and 2k+1, and the players are its leaves.
type tournament struct {
	nodes   []int32
	players int
	// beats reports whether a player wins against one with a lower number.
	beats func(later, earlier int32) bool
}

// start plays all the matches.
func (t *tournament) start(players int, beats func(later, earlier int32) bool) {
	t.nodes, t.players, t.beats = reuse.Resized(t.nodes, 2*players), players, beats
	for player := range players {
		t.nodes[players+player] = int32(player)
	}
	for node := players - 1; node > 0; node-- {
		t.nodes[node] = t.match(t.nodes[2*node], t.nodes[2*node+1])
	}
}

// replay plays again the matches that a player could reach, after its strength has changed.
func (t *tournament) replay(player int) {
	for node := (t.players + player) / 2; node > 0; node /= 2 {
		t.nodes[node] = t.match(t.nodes[2*node], t.nodes[2*node+1])
	}
}

// match returns the winner of two players, either of which may be nobody.
func (t *tournament) match(a, b int32) int32 {
	earlier, later := min(a, b), max(a, b)
	if earlier == nobody || t.beats(later, earlier) {
		return later
	}
	return earlier
}

// winner returns the best of the players from from to to-1.
func (t *tournament) winner(from, to int) int32 {
	best := int32(nobody)
	for from, to = from+t.players, to+t.players; from < to; from, to = (from+1)/2, to/2 {
		if from%2 == 1 {
			best = t.match(best, t.nodes[from])
		}
		if to%2 == 1 {
			best = t.match(best, t.nodes[to-1])
		}
	}
	return best
}
