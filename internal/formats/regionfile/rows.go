package regionfile

import (
	"maps"
	"math"
	"slices"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/loadstream"
)

// The slots of a row. Its features follow, from featureSlots: an integer as itself, a real
// by its bits, and a text as its offset and length in [Rows.texts], 32 bits each.
const (
	placeSlot = iota // the chromosome's number, and below it strandBits of strand
	leftSlot
	rightSlot
	featureSlots

	strandBits = 2
	strandMask = 1<<strandBits - 1
)

// A null is a slot that no value gives: the parsers take neither the least integer nor a NaN.
const (
	nullInt  = math.MinInt64
	nullReal = -1
)

func nullOf(t array.Type) int64 {
	if t == array.Double {
		return nullReal
	}
	return nullInt
}

// Rows is the regions of one piece of a file. They are kept row by row, with no pointers,
// so that putting them in order costs one cache miss a region and the collector nothing.
type Rows struct {
	layout      *Layout
	slots       []int64
	texts       []byte
	chromosomes []string
	sorter      sorter
	// rename is [Parser.Rename], for a feature that names a chromosome.
	rename func(string) string
	// mentioned is as [Rows.Mentioned] says.
	mentioned map[string]bool
}

// row is the one that is being read.
type row struct {
	slots []int64
	rows  *Rows
}

func (r *Rows) reset(layout *Layout) {
	r.layout, r.slots, r.texts, r.mentioned = layout, r.slots[:0], r.texts[:0], nil
}

// Mentioned returns the chromosomes that a chain file leads to. They need numbers, though no region need lie on them.
func (r *Rows) Mentioned() []string { return slices.Sorted(maps.Keys(r.mentioned)) }

func (r *Rows) mention(chromosome string) {
	if r.mentioned == nil {
		r.mentioned = map[string]bool{}
	}
	r.mentioned[chromosome] = true
}

// Len returns the number of regions.
func (r *Rows) Len() int { return len(r.slots) / len(r.layout.blank) }

// CoversBases reports whether any region has a length, or was counted from 1 and so lacks one on purpose.
func (r *Rows) CoversBases() bool {
	for at := 0; at < len(r.slots); at += len(r.layout.blank) {
		if r.slots[at+leftSlot] < r.slots[at+rightSlot] || r.layout.oneBased {
			return true
		}
	}
	return false
}

// next returns a blank row, which is dropped unless keep is called.
func (r *Rows) next() row { return row{r.nextMany(1), r} }

// nextMany returns the slots of n blank rows, of which keepMany keeps the first few.
func (r *Rows) nextMany(n int) []int64 {
	blank, used := r.layout.blank, len(r.slots)
	if cap(r.slots)-used < n*len(blank) {
		r.slots = slices.Grow(r.slots, max(used, n*len(blank)))
	}
	slots := r.slots[used : used+n*len(blank)]
	for filled := copy(slots, blank); filled < len(slots); {
		filled += copy(slots[filled:], slots[:filled])
	}
	return slots
}

func (r *Rows) keepMany(n int) { r.slots = r.slots[:len(r.slots)+n*len(r.layout.blank)] }

func (r *Rows) keep() { r.keepMany(1) }

func (r row) setBytes(slot int, text []byte) {
	r.slots[slot] = int64(len(r.rows.texts))<<32 | int64(len(text))
	r.rows.texts = append(r.rows.texts, text...)
}

func (r row) setText(slot int, text string) { r.setBytes(slot, []byte(text)) }

// text returns a feature of the row, or "" if it is null.
func (r row) text(slot int) string { return string(textAt(r.rows.texts, r.slots[slot])) }

// number returns a numeric feature of the row, and false if it is null.
func (r row) number(c column) (float64, bool) {
	slot := r.slots[c.slot]
	if c.role == realRole {
		return math.Float64frombits(uint64(slot)), slot != nullReal
	}
	return float64(slot), slot != nullInt
}

func textAt[T string | []byte](texts T, slot int64) T {
	if slot == nullInt {
		return texts[:0]
	}
	return texts[slot>>32:][:uint32(slot)]
}

// Sorted hands over the regions chromosome by chromosome, sorted by left, right and strand,
// with equal ones in the order of the file. Each batch has the columns of a
// [loadstream.Regions] and fits in one, and is built in scratch.
func (r *Rows) Sorted(scratch *chunk.Batch, emit func(chromosome string, batch *chunk.Batch) error) error {
	texts := string(r.texts)
	for number, order := range r.sorter.sort(r) {
		for len(order) > 0 {
			count := r.fitting(order)
			r.gather(scratch, order[:count], texts)
			if err := emit(r.chromosomes[number], scratch); err != nil {
				return err
			}
			order = order[count:]
		}
	}
	return nil
}

// fitting returns how many of the given rows go in one batch. The server holds a batch of
// every piece as it merges them, so batches are kept small in bytes too.
func (r *Rows) fitting(order []uint64) int {
	const batchBytes = 256 << 10
	width := len(r.layout.blank)
	count := min(len(order), loadstream.MaxRegions, max(1, batchBytes/(8*width)))
	if len(r.texts) <= batchBytes {
		return count
	}
	bytes := 0
	for i, at := range order[:count] {
		for f, feature := range r.layout.Features {
			if feature.Type == array.String {
				bytes += int(uint32(r.slots[int(at)*width+featureSlots+f]))
			}
		}
		if bytes > batchBytes {
			return max(1, i)
		}
	}
	return count
}

func (r *Rows) gather(batch *chunk.Batch, order []uint64, texts string) {
	width := len(r.layout.blank)
	batch.Reset(loadstream.Features + len(r.layout.Features))
	batch.Len = len(order)
	for c := range loadstream.Features {
		batch.Cols[c].Reset(array.Int64, len(order))
	}
	lefts, rights, strands := batch.Cols[loadstream.Left].Ints, batch.Cols[loadstream.Right].Ints, batch.Cols[loadstream.Strand].Ints
	for i, at := range order {
		slots := r.slots[int(at)*width:][:featureSlots]
		lefts[i], rights[i], strands[i] = slots[leftSlot], slots[rightSlot], slots[placeSlot]&strandMask
	}
	for f, feature := range r.layout.Features {
		gatherFeature(&batch.Cols[loadstream.Features+f], feature.Type, r.slots[featureSlots+f:], width, order, texts)
	}
}

// gatherFeature fills v from slots, where the feature of row i is at i*width.
func gatherFeature(v *chunk.Vector, t array.Type, slots []int64, width int, order []uint64, texts string) {
	null := nullOf(t)
	if !slices.ContainsFunc(order, func(at uint64) bool { return slots[int(at)*width] != null }) {
		v.SetConst(array.Value{Type: t, Null: 1})
		return
	}
	v.Reset(t, len(order))
	for i, at := range order {
		switch slot := slots[int(at)*width]; {
		case slot == null:
			v.SetNull(i, 0)
		case t == array.Double:
			v.Floats[i] = math.Float64frombits(uint64(slot))
		case t == array.String:
			v.Texts[i] = textAt(texts, slot)
		default:
			v.Ints[i] = slot
		}
	}
}
