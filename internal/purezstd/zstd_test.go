package zstd

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// Pebble panics unless the frame is in the memory that it gave.
func TestFramesFitTheirBoundAndComeBack(t *testing.T) {
	for _, size := range []int{1, 100, 1 << 20} {
		noise := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		room, again := make([]byte, CompressBound(size)), make([]byte, size)
		frame, err := NewCtx().CompressLevel(room, noise, 3)
		if err != nil || &frame[0] != &room[0] {
			t.Fatalf("%d bytes became %d, in other memory or with the error %v", size, len(frame), err)
		}
		if _, err := NewCtx().DecompressInto(again, frame); err != nil || !bytes.Equal(again, noise) {
			t.Errorf("%d bytes did not come back: %v", size, err)
		}
		if _, err := NewCtx().DecompressInto(again[1:], frame); err == nil {
			t.Errorf("%d bytes fitted into fewer", size)
		}
	}
}
