package costs

import (
	"errors"
	"strings"
	"testing"
	"time"
)

// topicModel is a topic, a server that takes 4 µs for a record, and a cluster whose tasks take a given time.
type topicModel struct {
	Intake
	Backlog
	now      time.Time
	taskCost time.Duration
}

func newTopicModel(taskCost time.Duration) *topicModel {
	return &topicModel{Backlog: Backlog{Partitions: 16, Slots: 8, Stage: 300 * time.Millisecond}, now: time.Unix(1e9, 0), taskCost: taskCost}
}

// run makes steps for a while, as records come at a rate. It returns the share of the time that went to stages, and
// how often the engine changed.
func (m *topicModel) run(length time.Duration, perSecond float64) (stagedShare float64, switches int) {
	var inStages time.Duration
	began := m.now
	for m.now.Sub(began) < length {
		var took time.Duration
		wasStaged := m.staged
		if m.Choose(m.now, m.Backlog) {
			records := min(m.Lag, m.TaskRecords()*int64(m.Tasks()))
			slotTime, merging := time.Duration(records)*m.taskCost, time.Duration(records)*20
			took, m.Lag = m.Stage+slotTime/time.Duration(m.Tasks())+merging, m.Lag-records
			m.ObserveStage(m.now, records, slotTime, merging)
			inStages += took
		} else {
			records := min(m.Lag, 1<<16)
			took, m.Lag = 5*time.Millisecond+time.Duration(records)*4*time.Microsecond, m.Lag-records
			m.ObserveLocal(records, took, false)
		}
		if m.staged != wasStaged {
			switches++
		}
		m.now, m.Lag = m.now.Add(took), m.Lag+int64(perSecond*took.Seconds())
	}
	return inStages.Seconds() / m.now.Sub(began).Seconds(), switches
}

func TestIntakeFollowsTheLoad(t *testing.T) {
	m := newTopicModel(5 * time.Microsecond)
	if share, _ := m.run(time.Minute, 200_000); share != 0 {
		t.Errorf("the server keeps up, and yet stages took %.2f of the time: %s", share, m.Why())
	}
	if share, switches := m.run(time.Minute, 1_000_000); share < 0.95 || switches != 1 || m.Lag > 1_000_000 {
		t.Errorf("under overload stages took %.2f of the time, with %d switches: %s", share, switches, m.Why())
	}
	if share, switches := m.run(time.Minute, 50_000); share > 0.05 || switches != 1 || !strings.HasPrefix(m.Why(), "engine=local: a lag of") {
		t.Errorf("after the load fell stages took %.2f of the time, with %d switches: %s", share, switches, m.Why())
	}
}

func TestIntakeLeavesASlowClusterAndTriesItAgain(t *testing.T) {
	m := newTopicModel(100 * time.Microsecond)
	if _, switches := m.run(9*time.Minute, 300_000); switches != 2 {
		t.Errorf("%d switches; want one to the cluster and one back: %s", switches, m.Why())
	}
	m.taskCost = 5 * time.Microsecond
	m.run(3*time.Minute, 300_000)
	if m.Lag > 1_000_000 {
		t.Errorf("the cluster has become fast, and yet: %s", m.Why())
	}
}

func TestIntakeSaysWhyItStaysLocal(t *testing.T) {
	for why, change := range map[string]func(*topicModel){
		"as set":              func(m *topicModel) { m.Engine = "local" },
		"V keeps rows":        func(m *topicModel) { m.Engine, m.Obstacle = "cluster", "V keeps rows" },
		"has no executor":     func(m *topicModel) { m.Slots = 0 },
		"stage failed: fault": func(m *topicModel) { m.ObserveFailure(m.now, errors.New("fault")) },
		"tasks=1,":            func(m *topicModel) { m.Partitions = 1 },
	} {
		m := newTopicModel(time.Microsecond)
		change(m)
		if share, _ := m.run(50*time.Second, 1_000_000); share != 0 || !strings.Contains(m.Why(), why) {
			t.Errorf("stages took %.2f of the time, and the reason is %q; want none, and %q", share, m.Why(), why)
		}
	}
}
