package agg

import (
	"encoding/binary"
	"math"
	"slices"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/chunk/kernel"
)

// summary defines an aggregate that no few numbers can stand for. Each value becomes a
// code, and the result follows from how many codes there are and from those at two ranks, or the commonest.
type summary struct {
	codeType array.Type
	// encode, if set, writes the codes, which are doubles. It gets values that are neither
	// null nor constant. Without it a value is its own code.
	encode func(codes []float64, values *chunk.Vector)
	// distinct counts equal codes once.
	distinct bool
	// most, if positive, is how many of the least distinct codes matter.
	most int
	// exact means that the state grows with the number of distinct values.
	exact bool
	// ranks, if set, chooses two of n codes, counted from 0 in rising order.
	ranks func(n int64) (low, high int64)
	// commonest asks for the code that came most often.
	commonest bool
	// sums asks for the sum of the distinct codes, which are numbers.
	sums   bool
	result func(findings) array.Value
}

// findings is what a summary needs to know of a group's codes.
type findings struct {
	n int64
	// For a summary with ranks, these are the codes there, and whether any is NaN.
	low, high float64
	hasNaN    bool
	// For one that asks for the commonest code, these are that code and how often it came.
	commonest      array.Value
	commonestTimes int64
	// sum is for one that sums. The codes are added in rising order, so it is the same however they came.
	sum float64
}

// addToSum takes a code that has not come before.
func (s *findings) addToSum(code array.Value) {
	switch {
	case code.Type == array.Uint64:
		s.sum += float64(uint64(code.Int))
	case code.Type.IsInteger():
		s.sum += float64(code.Int)
	default:
		s.sum += code.Float
	}
}

// take looks at a code that holds the ranks from first to first+count-1.
func (s *findings) take(sum *summary, code float64, first, count int64) {
	low, high := sum.ranks(s.n)
	s.hasNaN = s.hasNaN || math.IsNaN(code)
	if first <= low && low < first+count {
		s.low = code
	}
	if first <= high && high < first+count {
		s.high = code
	}
}

func (s *summary) aggregate(result plan.Column) Aggregate {
	return Aggregate{
		Result: result, States: []array.Type{array.Binary}, summary: s, encodesState: true,
		New: func() Accumulator { return &tally{encoder: encoder{summary: s}, resultType: result.Type} },
	}
}

// encoder makes the codes of a summary.
type encoder struct {
	*summary
	// places has the index of each code's cell.
	places []int32
	// present is the values that are not null. It only borrows.
	present chunk.Vector

	all, some            []int32
	flat, gathered, made chunk.Vector
}

// codesOf returns a code for each of the first n cells that is not null, lent until the next call.
func (e *encoder) codesOf(v *chunk.Vector, n int) *chunk.Vector {
	present := v.Flat(n, &e.flat).Slice(0, n)
	e.all = kernel.AppendIndexes(e.all, min(len(e.all), n), n)
	e.places = e.all[:n]
	if len(v.Nulls) > 0 {
		e.some = slices.DeleteFunc(append(e.some[:0], e.places...), func(i int32) bool { return v.IsNull(int(i)) })
		e.gathered.Gather(&present, e.some)
		e.places, present = e.some, e.gathered
	}
	e.present = present
	e.present.Nulls = nil
	if e.encode == nil {
		return &e.present
	}
	e.made.Reset(array.Double, len(e.places))
	e.encode(e.made.Floats, &e.present)
	return &e.made
}

// The columns of a tally's entries.
const (
	groupColumn = iota
	codeColumn
	timesColumn
	entryColumns
)

// tally keeps how often each code came in each group. Entries are appended, and whenever
// they have doubled they are sorted and equal ones are joined.
//
// A group's state is its entries in order: the count as a uvarint, then the code as 8
// little-endian bytes, or as a uvarint length and text.
type tally struct {
	encoder
	resultType array.Type
	groups     int
	entries    chunk.Batch
	// compacted is the number of entries after they were last sorted, and textBytes their strings' size.
	compacted, textBytes int
	// ceilings has, for a summary that keeps only the least codes, the greatest that can matter in each group.
	ceilings []float64

	permuter exec.Permuter
	spare    chunk.Batch
	kept     []int32
	out      chunk.Vector
	buffer   []byte
}

func (t *tally) Reset(groups int) {
	t.entries.Reset(entryColumns)
	t.entries.Cols[groupColumn].Type, t.entries.Cols[codeColumn].Type, t.entries.Cols[timesColumn].Type = array.Int64, t.codeType, array.Int64
	t.groups, t.compacted, t.textBytes, t.ceilings = 0, 0, 0, t.ceilings[:0]
	t.Grow(groups)
}

func (t *tally) Grow(groups int) {
	if t.entries.Cols == nil {
		t.Reset(0)
	}
	if t.most > 0 {
		t.ceilings = grown(t.ceilings, groups)
		kernel.Fill(t.ceilings[t.groups:], math.Inf(1))
	}
	t.groups = groups
}

func (t *tally) Add(to Groups, inputs []chunk.Vector) {
	codes := t.codesOf(&inputs[0], to.N)
	for i, place := range t.places {
		if g := to.of(int(place)); t.most == 0 || codes.Floats[i] < t.ceilings[g] {
			t.addEntry(g, codes.Value(i), 1)
		}
	}
	t.compactIfDoubled()
}

