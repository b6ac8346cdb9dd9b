package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"gocloud.dev/blob"

	"arrayd/internal/genome/synthetic"
	"arrayd/internal/testing/testcluster"
	"arrayd/internal/testing/testdb"
)

// The data is just large enough for a stage to have two tasks for each worker.
const (
	samples          = 100
	sampleRegions    = 50_600
	referenceRegions = 50_600
	sharedSites      = 400_000
)

// rig is a cluster, and an arrayd server that uses it.
type rig struct {
	*testcluster.Cluster
	binary, dir string
	server      *testcluster.Process
	port        string
	topic       *testcluster.Topic
}

func (g *rig) prepare(ctx context.Context) error {
	programs, err := testcluster.Install(ctx, os.Stdout)
	if err != nil {
		return err
	}
	if g.dir, err = os.MkdirTemp("", "arrayd-cluster"); err != nil {
		return err
	}
	g.Cluster, err = testcluster.New(programs, filepath.Join(g.dir, "servers"))
	if err == nil {
		g.topic, err = testcluster.StartTopic(partitions)
	}
	return err
}

func (g *rig) start(ctx context.Context) error {
	if err := g.Start(ctx, "spark.speculation true"); err != nil {
		return err
	}
	if err := g.serve(ctx); err != nil {
		return err
	}
	study, folder, reference := synthetic.NewStudy(1, sharedSites), filepath.Join(g.dir, "samples"), filepath.Join(g.dir, "ref.bed")
	if err := errors.Join(study.WriteSamples(folder, samples, sampleRegions), os.WriteFile(reference, study.BED(0, referenceRegions), 0o666)); err != nil {
		return err
	}
	return errors.Join(g.load(ctx, "DS", folder), g.load(ctx, "REF", reference), os.RemoveAll(folder))
}

// serve starts arrayd, on the database of any earlier one, and waits until it has reached Spark.
func (g *rig) serve(ctx context.Context) error {
	if err := g.launchServer(ctx); err != nil {
		return err
	}
	return g.server.AwaitLog(ctx, "slots=2", 1)
}

// launchServer starts arrayd with more flags, and waits only until it listens.
func (g *rig) launchServer(ctx context.Context, flags ...string) (err error) {
	g.port = g.FreePort()
	args := []string{
		"serve", "--data", filepath.Join(g.dir, "db"), "--listen", "127.0.0.1:" + g.port, "--memory", "1GiB",
		"--bucket", g.BucketURL(), "--checkpoint-interval", "2s", "--spark", g.SparkURL(), "--spark-task-memory", "256MiB",
		"--kafka-brokers", g.topic.Broker,
	}
	if g.server, err = g.Launch("arrayd", g.binary, append(args, flags...)...); err != nil {
		return err
	}
	return g.server.AwaitLog(ctx, "listening", 1)
}

func (g *rig) url() string {
	return "postgres://tester@127.0.0.1:" + g.port + "/arrayd?sslmode=disable"
}

func (g *rig) load(ctx context.Context, name, path string) error {
	if said, err := exec.CommandContext(ctx, g.binary, "load", "-d", g.url(), name, path).CombinedOutput(); err != nil {
		return fmt.Errorf("loading %s: %w\n%s", name, err, said)
	}
	return nil
}

// running is a statement that has been sent, on a connection of its own.
type running struct {
	conn *pgconn.PgConn
	done chan struct{}
	rows [][]string
	err  error
}

func (g *rig) send(ctx context.Context, engine, afl string) *running {
	r := &running{done: make(chan struct{})}
	if r.conn, r.err = pgconn.Connect(ctx, g.url()+"&engine="+engine); r.err != nil {
		close(r.done)
		return r
	}
	go func() {
		defer close(r.done)
		defer r.conn.Close(ctx)
		var results []*pgconn.Result
		if results, r.err = r.conn.Exec(ctx, afl).ReadAll(); r.err != nil {
			return
		}
		for _, values := range results[len(results)-1].Rows {
			row := make([]string, len(values))
			for i, value := range values {
				row[i] = string(value)
			}
			r.rows = append(r.rows, row)
		}
	}()
	return r
}

func (r *running) wait() ([][]string, error) {
	<-r.done
	return r.rows, r.err
}

// wantError waits for the statement to fail with a SQLSTATE.
func (r *running) wantError(code string) error {
	_, err := r.wait()
	if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != code {
		return errors.Join(fmt.Errorf("the statement should have failed with %s", code), err)
	}
	return nil
}

func (g *rig) local(ctx context.Context, afl string) ([][]string, error) {
	return g.send(ctx, "local", afl).wait()
}

// sameAsLocal fails unless the rows are the local engine's answer to a query, which must have some.
func (g *rig) sameAsLocal(ctx context.Context, got [][]string, afl string) error {
	want, err := g.local(ctx, afl)
	switch {
	case err != nil:
		return fmt.Errorf("on the local engine: %w", err)
	case len(want) == 0:
		return errors.New("the local engine's answer is empty, so the comparison shows nothing")
	}
	if diff := testdb.Diff(got, want); diff != "" {
		return errors.New(diff)
	}
	return nil
}

// What the Connect server logs. A task's number is followed by that of its attempt.
var (
	finishedStage  = regexp.MustCompile(`Job \d+ is finished`)
	finishedRepeat = regexp.MustCompile(`Finished task \d+\.[1-9]`)
)

// expectInLog returns what fails unless Spark has by then logged an event n times more than now.
func (g *rig) expectInLog(event *regexp.Regexp, n int) func(context.Context) error {
	const logDelay = 20 * time.Second
	count := func() int { return len(event.FindAllString(g.Connect.Log(), -1)) }
	before := count()
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, logDelay)
		defer cancel()
		return testcluster.Await(ctx, func() error {
			if seen := count() - before; seen < n {
				return fmt.Errorf("the log of Spark has `%s` %d times of %d", event, seen, n)
			}
			return nil
		})
	}
}

// objects returns the keys in the bucket that start with a prefix.
func (g *rig) objects(ctx context.Context, prefix string) (keys []string, err error) {
	bucket, err := g.Bucket(ctx)
	if err != nil {
		return nil, err
	}
	defer bucket.Close()
	for list := bucket.List(&blob.ListOptions{Prefix: prefix}); ; {
		object, err := list.Next(ctx)
		if errors.Is(err, io.EOF) {
			return keys, nil
		} else if err != nil {
			return nil, err
		}
		keys = append(keys, object.Key)
	}
}
