// Package checksum has the one checksum that arrayd's own stored bytes carry, which is CRC-32C.
package checksum

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// Table is that of CRC-32C, for the functions of package crc32.
var Table = crc32.MakeTable(crc32.Castagnoli)

// ErrMismatch is the cause of damage when bytes do not have the checksum that was stored with them.
var ErrMismatch = errors.New("it fails its checksum")

// Of returns the checksum of some bytes.
func Of(data []byte) uint32 { return crc32.Checksum(data, Table) }

// Seal appends a body's checksum to the body, least significant byte first.
func Seal(body []byte) []byte { return binary.LittleEndian.AppendUint32(body, Of(body)) }

// Unseal returns the body that [Seal] was given, or else [ErrMismatch].
func Unseal(sealed []byte) (body []byte, err error) {
	end := len(sealed) - crc32.Size
	if end < 0 || Of(sealed[:end]) != binary.LittleEndian.Uint32(sealed[end:]) {
		return nil, ErrMismatch
	}
	return sealed[:end], nil
}
