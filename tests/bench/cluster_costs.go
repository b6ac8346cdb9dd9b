package main

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// What the costs are projected to.
const (
	projectedRegions = 1e12
	projectedSlots   = 100 * 16
	// The planner aims at tasks of this many seconds, and makes no more than mostTasks.
	taskSeconds = 5
	mostTasks   = 1 << 16
	chromosomes = 22
)

// printCosts derives each cost from the difference between two measurements, and projects them.
func (c *clustered) printCosts(rows map[query]staged) error {
	scanned, err := c.ask("aggregate(filter(summarize(DS_RD, by_attribute:true), att = 'score'), sum(bytes))")
	if err != nil {
		return err
	}
	few := rows[q2]
	many, err := c.inManyTasks(q2)
	if err != nil {
		return err
	}
	if many.tasks <= few.tasks {
		return errors.New("there are too few samples to cut into more tasks; give at least 200")
	}
	perTask := (many.cluster - few.cluster) * clusterSlots / time.Duration(many.tasks-few.tasks)
	perStage := rows[oneTask].cluster - perTask
	// What tasks take beyond the local engine, which has its blocks in memory, is the bucket's cost.
	read, moved := float64(few.busy-few.local*clusterSlots)/scanned[0][0], rows[exchange]

	fmt.Println("\ncosts")
	fmt.Printf("  a stage            %12s\n", milliseconds(perStage))
	fmt.Printf("  a task             %12s of its slot (Q2 as %d tasks took %s)\n", milliseconds(perTask), many.tasks, milliseconds(many.cluster))
	fmt.Printf("  a byte read        %9.2f ns of a slot (Q2 reads %.0f MB)\n", read, scanned[0][0]/1e6)
	fmt.Printf("  a byte exchanged   %9.2f ns of a slot, in all (the redimension exchanges %.0f MB)\n", float64(moved.busy)/moved.exchanged, moved.exchanged/1e6)

	fmt.Printf("\nPROJECTION to %.0e regions %9s %8s %10s\n", projectedRegions, "slots", "tasks", "seconds")
	for _, q := range sixQueries {
		work, slots := rows[q].busy.Seconds()/c.loaded.regions()*projectedRegions, float64(projectedSlots)
		tasks := min(max(2, math.Floor(work/taskSeconds/slots))*slots, mostTasks)
		if q == q5 { // the form that was measured divides it by chromosome
			tasks, slots = chromosomes, chromosomes
		}
		fmt.Printf("  %-26s %9.0f %8.0f %10.0f\n", q.name, slots, tasks, perStage.Seconds()+(tasks*perTask.Seconds()+work)/slots)
	}
	return nil
}

// inManyTasks measures a query under a Connect server that claims more slots than it has.
func (c *clustered) inManyTasks(q query) (s staged, err error) {
	if err := c.claim(claimedSlots); err != nil {
		return s, err
	}
	if err := c.warm(); err != nil {
		return s, err
	}
	m, err := c.measure(c.on("cluster", q.afl))
	s.cluster = m.time
	return s, errors.Join(err, c.analyze(q, &s), c.claim(clusterSlots))
}

// claim restarts the Connect server and arrayd, to plan for so many slots.
func (c *clustered) claim(slots int) error {
	c.stop()
	c.cluster.Connect.Kill()
	if err := c.cluster.LaunchConnect("--conf", fmt.Sprint("spark.default.parallelism=", slots)); err != nil {
		return err
	}
	if err := c.cluster.AwaitExecutors(c.ctx, clusterSlots); err != nil {
		return err
	}
	return c.restart(slots)
}
