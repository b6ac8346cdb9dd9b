package stages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/plan"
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
	var portable bool
	if j.catalogue, portable = catalogueFor(statement); !portable {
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

// forecast is what a statement is expected to need, once its conditions have ruled out what they can.
type forecast struct {
	// work is the estimated seconds on one core. Shared is the part of it that tasks do, on so many slots at once.
	work, shared float64
	slots        int
	stages       int
	bytes        float64
}

// forecast plans a statement's stages without running them.
func (j *job) forecast(root *operand, staged bind.Placement) forecast {
	const bytesPerValue, writtenAndRead = 3, 2
	result := staged.Node
	if staged.Command != nil {
		result = staged.Command.Source
	}
	plan.Input(result, plan.Request{Columns: result.Shape().All()})
	defer func() { j.planned = nil }()

	f := forecast{slots: 1}
	_, f.work = describe(root)
	for _, s := range j.planned {
		scale, work := s.scale(), s.piece.work
		if s == j.planned[len(j.planned)-1] && storedByTasks(root) != nil {
			work += root.work
		}
		f.work -= (1 - scale) * work
		if !s.worthTasks() {
			continue
		}
		f.stages, f.shared, f.slots = f.stages+1, f.shared+scale*work, max(f.slots, min(j.slots, j.tasks(s.load(), scale*work)))
		f.bytes += scale * s.piece.top.cells * float64(len(s.Want.Columns.List())) * bytesPerValue * writtenAndRead
		for _, in := range s.inputs {
			if in.runsAlong != nil {
				f.stages++
			}
			if in.Origin == stored {
				f.bytes += float64(in.portion(keyRange{}).Bytes(in.want.Columns))
			}
		}
	}
	f.work = max(f.work, f.shared)
	return f
}

// seconds returns how long the statement should take on each engine.
func (f forecast) seconds(r rates, threads int) (local, cluster float64) {
	onServer := func(work float64) float64 { return work * r.slowness / float64(threads) }
	inTasks := (f.shared*r.slowness + f.bytes*r.perByte) / float64(f.slots)
	return onServer(f.work), onServer(f.work-f.shared) + inTasks + float64(f.stages)*r.stage
}

func (f forecast) describe(r rates) string {
	return fmt.Sprintf("stages=%d at %s each, slots=%d, %s through the bucket at %s/s a slot",
		f.stages, seconds(r.stage), f.slots, humanize.IBytes(uint64(f.bytes)), humanize.IBytes(uint64(1/r.perByte)))
}

func seconds(s float64) string { return humanize.FtoaWithDigits(s, 3) + "s" }
