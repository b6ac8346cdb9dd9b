package dataset

import (
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/block"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/reuse"
)

// merger joins the runs of one sample and chromosome. Each worker has one.
type merger struct {
	run     *exec.Run
	spill   *exec.SpillFile
	cursors []cursor
	// heap has the next region of each cursor that has one, the least first.
	heap   []head
	picks  []pick
	merged chunk.Batch
	buffer []byte
}

type head struct {
	key
	cursor int
}

// less lets the earlier run win among equals, which keeps the order of the file.
func (h *head) less(other *head) bool {
	if h.key == other.key {
		return h.cursor < other.cursor
	}
	return h.key.less(other.key)
}

// pick is a row of a cursor's batch.
type pick struct{ cursor, row int32 }

func newMerger(run *exec.Run) *merger { return &merger{run: run, spill: run.NewSpillFile()} }

// merge emits the regions of runs in order. It holds a batch of each run, so while they are
// too many for its memory it first merges neighbours into longer runs on disk.
func (m *merger) merge(s *sample, runs []spooledRun, emit func(*chunk.Batch) error) error {
	if len(runs) == 1 {
		return m.copy(s, runs[0], emit)
	}
	defer m.spill.Close()
	for m.fitting(s, runs) < len(runs) {
		var longer []spooledRun
		for len(runs) > 0 {
			n := m.fitting(s, runs)
			merged, err := m.mergeToDisk(s, runs[:n])
			if err != nil {
				return err
			}
			longer, runs = append(longer, merged), runs[n:]
		}
		runs = longer
	}
	return m.mergeAtOnce(s, runs, emit)
}

// copy emits the regions of a run that has no other to be merged with.
func (m *merger) copy(s *sample, r spooledRun, emit func(*chunk.Batch) error) error {
	m.cursors = reuse.Resized(m.cursors, 1)
	c := &m.cursors[0]
	for c.open(s, r); len(c.frames) > 0; {
		if _, err := c.advance(&m.buffer); err != nil {
			return err
		}
		if err := emit(&c.batch); err != nil {
			return err
		}
	}
	return nil
}

// fitting returns how many of the first runs can be merged at once.
func (m *merger) fitting(s *sample, runs []spooledRun) int {
	const valueBytes, cursorBytes = 12, 1 << 10
	if len(runs) <= 2 {
		return len(runs)
	}
	bytes := 0
	for n, r := range runs {
		largest := 0
		for _, f := range r.frames {
			largest = max(largest, int(f.size)+int(f.count)*valueBytes*(loadstream.Features+len(s.features)))
		}
		bytes += cursorBytes + largest
		if bytes > 2*m.run.Allowance && n >= 2 {
			return n
		}
	}
	return len(runs)
}

func (m *merger) mergeToDisk(s *sample, runs []spooledRun) (spooledRun, error) {
	if len(runs) == 1 {
		return runs[0], nil
	}
	merged := spooledRun{file: m.spill}
	var encoded []byte
	err := m.mergeAtOnce(s, runs, func(b *chunk.Batch) error {
		encoded = block.AppendBatch(encoded[:0], b)
		at, err := m.spill.Append(encoded)
		merged.frames = append(merged.frames, frame{count: uint16(b.Len), offset: at.Offset, size: int32(at.Size)})
		return err
	})
	return merged, err
}

func (m *merger) mergeAtOnce(s *sample, runs []spooledRun, emit func(*chunk.Batch) error) error {
	m.cursors = reuse.Resized(m.cursors, len(runs))
	m.heap = m.heap[:0]
	for i, r := range runs {
		c := &m.cursors[i]
		c.open(s, r)
		if _, err := c.advance(&m.buffer); err != nil {
			return err
		}
		m.heap = append(m.heap, head{c.keys.at(0), i})
	}
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.sink(i)
	}
	for len(m.heap) > 0 {
		if err := m.run.Err(); err != nil {
			return err
		}
		if err := emit(m.nextBatch()); err != nil {
			return err
		}
		if err := m.refill(); err != nil {
			return err
		}
	}
	return nil
}

// nextBatch takes regions until it has a batch, or the cursor on top has used up its own.
func (m *merger) nextBatch() *chunk.Batch {
	if c := &m.cursors[m.heap[0].cursor]; c.row == 0 && m.topBatchComesFirst() {
		c.row = c.batch.Len
		return &c.batch
	}
	m.picks = m.picks[:0]
	for len(m.picks) < loadstream.MaxRegions {
		top := &m.heap[0]
		c := &m.cursors[top.cursor]
		m.picks = append(m.picks, pick{int32(top.cursor), int32(c.row)})
		c.row++
		if c.row == c.batch.Len {
			break
		}
		top.key = c.keys.at(c.row)
		m.sink(0)
	}
	m.merged.Reset(len(m.cursors[0].batch.Cols))
	m.merged.Len = len(m.picks)
	for column := range m.merged.Cols {
		m.gather(column)
	}
	return &m.merged
}

// topBatchComesFirst reports whether the whole batch of the cursor on top comes before the next region of
// every other. So it does in a sorted file, whose pieces follow each other and need no merging.
func (m *merger) topBatchComesFirst() bool {
	c := &m.cursors[m.heap[0].cursor]
	last := head{c.keys.at(c.batch.Len - 1), m.heap[0].cursor}
	return !slices.ContainsFunc(m.heap[1:min(3, len(m.heap))], func(child head) bool { return child.less(&last) })
}

// refill gives the cursor on top its next batch if it needs one, or drops it.
func (m *merger) refill() error {
	top := &m.heap[0]
	c := &m.cursors[top.cursor]
	if c.row < c.batch.Len {
		return nil
	}
	more, err := c.advance(&m.buffer)
	if more {
		top.key = c.keys.at(0)
	} else {
		*top = m.heap[len(m.heap)-1]
		m.heap = m.heap[:len(m.heap)-1]
	}
	m.sink(0)
	return err
}

// sink moves a head down to its place. container/heap would cost several calls through an
// interface for each level.
func (m *merger) sink(i int) {
	heap := m.heap
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].less(&heap[child]) {
			child++
		}
		if !heap[child].less(&heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

// gather fills a column of the merged batch with the picked rows.
func (m *merger) gather(column int) {
	v := &m.merged.Cols[column]
	v.Reset(m.cursors[0].batch.Cols[column].Type, len(m.picks))
	kind := v.Type.Kind()
	for i, p := range m.picks {
		switch from, row := &m.cursors[p.cursor].batch.Cols[column], int(p.row); {
		case from.IsNull(row):
			v.SetNull(i, 0)
		case kind == array.IntKind:
			v.Ints[i] = from.Int(row)
		case kind == array.FloatKind:
			v.Floats[i] = from.Float(row)
		default:
			v.Texts[i] = from.Text(row)
		}
	}
}
