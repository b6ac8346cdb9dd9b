package load

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats/loadstream"
	"arrayd/internal/formats/regionfile"
)

// maxBins bounds the bins of one file, since a single interval can cover any number.
const maxBins = 1_000_000_000

// bin adds up the signal in one bin of a chromosome.
type bin struct {
	left, bases     int64
	sum, least, top float64
}

func (b *bin) add(other bin) {
	*b = bin{b.left, b.bases + other.bases, b.sum + other.sum, min(b.least, other.least), max(b.top, other.top)}
}

// mean is held within the values, so that a bin whose bases all have one value gets exactly that.
func (b *bin) mean() float64 { return min(max(b.sum/float64(b.bases), b.least), b.top) }

// stretch is what one piece has of one chromosome: its intervals reach from one base up to another.
//
// Pieces are averaged side by side, and a stretch may share its first and last bins with those of other
// pieces. So these edges wait until the whole file has been read, and are then sent as one more piece.
type stretch struct {
	chromosome string
	from, to   int64
	edges      []bin
}

// binning is what the workers that average the pieces of one file share.
type binning struct {
	bins atomic.Int64
	// lengths has those of the chromosomes, as they are named in the load, if the file states them.
	lengths     map[string]int64
	findLengths sync.Once

	mutex     sync.Mutex
	stretches []stretch
	// averaged counts the pieces that are done, and allPieces is 0 until the file's last is among them.
	averaged, allPieces int
}

// handIn takes the stretches of a piece, and returns the number of the file's pieces if now all are in, or else 0.
func (f *binning) handIn(p piece, stretches []stretch) int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.stretches, f.averaged = append(f.stretches, stretches...), f.averaged+1
	if p.Last {
		f.allPieces = p.number + 1
	}
	if f.averaged != f.allPieces {
		return 0
	}
	return f.allPieces
}

// sendBins sends the bins that lie within a piece. Whoever finishes a file also sends those on the edges of its pieces.
func (w *worker) sendBins(p piece, rows *regionfile.Rows) error {
	file := p.source
	file.findLengths.Do(func() { file.lengths = renamed(p.Layout.Lengths, w.options.Rename) })
	b := binner{width: w.options.Bin, file: file, emit: w.emitter(p.sample, p.number)}
	if err := rows.Sorted(&w.batch, b.take); err != nil {
		return err
	}
	if err := b.endStretch(); err != nil {
		return err
	}
	pieces := file.handIn(p, b.stretches)
	if pieces == 0 {
		return nil
	}
	b.emit = w.emitter(p.sample, pieces)
	return b.joinEdges()
}

func renamed(lengths map[string]int64, rename func(string) string) map[string]int64 {
	if rename == nil {
		return lengths
	}
	result := map[string]int64{}
	for name, length := range lengths {
		result[rename(name)] = max(length, result[rename(name)])
	}
	return result
}

// binner turns the sorted intervals of one piece into bins.
type binner struct {
	width int64
	file  *source
	emit  func(chromosome string, batch *chunk.Batch) error
	// stretches ends with the one that is being read. Its latest bin is open, unless that has no bases.
	stretches []stretch
	open      bin
	// finished has the bins of one chromosome that are not yet emitted.
	finished []bin
	batch    chunk.Batch
}

func (b *binner) take(chromosome string, batch *chunk.Batch) error {
	lefts, rights, values := batch.Cols[loadstream.Left].Ints, batch.Cols[loadstream.Right].Ints, &batch.Cols[loadstream.Features]
	if len(b.stretches) == 0 || b.stretches[len(b.stretches)-1].chromosome != chromosome {
		if err := b.endStretch(); err != nil {
			return err
		}
		b.stretches = append(b.stretches, stretch{chromosome: chromosome, from: lefts[0]})
	}
	s := &b.stretches[len(b.stretches)-1]
	for i, left := range lefts {
		right := rights[i]
		if left == right || values.IsNull(i) {
			continue
		}
		if left < s.to {
			return b.overlapError(chromosome, left)
		}
		if (right-left)/b.width > maxBins {
			return b.tooManyError()
		}
		s.to = right
		for value := values.Float(i); left < right; {
			if b.open.bases == 0 || left-b.open.left >= b.width {
				if err := b.closeBin(s); err != nil {
					return err
				}
				b.open = bin{left: left - left%b.width, least: value, top: value}
			}
			bases := min(right-left, b.width-(left-b.open.left))
			sum := float64(value * float64(bases)) // The conversion forbids a fused multiply-add.
			b.open.add(bin{bases: bases, sum: sum, least: value, top: value})
			left += bases
		}
	}
	return nil
}

