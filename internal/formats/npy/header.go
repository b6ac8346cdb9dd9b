package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lazyregexp"
)

// header describes the values of a .npy file.
//
// The file starts with "\x93NUMPY", a major and a minor version, and the length of a text, which
// takes two bytes in version 1 and four in versions 2 and 3. The text is a Python dictionary
// such as {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3)}, with its keys in any order.
type header struct {
	dtype   string
	fortran bool
	lengths []int64
}

const (
	magic     = "\x93NUMPY"
	maxHeader = 1 << 20
)

var errNotNPY = errors.New("not a valid NumPy file")

var (
	recordsEntry = entry("descr", `\[`)
	dtypeEntry   = entry("descr", `['"]([^'"]+)['"]`)
	orderEntry   = entry("fortran_order", `(True|False)`)
	shapeEntry   = entry("shape", `\(([^)]*)\)`)
)

func entry(key, value string) func() *regexp.Regexp {
	return lazyregexp.New(`['"]` + key + `['"]\s*:\s*` + value)
}

// readHeader leaves file at the first value.
func readHeader(file io.Reader) (h header, err error) {
	text, err := readDictionary(file)
	if err != nil {
		return h, err
	}
	if recordsEntry().MatchString(text) {
		return h, errors.New("the array has a structured dtype: save one field, or save it with pandas as Parquet")
	}
	dtype, order, shape := dtypeEntry().FindStringSubmatch(text), orderEntry().FindStringSubmatch(text), shapeEntry().FindStringSubmatch(text)
	if dtype == nil || order == nil || shape == nil {
		return h, fmt.Errorf("%w: the header needs descr, fortran_order and shape, and is %s", errNotNPY, pgtext.Excerpt(text))
	}
	h.dtype, h.fortran = dtype[1], order[1] == "True"
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		length, err := strconv.ParseInt(strings.TrimSuffix(field, "L"), 10, 64) // Python 2 wrote 3L
		if err != nil || length < 0 {
			return h, fmt.Errorf("the shape has the length %s", pgtext.Excerpt(field))
		}
		h.lengths = append(h.lengths, length)
	}
	return h, nil
}

func readDictionary(file io.Reader) (string, error) {
	var start [len(magic) + 2]byte
	if _, err := io.ReadFull(file, start[:]); err != nil || string(start[:len(magic)]) != magic {
		return "", errNotNPY
	}
	var length [4]byte
	lengthSize := len(length)
	switch major := start[len(magic)]; major {
	case 1:
		lengthSize = 2
	case 2, 3:
	default:
		return "", fmt.Errorf("the file has version %d of NumPy's format; expected 1, 2 or 3", major)
	}
	if _, err := io.ReadFull(file, length[:lengthSize]); err != nil || binary.LittleEndian.Uint32(length[:]) > maxHeader {
		return "", errNotNPY
	}
	text := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := io.ReadFull(file, text); err != nil {
		return "", fmt.Errorf("%w: the header is cut short", errNotNPY)
	}
	return string(text), nil
}

// bytes returns the header as version 1 has it, padded so that the values are aligned.
func (h header) bytes() []byte {
	const fixedPart, alignment = 10, 64
	var shape strings.Builder
	for _, length := range h.lengths {
		fmt.Fprintf(&shape, "%d,", length)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", h.dtype, &shape)
	text += strings.Repeat(" ", alignment-1-(fixedPart+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}
