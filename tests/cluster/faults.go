package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testcluster"
)

// endless would take days.
const endless = "aggregate(apply(cross_join(DS_RD, build(<w:double>[k=0:999999], k)), v, sin(score * w)), sum(v), sid)"

var faultChecks = []check{
	{"an error in a task fails the query and stores nothing", (*rig).errorInTask},
	{"a task is killed", (*rig).killTask},
	{"a task hangs, and Spark runs another copy", (*rig).hangTask},
	{"cancel stops the tasks", (*rig).cancelQuery},
	{"a worker is killed mid-query", (*rig).killWorker},
	{"a worker and arrayd are killed while tasks read a topic", (*rig).killDuringIngestion},
	{"the Connect server is killed mid-query", (*rig).killConnect},
	{"arrayd is killed before its commit", (*rig).killServerBeforeCommit},
	{"arrayd is killed, and its restart stops the tasks", (*rig).killServerMidTask},
	{"with no executor a stage gives up, and Spark is ready once one joins", (*rig).killAllWorkers},
}

// caught is a statement of which one task has been frozen, so that it cannot end until a check lets it.
type caught struct {
	*running
	worker *testcluster.Process
	task   int
}

func (g *rig) catchTask(ctx context.Context, afl string) (caught, error) {
	if err := g.awaitIdle(ctx); err != nil {
		return caught{}, err
	}
	r := g.send(ctx, "cluster", afl)
	c, err := g.freezeTask(r.done)
	if errors.Is(err, errNoTask) {
		err = errors.Join(err, r.err)
	}
	c.running = r
	return c, err
}

var errNoTask = errors.New("no task was seen in time")

