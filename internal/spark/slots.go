package spark

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"time"

	"arrayd/internal/spark/connectpb"
)

// recountInterval is how long a count of slots is trusted, and how long one may take.
const recountInterval = time.Minute

var splits = regexp.MustCompile(`splits=(\d+)`)

type slotCount struct {
	// count is 0 while Spark does not answer.
	count    int
	counted  time.Time
	counting bool
}

// Slots returns how many tasks Spark last said that it runs at once, or 0 if it has not answered.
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
	ctx, cancel := context.WithTimeout(c.lifetime, recountInterval)
	defer cancel()
	s := c.currentSession()
	count, err := s.countSlots(ctx)
	if err != nil && c.dropIfLost(s, err) { // Spark closes a session that is idle for an hour
		count, err = c.currentSession().countSlots(ctx)
	}

	c.mu.Lock()
	last := c.slots
	c.slots = slotCount{count: count, counted: time.Now()}
	c.mu.Unlock()

	switch log := c.options.Logger; {
	case c.lifetime.Err() != nil, count == last.count && !last.counted.IsZero():
	case err != nil:
		log.Warn("Spark does not answer", "spark", c.address.String(), "error", summary(err))
	default:
		log.Info("Spark is ready", "spark", c.address.String(), "slots", count)
	}
}

func (s *session) countSlots(ctx context.Context) (int, error) {
	// Connect has no call that counts cores, but by default a range is split as many ways as there are.
	// Unlike the statement EXPLAIN, this call runs no job, so it is answered while the cluster is busy.
	response, err := s.client.service.AnalyzePlan(ctx, &connectpb.AnalyzePlanRequest{
		SessionId: s.id, UserContext: s.user,
		Explain: &connectpb.Explain{Plan: planOf("SELECT id FROM range(1)"), ExplainMode: connectpb.ExplainMode_EXPLAIN_MODE_SIMPLE},
	})
	if err != nil {
		return 0, err
	}
	found := splits.FindStringSubmatch(response.GetExplain().GetExplainString())
	if found == nil {
		return 0, errors.New("its plan of a range does not give the number of splits")
	}
	return strconv.Atoi(found[1])
}
