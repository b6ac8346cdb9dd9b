package bbi

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"arrayd/internal/formats/inflate"
)

// Decoder reads blocks of any file, in memory that it reuses. What it returns is lent until its next
// call, but for strings, which may be kept. The zero value is ready, and serves one goroutine.
type Decoder struct {
	stored    []byte
	inflater  inflate.Decoder
	inflated  []byte
	intervals []Interval
	entries   []Entry
}

// read returns a block's bytes, decompressed.
func (d *Decoder) read(f *File, block Block) ([]byte, error) {
	var err error
	if d.stored, err = f.read(d.stored, block.Offset, block.Size, "a block"); err != nil || f.header.LargestBlock == 0 {
		return d.stored, err
	}
	limit := f.DecodedSize(block)
	d.inflated = slices.Grow(d.inflated[:0], limit)[:limit]
	switch size, err := d.inflater.Zlib(d.inflated, d.stored); {
	case err == nil:
		return d.inflated[:size], nil
	case !errors.Is(err, inflate.ErrFull):
		return nil, damagedAt(block.Offset, "a block cannot be decompressed: %w", err)
	case limit == maxBlockBytes:
		return nil, errorAt(block.Offset, "a block expands to more than the limit of %d MiB", maxBlockBytes>>20)
	}
	return nil, damagedAt(block.Offset, "a block expands to more than the %d bytes that the header allows", limit)
}

func (f *File) chromosome(number uint32, block Block) (*Chromosome, error) {
	if chromosome := f.chromosomes[number]; chromosome != nil {
		return chromosome, nil
	}
	return nil, damagedAt(block.Offset, "a block is on chromosome number %d, which the file does not list", number)
}

var sectionItemBytes = map[uint8]int{bedGraphSection: 12, variableStepSection: 8, fixedStepSection: 4}

// Intervals decodes a block of bigWig.
func (d *Decoder) Intervals(f *File, block Block) (*Chromosome, []Interval, error) {
	data, err := d.read(f, block)
	if err != nil {
		return nil, nil, err
	}
	var section sectionHeader
	if _, err := binary.Decode(data, f.order, &section); err != nil {
		return nil, nil, damagedAt(block.Offset, "a block of %d bytes is too short for a section", len(data))
	}
	items := data[sectionHeaderBytes:]
	switch itemBytes, known := sectionItemBytes[section.Kind]; {
	case !known:
		return nil, nil, damagedAt(block.Offset, "a section is of the unknown kind %d", section.Kind)
	case len(items) != itemBytes*int(section.Items):
		return nil, nil, damagedAt(block.Offset, "a section has %d bytes for %d items of %d bytes", len(items), section.Items, itemBytes)
	}
	chromosome, err := f.chromosome(section.Chromosome, block)
	if err != nil {
		return nil, nil, err
	}
	if f.order == binary.BigEndian { // every field of an item has four bytes
		for field := range slices.Chunk(items, 4) {
			slices.Reverse(field)
		}
	}
	d.intervals = slices.Grow(d.intervals[:0], int(section.Items))[:section.Items]
	if !section.decode(d.intervals, items) {
		return nil, nil, damagedAt(block.Offset, "an interval on %q ends before it starts, or past base %d", chromosome.Name, uint32(math.MaxUint32))
	}
	return chromosome, d.intervals, nil
}

// decode fills intervals from little-endian items, and reports whether each has a start and an end in order.
func (s *sectionHeader) decode(intervals []Interval, items []byte) bool {
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(items[4*i:]) }
	switch s.Kind {
	case bedGraphSection:
		for i := range intervals {
			intervals[i] = Interval{field(3 * i), field(3*i + 1), math.Float32frombits(field(3*i + 2))}
		}
	case variableStepSection:
		for i := range intervals {
			intervals[i] = Interval{field(2 * i), field(2*i) + s.Width, math.Float32frombits(field(2*i + 1))}
		}
	case fixedStepSection:
		if lastStart := int64(s.Start) + int64(len(intervals)-1)*int64(s.Step); lastStart > math.MaxUint32 {
			return false
		}
		for i := range intervals {
			start := s.Start + uint32(i)*s.Step
			intervals[i] = Interval{start, start + s.Width, math.Float32frombits(field(i))}
		}
	}
	// An end that has overflowed is before its start too.
	return !slices.ContainsFunc(intervals, func(item Interval) bool { return item.End < item.Start })
}

// Entries decodes a block of bigBed.
func (d *Decoder) Entries(f *File, block Block) ([]Entry, error) {
	data, err := d.read(f, block)
	if err != nil {
		return nil, err
	}
	d.entries = d.entries[:0]
	text := string(data) // one copy serves all the entries
	for at := 0; at < len(data); {
		rest, _, ended := strings.Cut(text[min(at+entryHeaderBytes, len(text)):], "\x00")
		if !ended {
			return nil, damagedAt(block.Offset, "a block ends within its entry %d", len(d.entries)+1)
		}
		entry := Entry{Start: f.order.Uint32(data[at+4:]), End: f.order.Uint32(data[at+8:]), Rest: rest}
		if entry.Chromosome, err = f.chromosome(f.order.Uint32(data[at:]), block); err != nil {
			return nil, err
		}
		if entry.End < entry.Start {
			return nil, damagedAt(block.Offset, "an entry on %q starts at %d and ends at %d", entry.Chromosome.Name, entry.Start, entry.End)
		}
		d.entries = append(d.entries, entry)
		at += entryHeaderBytes + len(rest) + 1
	}
	return d.entries, nil
}
