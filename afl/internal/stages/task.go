package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"arrayd/afl/internal/ingest/write"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/plan"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/internal/budget"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/kernel"
	"arrayd/internal/cluster/tasks"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/store"
	"arrayd/internal/storage/taskio"
	"arrayd/internal/wait"
)

func init() { tasks.Register(attempt) }

// pollInterval is how soon a task notices that it is no longer wanted.
const pollInterval = 500 * time.Millisecond

var errStopped = errors.New("the stage was stopped")

// task is one attempt at one share of a stage. The cluster may make several attempts at the same share.
type task struct {
	at     stageObjects
	number int
	stagePlan
	assignment
	worker  *taskio.Worker
	traffic traffic

	// For each input, portions has its blocks if it is stored, and summaries a row from every task if an operator runs along it.
	portions  []*store.Portion
	summaries []chunk.Batch
	// summary is the step that answers SumUp.
	summary *plan.Step

	notices notice.Log
}

// attempt implements [tasks.Worker].
func attempt(ctx context.Context, stageURL string, number int, limitMemory func(int64)) (receipt string, err error) {
	bucketURL, key := bucket.SplitURL(stageURL)
	prefix, ok := strings.CutSuffix(key, planName)
	if !ok {
		return "", errors.New("the URL is not that of a stage")
	}
	objects, err := bucket.Open(ctx, bucketURL, bucket.Options{})
	if err != nil {
		return "", err
	}
	defer objects.Close()

	t := &task{at: stageObjects{objects, prefix}, number: number}
	if err = t.at.get(ctx, t.at.plan(), &t.stagePlan); err == nil {
		err = t.at.get(ctx, t.at.assignment(number), &t.assignment)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return stoppedReceipt, nil // its query is over, and is being cleared away
	} else if err != nil {
		return "", err
	}
	limitMemory(t.Memory - t.Memory/8) // the limit does not count the program's own pages
	receipt, err = t.do(ctx)
	switch cause, inQuery := faultOfQuery(err); {
	case errors.Is(err, errStopped):
		return stoppedReceipt, nil
	case inQuery:
		return stoppedReceipt, t.at.stop(ctx, cause)
	}
	return receipt, err
}

// faultOfQuery reports whether an error lies in the query or its data, so that another attempt would meet it again. If
// so it returns the error in a form that can be sent.
func faultOfQuery(err error) (*sqlerr.Error, bool) {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || slices.Contains([]string{sqlerr.IO, sqlerr.DiskFull, sqlerr.Cancelled}, cause.Code) {
		return nil, false
	}
	return &sqlerr.Error{Code: cause.Code, Message: err.Error(), Hint: cause.Hint, Position: cause.Position}, true
}

// do runs the task on one thread, since it has one slot.
func (t *task) do(ctx context.Context) (receipt string, err error) {
	temp, err := os.MkdirTemp("", "arrayd-task")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	// A task reads most blocks once, so little goes to the cache. The rest is slack for the collector.
	const leastAllowance, mostAllowance = 4 << 10, 64 << 20
	memory := budget.New(t.Memory / 2)
	t.worker = taskio.NewWorker(t.at.Bucket, t.Query, store.Options{CacheBytes: max(1, t.Memory/8), Budget: memory})
	r := exec.NewRun(ctx, exec.Resources{
		Threads: 1, Memory: memory, TempDir: temp, Allowance: int(min(max(memory.Limit()/8, leastAllowance), mostAllowance)),
	})
	defer r.Close()

	t.checkStop(r)
	if r.Err() == nil {
		var polling sync.WaitGroup
		polling.Go(func() { t.poll(r) })
		err = exec.Guard(func() (err error) {
			receipt, err = t.compute(r)
			return err
		})
		defer polling.Wait()
		defer r.Stop(nil)
	}
	return receipt, cmp.Or(r.Err(), err)
}

func (t *task) poll(r *exec.Run) {
	for wait.For(r.Context(), pollInterval) {
		t.checkStop(r)
	}
}

// checkStop ends the run if its stage or its query has ended. If the bucket does not answer, the next check may.
func (t *task) checkStop(r *exec.Run) {
	stopped, _ := t.at.stopped(r.Context())
	if !stopped {
		stopped, _ = t.worker.Stopped(r.Context())
	}
	if stopped {
		r.Stop(errStopped)
	}
}

