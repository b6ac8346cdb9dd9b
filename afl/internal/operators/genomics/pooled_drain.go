package genomics

import (
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
)

// This file is for the operators that are done with a pooled operand before they give their first cell.

// eachPile visits the piles in turn.
func (p *pooled) eachPile(visit func(*loaded) error) error {
	load := p.newLoader()
	for _, pile := range p.piles {
		regions, err := load(pile.first)
		if err != nil {
			return err
		}
		if err := visit(regions); err != nil {
			return err
		}
	}
	return p.run.Err()
}

// drainBeside reads all of a step's regions, on no more workers than p has memory for. If p is on disk they are first
// sorted into the order chromosomeMajor, unless that is zero. A sort costs less than loading every pile for every sample.
func (p *pooled) drainBeside(step *plan.Step, chromosomeMajor exec.Order, newWorker func(exec.Reader) func(part int) error) error {
	in, err := step.Open(p.run)
	if err == nil && p.onDisk && len(chromosomeMajor.Keys) > 0 {
		in, err = p.run.Sort(in, chromosomeMajor)
	}
	if err != nil {
		return err
	}
	if p.oneAtATime {
		in = in.Coarsen(1)
	}
	return p.run.Drain(in, newWorker)
}

// close frees p.
func (p *pooled) close() { p.serving(exec.Stream{}).Close() }
