package bbi

import (
	"encoding/binary"
	"math"
)

// A zoom level cuts each chromosome into bins, and has a summary for each bin with a covered base.
// The widths to choose from are 16, 64, 256 and so on, so a bin is made of whole bins of any finer level.
const (
	maxZoomLevels = 10
	zoomWidths    = 14
)

// zoomShift returns the logarithm of the nth width.
func zoomShift(n int) int { return 4 + 2*n }

// summary describes the covered bases of a stretch of one chromosome.
type summary struct {
	chromosome, start, end uint32
	totalSummary
}

// summaryOf describes a stretch whose bases all have one value.
func summaryOf(chromosome, start, end uint32, value float64) summary {
	bases := float64(end - start)
	return summary{chromosome, start, end, totalSummary{uint64(end - start), value, value, bases * value, bases * value * value}}
}

func (s *totalSummary) merge(other totalSummary) {
	if s.Bases == 0 {
		*s = other
		return
	}
	*s = totalSummary{s.Bases + other.Bases, min(s.Min, other.Min), max(s.Max, other.Max), s.Sum + other.Sum, s.SumSquares + other.SumSquares}
}

// signalReader emits, in order, what some blocks that have been written say of the bases.
type signalReader func(blocks []indexLeaf, emit func(summary)) error

// survey watches the signal go by, to learn which zoom levels are worth writing.
type survey struct {
	total totalSummary
	// bins counts the summaries that a level of each width would have.
	bins [zoomWidths]uint64
	last summary
}

func (v *survey) add(s summary) {
	continues := v.total.Bases > 0 && v.last.chromosome == s.chromosome
	for n := range v.bins {
		shift := zoomShift(n)
		added := (s.end-1)>>shift - s.start>>shift
		if !continues || (v.last.end-1)>>shift != s.start>>shift {
			added++
		}
		if added == 0 { // the stretch lies within the bin before, and so within the wider ones too
			break
		}
		v.bins[n] += uint64(added)
	}
	v.total.merge(s.totalSummary)
	v.last = s
}

// levels chooses the widths. A summary is several times the size of an item, so the first level must
// be much shorter than the data, and each further one at most half as long as the one before. A file
// with any signal has a level, since some readers expect one.
func (v *survey) levels(items uint64) (widths []int) {
	longest := items / 8
	for n, bins := range v.bins {
		isLastChance := len(widths) == 0 && bins == v.bins[zoomWidths-1]
		if bins > 0 && (bins <= longest || isLastChance) && len(widths) < maxZoomLevels {
			widths, longest = append(widths, n), bins/2
		}
	}
	return widths
}

// writeZoomLevels makes the first level from the data's blocks, and each further one from the level before.
func (w *writer) writeZoomLevels(blocks []indexLeaf, read signalReader) ([]zoomHeader, error) {
	var headers []zoomHeader
	for _, n := range w.survey.levels(w.items) {
		head := zoomHeader{Reduction: 1 << zoomShift(n), Data: w.blocks.end}
		level := zoomWriter{blocks: w.blocks, shift: zoomShift(n)}
		if err := w.blocks.write(appendFixed(nil, uint32(w.survey.bins[n]))); err != nil {
			return nil, err
		}
		err := read(blocks, level.add)
		if err == nil {
			err = level.finish()
		}
		if err == nil {
			blocks, head.Index, err = w.blocks.finishPart()
		}
		if err != nil {
			return nil, err
		}
		headers, read = append(headers, head), w.readZoomLevel
	}
	return headers, nil
}

func (w *writer) readZoomLevel(blocks []indexLeaf, emit func(summary)) error {
	var decoder Decoder
	for _, block := range blocks {
		data, err := decoder.read(w.written, Block{block.Offset, block.Size})
		if err != nil {
			return err
		}
		records := make([]zoomRecord, len(data)/zoomRecordBytes)
		if _, err := binary.Decode(data, binary.LittleEndian, records); err != nil {
			return err
		}
		for _, r := range records {
			emit(summary{r.Chromosome, r.Start, r.End, totalSummary{uint64(r.Bases), float64(r.Min), float64(r.Max), float64(r.Sum), float64(r.SumSquares)}})
		}
	}
	return nil
}

// zoomWriter writes the summaries of one level.
type zoomWriter struct {
	blocks *blockWriter
	shift  int
	// bin reaches from the first to the last covered base of the current bin.
	bin summary
	// records are not yet in a block. They lie on one chromosome.
	records []zoomRecord
	err     error
}

// add takes a stretch that lies within one bin, or else has the same value throughout.
func (z *zoomWriter) add(s summary) {
	for s.start>>z.shift != (s.end-1)>>z.shift {
		border := (s.start>>z.shift + 1) << z.shift
		z.add(summaryOf(s.chromosome, s.start, border, s.Min))
		s = summaryOf(s.chromosome, border, s.end, s.Min)
	}
	if z.bin.Bases == 0 || s.chromosome != z.bin.chromosome || s.start>>z.shift != z.bin.start>>z.shift {
		z.endBin()
		z.bin = s
		return
	}
	z.bin.end = s.end
	z.bin.merge(s.totalSummary)
}

func (z *zoomWriter) endBin() {
	b := &z.bin
	if b.Bases == 0 {
		return
	}
	if len(z.records) == itemsPerBlock || len(z.records) > 0 && z.records[0].Chromosome != b.chromosome {
		z.endBlock()
	}
	z.records = append(z.records, zoomRecord{b.chromosome, b.start, b.end, uint32(b.Bases), single(b.Min), single(b.Max), single(b.Sum), single(b.SumSquares)})
}

// single converts a sum that may be too large for 32 bits, for which Go leaves the result open.
func single(value float64) float32 {
	if math.Abs(value) > math.MaxFloat32 {
		return float32(math.Copysign(math.Inf(1), value))
	}
	return float32(value)
}

func (z *zoomWriter) endBlock() {
	first, last := z.records[0], z.records[len(z.records)-1]
	if z.err == nil {
		z.err = z.blocks.add(span{first.Chromosome, first.Start, last.Chromosome, last.End}, appendFixed(nil, z.records))
	}
	z.records = z.records[:0]
}

func (z *zoomWriter) finish() error {
	z.endBin()
	z.endBlock()
	return z.err
}
