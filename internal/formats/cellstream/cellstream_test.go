package cellstream

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/formats"
	"arrayd/internal/testing/randomcells"
)

var everyType = randomcells.Columns(array.Bool, array.Char, array.Int8, array.Int16, array.Int32, array.Int64, array.Uint8, array.Uint16,
	array.Uint32, array.Uint64, array.Float, array.Double, array.String, array.Binary, array.Datetime, array.DatetimeTZ)

func streamOf(columns []formats.Column, b *chunk.Batch) []byte {
	return append(new(Encoder).Append(AppendHeader(nil, columns), b), End...)
}

func readAll(stream []byte) (text []byte, frames int, err error) {
	r, err := NewReader(bytes.NewReader(stream), MaxLoadFrame)
	if err != nil {
		return nil, 0, err
	}
	var b chunk.Batch
	for ; ; frames++ {
		frame, err := r.Next()
		if errors.Is(err, io.EOF) {
			return text, frames, nil
		}
		if err == nil {
			err = r.Decode(&b, frame, len(r.Columns), 0)
		}
		if err != nil {
			return text, frames, err
		}
		text, _ = randomcells.AppendText(text, &b, 0)
	}
}

func TestCellsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		b := randomcells.Batch(random, everyType, 1+random.IntN(300))
		want, _ := randomcells.AppendText(nil, b, 0)
		if got, _, err := readAll(streamOf(everyType, b)); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %v and\n%s\nwant\n%s", err, got, want)
		}
	}
}

func TestCoordinatesOfAGridTakeFewBytes(t *testing.T) {
	b := &chunk.Batch{Len: 4096, Cols: slices.Repeat([]chunk.Vector{{Type: array.Int64}}, 3)}
	for i := int64(1000); i < 5096; i++ {
		for d, coordinate := range []int64{i / 600, i / 30 % 20, i%30 - 7} {
			b.Cols[d].Ints = append(b.Cols[d].Ints, coordinate)
		}
	}
	if size := len(new(Encoder).Append(nil, b)); size > 40 {
		t.Errorf("the frame has %d bytes", size)
	}
}

func TestTheManualsExample(t *testing.T) {
	b := &chunk.Batch{Len: 3, Cols: []chunk.Vector{
		{Type: array.Int64, Ints: []int64{0, 1, 2}}, {Type: array.Float, Floats: []float64{1.5, 0, 2}, Nulls: []uint8{0, 1, 0}},
	}}
	const want = "16000000" + "03" + "0400030100" + "02000100" + "0000c03f" + "00000000" + "00000040"
	if got := hex.EncodeToString(new(Encoder).Append(nil, b)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLongTextsAreSentInSeveralFrames(t *testing.T) {
	b := &chunk.Batch{Len: 3, Cols: []chunk.Vector{{Type: array.String, Texts: slices.Repeat([]string{strings.Repeat("x", usualFrame/2)}, 3)}}}
	if text, frames, err := readAll(streamOf(randomcells.Columns(array.String), b)); err != nil || frames != 2 || bytes.Count(text, []byte("\n")) != 3 {
		t.Errorf("got %v and %d frames", err, frames)
	}
}

func TestDamageIsRefusedOrGivesValidValues(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	stream := streamOf(everyType, randomcells.Batch(random, everyType, 9))
	for size := range stream {
		if _, _, err := readAll(stream[:size]); err == nil {
			t.Fatalf("the first %d of %d bytes passed for a stream", size, len(stream))
		}
	}
	if _, _, err := readAll(append(slices.Clone(stream), 0)); err == nil {
		t.Error("a byte after the end was passed over")
	}
	for range 5000 { // none of these may panic
		damaged := slices.Clone(stream)
		damaged[random.IntN(len(damaged))] = byte(random.Uint32())
		_, _, _ = readAll(damaged)
	}
	tooLarge := &chunk.Batch{Len: 2, Cols: []chunk.Vector{{Type: array.Int8, Ints: []int64{1, 300}}}}
	if _, _, err := readAll(streamOf(randomcells.Columns(array.Int8), tooLarge)); err == nil {
		t.Error("300 passed for an int8")
	}
}
