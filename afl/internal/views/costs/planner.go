package costs

import (
	"sync"
	"time"
)

const (
	reviewEvery = 10 * time.Second
	// A plan takes over once it has been predicted so much cheaper so many times running.
	advantage, winsToSwitch = 0.75, 3
	// The slide widens above the first share of real time, and narrows if it would then need under the second.
	overloaded, relaxed = 0.8, 0.4
	// weight is that of the newest value in a moving average.
	weight = 0.3
)

// Planner watches one view's steps. Its methods may be called concurrently.
type Planner struct {
	mu    sync.Mutex
	model Model
	load  Load
	// stepCost is a moving average, in nanoseconds.
	stepCost float64

	// rows have come since the stream's clock was at since.
	rows, since int64
	started     bool
	// began is the stream's clock at the first step, and chosen says that a whole window has been weighed since.
	began  int64
	chosen bool

	reviewed      time.Time
	reviewedClock int64
	reviewedRate  float64
	rival         Plan
	wins          int
}

// NewPlanner returns a planner that starts from a calibrated model.
func NewPlanner(model Model) *Planner { return &Planner{model: model} }

// Observation is what was seen of one step of a view.
type Observation struct {
	Work Work
	Took time.Duration
	// Rows came in it, and left the stream's clock at Clock.
	Rows, Clock int64
	// PaneGroups and Groups are as in [Load], if the step finished a pane or a window.
	PaneGroups, Groups float64
}

// Observe refits the model and the averages. The rate is measured over at least span of the stream's time.
func (p *Planner) Observe(step Observation, span int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.model.refit(step.Work, step.Took)
	average(&p.stepCost, float64(step.Took))
	average(&p.load.PaneGroups, step.PaneGroups)
	average(&p.load.Groups, step.Groups)
	average(&p.load.StepRows, float64(step.Rows))
	p.rows += step.Rows
	switch {
	case !p.started:
		p.started, p.rows, p.since, p.began = true, 0, step.Clock, step.Clock
	case step.Clock-p.since >= span:
		rate := float64(p.rows) / float64(step.Clock-p.since)
		if p.load.Rate == 0 {
			p.load.Rate = rate
		} else {
			p.load.Rate += weight * (rate - p.load.Rate)
		}
		p.rows, p.since = 0, step.Clock
	}
}

// average takes in a value, unless it is 0, which is no value.
func average(mean *float64, value float64) {
	switch {
	case *mean == 0:
		*mean = value
	case value != 0:
		*mean += weight * (value - *mean)
	}
}

// Seen returns the rows in a second of the stream's time, and the time that a step takes.
func (p *Planner) Seen() (rate float64, stepCost time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.load.Rate * 1000, time.Duration(p.stepCost)
}

// Predict returns what a plan would take in each slide.
func (p *Planner) Predict(plan Plan, w Window) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.predict(plan, w)
}

func (p *Planner) predict(plan Plan, w Window) time.Duration {
	return p.model.Predict(workPerSlide(plan, w, p.load))
}

// Choice is how a view is kept: its plan and its effective slide.
type Choice struct {
	Plan  Plan
	Slide int64
}

// Freedom is what a planner may choose from.
type Freedom struct {
	Window
	Plans []Plan
	// MaxSlide is the widest slide, or 0.
	MaxSlide int64
}

// Review returns the choice to go on with. It thinks again when ten seconds have passed, by the
// wall clock or the stream's, when the rate has doubled or halved, and while a rival is winning.
// A view starts with a guess, which gives way to the cheapest plan once a whole window has been seen.
func (p *Planner) Review(now time.Time, current Choice, free Freedom) Choice {
	p.mu.Lock()
	defer p.mu.Unlock()
	rate, passed := p.load.Rate, p.since-p.reviewedClock
	first := !p.chosen && p.since-p.began >= free.Range
	due := first || now.Sub(p.reviewed) >= reviewEvery || passed >= reviewEvery.Milliseconds() ||
		rate >= 2*p.reviewedRate || rate <= p.reviewedRate/2 || p.wins > 0 && passed > 0
	if rate == 0 || !due {
		return current
	}
	p.reviewed, p.reviewedClock, p.reviewedRate = now, p.since, rate

	w := free.Window
	w.Slide = current.Slide
	best, cost := p.cheapest(free.Plans, w)
	switch {
	case max(p.load.PaneGroups, p.load.Groups) == 0 && current.Plan != Recompute:
		// The first pane will tell the groups. Until then every row counts as one, which flatters keeping rows.
	case first:
		current.Plan, p.chosen, p.wins = best, true, 0
	case best == current.Plan || float64(cost) > advantage*float64(p.predict(current.Plan, w)):
		p.wins = 0
	case best != p.rival || p.wins == 0:
		p.rival, p.wins = best, 1
	default:
		p.wins++
		if p.wins == winsToSwitch {
			current.Plan, p.wins = best, 0
		}
	}
	current.Slide = p.shed(free, current.Slide)
	return current
}

func (p *Planner) cheapest(plans []Plan, w Window) (best Plan, least time.Duration) {
	for _, plan := range plans {
		if cost := p.predict(plan, w); best == "" || cost < least {
			best, least = plan, cost
		}
	}
	return best, least
}

// shed returns the slide with which the best plan keeps up with real time.
func (p *Planner) shed(free Freedom, slide int64) int64 {
	share := func(slide int64) float64 {
		_, cost := p.cheapest(free.Plans, Window{Range: free.Range, Slide: slide, Pane: free.Pane})
		return cost.Seconds() * 1000 / float64(slide)
	}
	for slide > free.Slide && share(slide/2) < relaxed {
		slide /= 2
	}
	for 2*slide <= free.MaxSlide && share(slide) > overloaded {
		slide *= 2
	}
	return slide
}
