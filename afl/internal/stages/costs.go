package stages

import (
	"slices"
	"sync"
	"time"
)

// rates holds the planner's present estimates of what the cluster costs.
type rates struct {
	// stage is the seconds that a stage takes beyond its tasks' work, and perByte the seconds that one byte takes through
	// the bucket.
	stage, perByte float64
	// slowness is how many times the guessed work a kind of statement really takes.
	slowness float64
}

var defaultRates = rates{stage: 0.5, perByte: 5e-9, slowness: 1}

// costs learns the rates from what runs. The zero costs has only the defaults.
type costs struct {
	mu             sync.Mutex
	stage, perByte measurements
	slowness       map[string]measurements
}

// measurements is the latest measurements of a rate. Their median ignores a cold start or a straggler.
type measurements []float64

func (m measurements) with(latest float64) measurements {
	const kept = 9
	return append(m[max(0, len(m)-kept+1):], latest)
}

func (m measurements) median(otherwise float64) float64 {
	if len(m) == 0 {
		return otherwise
	}
	return slices.Sorted(slices.Values(m))[(len(m)-1)/2]
}

func (c *costs) rates(kind string) rates {
	c.mu.Lock()
	defer c.mu.Unlock()
	return rates{
		// The first stage also starts the executors, and by itself would keep all others from being tried.
		stage:    append(measurements{defaultRates.stage}, c.stage...).median(0),
		perByte:  c.perByte.median(defaultRates.perByte),
		slowness: c.slowness[kind].median(defaultRates.slowness),
	}
}

// learnStage updates the rates from the reports of a stage that ran on the given number of slots.
func (c *costs) learnStage(reports []report, took time.Duration, slots int) {
	const tellingBytes = 1 << 20
	total := sumReports(reports)
	busy := total.Busy / time.Duration(slots)
	for _, r := range reports {
		busy = max(busy, r.Busy)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stage = c.stage.with(max(0, took-busy).Seconds())
	if total.Bytes >= tellingBytes {
		c.perByte = c.perByte.with(total.Moving.Seconds() / float64(total.Bytes))
	}
}

// learnWork records that a kind of statement took some seconds, summed over all cores, where the planner had guessed
// others.
func (c *costs) learnWork(kind string, guessed, took float64) {
	// Shorter times say little: they are mostly fixed costs, or leave out a result that is computed only as it is read.
	const tellingSeconds, mostKinds = 0.1, 1024
	if took < tellingSeconds || guessed < tellingSeconds/100 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.slowness == nil || len(c.slowness) >= mostKinds {
		c.slowness = map[string]measurements{}
	}
	c.slowness[kind] = c.slowness[kind].with(took / guessed)
}
