package feeds

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"arrayd/afl/internal/stages"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/afl/internal/views/costs"
	"arrayd/afl/internal/views/kafka"
	"arrayd/afl/internal/views/maintenance"
	"arrayd/internal/wait"
)

// A staged step has a cluster's tasks read a topic. The server gives each task a range of offsets in some partitions.
// The tasks fold the rows into states, and the server commits those together with the offsets that they account for.
// Tasks change nothing, so one that is repeated, or a stage that is lost, costs only time. The package maintenance
// explains why the views come out as they would on the server.
//
// No lock is held while the tasks run. If the stream's views change meanwhile, the commit finds that out.

const (
	// mostResultBytes bounds the results of all the tasks of a step, which the server holds in memory.
	mostResultBytes = 256 << 20
	// mostTaskMultiple limits a task's records to this multiple of the fewest cells that are worth a task.
	mostTaskMultiple = 8
)

// errMovedOn means that tasks have read the topic, so the server's own reader of it is out of date.
var errMovedOn = errors.New("the topic has been read on by tasks")

// staging is what a topic's reader remembers between steps in order to choose their engine.
type staging struct {
	// obstacle is why tasks could not fold the stream's rows at the time examined.
	obstacle string
	examined time.Time
	// owed is how many records the server must read itself, since it could not use what tasks made of them.
	owed int64
}

// choosesCluster reports whether the next step should be staged.
func (t *topicReader) choosesCluster(topic *kafka.Reader[parsed]) (bool, error) {
	snapshot := t.m.DB().Snapshot()
	defer snapshot.Release()
	reader := t.m.At(snapshot)
	o, err := reader.Current(t.o)
	if err == nil && time.Since(t.examined) > time.Second { // Examining binds every view, which is too slow for each small step.
		_, err = t.examine(reader, o)
	}
	if err != nil {
		return false, err
	}
	b := t.backlog(o.Engine, topic.Unread())
	if t.owed > 0 {
		b.Obstacle = cmp.Or(b.Obstacle, "the server could not use the last stage, and reads its records itself")
	}
	return t.status.Intake.Choose(time.Now(), b), nil
}

// examine returns what tasks would do with the stream's rows, or nil if there is an obstacle.
func (t *topicReader) examine(reader *maintenance.Reader, o *catalogue.Object) (f *maintenance.Folding, err error) {
	f, t.obstacle, err = reader.FoldingOf(o)
	t.examined = time.Now()
	return f, err
}

func (t *topicReader) backlog(engine string, unread []kafka.Range) costs.Backlog {
	b := costs.Backlog{Engine: engine, Obstacle: t.obstacle, Partitions: len(unread)}
	for _, r := range unread {
		b.Lag += r.Until - r.From
	}
	// Asking for the capacity keeps an executor busy now and then, so a stream that has no use for one does not ask.
	if b.Obstacle == "" && engine != catalogue.LocalEngine && (b.Lag > 0 || engine == catalogue.ClusterEngine) {
		capacity := t.m.Cluster().Capacity()
		b.Slots, b.Stage = capacity.Slots, capacity.Stage
	}
	return b
}

// stagedStep has tasks read what the topic has now, or as much of it as suits one step. It returns [errMovedOn] if they did.
func (t *topicReader) stagedStep(ctx context.Context, topic *kafka.Reader[parsed]) error {
	// The ends are found before the snapshot is taken. So a join sees every write that came before one of the records.
	if err := topic.Refresh(ctx); err != nil {
		return err
	}
	t.status.Lag.Store(topic.Lag())
	if topic.Lag() == 0 {
		wait.For(ctx, 2*lookEvery)
		return ctx.Err()
	}
	snapshot, r := t.m.DB().Snapshot(), t.m.NewExecution(ctx)
	defer snapshot.Release()
	defer r.Close()
	reader := t.m.At(snapshot)
	o, err := reader.Current(t.o)
	if err != nil {
		return err
	}
	f, err := t.examine(reader, o)
	if f == nil {
		return err
	}
	t.status.Staging.Store(true)
	defer t.status.Staging.Store(false)
	reports, err := reader.RunErrands(r, f, t.errands(f, topic.Unread()))
	if err == nil {
		return t.commitStage(ctx, f, reports)
	}
	if o.Engine == catalogue.ClusterEngine || ctx.Err() != nil {
		return err
	}
	t.status.Intake.ObserveFailure(time.Now(), err)
	return nil
}

// errands deals the partitions that have a lag among the tasks, the longest first and each to the task that has least.
func (t *topicReader) errands(f *maintenance.Folding, unread []kafka.Range) []stages.Errand {
	type share struct {
		until map[int32]int64
		lag   int64
	}
	byLag := func(a, b *share) int { return cmp.Compare(a.lag, b.lag) }
	shares := make([]*share, t.backlog(catalogue.ClusterEngine, unread).Tasks())
	for i := range shares {
		shares[i] = &share{until: map[int32]int64{}}
	}
	slices.SortStableFunc(unread, func(a, b kafka.Range) int { return cmp.Compare(b.Until-b.From, a.Until-a.From) })
	for _, r := range unread {
		least := slices.MinFunc(shares, byLag)
		least.until[r.Partition], least.lag = r.Until, least.lag+r.Until-r.From
	}

	// Every task takes the same part of its lag. If the partitions fill at steady rates, all then stop at about one time.
	most := min(t.status.Intake.TaskRecords(), mostTaskMultiple*t.m.Cluster().Capacity().TaskCells)
	part := float64(most) / float64(slices.MaxFunc(shares, byLag).lag)
	errands := make([]stages.Errand, len(shares))
	for i, s := range shares {
		config := t.config()
		config.Until = s.until
		errands[i] = topicErrand{Topic: config, Folding: f, MostRecords: int64(math.Ceil(part * float64(s.lag))), MostBytes: mostResultBytes / max(len(shares), 8)}
	}
	return errands
}

// commitStage commits the tasks' segments up to the phase that all have reached. A task that stopped early may have more
// rows of its last phase, which would be late if another task's rows took the clock beyond that phase. So later
// segments are dropped, and their records are read again in the next step.
func (t *topicReader) commitStage(ctx context.Context, f *maintenance.Folding, reports []stages.ErrandReport) error {
	began, last, slowest := time.Now(), int64(math.MaxInt64), time.Duration(0)
	for _, report := range reports {
		if result := report.Result.(errandResult); !result.Complete {
			last = min(last, f.PhaseEnd(result.Segments[len(result.Segments)-1].Folded.Clock))
		}
		slowest = max(slowest, report.Busy)
	}
	var kept []segment
	for _, report := range reports {
		kept = append(kept, slices.DeleteFunc(report.Result.(errandResult).Segments, func(s segment) bool { return s.Folded.Clock > last })...)
	}
	all, parts := joined(kept)
	err := t.commit(ctx, t.position.With(all.Reached), all.Rejects, func(s *maintenance.Step, o *catalogue.Object) error { return s.AddFolded(o, f, parts) })
	switch {
	case errors.Is(err, maintenance.ErrOutdated) || isRowsFault(err):
		// Only the server can find the row that makes a merge or a closing window fail. And however often
		// the views change, reading goes on.
		t.owed = int64(all.Records)
		return nil
	case err != nil:
		return err
	}
	t.status.Intake.ObserveStage(time.Now(), int64(all.Records), slowest*time.Duration(len(reports)), time.Since(began))
	return errMovedOn
}
