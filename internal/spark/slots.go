package spark

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"time"
)

// recountInterval is how long a count of slots is trusted, and how long one may take.
const recountInterval = time.Minute

// Connect has no call that counts cores. But by default a range is split as many ways as there
// are, and planning one runs no job.
const slotsSQL = "EXPLAIN SELECT id FROM range(1)"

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
	count, err := c.countSlots(ctx)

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

func (c *Client) countSlots(ctx context.Context) (int, error) {
	s := c.currentSession()
	rows, err := s.execute(ctx, slotsSQL, "")
	if err != nil && c.dropIfLost(s, err) { // Spark closes a session that is idle for an hour
		rows, err = c.currentSession().execute(ctx, slotsSQL, "")
	}
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		if found := splits.FindStringSubmatch(row[0]); found != nil {
			return strconv.Atoi(found[1])
		}
	}
	return 0, errors.New("its plan of a range does not give the number of splits")
}
