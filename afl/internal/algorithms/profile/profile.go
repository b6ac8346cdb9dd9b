// Package profile adds up signal in the bins of windows around regions, as deepTools' computeMatrix does.
//
// With 20 bases before and 10 after in bins of 10, the regions 100-150 on + and 200-260 on - have these windows:
//
//	bin        0        1        2
//	+     80-90    90-100  100-110
//	-   270-280   260-270  250-260
//
// A [Sweep] takes one chromosome's signal in the order of its starts. A window has memory only from the first signal
// that touches it until the signal has passed it, and the windows of all earlier regions too.
package profile

import "arrayd/internal/genome/region"

// Anchor is the place in a region that its window is built around.
type Anchor uint8

// The anchors. Start and End follow the strand.
const (
	Start Anchor = iota
	Center
	End
	// Body is the whole region, cut into a set number of bins whatever its length.
	Body
)

// Layout says how a region's window is cut into bins.
type Layout struct {
	Anchor Anchor
	// Width is that of each bin before and after the anchor.
	Width int64
	// These count the bins. Within is 0 unless the anchor is the Body.
	Before, Within, After int
}

// Bins returns the number of bins in a window.
func (l Layout) Bins() int { return l.Before + l.Within + l.After }

// window is where a region's bins lie on its chromosome.
type window struct {
	// The bins reach from start up to end. Those of the anchor reach from left up to right.
	start, left, right, end int64
	reverse                 bool
}

func (l Layout) windowOf(left, right, strand int64) window {
	reverse := strand == region.Reverse
	switch {
	case l.Anchor == Body:
	case l.Anchor == Center:
		left += (right - left) / 2
		right = left
	case (l.Anchor == End) == reverse:
		right = left
	default:
		left = right
	}
	below, above := int64(l.Before), int64(l.After)
	if reverse {
		below, above = above, below
	}
	return window{start: left - below*l.Width, left: left, right: right, end: right + above*l.Width, reverse: reverse}
}

// span is some bases, from start up to end.
type span struct{ start, end int64 }

// appendBins appends a window's bins from left to right, whatever its strand. Neither their starts nor their ends ever descend.
func (l Layout) appendBins(bins []span, w window) []span {
	for start := w.start; start < w.left; start += l.Width {
		bins = append(bins, span{start, start + l.Width})
	}
	length, count := w.right-w.left, int64(l.Within)
	for i, start := int64(1), w.left; i <= count; i++ {
		end := w.left + length/count*i + length%count*i/count // length*i/count, which might overflow
		// If there are more bins than bases, several bins show the same base.
		bins, start = append(bins, span{start, min(max(end, start+1), w.right)}), end
	}
	for start := w.right; start < w.end; start += l.Width {
		bins = append(bins, span{start, start + l.Width})
	}
	return bins
}
