package genomics

import (
	"arrayd/afl/internal/algorithms/interval"
	"arrayd/afl/internal/pipeline/exec"
)

// matcher applies an [overlapRule] to pairs, and finds the bases that each shares, for one worker.
type matcher struct {
	overlapRule
	run    *exec.Run
	reader *blockReader

	// shared has the number of bases that each pair which was last kept shares.
	shared []int64
	// Pair k shares the stretches pieces[firstPieces[k]:firstPieces[k+1]]. Without split that is one.
	pieces      []stretch
	firstPieces []int
}

func (r overlapRule) newMatcher(run *exec.Run) *matcher {
	return &matcher{overlapRule: r, run: run, reader: r.ownBlocks.newReader()}
}

// piecesOf returns the stretches that a pair shares, by its place among those that were last kept.
func (m *matcher) piecesOf(pair int) []stretch {
	return m.pieces[m.firstPieces[pair]:m.firstPieces[pair+1]]
}

// sift removes the overlaps that do not count from the pairs from from on.
func (m *matcher) sift(a probes, b *loaded, p *interval.Pairs, from int) (err error) {
	m.shared, m.pieces, m.firstPieces = m.shared[:0], m.pieces[:0], append(m.firstPieces[:0], 0)
	partners, kept, offered := b.regions(), from, len(p.Rows)-from
	var ownBlocks []stretch
	var ownBases int64
	previous := int32(-1)
	for k := from; k < len(p.Rows); k++ {
		pick, row, first := p.Picks[k], p.Rows[k], len(m.pieces)
		own, partner := stretch{a.Lefts[pick], a.Rights[pick]}, stretch{partners.Lefts[row], partners.Rights[row]}
		var partnerBases int64
		if m.split {
			if pick != previous {
				if ownBlocks, err = readDisjointBlocks(m.reader, a.cells, int(pick), own); err != nil {
					return err
				}
				previous, ownBases = pick, totalBases(ownBlocks)
			}
			partnerBlocks := []stretch{partner}
			if b.blocks.firsts != nil {
				partnerBlocks = b.blocks.of(row)
			}
			m.pieces, partnerBases = appendShared(m.pieces, ownBlocks, partnerBlocks), totalBases(partnerBlocks)
		} else {
			m.pieces = append(m.pieces, stretch{max(own.left, partner.left), min(own.right, partner.right)})
			ownBases, partnerBases = own.right-own.left, partner.right-partner.left
		}
		shared := totalBases(m.pieces[first:])
		if len(m.pieces) == first || m.Any() && !m.Admit(shared, ownBases, partnerBases) {
			m.pieces = m.pieces[:first]
			continue
		}
		p.Picks[kept], p.Rows[kept] = pick, row
		m.shared, m.firstPieces = append(m.shared, shared), append(m.firstPieces, len(m.pieces))
		kept++
	}
	p.Picks, p.Rows = p.Picks[:kept], p.Rows[:kept]
	return m.run.Advance(offered)
}

func totalBases(stretches []stretch) (bases int64) {
	for _, s := range stretches {
		bases += s.right - s.left
	}
	return bases
}

// appendShared appends what each of some blocks shares with each of the others that it overlaps. Both lists rise, and are disjoint.
func appendShared(dst, blocks, others []stretch) []stretch {
	for len(blocks) > 0 && len(others) > 0 {
		a, b := blocks[0], others[0]
		if a.left < b.right && b.left < a.right {
			dst = append(dst, stretch{max(a.left, b.left), min(a.right, b.right)})
		}
		if a.right <= b.right {
			blocks = blocks[1:]
		} else {
			others = others[1:]
		}
	}
	return dst
}

// findByMatches returns a finder that gives each region of A to a function, with the rising rows of B whose overlap with it counts.
func findByMatches(each func(a probes, i int, b *loaded, rows []int32, out *found)) finder {
	return func(a probes, from int, b *loaded, out *found) (int, error) {
		hits := &out.hits
		hits.Reset()
		hits.Rising = true
		next := b.PairOverlapping(hits, a.onLine, from)
		if err := out.matcher.sift(a, b, hits, 0); err != nil {
			return next, err
		}
		for i, end := from, 0; i < next; i++ {
			first := end
			for end < len(hits.Picks) && int(hits.Picks[end]) == i {
				end++
			}
			each(a, i, b, hits.Rows[first:end], out)
		}
		return next, nil
	}
}
