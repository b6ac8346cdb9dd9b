package maintenance

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/afl/internal/views/panes"
)

// whyNotPlan says why a plan is impossible, or returns "".
func (v *boundView) whyNotPlan(candidate costs.Plan) string {
	switch o := v.o; {
	case candidate == costs.Panes && o.Range == 0:
		return "it needs a range"
	case candidate == costs.Recompute && o.Range == 0 && o.Streamed:
		return "without a range it would have to keep every row"
	case candidate != costs.Incremental:
	case o.Range > 0 && !v.core.States.Linear():
		return "only counts, and sums and means of integers, can be subtracted"
	case !o.Streamed && !o.FollowsArray:
		return "the expression has no incremental form"
	}
	return ""
}

// candidates returns the plans that the view may have, the likeliest to be best first.
func (v *boundView) candidates() []costs.Plan {
	switch o := v.o; {
	case o.Plan != catalogue.Auto:
		return []costs.Plan{costs.Plan(o.Plan)}
	case o.Range > 0 && (!v.hasStates() || o.Engine == catalogue.ClusterEngine):
		return []costs.Plan{costs.Recompute}
	}
	possible := slices.DeleteFunc(slices.Clone(costs.Plans), func(p costs.Plan) bool { return v.whyNotPlan(p) != "" })
	// Until the load is known: a running state pays only if a window has many slides.
	const manySlides = 16
	if possible[0] == costs.Incremental && v.o.Range < manySlides*v.o.Slide {
		possible[0], possible[1] = possible[1], possible[0]
	}
	return possible
}

// choosePlan sets the plan and the slide of a view whose options are new.
func (s *Step) choosePlan(o *catalogue.Object) error {
	v, err := s.bindView(o)
	if err != nil {
		return err
	}
	if candidates := v.candidates(); o.Range == 0 || !slices.Contains(candidates, v.p.Plan) {
		v.p.Plan = candidates[0]
	}
	if v.p.Slide > o.MaxSlide || v.p.Slide == 0 {
		v.p.Slide = o.Slide
	}
	return nil
}

func (reader *Reader) planner(o *catalogue.Object) *costs.Planner {
	planner := &reader.Maintainer.Status(o).planner
	if planner.Load() == nil {
		var model costs.Model
		_ = catalogue.Decode(reader.Storage, catalogue.CostsKey, &model) // without costs no plan looks better than the present one
		planner.CompareAndSwap(nil, costs.NewPlanner(model))
	}
	return planner.Load()
}

// observe tells the view's planner what a step took, and adopts the plan and the slide that the planner then chooses.
func (u *updater) observe(began time.Time, rows, clock int64) {
	const second = 1000
	o, p, planner := u.o, u.p, u.reader.planner(u.o)
	p.Staged = p.Staged && rows == 0 // A staged step sets it again.
	if clock == panes.NoClock {
		return
	}
	u.observed.Took, u.observed.Rows, u.observed.Clock = time.Since(began), rows, clock
	planner.Observe(u.observed, min(cmp.Or(o.Slide, second), second))
	if o.Range == 0 {
		return
	}
	free := costs.Freedom{Window: costs.Window{Range: o.Range, Slide: o.Slide, Pane: o.Pane()}, Plans: u.candidates(), MaxSlide: o.MaxSlide}
	choice := planner.Review(time.Now(), costs.Choice{Plan: p.Plan, Slide: p.Slide}, free)
	p.Plan, p.Slide = choice.Plan, choice.Slide
}

// describePlans returns the lines that explain shows under a view.
func (v *boundView) describePlans() []string {
	planner := v.reader.planner(v.o)
	rate, _ := planner.Seen()
	lines := []string{fmt.Sprintf("rate: %.0f rows a second", rate)}
	for _, candidate := range costs.Plans {
		verdict := "reads all the cells at each change"
		switch reason := v.whyNotPlan(candidate); {
		case reason != "":
			verdict = "impossible: " + reason
		case v.o.Range > 0:
			cost := planner.Predict(candidate, costs.Window{Range: v.o.Range, Slide: v.p.Slide, Pane: v.o.Pane()})
			verdict = fmt.Sprintf("%.3f ms a slide", cost.Seconds()*1000)
		case candidate == costs.Incremental:
			verdict = "reads only what changed"
		}
		lines = append(lines, fmt.Sprintf("%s, local: %s", candidate, verdict))
	}
	return slices.Concat(lines, []string{"cluster: " + v.describeCluster()}, v.describeIntake())
}
