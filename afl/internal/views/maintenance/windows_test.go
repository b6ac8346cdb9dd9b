package maintenance

import (
	"math/rand/v2"
	"testing"

	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/panes"
	"arrayd/afl/internal/views/runs"
)

// However the running state lies, a window must count each of its panes once, and no other.
func TestAWindowIsTheSumOfItsPanes(t *testing.T) {
	const width, last = 5, 20
	o := &catalogue.Object{ViewOptions: catalogue.ViewOptions{Geometry: panes.Geometry{Range: width, Slide: 1}}}
	p := new(catalogue.Progress)
	for end := range int64(last) {
		p.Panes = append(p.Panes, catalogue.Pane{End: end, Runs: []runs.Descriptor{{ID: end}}})
	}
	for runningEnd := range int64(last) {
		p.Running = &catalogue.Pane{End: runningEnd, Runs: p.RunsIn(runningEnd-width, runningEnd)}
		for end := runningEnd; end < last; end++ {
			var times [last]int
			set := (&boundView{o: o, p: p}).window(end, width)
			for _, run := range set.added {
				times[run.ID]++
			}
			for _, run := range set.subtracted {
				times[run.ID]--
			}
			for pane, n := range times {
				if inside := end-width < int64(pane) && int64(pane) <= end; inside && n != 1 || !inside && n != 0 {
					t.Fatalf("with a running state at %d, the window at %d counts pane %d %d times", runningEnd, end, pane, n)
				}
			}
		}
	}
}

func TestEachRowGoesToItsPane(t *testing.T) {
	const length, horizon, from = 4, -8, 3
	rng := rand.New(rand.NewPCG(1, 2))
	times := make([]int64, 500)
	for i := range times {
		times[i] = int64(i/10) - rng.Int64N(3)*rng.Int64N(12)
	}
	seen, ends := map[int32]bool{}, map[int64]bool{}
	for _, group := range byPane(times, from, len(times), panes.Geometry{Range: length, Slide: length}, horizon) {
		if ends[group.end] {
			t.Errorf("pane %d has two groups", group.end)
		}
		ends[group.end] = true
		for _, row := range group.rows {
			if want := max(panes.RoundUp(times[row], length), horizon); group.end != want || seen[row] {
				t.Errorf("row %d, at %d, is in pane %d; want it once, in %d", row, times[row], group.end, want)
			}
			seen[row] = true
		}
	}
	if len(seen) != len(times)-from {
		t.Errorf("%d rows have a pane", len(seen))
	}
}
