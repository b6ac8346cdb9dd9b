package alignment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/biogo/hts/sam"
)

// The offsets of a record's fixed fields. Its name, CIGAR, sequence, qualities and tags follow.
const (
	referenceAt      = 0
	startAt          = 4
	nameBytesAt      = 8
	mapQAt           = 9
	operationsAt     = 12
	flagsAt          = 14
	basesAt          = 16
	mateReferenceAt  = 20
	mateStartAt      = 24
	templateLengthAt = 28
	fixedBytes       = 32
)

// Each decodes one record after another, and stops at the first error, which it gives the record's number.
func (p Records) Each(visit func(*Read) error) error {
	var r Read
	for number, data := p.First, p.Data; len(data) > 0; number++ {
		end := sizeBytes + int(binary.LittleEndian.Uint32(data))
		err := r.decodeBAM(data[sizeBytes:end], p.references)
		if err == nil {
			err = visit(&r)
		}
		if err != nil {
			return recordError(number, err)
		}
		data = data[end:]
	}
	return nil
}

func (r *Read) decodeBAM(record []byte, references []string) error {
	signed := func(at int) int64 { return int64(int32(binary.LittleEndian.Uint32(record[at:]))) }
	reference, bases := signed(referenceAt), int(signed(basesAt))
	cigarAt := fixedBytes + int(record[nameBytesAt])
	sequenceAt := cigarAt + 4*int(binary.LittleEndian.Uint16(record[operationsAt:]))
	tagsAt := sequenceAt + (bases+1)/2 + bases
	switch {
	case bases < 0 || tagsAt > len(record) || cigarAt == fixedBytes || record[cigarAt-1] != 0:
		return errors.New("the file is damaged: the record's parts do not fit its size")
	case reference < -1 || reference >= int64(len(references)):
		return fmt.Errorf("the file is damaged: the read is on reference number %d, and the header has %d", reference, len(references))
	}
	*r = Read{
		Name: record[fixedBytes : cigarAt-1], Flags: sam.Flags(binary.LittleEndian.Uint16(record[flagsAt:])), MapQ: int(record[mapQAt]),
		Start: signed(startAt), Cigar: r.Cigar,
		MateIsNear: signed(mateReferenceAt) == reference, MateStart: signed(mateStartAt), TemplateLength: signed(templateLengthAt),
	}
	if reference >= 0 {
		r.Reference = references[reference]
	}
	if err := r.decodeCigar(record[cigarAt:sequenceAt]); err != nil {
		return err
	}
	// A record has room for 65,535 operations. More are kept in a tag, and two stand in for them.
	if len(r.Cigar) == 2 && r.Cigar[0].Type() == sam.CigarSoftClipped && r.Cigar[0].Len() == bases {
		if long := findLongCigar(record[tagsAt:]); long != nil {
			return r.decodeCigar(long)
		}
	}
	return nil
}

func (r *Read) decodeCigar(stored []byte) error {
	r.Cigar = r.Cigar[:0]
	for ; len(stored) > 0; stored = stored[4:] {
		op := sam.CigarOp(binary.LittleEndian.Uint32(stored))
		if int(op.Type()) >= len(cigarLetters) {
			return fmt.Errorf("the CIGAR has the unknown operation %d", op.Type())
		}
		r.Cigar = append(r.Cigar, op)
	}
	return nil
}

// tagValueBytes has the size of each type of number.
var tagValueBytes = map[byte]int{'A': 1, 'c': 1, 'C': 1, 's': 2, 'S': 2, 'i': 4, 'I': 4, 'f': 4, 'd': 8}

// findLongCigar returns the operations in the tag CG, or nil.
func findLongCigar(tags []byte) []byte {
	const nameAndTypeBytes, listHeadBytes = 3, 5 // a list starts with the type of its numbers, and their count
	for len(tags) > nameAndTypeBytes {
		name, kind, value := tags[:2], tags[2], tags[nameAndTypeBytes:]
		size := tagValueBytes[kind]
		switch {
		case kind == 'Z' || kind == 'H':
			size = bytes.IndexByte(value, 0) + 1
		case kind == 'B' && len(value) >= listHeadBytes:
			size = listHeadBytes + tagValueBytes[value[0]]*int(binary.LittleEndian.Uint32(value[1:]))
		}
		if size == 0 || size > len(value) {
			return nil
		}
		if string(name) == "CG" && kind == 'B' && value[0] == 'I' {
			return value[listHeadBytes:size]
		}
		tags = value[size:]
	}
	return nil
}
