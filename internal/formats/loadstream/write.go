package loadstream

import "encoding/binary"

// frameHeader is the size of a frame's kind and length.
const frameHeader = 5

// AppendHeader appends what a stream starts with.
func AppendHeader(dst []byte) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, magic...), Version)
}

// AppendFrame appends s as a frame.
func (s *Sample) AppendFrame(dst []byte) []byte {
	return appendFrame(dst, KindSample, func(dst []byte) []byte {
		dst = appendText(appendCount(dst, s.Number), s.Source)
		dst = appendCount(dst, len(s.Features))
		for _, feature := range s.Features {
			dst = appendCount(appendText(dst, feature.Name), int(feature.Type))
		}
		return appendPairs(dst, s.Metadata)
	})
}

// AppendFrame appends r as a frame.
func (r *Regions) AppendFrame(dst []byte) []byte {
	kind := KindRegions
	if r.Plain {
		kind = KindFewRegions
	}
	return appendFrame(dst, kind, func(dst []byte) []byte {
		dst = appendCount(appendCount(dst, r.Sample), r.Piece)
		return append(appendCount(appendText(dst, r.Chromosome), r.Count), r.Batch...)
	})
}

// AppendFrame appends a as a frame.
func (a *Annotation) AppendFrame(dst []byte) []byte {
	return appendFrame(dst, KindAnnotation, func(dst []byte) []byte {
		return appendPairs(appendPairs(appendText(dst, a.Source), a.Keys), a.Metadata)
	})
}

// AppendChromosome appends the frame that asks for a chromosome to be numbered, though no region need lie on it.
func AppendChromosome(dst []byte, name string) []byte {
	return appendFrame(dst, KindChromosome, func(dst []byte) []byte { return appendText(dst, name) })
}

// AppendRestyled appends the frame which says that the user chose the style of the chromosomes' names.
func AppendRestyled(dst []byte) []byte {
	return appendFrame(dst, KindRestyled, func(dst []byte) []byte { return dst })
}

// AppendFrame appends e as a frame.
func (e *End) AppendFrame(dst []byte) []byte {
	return appendFrame(dst, KindEnd, func(dst []byte) []byte {
		return appendCount(appendCount(appendCount(dst, e.Samples), e.Regions), e.Annotations)
	})
}

func appendFrame(dst []byte, kind Kind, appendPayload func([]byte) []byte) []byte {
	start := len(dst)
	dst = appendPayload(append(dst, byte(kind), 0, 0, 0, 0))
	binary.LittleEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-frameHeader))
	return dst
}

func appendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendText(dst []byte, text string) []byte { return append(appendCount(dst, len(text)), text...) }

func appendPairs(dst []byte, pairs []Pair) []byte {
	dst = appendCount(dst, len(pairs))
	for _, pair := range pairs {
		dst = appendText(appendText(dst, pair.Name), pair.Value)
	}
	return dst
}
