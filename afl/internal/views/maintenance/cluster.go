package maintenance

import (
	"cmp"
	"slices"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/afl/internal/stages"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/afl/internal/views/runs"
)

// whyNotCluster says why no work of the view can go to a cluster, or returns "".
func (v *boundView) whyNotCluster() string {
	switch o := v.o; {
	case v.reader.Maintainer.options.Planner == nil:
		return "this server has no cluster to keep views on"
	case o.Streamed && (o.Range == 0 || o.Plan != catalogue.Auto && o.Plan != string(costs.Recompute)):
		return "of the plans for a stream it runs only 'recompute', which needs a range"
	}
	return ""
}

func (v *boundView) describeCluster() string {
	switch reason := v.whyNotCluster(); {
	case reason != "":
		return "impossible: " + reason
	case v.o.Streamed:
		return "for closing windows only if forced, since the server would have to send it every row of each window"
	}
	return "for a first fill, a catch-up or a recomputation, as for a query"
}

// describeIntake returns a line on who reads the topic, if the view's rows come from one.
func (v *boundView) describeIntake() []string {
	source := v.o
	for source.Streamed && source.Source.Output == "" {
		source = v.reader.ByName[source.Source.Name]
	}
	if source.Kind != catalogue.Stream || source.Kafka == "" {
		return nil
	}
	return []string{"topic of " + source.Name + ": " + cmp.Or(v.reader.Maintainer.Status(source).Intake.Why(), "not read since the server started")}
}

// engineFor returns a view's engine. A view that is set to 'cluster' may be opened by a server that has none, and
// is then kept locally: the writes to its operands must not fail for want of a flag.
func (reader *Reader) engineFor(o *catalogue.Object) string {
	if reader.Maintainer.Cluster() == nil {
		return catalogue.LocalEngine
	}
	return o.Engine
}

// engineOf returns the engine that a view is set to, or else the one that did its last bulk work or read its last rows.
func (reader *Reader) engineOf(o *catalogue.Object, p *catalogue.Progress) string {
	if engine := reader.engineFor(o); engine == catalogue.ClusterEngine || engine == catalogue.Auto && p.Staged {
		return catalogue.ClusterEngine
	}
	return catalogue.LocalEngine
}

// statesOnCluster returns a node that computes the core's states on the cluster, or nil if the server is to compute
// them. Cells, unless it is nil, takes the place of the source.
func (u *updater) statesOnCluster(cells plan.Node) (plan.Node, error) {
	o, planner := u.o, u.s.Maintainer.options.Planner
	if !u.inBulk || planner == nil {
		return nil, nil
	}
	var inputs []bind.Input
	if cells != nil {
		inputs = []bind.Input{{At: o.Levels[0], Node: cells}}
	}
	kept, err := u.reader.Binder(u.o).Array(o.Levels[o.StoredLevel()], inputs...)
	if err != nil {
		return nil, err
	}
	// A join in the head numbers its rows on from where the last step stopped, which tasks cannot do.
	if cells != nil && slices.ContainsFunc(kept.Chain(o.Levels[0]), numbersRows) {
		return nil, nil
	}
	var placed bind.Placement
	if o.Core {
		placed, err = planner.PlaceStates(kept, o.Engine)
	} else {
		placed, err = u.place(kept)
	}
	u.p.Staged = placed.Staged
	if err != nil || !placed.Staged {
		return nil, err
	}
	return placed.Node, nil
}

// place puts a query on the view's engine.
func (u *updater) place(query *bind.Tree) (bind.Placement, error) {
	placer, err := u.s.Maintainer.options.Planner.Placer(u.o.Engine)
	if err != nil {
		return bind.Placement{}, err
	}
	return placer.Place(query)
}

// closedWindowCells returns the cells of a window that closes.
func (u *updater) closedWindowCells(set runSet) (plan.Node, error) {
	if u.reader.engineFor(u.o) != catalogue.ClusterEngine || len(set.added) == 0 || len(set.subtracted) > 0 || slices.ContainsFunc(set.added, isStates) {
		return u.result(set, false)
	}
	window, err := u.o.BindAll(u.reader.Binder(u.o), u.o.Head, stages.Scattered{Node: u.concat(u.rows, set.added), Cells: runs.Rows(set.added)})
	if err != nil {
		return nil, err
	}
	placed, err := u.place(window)
	return placed.Node, err
}
