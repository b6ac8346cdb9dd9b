package pair

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/expr"
	"arrayd/chunk"
)

// Keeps says what a join gives.
type Keeps uint8

const (
	// Pairs is each cell of the left beside each of its partners.
	Pairs Keeps = iota
	// Matched is the left's cells that have a partner: a semi join.
	Matched
	// Unmatched is the left's cells that have none: an anti join.
	Unmatched
)

// addConditions has the sides of a join that is being planned read what its further conditions need.
func (j Join) addConditions(left, right *input) {
	if j.Residual != nil {
		j.Residual.Columns(func(c int) {
			if split := len(left.read); c >= split {
				right.read.Add(c - split)
			} else {
				left.read.Add(c)
			}
		})
	}
	if o := j.Overlap; o != nil {
		left.read, right.read = left.read.With(o.Left.Start, o.Left.End), right.read.With(o.Right.Start, o.Right.End)
		left.order = append(slices.Clip(left.keys), exec.Key{Column: o.Left.Start})
		right.order = append(slices.Clip(right.keys), exec.Key{Column: o.Right.Start})
	}
}

// judge is for a join in which cells with equal keys are only candidates for a pair. It sifts
// them a batch at a time. Whether a left cell has a partner is known only after all its candidates,
// so the cells that are given alone come when their stretch of the left batch is settled.
type judge struct {
	search   search
	residual *expr.Evaluator
	// reads is the columns of the residual, and candidates has those of the pairs that are being sifted.
	reads      []int
	candidates chunk.Batch
	// matched marks the cells of the left batch that have a partner and are not settled yet.
	matched []bool
}

func (j *joinJob) newJudge() *judge {
	if j.overlap == nil && j.residual == nil && j.keeps == Pairs {
		return nil
	}
	g := new(judge)
	if j.residual != nil {
		g.residual, g.candidates.Cols = j.residual.NewEvaluator(), make([]chunk.Vector, len(j.left.read)+len(j.right.read))
		j.residual.Columns(func(c int) {
			if !slices.Contains(g.reads, c) {
				g.reads = append(g.reads, c)
			}
		})
	}
	return g
}

// givesCellsAlone reports whether it matters which of the left's cells have a partner.
func (j *joinJob) givesCellsAlone() bool { return j.left.outer || j.keeps != Pairs }

// propose adds right cells from to to-1 as candidates for left cell i.
func (p *pairs) propose(i, from, to int) error {
	if p.job.overlap != nil {
		return p.proposeOverlapping(i, from, to)
	}
	for j := from; j < to; j++ {
		p.fromLeft, p.fromRight = append(p.fromLeft, int32(i)), append(p.fromRight, int32(j))
		if len(p.fromLeft) < chunk.BatchSize {
			continue
		}
		if err := p.flush(); err != nil || p.needsNoMore(i) {
			return err
		}
	}
	return nil
}

// needsNoMore reports, just after a flush, whether further candidates of left cell i could change nothing.
func (p *pairs) needsNoMore(i int) bool { return p.job.keeps != Pairs && p.judge.matched[i] }

// sift leaves, of the candidates that have been added, the pairs that are to be emitted.
func (p *pairs) sift() error {
	g := p.judge
	if g.residual != nil && len(p.fromLeft) > 0 {
		split := len(p.job.left.read)
		for _, c := range g.reads {
			if c < split {
				g.candidates.Cols[c].Gather(&p.left.Cols[c], p.fromLeft)
			} else {
				g.candidates.Cols[c].Gather(&p.right.Cols[c-split], p.fromRight)
			}
		}
		g.candidates.Len = len(p.fromLeft)
		passed, err := g.residual.Select(&g.candidates)
		if err != nil {
			return err
		}
		for k, candidate := range passed {
			p.fromLeft[k], p.fromRight[k] = p.fromLeft[candidate], p.fromRight[candidate]
		}
		p.fromLeft, p.fromRight = p.fromLeft[:len(passed)], p.fromRight[:len(passed)]
	}
	if p.job.givesCellsAlone() {
		g.matched = append(g.matched, make([]bool, max(0, p.left.Len-len(g.matched)))...)
		for _, i := range p.fromLeft {
			g.matched[i] = true
		}
	}
	if p.job.keeps != Pairs {
		p.fromLeft, p.fromRight = p.fromLeft[:0], p.fromRight[:0]
	}
	return p.job.run.Err() // very many candidates may go by without one being emitted
}

// settle is [pairs.flush] for when left cells from to to-1 have had all their candidates.
func (p *pairs) settle(from, to int) error {
	if p.judge != nil && from == to && len(p.fromLeft) == 0 {
		return nil // there may be no left batch yet
	}
	if err := p.flush(); err != nil || p.judge == nil || !p.job.givesCellsAlone() {
		return err
	}
	matched := p.judge.matched
	for i := from; i < to; i++ {
		if matched[i] == (p.job.keeps == Matched) {
			p.fromLeft, p.fromRight = append(p.fromLeft, int32(i)), append(p.fromRight, -1)
		}
		matched[i] = false
	}
	return p.emitAdded()
}
