package codec

import (
	"math"
	"slices"
	"sort"

	"arrayd/internal/chunk/kernel"
	"arrayd/internal/chunk/where"
	"arrayd/internal/reuse"
)

const (
	mostDecimals = 18
	// decimalSample is how many values decide the number of decimals.
	decimalSample = 64
)

// decimal holds floats as integers to be divided by a power of ten. The encoder tries every
// value, and keeps those that do not come back bit for bit as exceptions.
type decimal struct {
	scale           float64
	scaled          decoder[int64]
	exceptions      int
	positions, bits packed
}

// chooseDecimals returns the number of decimals at which a sample is smallest, if any beats 8 bytes a value.
func chooseDecimals(values []float64) (decimals int, ok bool) {
	var sample, back [decimalSample]float64
	var scaled [decimalSample]int64
	n := min(len(values), decimalSample)
	for i := range n {
		sample[i] = values[i*len(values)/n]
	}
	const exceptionBits = 80
	leastBits := 56 * n
	for d := 0; d <= mostDecimals; d++ {
		kernel.FloatsToInts(scaled[:n], sample[:], math.Pow10(d))
		kernel.IntsToFloats(back[:n], scaled[:], math.Pow10(d))
		exact := scaled[:0]
		for i := range n {
			if math.Float64bits(back[i]) == math.Float64bits(sample[i]) {
				exact = append(exact, scaled[i])
			}
		}
		if size := n*widthOf(kernel.MinMaxInts(exact)) + (n-len(exact))*exceptionBits; size < leastBits {
			decimals, ok, leastBits = d, true, size
		}
		if len(exact) == n {
			break
		}
	}
	return decimals, ok
}

func writeDecimal(e *Encoder, dst []byte, values []float64) ([]byte, bool) {
	decimals, ok := chooseDecimals(values)
	if !ok {
		return dst, false
	}
	e.scale(values, math.Pow10(decimals))
	if len(e.exceptionCells) > len(values)/2 {
		return dst, false
	}
	e.hideExceptions()
	start := len(dst)
	dst = AppendCount(append(dst, byte(decimals)), len(e.exceptionCells))
	dst = appendTable(appendTable(dst, e.exceptionCells), e.exceptionBits)
	dst = e.appendInts(dst, e.converted)
	return dst, len(dst)-start < 8*len(values)
}

// scale sets e.converted to the scaled values, and lists the exceptions.
func (e *Encoder) scale(values []float64, scale float64) {
	e.converted = reuse.Resized(e.converted, len(values))
	e.exceptionCells, e.exceptionBits = e.exceptionCells[:0], e.exceptionBits[:0]
	e.restored = reuse.Resized(e.restored, stripCells)
	for from := 0; from < len(values); from += stripCells {
		strip := values[from:min(from+stripCells, len(values))]
		scaled := e.converted[from:][:len(strip)]
		kernel.FloatsToInts(scaled, strip, scale)
		kernel.IntsToFloats(e.restored[:len(strip)], scaled, scale)
		want, got := kernel.Bits(strip), kernel.Bits(e.restored)
		for i := kernel.Mismatch(want, got); i < len(want); i += 1 + kernel.Mismatch(want[i+1:], got[i+1:]) {
			e.exceptionCells, e.exceptionBits = append(e.exceptionCells, int64(from+i)), append(e.exceptionBits, want[i])
		}
	}
}

// hideExceptions gives each exception a neighbour's integer, which widens no frame.
func (e *Encoder) hideExceptions() {
	firstGood := 0
	for firstGood < len(e.exceptionCells) && e.exceptionCells[firstGood] == int64(firstGood) {
		firstGood++
	}
	for _, cell := range e.exceptionCells {
		e.converted[cell] = e.converted[max(int(cell)-1, firstGood)]
	}
}

func openDecimal(in *Input, n int) decoder[float64] {
	d := &decimal{scale: math.Pow10(in.Count(mostDecimals)), exceptions: in.Count(n)}
	d.positions, d.bits = readTable(in, d.exceptions), readTable(in, d.exceptions)
	d.scaled = open(in, intEncodings, n)
	return d
}

func (d *decimal) read(dst []float64, from int) error {
	if p, ok := d.scaled.(*packed); ok {
		p.unpackFloats(dst, from, d.scale)
	} else if err := d.readByStrip(dst, from); err != nil {
		return err
	}
	return d.eachException(Span{from, from + len(dst)}, func(cell int, bits int64) { kernel.Bits(dst)[cell-from] = bits })
}

func (d *decimal) readByStrip(dst []float64, from int) error {
	for done := 0; done < len(dst); {
		strip := firstStrip(dst[done:], from+done)
		if err := d.scaled.read(kernel.Bits(strip), from+done); err != nil {
			return err
		}
		kernel.IntsToFloats(strip, kernel.Bits(strip), d.scale)
		done += len(strip)
	}
	return nil
}

func (d *decimal) gather(dst []float64, cells []int32) error {
	if err := d.scaled.gather(kernel.Bits(dst), cells); err != nil {
		return err
	}
	kernel.IntsToFloats(dst, kernel.Bits(dst), d.scale)
	return d.eachException(Cells{Only: cells}.hull(), func(cell int, bits int64) {
		if i, found := slices.BinarySearch(cells, int32(cell)); found {
			kernel.Bits(dst)[i] = bits
		}
	})
}

// firstException returns the number of the first exception at or after a cell.
func (d *decimal) firstException(cell int) int {
	return sort.Search(d.exceptions, func(i int) bool { return d.positions.at(i) >= int64(cell) })
}

func (d *decimal) eachException(span Span, visit func(cell int, bits int64)) error {
	for i := d.firstException(span.From); i < d.exceptions; i++ {
		cell := d.positions.at(i)
		if cell >= int64(span.To) {
			break
		}
		if cell < int64(span.From) {
			return Corrupt("exception %d is out of order", i)
		}
		visit(int(cell), d.bits.at(i))
		span.From = int(cell) + 1
	}
	return nil
}

func (d *decimal) hasException(span Span) bool {
	i := d.firstException(span.From)
	return i < d.exceptions && d.positions.at(i) < int64(span.To)
}

// scaledRange appends the range of integers, if there is one, whose quotients lie in r.
func (d *decimal) scaledRange(dst []where.Range[int64], r where.Range[float64]) []where.Range[int64] {
	quotient := func(scaled int64) float64 { return float64(scaled) / d.scale }
	low, someAbove := firstTrue(int64(r.Low*d.scale), func(i int64) bool { return quotient(i) >= r.Low })
	negated, someBelow := firstTrue(^int64(r.High*d.scale), func(i int64) bool { return quotient(^i) <= r.High })
	if high := ^negated; someAbove && someBelow && low <= high {
		return append(dst, where.Range[int64]{Low: low, High: high})
	}
	return dst
}

// firstTrue returns the least integer for which a test holds that, once true, stays true.
// A good guess makes it quick, and a bad one does no harm.
func firstTrue(guess int64, holds func(int64) bool) (int64, bool) {
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	if holds(low) || !holds(high) {
		return low, holds(low)
	}
	for _, near := range [...]int64{guess - 2, guess + 2} {
		if holds(near) {
			high = min(high, near)
		} else {
			low = max(low, near)
		}
	}
	for uint64(high-low) > 1 {
		if middle := low + int64(uint64(high-low)/2); holds(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high, true
}
