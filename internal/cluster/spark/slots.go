package spark

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"arrayd/internal/cluster/spark/connectpb"
	"arrayd/internal/lazyregexp"
)

const (
	// recountInterval is how long a count of slots is trusted, and how long Spark may take to give one.
	recountInterval = time.Minute
	// probePatience is how long the probe may wait for an executor before there are taken to be no slots.
	probePatience = 15 * time.Second
	// probeSQL is a job of one task that does nothing.
	probeSQL = "SELECT id FROM range(0, 1, 1, 1)"
)

var splits = lazyregexp.New(`splits=(\d+)`)

type slotCount struct {
	// count is 0 while Spark does not answer, or runs no task.
	count      int
	noExecutor bool
	counted    time.Time
	counting   bool
}

// Slots returns how many tasks Spark last said that it runs at once, or 0 if it has not answered or runs none.
// It does not wait: if the answer is old, it asks again for later callers.
func (c *Client) Slots() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	interval := recountInterval
	if c.slots.count == 0 {
		interval = c.pause
	}
	if !c.slots.counting && time.Since(c.slots.counted) >= interval {
		c.slots.counting = true
		c.background.Go(c.recount)
	}
	return c.slots.count
}

func (c *Client) recount() {
	s := c.currentSession()
	count, err := s.countSlots(c.lifetime)
	if err != nil && c.dropIfLost(s, err) { // Spark closes a session that is idle for an hour
		count, err = c.currentSession().countSlots(c.lifetime)
	}
	c.setSlots(count, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slots.counting = false
}

// setSlots takes a count, or why there is none, and logs a change.
func (c *Client) setSlots(count int, err error) {
	noExecutor := errors.Is(err, errNoExecutor)
	c.mu.Lock()
	last := c.slots
	c.slots = slotCount{count: count, noExecutor: noExecutor, counted: time.Now(), counting: last.counting}
	c.mu.Unlock()

	log := c.options.Logger
	switch {
	case c.lifetime.Err() != nil, count == last.count && noExecutor == last.noExecutor && !last.counted.IsZero():
	case noExecutor:
		log.Warn("Spark runs no task", "spark", c.address.String(), "error", summary(err))
	case err != nil:
		log.Warn("Spark does not answer", "spark", c.address.String(), "error", summary(err))
	default:
		log.Info("Spark is ready", "spark", c.address.String(), "slots", count)
	}
}

// awaitExecutor returns once Spark has been seen to run a task. The probe stays in Spark's queue for
// as long as that takes: it ends as soon as an executor joins, and under dynamic allocation it asks for one.
func (s *session) awaitExecutor(ctx context.Context) error {
	c := s.client
	if c.activity.idleTime() < min(c.probePatience, c.options.Patience) {
		return nil // and the probe would only queue behind the stages
	}
	var watching sync.WaitGroup
	defer watching.Wait() // so that its verdict cannot follow the count
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() {
		if c.activity.awaitIdle(ctx, c.probePatience) {
			c.setSlots(0, errNoExecutor)
		}
	})
	_, err := s.execute(ctx, statement{sql: probeSQL})
	return err
}

func (s *session) countSlots(ctx context.Context) (int, error) {
	// With no executor Spark still gives a count: 2, or whatever spark.default.parallelism says.
	if err := s.awaitExecutor(ctx); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, recountInterval)
	defer cancel()
	// Connect has no call that counts cores, but by default a range is split as many ways as there are.
	// Unlike the statement EXPLAIN, this call runs no job, so it is answered while the cluster is busy.
	response, err := s.client.service.AnalyzePlan(ctx, &connectpb.AnalyzePlanRequest{
		SessionId: s.id, UserContext: s.user,
		Explain: &connectpb.Explain{Plan: planOf("SELECT id FROM range(1)"), ExplainMode: connectpb.ExplainMode_EXPLAIN_MODE_SIMPLE},
	})
	if err != nil {
		return 0, err
	}
	found := splits().FindStringSubmatch(response.GetExplain().GetExplainString())
	if found == nil {
		return 0, errors.New("its plan of a range does not give the number of splits")
	}
	return strconv.Atoi(found[1])
}
