package genomics

import (
	"cmp"
	"math/big"
	"math/bits"
	"slices"
	"sync"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/budget"
)

// sampleCounts is what an [enrichment] has found of one sample, in some or all of its regions.
type sampleCounts struct {
	sid int64
	// For region_fisher, total is the sample's regions, bases their lengths, and shared their overlaps with the query.
	// For region_enrich, total is the universe's regions that the sample hits, and shared those that the query hits too.
	total, shared int64
	bases         baseCount
}

// addRegions counts some regions and their bases.
func (s *sampleCounts) addRegions(lefts, rights []int64) {
	s.total += int64(len(lefts))
	for i, left := range lefts {
		s.bases.add(baseCount{low: uint64(rights[i] - left)})
	}
}

// baseCount is a sum of lengths. It has 128 bits, since three regions can be longer together than an int64 holds.
type baseCount struct{ high, low uint64 }

func (b *baseCount) add(other baseCount) {
	var carry uint64
	b.low, carry = bits.Add64(b.low, other.low, 0)
	b.high += other.high + carry
}

func (b baseCount) big() *big.Int {
	n := new(big.Int).SetUint64(b.high)
	return n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(b.low))
}

// sampleLedger adds up what all workers find of each sample.
type sampleLedger struct {
	a      operand
	memory *budget.Budget

	mu      sync.Mutex
	samples []sampleCounts
	places  map[int64]int
}

func newSampleLedger(r *exec.Run, a operand) *sampleLedger {
	return &sampleLedger{a: a, memory: r.Memory.Share(), places: map[int64]int{}}
}

// enrol makes sure that some samples have an entry.
func (l *sampleLedger) enrol(sids []int64) error {
	entries := make([]sampleCounts, len(sids))
	for i, sid := range sids {
		entries[i].sid = sid
	}
	return l.add(entries)
}

func (l *sampleLedger) add(entries []sampleCounts) error {
	const sampleBytes = 192 // for its entry and its cell of the result
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entry := range entries {
		place, known := l.places[entry.sid]
		if !known {
			l.places[entry.sid], l.samples = len(l.samples), append(l.samples, entry)
			continue
		}
		sum := &l.samples[place]
		sum.total, sum.shared = sum.total+entry.total, sum.shared+entry.shared
		sum.bases.add(entry.bases)
	}
	return insistUpTo(l.memory, len(l.samples)*sampleBytes, l.a.operator, "the samples of "+l.a.text)
}

// bySid returns the entries in order. Nothing may be added afterwards.
func (l *sampleLedger) bySid() []sampleCounts {
	slices.SortFunc(l.samples, func(a, b sampleCounts) int { return cmp.Compare(a.sid, b.sid) })
	return l.samples
}

// ledgerPage is one worker's entries that are not yet in the ledger.
type ledgerPage struct {
	ledger  *sampleLedger
	entries []sampleCounts
}

// entry returns an entry of a sample to add to, which is lent until the next call.
func (p *ledgerPage) entry(sid int64) *sampleCounts {
	if n := len(p.entries); n == 0 || p.entries[n-1].sid != sid {
		p.entries = append(p.entries, sampleCounts{sid: sid})
	}
	return &p.entries[len(p.entries)-1]
}

// fill reads a part with a function that makes entries, and adds those to the ledger.
func (p *ledgerPage) fill(read exec.Reader, part int, take exec.Emit) error {
	err := read(part, func(in *chunk.Batch) error {
		if err := take(in); err != nil || len(p.entries) < chunk.BatchSize {
			return err
		}
		return p.flush()
	})
	return cmp.Or(err, p.flush())
}

func (p *ledgerPage) flush() error {
	entries := p.entries
	p.entries = entries[:0]
	return p.ledger.add(entries)
}
