package bbi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// File is an open bigWig or bigBed. It never changes, so goroutines share it. Its errors are an [*Error].
type File struct {
	Kind Kind
	// Table describes the columns of bigBed.
	Table Table

	source      io.ReaderAt
	size        uint64
	order       binary.ByteOrder
	header      header
	chromosomes map[uint32]*Chromosome
}

// Open reads all of a file that is needed to decode its blocks.
func Open(source io.ReaderAt, size int64) (*File, error) {
	f := &File{source: source, size: uint64(size)}
	start, err := f.read(nil, 0, uint64(headerBytes), "the header")
	if err != nil {
		return nil, err
	}
	if f.Kind, f.order = kindAndOrder(start); f.Kind == 0 {
		return nil, errorAt(0, "the file starts neither as bigWig nor as bigBed does")
	}
	if err := f.readFixed(&f.header, 0, "the header"); err != nil {
		return nil, err
	}
	if err := f.checkVersionAndEnd(); err != nil {
		return nil, err
	}
	if err := f.readChromosomes(); err != nil {
		return nil, err
	}
	if f.Kind == BigBed {
		err = f.readTable()
	}
	return f, err
}

// checkVersionAndEnd notices a cut file at once, and even if it lacks only zoom levels, which are never read.
func (f *File) checkVersionAndEnd() error {
	if version := f.header.Version; version < 1 || version > latestVersion {
		return errorAt(magicBytes, "the file is %s of version %d, and versions 1 to %d are known", f.Kind, version, latestVersion)
	}
	if f.header.Version < latestVersion {
		return nil
	}
	var last Kind
	if err := f.readFixed(&last, f.size-magicBytes, "the closing magic number"); err != nil {
		return err
	}
	if last != f.Kind {
		return errorAt(f.size, "the file is cut short, since it does not end in %s's magic number; copy it again", f.Kind)
	}
	return nil
}

// read returns some bytes of the file, in buffer's memory if that is enough. The part names them in an error.
func (f *File) read(buffer []byte, offset, size uint64, part string) ([]byte, error) {
	if offset > f.size || size > f.size-offset {
		return nil, errorAt(offset, "the file is damaged or cut short: it ends at byte %d, before the end of %s", f.size, part)
	}
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	if n, err := f.source.ReadAt(buffer, int64(offset)); n < len(buffer) {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return nil, errorAt(offset, "reading %s: %w", part, err)
	}
	return buffer, nil
}

// readFixed fills a number, or a structure of layout.go.
func (f *File) readFixed(value any, offset uint64, part string) error {
	stored, err := f.read(nil, offset, uint64(binary.Size(value)), part)
	if err == nil {
		_, err = binary.Decode(stored, f.order, value)
	}
	return err
}

func (f *File) readChromosomes() error {
	const part = "the list of chromosomes"
	var tree chromosomeTreeHeader
	offset := f.header.ChromosomeTree
	switch err := f.readFixed(&tree, offset, part); {
	case err != nil:
		return err
	case tree.Magic != chromosomeTreeMagic || tree.ValueBytes != chromosomeValueBytes:
		return damagedAt(offset, "%s is not where the header says", part)
	case tree.Chromosomes > maxChromosomes:
		return errorAt(offset, "the file has %d chromosomes; the limit is %d", tree.Chromosomes, maxChromosomes)
	case tree.KeyBytes > maxNameBytes:
		return errorAt(offset, "a chromosome's name has %d bytes; the limit is %d", tree.KeyBytes, maxNameBytes)
	}
	f.chromosomes = map[uint32]*Chromosome{}
	itemBytes := int(tree.KeyBytes) + chromosomeValueBytes
	walk := f.walkTree(offset+uint64(binary.Size(tree)), itemBytes, itemBytes, part)
	for {
		item, at, err := walk.next()
		if err != nil || item == nil {
			return err
		}
		name, _, _ := bytes.Cut(item[:tree.KeyBytes], []byte{0})
		number, length := f.order.Uint32(item[tree.KeyBytes:]), f.order.Uint32(item[tree.KeyBytes+4:])
		switch {
		case f.chromosomes[number] != nil:
			return damagedAt(at, "two chromosomes have the number %d", number)
		case uint64(len(f.chromosomes)) == tree.Chromosomes:
			return damagedAt(at, "%s has more than the %d that it announces", part, tree.Chromosomes)
		}
		f.chromosomes[number] = &Chromosome{Name: string(name), Length: length}
	}
}

// Lengths returns the length of each chromosome, by its name.
func (f *File) Lengths() map[string]int64 {
	lengths := make(map[string]int64, len(f.chromosomes))
	for _, c := range f.chromosomes {
		lengths[c.Name] = int64(c.Length)
	}
	return lengths
}

func (f *File) readTable() error {
	h := &f.header
	if h.Columns < placeColumns || h.StandardColumns > h.Columns {
		return damagedAt(0, "the header says that %d of %d columns are BED's", h.StandardColumns, h.Columns)
	}
	var declared []Column
	if h.AutoSQL != 0 {
		stored, err := f.read(nil, h.AutoSQL, min(maxAutoSQLBytes, f.size-min(h.AutoSQL, f.size)), "the autoSql")
		if err != nil {
			return err
		}
		text, _, ended := bytes.Cut(stored, []byte{0})
		if !ended {
			return errorAt(h.AutoSQL, "the autoSql has no end within the limit of %d MiB", maxAutoSQLBytes>>20)
		}
		if declared, err = parseAutoSQL(string(text)); err != nil {
			return &Error{Offset: h.AutoSQL, Cause: err}
		}
	}
	f.Table = Table{Columns: make([]Column, h.Columns), Standard: max(int(h.StandardColumns), placeColumns)}
	copy(f.Table.Columns, declared)
	return nil
}
