package bbi

import (
	"encoding/binary"
	"fmt"
	"math"
)

// WigWriter writes bigWig. After an error it must not be used again.
type WigWriter struct {
	file *writer
	// section has the intervals that are not yet in a block. They lie on one chromosome.
	section    []Interval
	chromosome uint32
	sections   uint64
	encoded    []byte
}

// NewWigWriter starts a file whose intervals lie on the given chromosomes.
func NewWigWriter(storage Storage, chromosomes []Chromosome) (*WigWriter, error) {
	file, err := newWriter(storage, header{Magic: uint32(BigWig)}, "", chromosomes)
	return &WigWriter{file: file}, err
}

// Add writes an interval. Those of a chromosome must come together, in order, and may not overlap.
func (w *WigWriter) Add(chromosome string, start, end int64, value float32) error {
	if err := w.file.place(chromosome, start, end); err != nil {
		return err
	}
	n, sameChromosome := len(w.section), w.chromosome == w.file.number
	switch {
	case start == end:
		return fmt.Errorf("%s:%d-%d has no bases, so bigWig cannot give it a value", chromosome, start, end)
	case n > 0 && sameChromosome && start < int64(w.section[n-1].End):
		return fmt.Errorf("%s:%d-%d overlaps the region before it, and bigWig has one value for a base: export with --per-sample, or use region_histogram", chromosome, start, end)
	case n == itemsPerBlock || !sameChromosome:
		if err := w.endSection(); err != nil {
			return err
		}
	}
	w.section, w.chromosome = append(w.section, Interval{uint32(start), uint32(end), value}), w.file.number
	w.file.survey.add(summaryOf(w.chromosome, uint32(start), uint32(end), float64(value)))
	return nil
}

// endSection writes the intervals as the most compact kind of section that can hold them.
func (w *WigWriter) endSection() error {
	if len(w.section) == 0 {
		return nil
	}
	head := describeSection(w.section)
	head.Chromosome = w.chromosome
	w.encoded = appendFixed(w.encoded[:0], head)
	for _, item := range w.section {
		if head.Kind != fixedStepSection {
			w.encoded = binary.LittleEndian.AppendUint32(w.encoded, item.Start)
		}
		if head.Kind == bedGraphSection {
			w.encoded = binary.LittleEndian.AppendUint32(w.encoded, item.End)
		}
		w.encoded = binary.LittleEndian.AppendUint32(w.encoded, math.Float32bits(item.Value))
	}
	w.section = w.section[:0]
	w.sections++
	return w.file.blocks.add(span{w.chromosome, head.Start, w.chromosome, head.End}, w.encoded)
}

func describeSection(items []Interval) sectionHeader {
	first := items[0]
	head := sectionHeader{Start: first.Start, End: items[len(items)-1].End, Kind: bedGraphSection, Items: uint16(len(items))}
	if len(items) == 1 {
		return head
	}
	width, step, evenSteps := first.End-first.Start, items[1].Start-first.Start, true
	for i, item := range items[1:] {
		if item.End-item.Start != width {
			return head
		}
		evenSteps = evenSteps && item.Start-items[i].Start == step
	}
	head.Kind, head.Width = variableStepSection, width
	if evenSteps {
		head.Kind, head.Step = fixedStepSection, step
	}
	return head
}

// Close completes the file, and leaves its storage open.
func (w *WigWriter) Close() error {
	if err := w.endSection(); err != nil {
		return err
	}
	return w.file.finish(w.sections, func(blocks []indexLeaf, emit func(summary)) error {
		var decoder Decoder
		for _, block := range blocks {
			_, intervals, err := decoder.Intervals(w.file.written, Block{block.Offset, block.Size})
			if err != nil {
				return err
			}
			for _, item := range intervals {
				emit(summaryOf(block.Span.FirstChromosome, item.Start, item.End, float64(item.Value)))
			}
		}
		return nil
	})
}
