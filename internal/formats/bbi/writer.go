package bbi

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
)

// Storage is an empty file to write to. It must also be readable, since each zoom level is made from
// the blocks that have been written, so that a writer's memory does not grow with the data.
type Storage interface {
	io.WriterAt
	io.ReaderAt
}

// itemsPerBlock is what a reader must decompress to see one item.
const itemsPerBlock = 1024

// writer is what the writers of bigWig and bigBed share. It writes version 4, little-endian and compressed.
//
// Chromosomes may come in any order, and are numbered as they come, since the index must ascend. So the
// chromosome tree is only written at the end, in room that was left for it: some readers expect it before the data.
type writer struct {
	header  header
	autoSQL string
	blocks  *blockWriter
	// written reads back what has been written.
	written *File

	chromosomes []Chromosome
	byName      map[string]*Chromosome
	numbers     map[string]uint32
	// current is the chromosome of the latest item, which starts at lastStart.
	current   *Chromosome
	number    uint32
	lastStart int64

	items  uint64
	survey survey
}

func newWriter(storage Storage, h header, autoSQL string, chromosomes []Chromosome) (*writer, error) {
	w := &writer{autoSQL: autoSQL, chromosomes: chromosomes, byName: map[string]*Chromosome{}, numbers: map[string]uint32{}}
	for i, c := range chromosomes {
		if c.Name == "" || len(c.Name) > maxNameBytes || strings.Contains(c.Name, "\x00") || w.byName[c.Name] != nil {
			return nil, fmt.Errorf("the chromosome %.60q is listed twice, or its name is not valid", c.Name)
		}
		w.byName[c.Name] = &chromosomes[i]
	}
	h.Version = latestVersion
	h.TotalSummary = uint64(headerBytes + maxZoomLevels*binary.Size(zoomHeader{}))
	if autoSQL != "" {
		h.AutoSQL = h.TotalSummary
		h.TotalSummary += uint64(len(autoSQL) + 1)
	}
	h.ChromosomeTree = h.TotalSummary + uint64(binary.Size(totalSummary{}))
	h.Data = h.ChromosomeTree + uint64(len(w.appendChromosomeTree(nil, 0)))
	w.header, w.blocks = h, &blockWriter{storage: storage, end: h.Data + dataCountBytes}
	w.written = &File{
		source: storage, size: math.MaxInt64, order: binary.LittleEndian,
		header: header{LargestBlock: maxBlockBytes}, chromosomes: map[uint32]*Chromosome{},
	}
	return w, nil
}

// place checks where the next item lies, and makes its chromosome the current one.
func (w *writer) place(chromosome string, start, end int64) error {
	if w.current == nil || w.current.Name != chromosome {
		next := w.byName[chromosome]
		if next == nil {
			return fmt.Errorf("the sizes have no chromosome %s", chromosome)
		}
		if _, seen := w.numbers[chromosome]; seen {
			return fmt.Errorf("the regions on %s do not all come together", chromosome)
		}
		w.current, w.number, w.lastStart = next, uint32(len(w.numbers)), 0
		w.numbers[chromosome], w.written.chromosomes[w.number] = w.number, next
	}
	switch {
	case start < 0 || end < start || end > int64(w.current.Length):
		return fmt.Errorf("%s:%d-%d does not lie within the chromosome, which has %d bases", chromosome, start, end, w.current.Length)
	case start < w.lastStart:
		return fmt.Errorf("%s:%d-%d comes after a region that starts at %d, and regions must be sorted", chromosome, start, end, w.lastStart)
	}
	w.lastStart = start
	w.items++
	return nil
}

// finish writes all that follows the data, and then all that precedes it. The count is of sections
// or entries, and replay gives the signal of the data's blocks again.
func (w *writer) finish(count uint64, replay signalReader) error {
	data, index, err := w.blocks.finishPart()
	if err != nil {
		return err
	}
	zooms, err := w.writeZoomLevels(data, replay)
	if err != nil {
		return err
	}
	if err := w.blocks.write(appendFixed(nil, w.header.Magic)); err != nil {
		return err
	}
	for _, c := range w.chromosomes {
		if _, seen := w.numbers[c.Name]; !seen {
			w.numbers[c.Name] = uint32(len(w.numbers))
		}
	}
	w.header.Index, w.header.ZoomLevels, w.header.LargestBlock = index, uint16(len(zooms)), uint32(max(w.blocks.largest, 1))
	start := appendFixed(nil, w.header, zooms, make([]zoomHeader, maxZoomLevels-len(zooms)))
	if w.autoSQL != "" {
		start = append(append(start, w.autoSQL...), 0)
	}
	start = appendFixed(start, w.survey.total)
	start = appendFixed(w.appendChromosomeTree(start, w.header.ChromosomeTree), count)
	_, err = w.blocks.storage.WriteAt(start, 0)
	return err
}
