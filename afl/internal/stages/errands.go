package stages

import (
	"time"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/syntax"
)

// Errand is the work of a task whose input is not in the database, as a range of a Kafka topic is not. It travels as
// gob, and so does its result, so both types must be registered there. Like any task it may run any number of times.
type Errand interface {
	// Run does the work on one thread. The result goes to the server whole, so it must be small.
	Run(r *exec.Run, env bind.Environment) (result any, err error)
}

// ErrandReport is what one attempt at an errand gave, and how long that took.
type ErrandReport struct {
	Result any
	Busy   time.Duration
}

// Capacity is what is known of the cluster, for a caller that makes its own tasks.
type Capacity struct {
	// Slots is how many tasks can run at once. It is 0 if the cluster does not answer, or has no executor.
	Slots int
	// Stage is what a stage takes beyond its tasks' work.
	Stage time.Duration
	// TaskCells is the fewest cells that are worth a task.
	TaskCells int64
}

// Capacity returns the present estimates.
func (p *Planner) Capacity() Capacity {
	c := Capacity{Slots: p.sizing().slots, Stage: time.Duration(p.costs.rates("").stage * float64(time.Second)), TaskCells: p.cluster.TaskCells}
	if p.cluster.Slots != nil {
		c.Slots = p.cluster.Slots()
	}
	return c
}

// CanBindInErrand reports whether a task can bind an expression that is given its own cells. Besides those it may read
// only the latest versions of stored arrays.
func CanBindInErrand(expression *bind.Tree) bool {
	for level := range expression.All() {
		if level.Reads == nil {
			continue
		}
		if _, pinned := level.Reads.Syntax.(*syntax.Version); pinned || expression.Binder().Derived.Kind(level.Reads.Name) != "" {
			return false
		}
	}
	return noteConsulted(expression, map[string]bool{})
}

// RunErrands runs one stage, with a task for each errand. In their environment the errands find what the given
// expressions need of b's snapshot. The tasks' files are cleared away when r is closed.
func (p *Planner) RunErrands(r *exec.Run, b *bind.Binder, expressions []*bind.Tree, errands []Errand) ([]ErrandReport, error) {
	needsCells := map[string]bool{}
	for _, expression := range expressions {
		noteConsulted(expression, needsCells)
		for level := range expression.All() {
			if level.Reads != nil {
				needsCells[level.Reads.Name] = true
			}
		}
	}
	j := &job{Planner: p, sizing: p.sizing(), binder: b}
	query, err := j.start(r)
	if err != nil {
		return nil, err
	}
	shared := stagePlan{Query: query.ID(), Memory: p.cluster.TaskMemory}
	if shared.Catalogue, err = query.Encode(r.Context(), portionsOf(b.Snapshot, needsCells)...); err != nil {
		return nil, err
	}
	assignments := make([]assignment, len(errands))
	for i, errand := range errands {
		assignments[i].Errand = errand
	}
	reports, err := (&stage{job: j, number: 1}).round(r, query.Prefix()+"1/", shared, assignments)
	done := make([]ErrandReport, len(reports))
	for i, report := range reports {
		done[i] = ErrandReport{Result: report.Result, Busy: report.Busy}
	}
	return done, err
}
