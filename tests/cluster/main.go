// Command cluster checks arrayd on real Spark and S3 servers. The script run, beside it, builds and starts it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"arrayd/internal/testing/testcluster"
)

// check is one line of the report.
type check struct {
	name string
	run  func(*rig, context.Context) error
}

// report prints the outcome of each step, and counts them.
type report struct{ passed, failed int }

func (r *report) step(name string, run func() error) bool {
	start := time.Now()
	err := run()
	if err != nil {
		r.failed++
		fmt.Printf("FAIL  %s (%.1f s)\n      %s\n", name, time.Since(start).Seconds(), strings.ReplaceAll(err.Error(), "\n", "\n      "))
		return false
	}
	r.passed++
	fmt.Printf("ok    %s (%.1f s)\n", name, time.Since(start).Seconds())
	return true
}

func main() {
	only, err := regexp.Compile(strings.Join(os.Args[min(2, len(os.Args)):], "|"))
	if err != nil || len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: tests/cluster/run [PATTERN]")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var r report
	r.runChecks(ctx, os.Args[1], only)
	stop()
	fmt.Printf("%d passed, %d failed\n", r.passed, r.failed)
	if r.failed > 0 {
		os.Exit(1)
	}
}

func (r *report) runChecks(ctx context.Context, binary string, only *regexp.Regexp) {
	g := &rig{binary: binary}
	if !r.step("install Spark and an S3 server", func() error { return g.prepare(ctx) }) {
		return
	}
	defer r.step("stop all that was started", func() error {
		err := g.Stop()
		g.topic.Close()
		if r.failed > 0 || err != nil {
			fmt.Printf("%s--- the whole logs are in %s\n", g.Tails(), g.dir)
			return err
		}
		return os.RemoveAll(g.dir)
	})
	if !r.step("start the servers and load the bucket", func() error { return g.start(ctx) }) {
		return
	}
	for _, c := range slices.Concat(answerChecks(), faultChecks, finalChecks) {
		if !only.MatchString(c.name) {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, testcluster.Patience)
		passed := r.step(c.name, func() error { return c.run(g, ctx) })
		// After a hang the cluster is in no state for more, and each check would hang in turn.
		stuck := !passed && ctx.Err() != nil
		cancel()
		if stuck {
			r.step("the remaining checks", func() error { return errors.New("not run") })
			return
		}
	}
}