func (b *binner) closeBin(s *stretch) error {
	switch {
	case b.open.bases == 0:
		return nil
	case len(s.edges) == 0:
		s.edges = append(s.edges, b.open)
		return nil
	}
	return b.finish(s.chromosome, b.open)
}

func (b *binner) endStretch() error {
	if len(b.stretches) == 0 {
		return nil
	}
	s := &b.stretches[len(b.stretches)-1]
	if b.open.bases > 0 {
		s.edges, b.open = append(s.edges, b.open), bin{}
	}
	return b.flush(s.chromosome)
}

// joinEdges emits the bins that the pieces of a file have left.
func (b *binner) joinEdges() error {
	stretches := slices.DeleteFunc(b.file.stretches, func(s stretch) bool { return len(s.edges) == 0 })
	slices.SortFunc(stretches, func(a, b stretch) int {
		return cmp.Or(cmp.Compare(a.chromosome, b.chromosome), cmp.Compare(a.from, b.from))
	})
	var edges []bin
	for i, s := range stretches {
		for _, edge := range s.edges {
			if last := len(edges) - 1; last >= 0 && edges[last].left == edge.left {
				edges[last].add(edge)
			} else {
				edges = append(edges, edge)
			}
		}
		if i+1 < len(stretches) && stretches[i+1].chromosome == s.chromosome {
			if next := stretches[i+1].from; next < s.to {
				return b.overlapError(s.chromosome, next)
			}
			continue
		}
		for _, edge := range edges {
			if err := b.finish(s.chromosome, edge); err != nil {
				return err
			}
		}
		if err := b.flush(s.chromosome); err != nil {
			return err
		}
		edges = edges[:0]
	}
	return nil
}

func (b *binner) finish(chromosome string, done bin) error {
	b.finished = append(b.finished, done)
	if len(b.finished) < loadstream.MaxRegions {
		return nil
	}
	return b.flush(chromosome)
}

func (b *binner) flush(chromosome string) error {
	bins := b.finished
	if len(bins) == 0 {
		return nil
	}
	if b.file.bins.Add(int64(len(bins))) > maxBins {
		return b.tooManyError()
	}
	b.finished = bins[:0]
	b.batch.Reset(loadstream.Features + 1)
	b.batch.Len = len(bins)
	lefts, rights, means := &b.batch.Cols[loadstream.Left], &b.batch.Cols[loadstream.Right], &b.batch.Cols[loadstream.Features]
	lefts.Reset(array.Int64, len(bins))
	rights.Reset(array.Int64, len(bins))
	means.Reset(array.Double, len(bins))
	b.batch.Cols[loadstream.Strand].SetConst(array.Value{Type: array.Int64})
	length := b.file.lengths[chromosome]
	for i, done := range bins {
		end := int64(array.MaxCoordinate)
		if done.left < length {
			end = length
		}
		lefts.Ints[i], rights.Ints[i], means.Floats[i] = done.left, done.left+min(b.width, end-done.left), done.mean()
		if math.IsNaN(means.Floats[i]) { // the bin has both infinities
			means.SetNull(i, 0)
		}
	}
	return b.emit(chromosome, &b.batch)
}

func (b *binner) overlapError(chromosome string, position int64) error {
	return fileError(b.file.path, fmt.Errorf("the intervals overlap or are out of order at %s:%d, and --bin needs them sorted, with one value for a base", chromosome, position))
}

func (b *binner) tooManyError() error {
	return fileError(b.file.path, fmt.Errorf("--bin %d makes more than the limit of %d bins; give a larger one", b.width, maxBins))
}