// compute writes the task's file: its cells, if they are for another stage or the server, and then its report.
func (t *task) compute(r *exec.Run) (receipt string, err error) {
	start, name := time.Now(), freshName(fmt.Sprint(t.number))
	done := report{Run: sortedRun{File: t.at.prefix + name}}
	err = t.at.Write(r.Context(), done.Run.File, func(out io.Writer) error {
		if err := t.produce(r, out, &done); err != nil {
			return err
		}
		done.Notices, done.CellsRead, done.Busy = t.notices.List(), r.CellsRead.Load(), time.Since(start)
		done.Bytes, done.Moving = t.traffic.bytes.Load(), time.Duration(t.traffic.nanos.Load())
		data, err := marshal(done)
		if err == nil {
			at := bucket.RangeOf(endOf(done.Run.Sections), data)
			receipt = fmt.Sprintf(receiptFormat, name, at.Offset, at.Length, at.Checksum)
			_, err = out.Write(data)
		}
		return err
	})
	return receipt, err
}

// produce makes the result of an errand, a summary, blocks of an array, or a run.
func (t *task) produce(r *exec.Run, out io.Writer, done *report) error {
	catalogue, err := t.worker.Decode(t.Catalogue)
	if err != nil {
		return err
	}
	env := bind.Environment{Snapshot: store.SnapshotOf(catalogue...), Labels: new(bind.LabelCache), Derived: noViews{}, Notices: &t.notices}
	if t.Errand != nil {
		done.Result, err = t.Errand.Run(r, env)
		return err
	}
	node, err := t.bind(env)
	if err != nil {
		return err
	}
	if t.SumUp != nil {
		row, err := plan.Hold(r, t.summary, 0, "a summary")
		if err == nil {
			done.Summary = block.AppendBatch(nil, row)
		}
		return err
	}
	cells, err := t.Layout.plan(node).Open(r)
	switch {
	case err != nil:
	case t.Target != nil:
		done.Manifest, err = t.worker.Write(r.Context(), t.Target, func(w *store.Writer) error { return write.Append(r, w, t.Schema, cells) })
	default:
		done.Run.Sections, err = writeRun(r, cells, t.Layout, out, &t.traffic)
	}
	return err
}

// bind returns the fragment over the task's shares.
func (t *task) bind(env bind.Environment) (plan.Node, error) {
	t.portions, t.summaries = make([]*store.Portion, len(t.Shares)), make([]chunk.Batch, len(t.Shares))
	for i := range t.Shares {
		if err := t.decodeInput(i); err != nil {
			return nil, err
		}
	}
	return t.Fragment.bind(bind.Resume(env, restored(t.Constants)), t)
}

func (t *task) decodeInput(i int) error {
	form := t.Fragment.Inputs[i].Form
	if !form.Divided {
		t.Shares[i] = t.Shared[i]
	}
	if form.Origin == stored {
		portions, err := t.worker.Decode(t.Shares[i].Portion)
		if err != nil {
			return err
		}
		t.portions[i] = portions[0]
	}
	var row chunk.Batch
	for _, encoded := range t.Summaries[i] {
		if err := block.DecodeBatch(&row, encoded); err != nil {
			return err
		}
		t.summaries[i].Append(&row, 0, row.Len)
	}
	return nil
}

func (t *task) cellsOf(i int, model plan.Node) plan.Node {
	form, keys := t.Fragment.Inputs[i].Form, t.Keys
	if !form.Divided {
		keys = keyRange{}
	}
	if form.Origin == received {
		cells := delivery{bucket: t.at.Bucket, traffic: &t.traffic, parts: t.Shares[i].Parts, order: t.Shares[i].Order, key: form.Key, keys: keys}
		return arrival{shape: model.Shape(), form: form, plan: func(want plan.Request) *plan.Step {
			return &plan.Step{Start: func(r *exec.Run) (exec.Stream, error) { return cells.open(r, want.Order) }}
		}}
	}
	if form.Origin == stored {
		model = plan.ScanOf(t.portions[i].Table(), t.portions[i].Cells())
	}
	return plan.Where(model, slices.Concat(form.Where, keys.on(form.Key))...)
}

func (t *task) rangesOf(i int, operator plan.Decomposition) plan.Node {
	if t.SumUp != nil && t.SumUp.Input == i {
		t.summary = operator.Partial.Plan(plan.Request{Columns: t.SumUp.Columns})
	}
	summaries := &t.summaries[i]
	if summaries.Len > 0 { // There is a row for each task. Its first column must say how far that task is from this one.
		distances := &summaries.Cols[0]
		distances.Reset(array.Int64, summaries.Len)
		kernel.Iota(distances.Ints, -int64(t.number))
	}
	return plan.Held(operator.Shape(), summaries)
}

// noViews is the empty catalogue of views that a task binds with. The server reads any view, and sends the cells.
type noViews struct{ bind.Derived }

func (noViews) Damage() error { return nil }

func (noViews) Kind(string) string { return "" }
