package group

import (
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/reuse"
)

// mostRunRows is as many rows as can be put in the order of their partitions within the processor's cache.
const mostRunRows = 1 << 15

// partitionWriter is one worker's way to add rows to partitions.
type partitionWriter struct {
	run *exec.Run
	to  *partitions
	// keys is how many leading columns decide the partition.
	keys, allowance int
	span            int
	// anyOrder lets rows overtake others.
	anyOrder bool
	// mayRise keeps runs undealt until one is out of order.
	mayRise bool

	pending      chunk.Batch
	pendingBytes int
	// destinations has the partition of each row that is being dealt.
	destinations []uint8
	hashes       []uint64
	places       []int32
	buffer       runBuffer
}

func (w *partitionWriter) add(rows *chunk.Batch) error {
	if w.anyOrder && rows.Len >= partitionCount && allConstant(rows.Cols[:w.keys]) {
		return w.addWhole(rows)
	}
	w.pending.Append(rows, 0, rows.Len)
	w.buffer.view.View(&w.pending, w.pending.Len-rows.Len, w.pending.Len)
	w.pendingBytes += w.buffer.view.Bytes()
	if w.pending.Len < mostRunRows && w.pendingBytes < w.allowance {
		return nil
	}
	w.run.AwaitTurn()
	return w.flush()
}

// addWhole keeps rows that have the same keys.
func (w *partitionWriter) addWhole(rows *chunk.Batch) error {
	view := &w.buffer.view
	view.View(rows, 0, rows.Len)
	for c := range view.Cols {
		if v := &view.Cols[c]; codec.IsConstant(v, rows.Len) {
			*v = v.Slice(0, 1)
			v.Const = true
		}
	}
	w.hashes = hashKeys(w.hashes, rows.Cols[:w.keys], 1)
	return w.to.keepWhole(partitionOf(w.hashes[0]), view, &w.buffer)
}

func partitionOf(hash uint64) uint8 { return uint8(hash >> (64 - partitionBits)) }

// flush makes a run of the pending rows.
func (w *partitionWriter) flush() (err error) {
	if w.pending.Len == 0 {
		return nil
	}
	kept := &run{span: w.span}
	w.mayRise = w.mayRise && seemsToRise(&w.pending, w.keys)
	if w.mayRise {
		kept.undealt, err = w.to.spool.Put(&w.pending, &w.buffer.page)
	} else {
		err = w.deal(kept, &w.pending)
	}
	w.to.add(kept, w.pending.Len, w.pendingBytes)
	w.pending.Reset(len(w.pending.Cols))
	w.pendingBytes = 0
	return err
}

// deal fills a run with some rows, by one pass of a counting sort.
func (w *partitionWriter) deal(kept *run, rows *chunk.Batch) error {
	w.destinations, w.places = reuse.Resized(w.destinations, rows.Len), reuse.Resized(w.places, rows.Len)
	for first := 0; first < rows.Len; first += chunk.BatchSize {
		some := &w.buffer.view
		some.View(rows, first, min(first+chunk.BatchSize, rows.Len))
		w.hashes = hashKeys(w.hashes, some.Cols[:w.keys], some.Len)
		destinations := w.destinations[first:][:len(w.hashes)]
		for i, hash := range w.hashes {
			destinations[i] = partitionOf(hash)
		}
	}
	kept.starts = startsOf(w.destinations)
	next, places := kept.starts, w.places
	for i, partition := range w.destinations {
		places[i] = next[partition]
		next[partition]++
	}
	return w.to.fill(kept, rows, places, &w.buffer)
}

// startsOf returns the starts of a run whose rows are in the given partitions.
func startsOf(destinations []uint8) (starts [partitionCount + 1]int32) {
	for _, partition := range destinations {
		starts[int(partition)+1]++
	}
	for partition := range partitionCount {
		starts[partition+1] += starts[partition]
	}
	return starts
}
