package inflate

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"errors"
	"io"
	"math/bits"
	"math/rand/v2"
	"testing"
)

var levels = []int{flate.NoCompression, flate.HuffmanOnly, flate.BestSpeed, flate.DefaultCompression}

// sample has matches of every length and distance, and some bytes so rare that their codes are of the longest.
func sample(random *rand.Rand, size int) []byte {
	var data []byte
	for len(data) < size {
		if len(data) == 0 || random.IntN(8) > 0 {
			data = append(data, byte(bits.TrailingZeros32(random.Uint32())*8+random.IntN(8)))
			continue
		}
		distance := 1 + random.IntN(min(len(data), 1<<random.IntN(16)))
		for range 3 + random.IntN(1<<random.IntN(10)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:size]
}

func compress(t testing.TB, data []byte, level int) []byte {
	var stored bytes.Buffer
	w, err := zlib.NewWriterLevel(&stored, level)
	if err != nil {
		t.Fatal(err)
	}
	_, firstErr := w.Write(data[:len(data)/3])
	flushErr := w.Flush()
	_, secondErr := w.Write(data[len(data)/3:])
	if err := errors.Join(firstErr, flushErr, secondErr, w.Close()); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

func withoutZlib(stored []byte) []byte { return stored[2 : len(stored)-4] }

func TestWhatTheLibraryCompresses(t *testing.T) {
	var d Decoder
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 7, 8, 9, 60, 300, 5000, 70_000, 600_000} {
		for _, level := range levels {
			want := sample(random, size)
			stored := compress(t, want, level)
			for _, spare := range []int{0, 1, 100} {
				got := make([]byte, size+spare)
				if n, err := d.Zlib(got, stored); err != nil || !bytes.Equal(got[:n], want) {
					t.Fatalf("%d bytes at level %d give %d bytes and the error %v", size, level, n, err)
				}
			}
			if _, err := d.Zlib(make([]byte, max(0, size-1)), stored); size > 0 && !errors.Is(err, ErrFull) {
				t.Errorf("%d bytes at level %d, with room for one less: %v", size, level, err)
			}
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	var d Decoder
	want := sample(rand.New(rand.NewPCG(2, 2)), 1500)
	got := make([]byte, len(want))
	for _, level := range levels {
		stored := compress(t, want, level)
		for size := range stored {
			if _, err := d.Zlib(got, stored[:size]); !errors.Is(err, errCut) {
				t.Fatalf("the first %d of %d bytes at level %d: %v", size, len(stored), level, err)
			}
		}
		for bit := range 8 * min(len(stored), 200) {
			stored[bit/8] ^= 1 << (bit % 8)
			if n, err := d.Zlib(got, stored); err == nil && !bytes.Equal(got[:n], want) {
				t.Fatalf("a change of bit %d at level %d is not noticed", bit, level)
			}
			agreeWithLibrary(t, &d, withoutZlib(stored))
			stored[bit/8] ^= 1 << (bit % 8)
		}
	}
}

func agreeWithLibrary(t *testing.T, d *Decoder, stored []byte) {
	const room = 4096
	source := bytes.NewReader(stored)
	want, wantErr := io.ReadAll(io.LimitReader(flate.NewReader(source), room+1))
	got := make([]byte, room)
	n, rest, err := d.Raw(got, stored)
	if isValid := wantErr == nil && len(want) <= room; isValid != (err == nil) || isValid && (!bytes.Equal(got[:n], want) || len(rest) != source.Len()) {
		t.Fatalf("%x gives %d bytes and the error %v, but the library gives %d and %v", stored, n, err, len(want), wantErr)
	}
}

func FuzzRaw(f *testing.F) {
	for _, level := range levels {
		f.Add(withoutZlib(compress(f, sample(rand.New(rand.NewPCG(3, 3)), 400), level)))
	}
	f.Add([]byte("\x4b\x4c\x4a\x4e\x44\x42\x00")) // a block with the fixed codes
	var d Decoder
	f.Fuzz(func(t *testing.T, stored []byte) { agreeWithLibrary(t, &d, stored) })
}
