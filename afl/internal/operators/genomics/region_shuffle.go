package genomics

import (
	"fmt"
	"slices"

	"arrayd/afl/internal/algorithms/splitmix"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/pipeline/traits"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/genome/region"
	"arrayd/internal/reuse"
	"arrayd/internal/sqlerr"
)

const (
	mostShuffles = 1_000_000
	// With this many rounds there is work for every thread, even if no round is split between them.
	manyRounds = 64
)

func init() {
	bind.Register(bind.Operator{
		Signature: "region_shuffle(regions, sizes [, n:rounds] [, seed:number] [, exclude:regions] [, same_chr:true])",
		Help: "Puts every region (of all samples, pooled) at a random place, n times over, as the samples 1 to n. By default n and the seed are 1. " +
			"A region keeps its length, strand and attributes. Each place where it lies within a chromosome of sizes and overlaps nothing in exclude " +
			"is equally likely; with same_chr, each such place on its own chromosome. Shuffled regions may overlap each other. " +
			"The same seed gives the same places for the same regions.",
		Example:  "region_shuffle(example(genes), example(sizes), n:2, seed:7)",
		Keywords: []string{"n", "seed", "exclude", "same_chr"},
		Traits:   traits.Traits{Purity: traits.Pure, Division: traits.OnServer{}, Cost: traits.Cost{Nanos: 10}},
		Bind:     bindShuffle,
	})
}

type shuffle struct {
	a    operand
	room shuffleRoom
	// thick is the attributes that are positions on the chromosome, and so move with the region. Summits and blocks count from its left.
	thick        []int
	rounds, seed int64
	// onSid is conditions that choose among the rounds.
	onSid []where.Condition
}

func bindShuffle(c *bind.Call) (plan.Node, error) {
	a, err := bindFirst(c, 2, 2)
	if err != nil {
		return nil, err
	}
	n := shuffle{rounds: 1, seed: 1}
	if n.room, err = bindShuffleRoom(c, &a); err != nil {
		return nil, err
	}
	n.a = a
	n.thick = a.attributesNamed(plan.Span(region.Rank, a.width()), countsBases, region.ThickStart, region.ThickEnd)
	if arg := c.Keyword("seed"); arg != nil {
		if n.seed, err = c.Int(arg); err != nil {
			return nil, err
		}
	}
	if arg := c.Keyword("n"); arg != nil {
		if n.rounds, err = c.AtLeast(arg, 1, "n"); err != nil {
			return nil, err
		}
		if n.rounds > mostShuffles {
			return nil, c.Errorf(arg, sqlerr.OverLimit, "n is %d; the limit is %d", n.rounds, mostShuffles)
		}
	}
	c.Traits.Cost.Cells = func(_ plan.Shape, operands []traits.Size) float64 { return float64(n.rounds) * operands[0].Cells }
	declareNewSamples(c, a, n.rounds)
	return n, nil
}

func (n shuffle) Shape() plan.Shape {
	shape := landmarks{thick: n.thick}.adjust(n.a.resultShape(n.a.shape().Attrs()))
	shape.Columns[region.Chr].Low = min(shape.Columns[region.Chr].Low, n.room.sizes.column(region.Chr).Low)
	return shape
}

func (n shuffle) CanOrder(order exec.Order) bool { return isRowMajor(order) }

func (n shuffle) Push(c where.Condition) (plan.Node, bool) {
	if c.Column != region.Sid {
		return nil, false
	}
	n.onSid = append(slices.Clip(n.onSid), c)
	return n, true
}

// Plan keeps A's regions, with what is the same for them in every round, and reads them again for each round.
func (n shuffle) Plan(want plan.Request) *plan.Step {
	after := arrangeSortedBy(want, region.Sid+1)
	if n.rounds >= manyRounds {
		after.runDims = region.Sid + 1
	}
	var order exec.Order
	if after.number {
		order = exec.RowMajor(region.Rank)
	}
	input := n.a.input(after.columns.With(plan.Span(0, region.Rank)...), order)
	step := &plan.Step{Label: fmt.Sprintf("region_shuffle %d times", n.rounds), Inputs: append([]*plan.Step{input}, n.room.plan()...)}
	step.Start = func(r *exec.Run) (exec.Stream, error) {
		rooms, err := n.room.read(r, step.Inputs[1:])
		if err != nil {
			return exec.Stream{}, err
		}
		in, err := input.Open(r)
		if err != nil {
			return exec.Stream{}, err
		}
		kept, err := r.Buffer(in.Through(func() exec.Stage { return n.newPreparer(rooms, after.columns) }))
		if err != nil {
			return exec.Stream{}, err
		}
		return n.inRounds(kept.Stream(), rooms, want.Order.Whole == 1), nil
	}
	return after.apply(step)
}

// The columns that are kept for each region after A's own.
const (
	// shuffleKey is what its random places are made from: the seed, mixed with all its coordinates.
	shuffleKey = iota
	shuffleLength
	// shuffleFitting is the number of stretches that can hold it.
	shuffleFitting
	shuffleExtras
)