// freezeTask stops the first task that it sees, and gives up when done is closed.
func (g *rig) freezeTask(done <-chan struct{}) (caught, error) {
	for {
		for _, worker := range g.Workers {
			tasks, err := worker.Tasks()
			if err != nil {
				return caught{}, err
			}
			if len(tasks) > 0 && syscall.Kill(tasks[0], syscall.SIGSTOP) == nil {
				return caught{worker: worker, task: tasks[0]}, nil
			}
		}
		select {
		case <-done:
			return caught{}, errNoTask
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (c caught) thaw() { _ = syscall.Kill(c.task, syscall.SIGCONT) }

func (g *rig) awaitIdle(ctx context.Context) error {
	return testcluster.Await(ctx, func() error {
		for _, worker := range g.Workers {
			if tasks, err := worker.Tasks(); err != nil || len(tasks) > 0 {
				return errors.Join(err, fmt.Errorf("the tasks %v are still running", tasks))
			}
		}
		return nil
	})
}

// storeDespite stores a redimension while a fault strikes. Spark must repeat a task, and the result must not change.
func (g *rig) storeDespite(ctx context.Context, strike func(caught) error) error {
	logged := g.expectInLog(finishedRepeat, 1)
	c, err := g.catchTask(ctx, "store("+byPosition+", KEPT)")
	if err != nil {
		return err
	}
	if err := strike(c); err != nil {
		return err
	}
	if _, err := c.wait(); err != nil {
		return err
	}
	return errors.Join(logged(ctx), g.checkKept(ctx, "scan(KEPT)", byPosition))
}

func (g *rig) killTask(ctx context.Context) error {
	return g.storeDespite(ctx, func(c caught) error { return syscall.Kill(c.task, syscall.SIGKILL) })
}

// hangTask wakes the loser only after the commit, when nothing that it does may count.
func (g *rig) hangTask(ctx context.Context) error {
	return g.storeDespite(ctx, func(c caught) error {
		<-c.done
		c.thaw()
		return g.awaitIdle(ctx)
	})
}

func (g *rig) killWorker(ctx context.Context) error {
	err := g.storeDespite(ctx, func(c caught) error {
		c.worker.Kill()
		return nil
	})
	return errors.Join(err, g.LaunchWorker())
}

func (g *rig) killConnect(ctx context.Context) error {
	c, err := g.catchTask(ctx, q5)
	if err != nil {
		return err
	}
	// The server waits half a minute for Spark, and a JVM on a loaded machine may need more. So it sleeps meanwhile.
	g.server.Signal(syscall.SIGSTOP)
	g.Connect.Kill()
	c.thaw()
	if err = g.LaunchConnect(); err == nil {
		err = g.AwaitExecutors(ctx, 2)
	}
	g.server.Signal(syscall.SIGCONT)
	if err != nil {
		return err
	}
	got, err := c.wait()
	if err != nil {
		return err
	}
	return errors.Join(g.sameAsLocal(ctx, got, q5), g.server.AwaitLog(ctx, "submitting to Spark again", 1))
}

// startEndless returns when tasks of a query that does not end are at work.
func (g *rig) startEndless(ctx context.Context) (*running, error) {
	c, err := g.catchTask(ctx, "store("+endless+", KEPT)")
	if err != nil {
		return nil, err
	}
	c.thaw()
	time.Sleep(2 * time.Second) // past the task's first look for a stop, which is the easy case
	if tasks, err := c.worker.Tasks(); err != nil || !slices.Contains(tasks, c.task) {
		return nil, errors.Join(errors.New("the task ended by itself"), err)
	}
	return c.running, nil
}

func (g *rig) cancelQuery(ctx context.Context) error {
	r, err := g.startEndless(ctx)
	if err != nil {
		return err
	}
	if err := r.conn.CancelRequest(ctx); err != nil {
		return err
	}
	return errors.Join(r.wantError(sqlerr.Cancelled), g.checkAbandoned(ctx))
}

// checkAbandoned checks that a store left no task and no array, and that the cluster still answers.
func (g *rig) checkAbandoned(ctx context.Context) error {
	if err := g.awaitIdle(ctx); err != nil {
		return err
	}
	return errors.Join(g.send(ctx, "local", "scan(KEPT)").wantError(sqlerr.NoSuchArray), g.checkQuery(ctx, queries[1][1]))
}

func (g *rig) errorInTask(ctx context.Context) error {
	r := g.send(ctx, "cluster", fmt.Sprintf("store(apply(filter(DS_RD, score > 0.9), v, left / (sid - %d)), KEPT)", samples))
	return errors.Join(r.wantError(sqlerr.DivisionByZero), g.checkAbandoned(ctx))
}

// killServerBeforeCommit lets the tasks write their packs while the server sleeps.
func (g *rig) killServerBeforeCommit(ctx context.Context) error {
	before, err := g.objects(ctx, "packs/")
	if err != nil {
		return err
	}
	c, err := g.catchTask(ctx, "store(filter(DS_RD, score > 0.5), KEPT)")
	if err != nil {
		return err
	}
	g.server.Signal(syscall.SIGSTOP)
	c.thaw()
	written := testcluster.Await(ctx, func() error {
		now, err := g.objects(ctx, "packs/")
		if err == nil && !slices.ContainsFunc(now, func(key string) bool { return !slices.Contains(before, key) }) {
			err = errors.New("no task has written a pack")
		}
		return err
	})
	return errors.Join(written, g.killAndRestart(ctx))
}

func (g *rig) killServerMidTask(ctx context.Context) error {
	if _, err := g.startEndless(ctx); err != nil {
		return err
	}
	return g.killAndRestart(ctx)
}

func (g *rig) killAndRestart(ctx context.Context) error {
	g.server.Kill()
	if err := g.serve(ctx); err != nil {
		return err
	}
	return g.checkAbandoned(ctx)
}

func (g *rig) killAllWorkers(ctx context.Context) error {
	g.server.Kill()
	for _, worker := range g.Workers {
		worker.Kill()
	}
	if err := g.launchServer(ctx, "--spark-patience", "20s"); err != nil {
		return err
	}
	if err := g.server.AwaitLog(ctx, "Spark runs no task", 1); err != nil {
		return err
	}
	starved := g.send(ctx, "cluster", q5)
	if err := starved.wantError(sqlerr.IO); err != nil || !strings.Contains(starved.err.Error(), "no executor") {
		return errors.Join(errors.New("the stage should have failed for want of an executor"), starved.err)
	}
	if err := errors.Join(g.LaunchWorker(), g.LaunchWorker()); err != nil {
		return err
	}
	if err := g.server.AwaitLog(ctx, "Spark is ready", 1); err != nil {
		return err
	}
	return g.checkQuery(ctx, q5)
}
