package costs

import (
	"testing"
	"time"
)

var model = Model{Folded: 10, Written: 10, Merged: 20, Reread: 15, Emitted: 50, Opened: 20_000}

// feed shows a planner some slides of a steady stream, and returns its last choice.
func feed(p *Planner, choice Choice, free Freedom, slides int) Choice {
	const rate = 100
	for range slides {
		p.Observe(Observation{Rows: rate * free.Slide, Clock: p.since + free.Slide, PaneGroups: 1000, Groups: 1000}, free.Slide)
		choice = p.Review(time.Unix(0, 0), choice, free)
	}
	return choice
}

func TestSwitchesAfterThreeWins(t *testing.T) {
	p, free := NewPlanner(model), Freedom{Window: Window{Range: 60_000, Slide: 1000, Pane: 1000}, Plans: Plans}
	choice := feed(p, Choice{Recompute, 1000}, free, 3) // the first slide only starts the measurement
	if choice.Plan != Recompute {
		t.Fatalf("switched to %s after two reviews", choice.Plan)
	}
	if choice = feed(p, choice, free, 1); choice.Plan != Incremental {
		t.Fatalf("stayed with %s after three", choice.Plan)
	}
}

func TestOnlyTheFirstChoiceNeedsNoMargin(t *testing.T) {
	p, free := NewPlanner(model), Freedom{Window: Window{Range: 8000, Slide: 1000, Pane: 1000}, Plans: []Plan{Incremental, Panes}}
	feed(p, Choice{Panes, 1000}, free, 2)
	best, other := Incremental, Panes
	if p.Predict(other, free.Window) < p.Predict(best, free.Window) {
		best, other = other, best
	}
	if choice := feed(p, Choice{other, 1000}, free, 7); choice.Plan != best {
		t.Fatalf("after a whole window the plan is %s", choice.Plan)
	}
	if choice := feed(p, Choice{other, 1000}, free, 60); choice.Plan != other {
		t.Fatalf("switched to %s for a small gain", choice.Plan)
	}
}

func TestWaitsToKnowTheGroups(t *testing.T) {
	p, free := NewPlanner(model), Freedom{Window: Window{Range: 60_000, Slide: 60_000, Pane: 60_000}, Plans: Plans}
	choice := Choice{Panes, 60_000}
	for second := range int64(50) {
		p.Observe(Observation{Rows: 100_000, Clock: 1000 * second}, 1000)
		if choice = p.Review(time.Unix(0, 0), choice, free); choice.Plan != Panes {
			t.Fatalf("switched to %s with no pane finished", choice.Plan)
		}
	}
}

func TestShedsAndRecovers(t *testing.T) {
	dear := model
	dear[Emitted] = 3e5 // 0.3 s for each pane, and as much for each window
	p, free := NewPlanner(dear), Freedom{Window: Window{Range: 8000, Slide: 500, Pane: 500}, Plans: []Plan{Panes}, MaxSlide: 8000}
	choice := feed(p, Choice{Panes, 500}, free, 3)
	if choice.Slide != 2000 {
		t.Fatalf("under load the slide is %d", choice.Slide)
	}
	p.model = model
	if choice = feed(p, choice, free, 21); choice.Slide != 500 {
		t.Fatalf("without load the slide is %d", choice.Slide)
	}
}

func TestRefitFindsTheCoefficients(t *testing.T) {
	truth, fitted := model, model
	truth[Folded], truth[Merged] = 40, 5
	works := []Work{{Folded: 1e5, Merged: 1e3}, {Folded: 1e3, Merged: 1e5}}
	for step := range 400 {
		fitted.refit(works[step%2], truth.Predict(works[step%2]))
	}
	for _, kind := range []int{Folded, Merged} {
		if ratio := fitted[kind] / truth[kind]; ratio < 0.95 || ratio > 1.05 {
			t.Errorf("coefficient %d is %g; want %g", kind, fitted[kind], truth[kind])
		}
	}
}

func TestASlowMachineSlowsWorkThatWasNotDone(t *testing.T) {
	const slowness = 8
	fitted, work := model, Work{Folded: 1e5, Merged: 5e4}
	for range 50 {
		fitted.refit(work, slowness*model.Predict(work))
	}
	if ratio := fitted[Reread] / model[Reread]; ratio < 0.85*slowness || ratio > slowness {
		t.Errorf("rereading is taken to be %g times as slow; want about %d", ratio, slowness)
	}
}
