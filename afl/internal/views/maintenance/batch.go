package maintenance

import (
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/views/panes"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/sqlerr"
)

// A micro-batch is the rows that pass through the views at once. These limit its size.
const (
	MicroBatchRows  = 1 << 16
	MicroBatchBytes = 16 << 20
)

// InMicroBatches runs a plan and gives send its cells in order, in micro-batches that send may keep.
func InMicroBatches(r *exec.Run, planned *plan.Step, send exec.Emit) error {
	batch, bytes := new(chunk.Batch), 0
	err := EachBatch(r, planned, func(b *chunk.Batch) error {
		batch.Append(b, 0, b.Len)
		bytes += b.Bytes()
		if batch.Len < MicroBatchRows && bytes < MicroBatchBytes {
			return nil
		}
		full := batch
		batch, bytes = new(chunk.Batch), 0
		return send(full)
	})
	if err != nil || batch.Len == 0 {
		return err
	}
	return send(batch)
}

// StreamBatch is some rows of a stream, and what they do to its clock.
type StreamBatch struct {
	// Rows has row_no and the attributes.
	Rows chunk.Batch
	// times has each row's time, and clocks the stream's clock once it has arrived.
	times, clocks []int64
	// clock is the stream's clock after all of them.
	clock int64
	// firstClock is the clock before them or, if the stream had none, the first that it got. It may be [panes.NoClock]
	// if there are no rows.
	firstClock int64
}

// clockBatch returns a batch that has no rows, and only raises the clock.
func clockBatch(clock int64) *StreamBatch {
	return &StreamBatch{clock: clock, firstClock: panes.NoClock}
}

// newStreamBatch numbers rows from first. The clock starts at clock and follows their times.
func newStreamBatch(attrs *chunk.Batch, first int64, times []int64, clock int64) *StreamBatch {
	batch := &StreamBatch{times: times, clocks: make([]int64, len(times)), firstClock: clock}
	if clock == panes.NoClock && len(times) > 0 {
		batch.firstClock = times[0]
	}
	for i, time := range times {
		clock = max(clock, time)
		batch.clocks[i] = clock
	}
	batch.clock = clock
	if len(times) > 0 {
		numbers := integers(make([]int64, len(times)))
		kernel.Iota(numbers.Ints, first)
		batch.Rows = chunk.Batch{Len: len(times), Cols: append([]chunk.Vector{numbers}, attrs.Cols...)}
	}
	return batch
}

func integers(values []int64) chunk.Vector { return chunk.Vector{Type: array.Int64, Ints: values} }

// collect returns some columns of a node's cells as one batch, in the given order and with ties in row-major order.
func collect(r *exec.Run, n plan.Node, columns []int, order exec.Order) (*chunk.Batch, error) {
	all := new(chunk.Batch)
	return all, appendCells(r, all, plan.Picked(plan.StableInput(n, plan.Request{Columns: n.Shape().Set(columns...), Order: order}), columns))
}

// outputLimit returns the most bytes that a stream may carry in one step.
func outputLimit(r *exec.Run) int {
	const least = 64 << 20
	return int(max(r.Memory.Limit()/2, least))
}

func errOutputTooLarge(limit int) error {
	return sqlerr.New(sqlerr.OutOfMemory, "the rows of a join or of an output stream in one step must fit in %d MiB", limit>>20)
}

// appendCells runs a plan and appends its cells to a batch for an output stream, which must fit in memory.
func appendCells(r *exec.Run, all *chunk.Batch, planned *plan.Step) error {
	limit, bytes := outputLimit(r), 0
	return EachBatch(r, planned, func(b *chunk.Batch) error {
		bytes += b.Bytes()
		if max(bytes, 8*all.Len*len(all.Cols)) > limit {
			return errOutputTooLarge(limit)
		}
		all.Append(b, 0, b.Len)
		return nil
	})
}

// EachBatch runs a plan and gives emit its cells in order.
func EachBatch(r *exec.Run, planned *plan.Step, emit exec.Emit) error {
	cells, err := planned.Open(r)
	if err != nil {
		return err
	}
	return r.Drain(r.Serial(cells), func(read exec.Reader) func(int) error {
		return func(part int) error { return read(part, emit) }
	})
}