func (t *tally) addEntry(g int, code array.Value, times int64) {
	columns := t.entries.Cols
	columns[groupColumn].Ints = append(columns[groupColumn].Ints, int64(g))
	columns[codeColumn].AppendValue(code)
	columns[timesColumn].Ints = append(columns[timesColumn].Ints, times)
	t.entries.Len++
	t.textBytes += len(code.Text)
}

func (t *tally) compactIfDoubled() {
	if t.entries.Len >= 2*t.compacted+4*chunk.BatchSize {
		t.compact()
	}
}

func (t *tally) compact() {
	if t.entries.Len == t.compacted {
		return
	}
	order, _ := t.permuter.Sort(&t.entries, exec.By(groupColumn, codeColumn).Keys)
	groups, codes, times := t.entries.Cols[groupColumn].Ints, &t.entries.Cols[codeColumn], t.entries.Cols[timesColumn].Ints
	t.kept = t.kept[:0]
	last, inGroup := int32(-1), 0
	for _, i := range order {
		switch {
		case last < 0 || groups[i] != groups[last]:
			inGroup = 0
		case codes.Compare(int(i), codes, int(last)) == 0:
			times[last] += times[i]
			continue
		case inGroup == t.most:
			t.ceilings[groups[last]] = codes.Floats[last]
			continue
		}
		t.kept, last = append(t.kept, i), i
		inGroup++
	}
	t.spare.Gather(&t.entries, t.kept)
	t.entries, t.spare = t.spare, t.entries
	t.compacted, t.textBytes = t.entries.Len, t.entries.Cols[codeColumn].Bytes()-8*t.entries.Len
}

// eachGroup calls f for every group with the range of its sorted entries.
func (t *tally) eachGroup(f func(from, to int)) {
	t.compact()
	from := 0
	for g := range t.groups {
		to := from
		for to < t.entries.Len && t.entries.Cols[groupColumn].Ints[to] == int64(g) {
			to++
		}
		f(from, to)
		from = to
	}
}

func (t *tally) States(dst []chunk.Vector) {
	t.buffer = t.buffer[:0]
	ends := make([]int, 0, t.groups)
	t.eachGroup(func(from, to int) {
		for i := from; i < to; i++ {
			t.buffer = appendEntry(t.buffer, t.entries.Cols[codeColumn].Value(i), t.entries.Cols[timesColumn].Ints[i])
		}
		ends = append(ends, len(t.buffer))
	})
	t.out.Reset(array.Binary, t.groups)
	all, start := string(t.buffer), 0
	for g, end := range ends {
		t.out.Texts[g], start = all[start:end], end
	}
	dst[0] = t.out
}

func appendEntry(dst []byte, code array.Value, times int64) []byte {
	dst = binary.AppendUvarint(dst, uint64(times))
	switch code.Type.Kind() {
	case array.IntKind:
		return binary.LittleEndian.AppendUint64(dst, uint64(code.Int))
	case array.FloatKind:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(code.Float))
	}
	return append(binary.AppendUvarint(dst, uint64(len(code.Text))), code.Text...)
}

func (t *tally) Merge(to Groups, states []chunk.Vector) {
	for i := range to.N {
		state := states[0].Text(i)
		t.buffer = append(t.buffer[:0], state...)
		for at := 0; at < len(state); {
			times, size := binary.Uvarint(t.buffer[at:])
			at += size
			var code array.Value
			if t.codeType.Kind() == array.TextKind {
				length, size := binary.Uvarint(t.buffer[at:])
				at += size + int(length)
				code.Text = state[at-int(length) : at]
			} else {
				bits := binary.LittleEndian.Uint64(t.buffer[at:])
				at += 8
				code.Int, code.Float = int64(bits), math.Float64frombits(bits)
			}
			t.addEntry(to.of(i), code, int64(times))
		}
		t.compactIfDoubled()
	}
}

func (t *tally) Finish() chunk.Vector {
	t.out.Reset(t.resultType, 0)
	t.eachGroup(func(from, to int) {
		times := t.entries.Cols[timesColumn].Ints[from:to]
		if t.distinct {
			kernel.Fill(times, 1)
		}
		s := findings{n: kernel.SumInts(times)}
		if t.ranks != nil {
			first := int64(0)
			for i, code := range t.entries.Cols[codeColumn].Floats[from:to] {
				s.take(t.summary, code, first, times[i])
				first += times[i]
			}
		}
		for i := from; t.sums && i < to; i++ {
			s.addToSum(t.entries.Cols[codeColumn].Value(i))
		}
		if t.commonest && from < to {
			most := slices.Index(times, slices.Max(times))
			s.commonest, s.commonestTimes = t.entries.Cols[codeColumn].Value(from+most), times[most]
		}
		t.out.AppendValue(t.result(s))
	})
	return t.out
}

func (t *tally) Bytes() int {
	const entryBytes = 2*3*8 + 20 // twice over, and the permuter's
	return entryBytes*t.entries.Len + t.textBytes + 8*t.groups
}
