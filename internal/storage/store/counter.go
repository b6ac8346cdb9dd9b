package store

import "sync/atomic"

// Counter gives rising numbers to transactions that run side by side. It is kept only in memory.
type Counter struct{ last atomic.Uint64 }

// Counter returns the database's counter of a name, which starts at 0.
func (db *DB) Counter(name string) *Counter {
	c, _ := db.counters.LoadOrStore(name, new(Counter))
	return c.(*Counter)
}

// Next returns a number above all that came before.
func (c *Counter) Next() int64 { return int64(c.last.Add(1)) }

// Last returns the highest number so far.
func (c *Counter) Last() int64 { return int64(c.last.Load()) }

// RaiseTo counts the numbers up to least as given.
func (c *Counter) RaiseTo(least int64) { raise(&c.last, uint64(least)) }
