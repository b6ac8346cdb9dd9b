package stages

import (
	"testing"
	"time"
)

func TestCostsFollowWhatRan(t *testing.T) {
	var c costs
	f := forecast{work: 8, shared: 8, slots: 4, stages: 1}
	prefersCluster := func(kind string) bool {
		local, cluster := f.seconds(c.rates(kind), 1)
		return cluster < local
	}
	reports := []report{{Busy: time.Second, Moving: time.Second / 2, Bytes: 1e6}, {Busy: time.Second, Moving: time.Second / 2, Bytes: 1e6}}

	c.learnStage(reports, time.Minute, 2)
	if !prefersCluster("a") {
		t.Error("one cold start put the planner off")
	}
	c.learnWork("quick", 8, 0.2)
	if prefersCluster("quick") || !prefersCluster("a") {
		t.Error("only the kind of statement that proved quick should stay")
	}
	for range 3 {
		c.learnStage(reports, 11*time.Second, 2)
	}
	if got := c.rates("a"); got.stage != 10 || got.perByte != 0.5e-6 || prefersCluster("a") {
		t.Errorf("after slow stages the rates are %+v", got)
	}
}
