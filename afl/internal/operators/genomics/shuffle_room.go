package genomics

import (
	"cmp"

	"arrayd/afl/internal/algorithms/placement"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/chunk"
	"arrayd/internal/genome/region"
)

// shuffleRoom is the arguments of region_shuffle that say where regions may go.
type shuffleRoom struct {
	sizes chromosomeSizes
	// exclude has a nil node if there is none.
	exclude        operand
	sameChromosome bool
}

func bindShuffleRoom(c *bind.Call, a *operand) (s shuffleRoom, err error) {
	s.sizes = chromosomeSizes{regionsText: a.text, notices: c.Notices}
	if s.sizes.operand, err = bindOperand(c, c.Args[1]); err != nil {
		return s, err
	}
	if arg := c.Keyword("exclude"); arg != nil {
		if s.exclude, err = bindOperand(c, arg); err != nil {
			return s, err
		}
	}
	if err := compareChromosomes(c, c.Syntax, &s.sizes.operand, a, &s.exclude); err != nil {
		return s, err
	}
	s.sameChromosome, err = c.Flag(c.Keyword("same_chr"))
	return s, err
}

// plan returns the steps that [shuffleRoom.read] runs.
func (s shuffleRoom) plan() []*plan.Step {
	steps := []*plan.Step{s.sizes.pooling().plan()}
	if s.exclude.node == nil {
		return steps
	}
	return append(steps, s.exclude.input(s.exclude.shape().Set(), exec.By(region.Chr, region.Left)))
}

// roomsByChromosome says where the regions that come from each chromosome may go.
type roomsByChromosome struct {
	// Either all have the one room, or each chromosome that has a size has its own.
	shared *placement.Room
	own    map[int64]*placement.Room
}

func (r roomsByChromosome) of(chr int64) *placement.Room {
	if r.shared != nil {
		return r.shared
	}
	return r.own[chr]
}

func (s shuffleRoom) read(r *exec.Run, steps []*plan.Step) (rooms roomsByChromosome, err error) {
	genome, err := s.sizes.readTable(r, steps[0])
	if err != nil {
		return rooms, err
	}
	var excluded exec.Stream
	if s.exclude.node != nil {
		if excluded, err = steps[1].Open(r); err != nil {
			return rooms, err
		}
	}
	stretches, err := s.freeStretches(r, genome, excluded)
	if err != nil {
		return rooms, err
	}
	if !s.sameChromosome {
		return roomsByChromosome{shared: placement.NewRoom(stretches)}, nil
	}
	byChromosome := map[int64][]placement.Stretch{}
	for _, stretch := range stretches {
		byChromosome[stretch.Chr] = append(byChromosome[stretch.Chr], stretch)
	}
	rooms.own = map[int64]*placement.Room{}
	for chr := range genome.lengths {
		rooms.own[chr] = placement.NewRoom(byChromosome[chr])
	}
	return rooms, nil
}

// freeStretches returns, in no order, what the excluded regions leave of the genome. Those come by chromosome and left.
// One of length 0 covers no base, but it ends a stretch, since a region around it would overlap it.
func (s shuffleRoom) freeStretches(r *exec.Run, genome sizeTable, excluded exec.Stream) ([]placement.Stretch, error) {
	const chromosomeBytes = 160
	var stretches []placement.Stretch
	// Each chromosome's next stretch starts at its reach.
	reaches, memory := make(map[int64]int64, len(genome.lengths)), r.Memory.Share()
	for chr := range genome.lengths {
		reaches[chr] = 0
	}
	endStretch := func(chr, at int64) {
		if at = min(at, genome.lengths[chr]); reaches[chr] < at {
			stretches = append(stretches, placement.Stretch{Chr: chr, Left: reaches[chr], Right: at})
		}
	}
	charge := func() error {
		return insistUpTo(memory, 2*placement.BytesPerStretch*len(stretches)+chromosomeBytes*len(reaches), s.sizes.operator, "the stretches that regions may be put on")
	}
	err := r.Drain(excluded.Coarsen(1), func(read exec.Reader) func(int) error {
		return func(part int) error {
			return read(part, func(b *chunk.Batch) error {
				for i := range b.Len {
					chr := b.Cols[region.Chr].Int(i)
					if reach, sized := reaches[chr]; sized {
						endStretch(chr, b.Cols[region.Left].Int(i))
						reaches[chr] = max(reach, b.Cols[region.Right].Int(i))
					}
				}
				return charge()
			})
		}
	})
	for chr, length := range genome.lengths {
		endStretch(chr, length)
	}
	return stretches, cmp.Or(err, charge())
}
