package depth

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/genome/region"
	"arrayd/internal/sqlerr"
)

type plateau struct{ left, right, depth int64 }

// naiveRuns sorts the changes of depth.
func naiveRuns(lefts, rights []int64) (runs []plateau) {
	changes := map[int64]int64{}
	for i := range lefts {
		changes[lefts[i]]++
		changes[rights[i]]--
	}
	var start, depth int64
	for _, position := range slices.Sorted(maps.Keys(changes)) {
		if changes[position] != 0 {
			if depth > 0 {
				runs = append(runs, plateau{start, position, depth})
			}
			start, depth = position, depth+changes[position]
		}
	}
	return runs
}

func newRun(t *testing.T, memory int64, allowance int) *exec.Run {
	r := exec.NewRun(t.Context(), exec.Resources{Threads: 2, Memory: budget.New(memory), Allowance: allowance, TempDir: t.TempDir()})
	t.Cleanup(r.Close)
	return r
}

// pileUp deals regions to two collectors, and reads the parts backwards to show that each stands alone.
func pileUp(t *testing.T, r *exec.Run, lefts, rights []int64) (runs []plateau) {
	pile := NewPile(r)
	collectors := []*Collector{pile.NewCollector(), pile.NewCollector()}
	for from := 0; from < len(lefts); from += 1000 {
		to := min(from+1000, len(lefts))
		if err := collectors[from/1000%2].Add(Track{}, lefts[from:to], rights[from:to]); err != nil {
			t.Fatal(err)
		}
	}
	stream, err := pile.Runs(false)
	read := stream.NewReader()
	for part := stream.Parts - 1; part >= 0 && err == nil; part-- {
		var inPart []plateau
		err = read(part, func(b *chunk.Batch) error {
			for i := range b.Len {
				inPart = append(inPart, plateau{b.Cols[region.Left].Int(i), b.Cols[region.Right].Int(i), b.Cols[region.Rank].Int(i)})
			}
			return nil
		})
		runs = append(inPart, runs...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestRunsAgainstSorting(t *testing.T) {
	shapes := []struct {
		name    string
		regions int
		draw    func(*rand.Rand) (left, length int64)
	}{
		{"dense across an edge", 700_000, func(r *rand.Rand) (int64, int64) { return windowBases - 20_000 + r.Int64N(20_100), r.Int64N(300) }},
		{"crowded but never folded", 40_000, func(r *rand.Rand) (int64, int64) { return r.Int64N(3 * windowBases), r.Int64N(int64(loneEnd) + 9) }},
		{"about as long as an entry holds", 3000, func(r *rand.Rand) (int64, int64) { return r.Int64N(9 * windowBases), int64(loneEnd) - 3 + r.Int64N(6) }},
		{"abutting", 3000, func(r *rand.Rand) (int64, int64) { return r.Int64N(2000) * 1000, 1000 }},
		{"sparse and far", 3000, func(r *rand.Rand) (int64, int64) { return r.Int64N(1 << 61), r.Int64N(1 << r.IntN(61)) }},
		{"cancelling at edges", 3000, func(r *rand.Rand) (int64, int64) { return r.Int64N(400) * windowBases, windowBases * r.Int64N(2) }},
		{"long runs over points", 3000, func(r *rand.Rand) (int64, int64) { return r.Int64N(1 << 33), r.Int64N(300) / 299 << 32 }},
	}
	for _, shape := range shapes {
		rng := rand.New(rand.NewPCG(1, 2))
		lefts, rights := make([]int64, shape.regions), make([]int64, shape.regions)
		for i := range lefts {
			left, length := shape.draw(rng)
			lefts[i], rights[i] = left, left+length
		}
		want := naiveRuns(lefts, rights)
		for _, limits := range []struct{ memory, allowance int }{{1 << 30, 1 << 20}, {1, 64}, {1, 3 << 19}} {
			t.Run(fmt.Sprint(shape.name, limits), func(t *testing.T) {
				r := newRun(t, int64(limits.memory), limits.allowance)
				if got := pileUp(t, r, lefts, rights); !slices.Equal(got, want) {
					t.Errorf("got %d runs, which are not the %d wanted", len(got), len(want))
				}
				mustSpill := limits.memory == 1 && shape.regions*entryBytes > limits.allowance
				if spilled := r.BytesSpilled.Load(); mustSpill != (spilled > 0) {
					t.Errorf("spilled %d bytes", spilled)
				}
			})
		}
	}
}

func TestShortTracksShareBatches(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pile := NewPile(newRun(t, 1<<30, 1<<20))
	collector := pile.NewCollector()
	want := map[Track][]plateau{}
	for _, number := range rng.Perm(3000) {
		track := Track{Chr: int64(number/3 - 100), Strand: int64(number % 3)}
		lefts := make([]int64, rng.IntN(8)+rng.IntN(300)/299*9000)
		rights := make([]int64, len(lefts))
		for i := range lefts {
			lefts[i] = rng.Int64N(1 << rng.IntN(20))
			rights[i] = lefts[i] + rng.Int64N(50)
		}
		if err := collector.Add(track, lefts, rights); err != nil {
			t.Fatal(err)
		}
		if runs := naiveRuns(lefts, rights); runs != nil {
			want[track] = runs
		}
	}
	got, batches := map[Track][]plateau{}, 0
	stream, err := pile.Runs(true)
	read := stream.NewReader()
	for part := 0; part < stream.Parts && err == nil; part++ {
		err = read(part, func(b *chunk.Batch) error {
			batches++
			for i := range b.Len {
				track := Track{b.Cols[region.Chr].Int(i), b.Cols[region.Strand].Int(i)}
				got[track] = append(got[track], plateau{b.Cols[region.Left].Int(i), b.Cols[region.Right].Int(i), b.Cols[region.Rank].Int(i)})
			}
			return nil
		})
	}
	if err != nil || !maps.EqualFunc(got, want, slices.Equal) || batches > len(want)/10 {
		t.Errorf("got %d tracks in %d batches, and %v; want the runs of %d tracks in few batches", len(got), batches, err, len(want))
	}
}

func TestTooManyWindowsAreRefused(t *testing.T) {
	collector := NewPile(newRun(t, 1<<20, 1<<20)).NewCollector()
	var err error
	for window := int64(0); window < 1<<20 && err == nil; window++ {
		position := []int64{window << 40}
		err = collector.Add(Track{}, position, position)
	}
	if sqlerr.Code(err) != sqlerr.OutOfMemory {
		t.Errorf("got %v; want a refusal", err)
	}
}
