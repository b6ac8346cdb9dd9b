package plan

import (
	"slices"
	"sync/atomic"
	"time"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/sqlerr"
)

// Step is one stage of a plan. It is opened at most once.
type Step struct {
	// Label is the step's line in explain.
	Label  string
	Inputs []*Step
	// Start opens the inputs, does the work that must see them whole, and returns the
	// step's cells. Callers use Open instead.
	Start func(*exec.Run) (exec.Stream, error)
	// Note, if set, tells explain what else the step found as it ran.
	Note func() string

	// rereads says that the step reads some of its input more than once.
	rereads bool
	cost    *cost
}

// cost is what a step was seen to take.
type cost struct {
	cells atomic.Int64
	// busy is the time to open, plus the workers' time in the step's readers, which
	// takes in its inputs' but not its consumer's.
	busy   atomic.Int64
	query  *budget.Budget
	memory *budget.Budget
}

// Open returns the step's cells. Its readers stop within a batch when the run does.
func (s *Step) Open(r *exec.Run) (exec.Stream, error) {
	if s.cost != nil {
		return s.openMeasured(r)
	}
	stream, err := s.Start(r)
	counted := stream.Through(func() exec.Stage {
		// All workers share the count, so each adds to it only now and then.
		const batchesPerCount = 16
		var batches, cells int
		return func(b *chunk.Batch, emit exec.Emit) error {
			batches, cells = batches+1, cells+b.Len
			if batches%batchesPerCount == 0 {
				r.CellsProcessed.Add(int64(cells))
				cells = 0
			}
			if err := r.Err(); err != nil {
				return err
			}
			return emit(b)
		}
	})
	counted.Sizes = stream.Sizes
	return counted, err
}

// watch passes a stream through a stage that changes nothing.
func watch(s exec.Stream, stage exec.Stage) exec.Stream {
	watched := s.Through(func() exec.Stage { return stage })
	watched.Sizes = s.Sizes
	return watched
}

func (s *Step) openMeasured(r *exec.Run) (exec.Stream, error) {
	c, own := s.cost, *r
	c.memory = c.query.Share()
	own.Memory = c.memory
	for _, input := range s.Inputs {
		input.cost = &cost{query: c.query}
	}
	spend := func(since time.Time, sign int64) { c.busy.Add(sign * int64(time.Since(since))) }
	defer spend(time.Now(), 1)
	stream, err := s.Start(&own)
	timed := stream.Wrap(func(read exec.Reader) exec.Reader {
		return func(part int, emit exec.Emit) error {
			defer spend(time.Now(), 1)
			return read(part, emit)
		}
	})
	timed.Sizes = stream.Sizes
	return watch(timed, func(b *chunk.Batch, emit exec.Emit) error {
		if err := r.Advance(b.Len); err != nil {
			return err
		}
		c.cells.Add(int64(b.Len))
		defer spend(time.Now(), -1)
		return emit(b)
	}), err
}

// Innermost returns the step from which the first input's cells come in the end.
func (s *Step) Innermost() *Step {
	if len(s.Inputs) == 0 {
		return s
	}
	return s.Inputs[0].Innermost()
}

// Replan replaces an input of a step that is starting, once it knows better what to ask.
func (s *Step) Replan(i int, input *Step) *Step {
	input.cost, s.Inputs[i] = s.Inputs[i].cost, input
	return input
}

// Over returns a step with one input, which start is given already open.
func Over(label string, input *Step, start func(*exec.Run, exec.Stream) (exec.Stream, error)) *Step {
	return &Step{Label: label, Inputs: []*Step{input}, Start: func(r *exec.Run) (exec.Stream, error) {
		in, err := input.Open(r)
		if err != nil {
			return exec.Stream{}, err
		}
		return start(r, in)
	}}
}

// Twice returns two steps that give the cells of one run of the input. The first to be opened keeps them.
func Twice(input *Step) (first, second *Step) {
	var kept *exec.Buffered
	start := func(r *exec.Run) (_ exec.Stream, err error) {
		if kept == nil {
			var in exec.Stream
			if in, err = input.Open(r); err == nil {
				kept, err = r.Buffer(in)
			}
		}
		if err != nil {
			return exec.Stream{}, err
		}
		stream := kept.Stream()
		stream.Release = nil // the other may still need it, so it lasts as long as the run
		return stream, nil
	}
	return &Step{Label: "keep", Inputs: []*Step{input}, Start: start}, &Step{Label: "the kept cells", Start: start}
}

// Rereading is [Over] for a step that reads some of its input more than once. Nested, such
// steps would multiply each other's work, so an input that has one is read once and kept.
func Rereading(label string, input *Step, start func(*exec.Run, exec.Stream) (exec.Stream, error)) *Step {
	if input.everRereads() {
		input = Over("keep", input, func(r *exec.Run, in exec.Stream) (exec.Stream, error) {
			kept, err := r.Buffer(in)
			return kept.Stream(), err
		})
	}
	step := Over(label, input, start)
	step.rereads = true
	return step
}

func (s *Step) everRereads() bool {
	return s.rereads || slices.ContainsFunc(s.Inputs, (*Step).everRereads)
}

// OverAll is [Over] for any number of inputs.
func OverAll(label string, inputs []*Step, start func(*exec.Run, []exec.Stream) (exec.Stream, error)) *Step {
	return &Step{Label: label, Inputs: inputs, Start: func(r *exec.Run) (_ exec.Stream, err error) {
		streams := make([]exec.Stream, len(inputs))
		for i, input := range inputs {
			if streams[i], err = input.Open(r); err != nil {
				return exec.Stream{}, err
			}
		}
		return start(r, streams)
	}}
}

// Hold runs a step and returns all its cells as one batch, charging the budget for them and
// for extraPerCell bytes more for each. What names them in the error if they do not fit.
func Hold(r *exec.Run, step *Step, extraPerCell int, what string) (*chunk.Batch, error) {
	stream, err := step.Open(r)
	if err != nil {
		return nil, err
	}
	buffered, err := r.Buffer(stream)
	if err != nil {
		return nil, err
	}
	if cells, err := buffered.Gather(r, extraPerCell); cells != nil {
		return cells, err
	}
	return nil, sqlerr.New(sqlerr.OutOfMemory, "%s must fit in memory, and %d cells do not", what, buffered.Len())
}

// Streaming returns a step that passes each batch of its input through a stage.
func Streaming(label string, input *Step, newStage func() exec.Stage) *Step {
	return Over(label, input, func(_ *exec.Run, in exec.Stream) (exec.Stream, error) {
		return in.Through(newStage), nil
	})
}