// newPreparer returns the stage that gives the regions as they are kept.
func (n shuffle) newPreparer(rooms roomsByChromosome, wanted plan.ColumnSet) exec.Stage {
	width, carried := n.a.width(), wanted.With(region.Chr, region.Left).List()
	out := chunk.Batch{Cols: make([]chunk.Vector, width+shuffleExtras)}
	extras := out.Cols[width:]
	return func(in *chunk.Batch, emit exec.Emit) error {
		out.Len = in.Len
		for _, c := range carried {
			out.Cols[c] = in.Cols[c]
		}
		for c := range extras {
			extras[c].Reset(array.Int64, in.Len)
		}
		for i := range in.Len {
			key := splitmix.Output(0, n.seed)
			for d := range region.Rank {
				key = splitmix.Output(key, in.Cols[d].Int(i))
			}
			chr, length := in.Cols[region.Chr].Int(i), in.Cols[region.Right].Int(i)-in.Cols[region.Left].Int(i)
			room := rooms.of(chr)
			if room == nil {
				return n.room.sizes.errMissing(n.a.chromosomeName(chr))
			}
			fitting := room.Fitting(length)
			if fitting == 0 {
				return sqlerr.New(sqlerr.BadArgument, "region_shuffle: there is no room for the region of %s that is %d bases long, on chromosome %s", n.a.text, length, n.a.chromosomeName(chr)).
					WithHint("A region must fit within a chromosome, between the excluded regions. Leave longer ones out with filter.")
			}
			extras[shuffleKey].Ints[i], extras[shuffleLength].Ints[i], extras[shuffleFitting].Ints[i] = int64(key), length, fitting
		}
		return emit(&out)
	}
}

// inRounds returns the kept regions placed once for each round. With wholeRounds, no round is split between parts.
func (n shuffle) inRounds(kept exec.Stream, rooms roomsByChromosome, wholeRounds bool) exec.Stream {
	const mostParts = 4096
	if wholeRounds || n.rounds >= manyRounds {
		kept = kept.Coarsen(1)
	}
	rounds := kept.Wrap(func(read exec.Reader) exec.Reader {
		s := &shuffler{shuffle: n, rooms: rooms, out: chunk.Batch{Cols: make([]chunk.Vector, n.a.width())}, moved: make([]chunk.Vector, len(n.thick))}
		return func(part int, emit exec.Emit) error {
			sid := int64(1 + part/kept.Parts)
			if slices.ContainsFunc(n.onSid, func(c where.Condition) bool { return c.JudgeInts(sid, sid) == where.None }) {
				return nil
			}
			return read(part%kept.Parts, func(in *chunk.Batch) error { return emit(s.place(in, sid)) })
		}
	})
	rounds.Parts = kept.Parts * int(n.rounds)
	return rounds.Coarsen(mostParts)
}

// shuffler places regions, for one worker.
type shuffler struct {
	shuffle
	rooms roomsByChromosome

	chrs, lefts, rights []int64
	// moved has a vector for each of the thick attributes.
	moved []chunk.Vector
	flat  [shuffleExtras]chunk.Vector
	out   chunk.Batch
}

// place returns some kept regions as they lie in a round, lent until the next call.
func (s *shuffler) place(in *chunk.Batch, sid int64) *chunk.Batch {
	extra := func(c int) []int64 { return in.Cols[len(s.out.Cols)+c].Flat(in.Len, &s.flat[c]).Ints[:in.Len] }
	keys, lengths, fittings := extra(shuffleKey), extra(shuffleLength), extra(shuffleFitting)
	s.chrs, s.lefts, s.rights = reuse.Resized(s.chrs, in.Len), reuse.Resized(s.lefts, in.Len), reuse.Resized(s.rights, in.Len)
	chrs, lefts := s.chrs, s.lefts
	for from, to := range runsOf(in, region.Chr) {
		room := s.rooms.of(in.Cols[region.Chr].Int(from))
		for i := from; i < to; i++ {
			chrs[i], lefts[i] = room.Place(lengths[i], fittings[i], splitmix.Output(uint64(keys[i]), sid))
		}
	}
	kernel.AddInts(s.rights, lefts, lengths)
	s.out.Len = in.Len
	copy(s.out.Cols, in.Cols)
	s.out.Cols[region.Sid], s.out.Cols[region.Left], s.out.Cols[region.Right] = constant(sid), integers(lefts), integers(s.rights)
	if !s.room.sameChromosome {
		s.out.Cols[region.Chr] = integers(chrs)
	}
	for i, attr := range s.thick {
		if in.Cols[attr].Type != 0 {
			s.out.Cols[attr] = s.follow(&s.moved[i], &in.Cols[attr], &in.Cols[region.Left], lengths)
		}
	}
	return &s.out
}

// follow returns, in the memory of dst, positions that lie in the placed regions as they did in the old ones.
// One that lay outside its region, as the 0 of a thick part that is not used does, goes to the nearer end.
func (s *shuffler) follow(dst, positions, oldLefts *chunk.Vector, lengths []int64) chunk.Vector {
	if positions.Type.Kind() == array.FloatKind {
		return s.followDoubles(dst, positions, oldLefts, lengths)
	}
	dst.Reset(array.Int64, len(lengths))
	for i, length := range lengths {
		if positions.IsNull(i) {
			dst.SetNull(i, 0)
			continue
		}
		oldLeft := oldLefts.Int(i)
		dst.Ints[i] = s.lefts[i] + min(max(positions.Int(i), oldLeft)-oldLeft, length)
	}
	return *dst
}

// followDoubles is [shuffler.follow] for a dataset that declares its positions as doubles. A null or a fraction stays as it is.
func (s *shuffler) followDoubles(dst, positions, oldLefts *chunk.Vector, lengths []int64) chunk.Vector {
	dst.Reset(array.Double, 0)
	for i, length := range lengths {
		value, oldLeft := positions.Value(i), oldLefts.Int(i)
		if position, ok := basesIn(value); ok {
			value = basesValue(s.lefts[i] + stretch{oldLeft, oldLeft + length}.clamp(position) - oldLeft)
		}
		dst.AppendValue(value)
	}
	return *dst
}
