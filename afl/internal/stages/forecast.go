package stages

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
)

// forecast is what a statement is expected to need, once its conditions have ruled out what they can.
type forecast struct {
	// work is the estimated seconds on one core. Shared is the part of it that tasks do, on so many slots at once.
	work, shared float64
	slots        int
	stages       int
	bytes        float64
}

// forecast plans a statement's stages without running them.
func (j *job) forecast(root *operand, staged bind.Placement) forecast {
	const bytesPerValue, writtenAndRead = 3, 2
	result := staged.Node
	if staged.Command != nil {
		result = staged.Command.Source
	}
	plan.Input(result, plan.Request{Columns: result.Shape().All()})
	defer func() { j.planned = nil }()

	f := forecast{slots: 1}
	_, f.work = describe(root)
	for _, s := range j.planned {
		scale, work := s.scale(), s.piece.work
		if s == j.planned[len(j.planned)-1] && storedByTasks(root) != nil {
			work += root.work
		}
		f.work -= (1 - scale) * work
		if !s.worthTasks() {
			continue
		}
		f.stages, f.shared, f.slots = f.stages+1, f.shared+scale*work, max(f.slots, min(j.slots, j.tasks(s.load(), scale*work)))
		f.bytes += scale * s.piece.top.cells * float64(len(s.Want.Columns.List())) * bytesPerValue * writtenAndRead
		for _, in := range s.inputs {
			if in.runsAlong != nil {
				f.stages++
			}
			if in.Origin == stored {
				f.bytes += float64(in.portion(keyRange{}).Bytes(in.want.Columns))
			}
		}
	}
	f.work = max(f.work, f.shared)
	return f
}

// seconds returns how long the statement should take on each engine.
func (f forecast) seconds(r rates, threads int) (local, cluster float64) {
	onServer := func(work float64) float64 { return work * r.slowness / float64(threads) }
	inTasks := (f.shared*r.slowness + f.bytes*r.perByte) / float64(f.slots)
	return onServer(f.work), onServer(f.work-f.shared) + inTasks + float64(f.stages)*r.stage
}

func (f forecast) describe(r rates) string {
	return fmt.Sprintf("stages=%d at %s each, slots=%d, %s through the bucket at %s/s a slot",
		f.stages, seconds(r.stage), f.slots, humanize.IBytes(uint64(f.bytes)), humanize.IBytes(uint64(1/r.perByte)))
}

func seconds(s float64) string { return humanize.FtoaWithDigits(s, 3) + "s" }
