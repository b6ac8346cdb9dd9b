package costs

import (
	"fmt"
	"sync"
	"time"

	"arrayd/internal/cluster/tasks"
)

const (
	// tellingRecords is the fewest records whose step says more of them than of a step's fixed costs.
	tellingRecords = 1 << 10
	// taskTime is about how long the tasks of a step should run. Longer ones waste less on the stage, but leave views staler.
	taskTime = 5 * time.Second
	// retryAfter is how long a failure keeps 'auto' from the cluster. ForgetAfter is how long the cluster's costs hold:
	// without an end, one slow stage would keep it from ever being tried again.
	retryAfter, forgetAfter = time.Minute, 10 * time.Minute
)

// Intake chooses who reads a Kafka stream's topic: the server, or a cluster's tasks. It compares how long each would
// take to clear the lag:
//
//	server    lag × local
//	cluster   stages × stage + lag × (task ÷ tasks + merge)
//
// Local, task and merge are measured times for a record. A server that keeps up has almost no lag, and so never pays
// for a stage. One that falls behind builds a lag until a stage is worth its cost. When the load falls, so does the lag
// that builds during a stage, and the server takes over again.
//
// The zero Intake is ready for use, and its methods may be called concurrently.
type Intake struct {
	mu                 sync.Mutex
	local, task, merge perRecord
	// staged says that the last step ran on the cluster, and measured is when task and merge were last updated.
	staged   bool
	measured time.Time
	failure  error
	failed   time.Time
	why      string
}

// perRecord is the time that a record takes, over about the last million of them.
type perRecord struct{ seconds, records float64 }

func (p *perRecord) add(records int64, took time.Duration) {
	const remembered = 1 << 20
	kept := remembered / (remembered + float64(records))
	p.seconds, p.records = kept*p.seconds+took.Seconds(), kept*p.records+float64(records)
}

// or returns the seconds, or a guess if none have been measured.
func (p perRecord) or(guess float64) float64 {
	if p.records == 0 {
		return guess
	}
	return p.seconds / p.records
}

// ObserveLocal takes note of a step in which the server read records. Waited means that its time includes a wait for them.
func (in *Intake) ObserveLocal(records int64, took time.Duration, waited bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.staged = false
	if records >= tellingRecords && !waited {
		in.local.add(records, took)
	}
}

// ObserveStage takes note of a step in which tasks read records. SlotTime is that of the slowest task, for each task.
// So it counts the slots that stood idle, and the records that were read in vain.
func (in *Intake) ObserveStage(now time.Time, records int64, slotTime, merging time.Duration) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.staged, in.failure = true, nil
	if records >= tellingRecords {
		in.task.add(records, slotTime)
		in.merge.add(records, merging)
		in.measured = now
	}
}

// ObserveFailure takes note of a stage that failed.
func (in *Intake) ObserveFailure(now time.Time, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.failure, in.failed = err, now
}

// Backlog is what the choice of an engine depends on, besides the measured costs.
type Backlog struct {
	// Engine is what the stream is set to. Obstacle, unless it is empty, says why tasks cannot do the work.
	Engine, Obstacle string
	// Lag is the unread records, and Partitions how many partitions have some.
	Lag        int64
	Partitions int
	// Slots is how many tasks can run at once, and Stage what a stage takes beyond their work.
	Slots int
	Stage time.Duration
}

// Tasks returns how many tasks would share the records. A partition is never divided.
func (b Backlog) Tasks() int { return max(1, min(b.Slots, b.Partitions)) }

// Choose reports whether the next step should run on the cluster.
func (in *Intake) Choose(now time.Time, b Backlog) (staged bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if now.Sub(in.measured) > forgetAfter {
		in.task, in.merge = perRecord{}, perRecord{}
	}
	staged, why := in.choose(now, b)
	in.why = "engine=local: " + why
	if staged {
		in.why = "engine=cluster: " + why
	}
	return staged
}

func (in *Intake) choose(now time.Time, b Backlog) (staged bool, why string) {
	switch {
	case b.Engine == tasks.Local:
		return false, "as set"
	case b.Obstacle != "":
		return false, b.Obstacle
	case b.Engine == tasks.OnCluster:
		return true, "as set; " + in.describeCluster(b)
	case in.failure != nil && now.Sub(in.failed) < retryAfter:
		return false, "the last stage failed: " + in.failure.Error()
	case b.Lag == 0:
		return false, "the server keeps up, and there is no lag"
	case b.Slots == 0:
		return false, "the cluster does not answer, or has no executor"
	case in.local.records == 0:
		return false, "the server has not yet had a backlog to measure its own pace on"
	}
	lag, local := float64(b.Lag), in.local.or(0)
	inTasks := lag * in.taskSeconds() / float64(b.Tasks())
	here, there := lag*local, max(1, inTasks/taskTime.Seconds())*b.Stage.Seconds()+inTasks+lag*in.merge.or(0)
	// The cluster must win clearly to take over, and then keeps the work while it wins at all.
	staged = there < advantage*here || in.staged && there < here
	return staged, fmt.Sprintf("a lag of %d takes about %.3fs on the server (%.0fns a record) and %.3fs on the cluster (%s)",
		b.Lag, here, local*1e9, there, in.describeCluster(b))
}

func (in *Intake) describeCluster(b Backlog) string {
	return fmt.Sprintf("tasks=%d, %.0fns a record in a task, %.0fns to merge it, %.3fs a stage", b.Tasks(), in.taskSeconds()*1e9, in.merge.or(0)*1e9, b.Stage.Seconds())
}

// taskSeconds returns a task's time for a record. Until that is measured it is the server's, which runs the same code.
func (in *Intake) taskSeconds() float64 {
	const guess = 5e-6
	return in.task.or(in.local.or(guess))
}

// TaskRecords returns how many records a task should take in one step.
func (in *Intake) TaskRecords() int64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	return max(tellingRecords, int64(taskTime.Seconds()/in.taskSeconds()))
}

// Why returns the last choice and its reason, or "" if there has been none.
func (in *Intake) Why() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.why
}
