package stages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/internal/cluster/tasks"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
)

// Planner chooses the engine of each statement. Its methods may be called concurrently.
type Planner struct {
	db      *store.DB
	cluster tasks.Cluster
	threads int
	costs   costs
}

// NewPlanner returns the planner of a server with so many threads. It is nil if there is no cluster, or no bucket to share with one.
func NewPlanner(db *store.DB, cluster *tasks.Cluster, threads int) *Planner {
	const defaultMemory, defaultCells = 1 << 30, 1 << 20
	if cluster == nil || db.Bucket() == nil {
		return nil
	}
	p := &Planner{db: db, cluster: *cluster, threads: threads}
	p.cluster.TaskMemory, p.cluster.TaskCells = cmp.Or(cluster.TaskMemory, defaultMemory), cmp.Or(cluster.TaskCells, defaultCells)
	return p
}

// Placer returns what places statements on the named engine, or on the cheaper for "auto" or "".
// It is nil if there is nothing to decide. P may be nil.
func (p *Planner) Placer(engine string) (bind.Placer, error) {
	switch {
	case engine != "" && !slices.Contains(tasks.Engines, engine):
		return nil, sqlerr.New(sqlerr.BadArgument, "the engine must be one of %q; got %.60q", tasks.Engines, engine)
	case p != nil:
		return placer{Planner: p, engine: engine}, nil
	case engine == tasks.OnCluster:
		return nil, sqlerr.New(sqlerr.Unsupported, "the engine is 'cluster', but this server has no cluster").
			WithHint("Start it with --spark and --bucket, or choose the engine 'auto'.")
	}
	return nil, nil
}

func (p *Planner) sizing() sizing {
	const assumedSlots = 8
	s := sizing{slots: assumedSlots, taskCells: float64(p.cluster.TaskCells)}
	if p.cluster.Slots != nil {
		s.slots = cmp.Or(p.cluster.Slots(), assumedSlots)
	}
	return s
}

type placer struct {
	*Planner
	engine string
	// wantsStates means that the statement is the core of a view, whose states are wanted in place of its result.
	wantsStates bool
}

// Place implements [bind.Placer].
func (p placer) Place(statement *bind.Tree) (_ bind.Placement, err error) {
	local := statement.Locally()
	stay := func(why string, args ...any) (bind.Placement, error) {
		local.Why = "engine=local: " + fmt.Sprintf(why, args...)
		return local, nil
	}
	root := newOperand(statement)
	switch {
	case p.engine == tasks.Local:
		return stay("as set")
	case p.db.IsFollower():
		return stay("only the primary uses the cluster")
	case root.Traits.Endless || local.Command != nil && local.Command.Source == nil:
		return stay("it reads no array")
	case p.engine != tasks.OnCluster && p.cluster.Slots != nil && p.cluster.Slots() == 0:
		return stay("the cluster does not answer, or has no executor")
	}

	root.estimate()
	kind, work := describe(root)
	j := &job{Planner: p.Planner, sizing: p.sizing(), binder: statement.Binder(), forced: p.engine == tasks.OnCluster}
	rates := p.costs.rates(kind)
	if atMost := work * rates.slowness / float64(p.threads); !j.forced && atMost < rates.stage {
		local.Ran = p.timer(kind, work)
		return stay("about %s at most, and a stage alone takes %s", seconds(atMost), seconds(rates.stage))
	}
	var tasksCanBind bool
	if j.catalogue, tasksCanBind = catalogueFor(statement); !tasksCanBind {
		return stay("it needs the schema or the states of a stream or a view")
	}
	cutter{j.sizing}.cut(root, false)
	var staged bind.Placement
	if p.wantsStates {
		staged.Node = j.statesOf(root)
	} else if staged, err = j.bind(root); err != nil {
		return local, err
	}

	f := j.forecast(root, staged)
	here, there := f.seconds(rates, p.threads)
	local.Ran = p.timer(kind, f.work)
	switch {
	case f.stages == 0:
		return stay("no part of it is worth a stage")
	case !j.forced && here <= there:
		return stay("about %s, against %s on the cluster (%s)", seconds(here), seconds(there), f.describe(rates))
	}
	staged.Why = fmt.Sprintf("about %s (%s), against %s locally", seconds(there), f.describe(rates), seconds(here))
	if j.forced {
		staged.Why = "as set; " + staged.Why
	}
	staged.Tree, staged.Why, staged.Staged = statement, "engine=cluster: "+staged.Why, true
	staged.Ran = func(time.Duration) { p.costs.learnWork(kind, f.shared, j.computing.Seconds()) }
	return staged, nil
}

// timer returns what learns from a statement that the server ran alone.
func (p *Planner) timer(kind string, work float64) func(time.Duration) {
	return func(took time.Duration) { p.costs.learnWork(kind, work, took.Seconds()*float64(p.threads)) }
}

// describe returns a statement's estimated work, and its kind. The kind is the names of its operators and arrays, and
// statements of one kind are taken to cost alike.
func describe(root *operand) (kind string, work float64) {
	var names []string
	root.each(func(o *operand) {
		names, work = append(names, o.Operator()), work+o.work
		if o.Reads != nil {
			names = append(names, o.Reads.Name)
		}
	})
	return strings.Join(names, " "), work
}
