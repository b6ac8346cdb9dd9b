package textfile

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func TestPiecesAreWholeLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text string
		for range random.IntN(20) {
			text += []string{"a", "bc", "\n", "\r", "\r\n"}[random.IntN(5)]
		}
		want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		if want != "" && !strings.HasSuffix(want, "\n") {
			want += "\n"
		}
		got, lines := "", NewLines("x", iotest.DataErrReader(strings.NewReader(text)))
		for !lines.Ended() {
			piece, line, err := lines.Next(nil, 1+random.IntN(6))
			if err != nil || line != 1+strings.Count(got, "\n") {
				t.Fatalf("%q: after %q came line %d, %v", text, got, line, err)
			}
			got += string(piece)
		}
		if got != want {
			t.Fatalf("%q gave %q", text, got)
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestEndlessLine(t *testing.T) {
	lines := NewLines("x", io.MultiReader(strings.NewReader("a\n"), endless('b')))
	var err error
	for err == nil {
		_, _, err = lines.Next(nil, 1<<20)
	}
	if want := "x:2: the line is longer than the limit of 16 MiB"; err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func compressed(t *testing.T, text []byte) map[string][]byte {
	var gzipped bytes.Buffer
	writer := gzip.NewWriter(&gzipped)
	if _, err := writer.Write(text); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	encoder, _ := zstd.NewWriter(nil)
	return map[string][]byte{"gzip": gzipped.Bytes(), "zstd": encoder.EncodeAll(text, nil)}
}

func expand(packed []byte) (int64, error) {
	text, err := Decode(bytes.NewReader(packed))
	if err != nil {
		return 0, err
	}
	defer text.Close()
	return io.Copy(io.Discard, text)
}

func TestExpansionIsLimited(t *testing.T) {
	for name, member := range compressed(t, bytes.Repeat([]byte{'\n'}, 8<<20)) {
		n, err := expand(bytes.Repeat(member, 1000))
		if err == nil || !strings.Contains(err.Error(), "expands") || n > 4*freeExpansion {
			t.Errorf("%s: read %d bytes, then %v", name, n, err)
		}
	}
}

func TestCutCompressedFileIsRefused(t *testing.T) {
	for name, packed := range compressed(t, []byte("chr1\t1\t2\nchr1\t3\t4\n")) {
		for size := 4; size < len(packed); size++ {
			if _, err := expand(packed[:size]); err == nil {
				t.Errorf("%s cut to %d of %d bytes was read", name, size, len(packed))
			}
		}
	}
}
