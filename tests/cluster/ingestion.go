package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"syscall"

	"arrayd/internal/testing/testcluster"
	"arrayd/internal/testing/testdb"
)

// Records come in waves, each enough to keep two tasks busy until a fault strikes. A record's time is its number.
const (
	partitions  = 4
	waveRecords = 200_000
	windowWidth = 50_000
	eventKeys   = 5
)

// killDuringIngestion strikes while tasks read each wave, and then checks that every record counted once.
func (g *rig) killDuringIngestion(ctx context.Context) error {
	_, err := g.local(ctx, fmt.Sprintf(`
		create stream S <k:int64, ts:int64> with (time = ts, kafka = '%s', topic = '%s', engine = 'cluster');
		create continuous view W with (range = %d, slide = %[3]d) as grouped_aggregate(S, count(*) as n, sum(ts) as total, k);
		create continuous view History as closed(W)`, g.topic.Broker, testcluster.TopicName, windowWidth))
	if err != nil {
		return err
	}
	repeated := g.expectInLog(finishedRepeat, 1)
	strikes := []func(context.Context, caught) error{g.loseWorker, g.loseServerMidTask, g.loseServerBeforeCommit}
	for wave, strike := range strikes {
		if err := g.ingestDespite(ctx, wave, strike); err != nil {
			return fmt.Errorf("wave %d: %w", wave+1, err)
		}
	}
	records := len(strikes) * waveRecords
	got, err := g.local(ctx, fmt.Sprintf("advance(S, %d); project(History, window_end, k, n, total)", records+1))
	if err != nil {
		return err
	}
	for i, row := range got {
		got[i] = row[1:] // without row_no
	}
	if diff := testdb.Diff(got, windowsOf(records)); diff != "" {
		return errors.New(diff)
	}
	_, err = g.local(ctx, "drop stream S cascade")
	return errors.Join(err, repeated(ctx))
}

// windowsOf returns the closed windows of the records from 1 on.
func windowsOf(records int) (rows [][]string) {
	for end := windowWidth; end <= records; end += windowWidth {
		var counts, totals [eventKeys]int
		for ts := end - windowWidth + 1; ts <= end; ts++ {
			counts[ts%eventKeys]++
			totals[ts%eventKeys] += ts
		}
		for k := range eventKeys {
			rows = append(rows, []string{strconv.Itoa(end), strconv.Itoa(k), strconv.Itoa(counts[k]), strconv.Itoa(totals[k])})
		}
	}
	return rows
}

// ingestDespite sends a wave, strikes when a task is reading it, and waits until tasks have read it all.
func (g *rig) ingestDespite(ctx context.Context, wave int, strike func(context.Context, caught) error) error {
	if _, err := g.local(ctx, "deactivate(S)"); err != nil {
		return err
	}
	last := (wave + 1) * waveRecords
	event := func(ts int) []byte { return fmt.Appendf(nil, `{"k": %d, "ts": %d}`, ts%eventKeys, ts) }
	if err := errors.Join(g.topic.Send(ctx, last-waveRecords+1, last+1, event), g.awaitIdle(ctx)); err != nil {
		return err
	}
	activating := g.send(ctx, "local", "activate(S)")
	c, err := g.freezeTask(ctx.Done())
	if _, failure := activating.wait(); err != nil || failure != nil {
		return errors.Join(err, failure)
	}
	if err := strike(ctx, c); err != nil {
		return err
	}
	want := fmt.Sprintf("[[0 %d 0 cluster]]", last)
	return testcluster.Await(ctx, func() error {
		got, err := g.local(ctx, "redimension(apply(project(filter(list('views'), name = 'W'), rows_in, rows_late, engine), i, 0), <rows_in:int64, rows_late:int64, engine:string>[i])")
		if err == nil && fmt.Sprint(got) != want {
			err = fmt.Errorf("the view's rows, late rows and engine are %v; want %s", got, want)
		}
		return err
	})
}

func (g *rig) loseWorker(_ context.Context, c caught) error {
	c.worker.Kill()
	return g.LaunchWorker()
}

func (g *rig) loseServerMidTask(ctx context.Context, c caught) error {
	g.server.Kill()
	c.thaw()
	return g.serve(ctx)
}

// loseServerBeforeCommit lets the tasks leave their states while the server sleeps.
func (g *rig) loseServerBeforeCommit(ctx context.Context, c caught) error {
	g.server.Signal(syscall.SIGSTOP)
	c.thaw()
	err := g.awaitIdle(ctx)
	g.server.Kill()
	return errors.Join(err, g.serve(ctx))
}
