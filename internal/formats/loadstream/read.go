package loadstream

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"arrayd/array"
	"arrayd/internal/genome/chromosome"
	"arrayd/internal/sqlerr"
)

// Invalid returns the error for a stream that breaks the rules.
func Invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.BadCopyData, "invalid load stream: "+format, args...)
}

// Reader cuts a stream into frames. It trusts nothing that it reads.
type Reader struct {
	source  io.Reader
	payload []byte
}

// NewReader reads and checks the header of a stream.
func NewReader(source io.Reader) (*Reader, error) {
	r := &Reader{source: source}
	header, err := r.read(len(magic) + 4)
	if err != nil {
		return nil, err
	}
	if string(header[:len(magic)]) != magic {
		return nil, Invalid("it does not start with %s; use arrayd load", magic)
	}
	if version := binary.LittleEndian.Uint32(header[len(magic):]); version != Version {
		return nil, sqlerr.New(sqlerr.Unsupported, "the load stream has version %d, and this server reads version %d", version, Version).
			WithHint("Use the same release of arrayd for the client and the server.")
	}
	return r, nil
}

// Next returns the next frame. The payload is lent until the next call. A frame of
// [KindEnd] is the last, and is returned only if nothing follows it.
func (r *Reader) Next() (Kind, []byte, error) {
	header, err := r.read(frameHeader)
	if err != nil {
		return 0, nil, err
	}
	kind, size := Kind(header[0]), binary.LittleEndian.Uint32(header[1:])
	if size > MaxFrame {
		return 0, nil, sqlerr.New(sqlerr.OverLimit, "the load stream has a frame of %d bytes; the limit is %d", size, MaxFrame)
	}
	payload, err := r.read(int(size))
	if err != nil || kind != KindEnd {
		return kind, payload, err
	}
	switch _, err := io.ReadFull(r.source, make([]byte, 1)); {
	case err == nil:
		return 0, nil, Invalid("there is data after its end")
	case !errors.Is(err, io.EOF):
		return 0, nil, err
	}
	return kind, payload, nil
}

// read takes memory as the bytes come, not as a length promises.
func (r *Reader) read(n int) ([]byte, error) {
	const leastStep = 4 << 10
	r.payload = r.payload[:0]
	for have := 0; have < n; have = len(r.payload) {
		step := min(n-have, max(cap(r.payload)-have, have, leastStep))
		r.payload = slices.Grow(r.payload, step)[:have+step]
		_, err := io.ReadFull(r.source, r.payload[have:])
		if err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // a wrapped one is the source's own failure
			err = Invalid("it is cut short")
		}
		if err != nil {
			return nil, err
		}
	}
	return r.payload, nil
}

// ParseSample decodes the payload of a frame of [KindSample].
func ParseSample(payload []byte) (Sample, error) {
	d := decoder{rest: payload}
	s := Sample{Number: d.count("sample number", math.MaxInt32), Source: d.text()}
	for range d.count("number of features", MaxFeatures) {
		feature := array.Attribute{Name: d.text(), Type: array.Type(d.count("type", math.MaxUint8))}
		if !isFeatureType(feature.Type) {
			d.fail("feature %q has type %s, not int64, double or string", feature.Name, feature.Type)
		}
		s.Features = append(s.Features, feature)
	}
	s.Metadata = d.pairs()
	return s, d.finish()
}

// ParseRegions decodes the payload of a frame of [KindRegions] or [KindFewRegions], all but the
// batch, which shares payload's memory.
func ParseRegions(kind Kind, payload []byte) (Regions, error) {
	d := decoder{rest: payload}
	r := Regions{
		Sample: d.count("sample number", math.MaxInt32), Piece: d.count("piece number", math.MaxInt32),
		Chromosome: d.chromosome(), Count: d.count("number of regions", MaxRegions), Plain: kind == KindFewRegions,
	}
	if r.Count == 0 {
		d.fail("a frame has no regions")
	}
	r.Batch = d.rest
	return r, d.err
}

// ParseAnnotation decodes the payload of a frame of [KindAnnotation].
func ParseAnnotation(payload []byte) (Annotation, error) {
	d := decoder{rest: payload}
	a := Annotation{Source: d.text(), Keys: d.pairs(), Metadata: d.pairs()}
	return a, d.finish()
}

// ParseChromosome decodes the payload of a frame of [KindChromosome].
func ParseChromosome(payload []byte) (string, error) {
	d := decoder{rest: payload}
	name := d.chromosome()
	return name, d.finish()
}

// ParseEnd decodes the payload of a frame of [KindEnd].
func ParseEnd(payload []byte) (End, error) {
	d := decoder{rest: payload}
	e := End{Samples: d.count("total", math.MaxInt), Regions: d.count("total", math.MaxInt), Annotations: d.count("total", math.MaxInt)}
	return e, d.finish()
}

// ValidText reports whether a stream may carry text: UTF-8 without zero bytes.
func ValidText(text string) bool {
	// Most texts are a few ASCII letters, for which the library's calls cost more than the test.
	for i := range len(text) {
		if i == 16 || text[i] == 0 || text[i] >= utf8.RuneSelf {
			return utf8.ValidString(text[i:]) && strings.IndexByte(text[i:], 0) < 0
		}
	}
	return true
}

// decoder keeps its first error, and gives zeros from then on.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.rest, d.err = nil, Invalid(format, args...)
	}
}

func (d *decoder) count(what string, most int) int {
	n, size := binary.Uvarint(d.rest)
	switch {
	case size <= 0:
		d.fail("a frame has no %s", what)
	case n > uint64(most):
		d.fail("the %s is %d, and may be %d at most", what, n, most)
	default:
		d.rest = d.rest[size:]
		return int(n)
	}
	return 0
}

func (d *decoder) text() string {
	size := d.count("length of a text", MaxFrame)
	if size > len(d.rest) {
		d.fail("a text runs past its frame")
		return ""
	}
	text := string(d.rest[:size])
	d.rest = d.rest[size:]
	if !ValidText(text) {
		d.fail("%.40q is not UTF-8 text", text)
	}
	return text
}

func (d *decoder) chromosome() string {
	name := d.text()
	if name == "" || len(name) > chromosome.MaxName {
		d.fail("a chromosome's name has %d bytes, not 1 to %d", len(name), chromosome.MaxName)
	}
	return name
}

func (d *decoder) pairs() []Pair {
	var pairs []Pair
	for n := d.count("number of metadata pairs", MaxPairs); n > 0 && d.err == nil; n-- {
		pairs = append(pairs, Pair{Name: d.text(), Value: d.text()})
	}
	return pairs
}

func (d *decoder) finish() error {
	if len(d.rest) > 0 {
		d.fail("a frame has %d bytes too many", len(d.rest))
	}
	return d.err
}
