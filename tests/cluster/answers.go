package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const (
	q5 = "aggregate(apply(region_histogram(DS_RD), bases, accumulation * (right - left)), count(*), max(accumulation), sum(bases))"
	// byPosition puts cells in another order, and numbers those that collide.
	byPosition = "redimension(filter(DS_RD, score > 0.98), <score:double, sid:int64>[left; chr; k])"
)

var queries = [][2]string{
	{"Q1", "aggregate(filter(DS_RD, chr = 'chr1'), count(*), sum(score))"},
	{"Q2", "aggregate(filter(DS_RD, score > 0.9), count(*), sum(score))"},
	{"Q3", "aggregate(filter(DS_RD, chr = 'chr1' and score > 0.9), count(*), sum(score))"},
	{"Q4", "aggregate(DS_RD, count(*), avg(score), sid)"},
	{"Q5", q5},
	{"Q6", "aggregate(apply(region_map(REF_RD, DS_RD), hit, iif(count > 0, 1, 0)), sum(count), max(count), sum(hit))"},
	{"a region operator by sample", "aggregate(apply(region_merge(DS_RD), last, right), count(*), sum(last), sid)"},
	{"an operator on the server over a stage's output", "sort(apply(filter(DS_RD, score > 0.999), start, left), start, score)"},
}

var stores = [][2]string{
	{"a stored redimension", byPosition},
	{"a stored redimension with aggregates", "redimension(apply(DS_RD, bin, left / 100000), <n:uint64, best:double>[bin; chr], count(*) as n, max(score) as best)"},
}

func answerChecks() (checks []check) {
	for _, q := range queries {
		checks = append(checks, check{q[0], func(g *rig, ctx context.Context) error { return g.checkQuery(ctx, q[1]) }})
	}
	for _, s := range stores {
		checks = append(checks, check{s[0], func(g *rig, ctx context.Context) error { return g.checkStore(ctx, s[1]) }})
	}
	return append(checks, check{"a stored redimension of all cells, through an exchange", (*rig).storeThroughExchange}, check{"auto keeps a small query on the server", (*rig).smallQueryStaysLocal})
}

// onSpark runs a statement, and fails unless Spark's own log shows that so many stages ran for it.
func (g *rig) onSpark(ctx context.Context, afl string, stages int) ([][]string, error) {
	logged := g.expectInLog(finishedStage, stages)
	rows, err := g.send(ctx, "cluster", afl).wait()
	if err != nil {
		return nil, err
	}
	return rows, logged(ctx)
}

func (g *rig) checkQuery(ctx context.Context, afl string) error {
	got, err := g.onSpark(ctx, afl, 1)
	if err != nil {
		return err
	}
	return errors.Join(g.sameAsLocal(ctx, got, afl), g.checkPlan(ctx, "cluster", afl, `(?s)^engine=cluster: .*stage 1: `))
}

func (g *rig) checkStore(ctx context.Context, afl string) error {
	if _, err := g.onSpark(ctx, "store("+afl+", KEPT)", 1); err != nil {
		return err
	}
	return g.checkKept(ctx, "scan(KEPT)", afl)
}

// checkKept compares a query of the array KEPT with the local engine's answer to another, and removes the array.
func (g *rig) checkKept(ctx context.Context, ofKept, afl string) error {
	got, err := g.local(ctx, ofKept)
	if err == nil {
		err = g.sameAsLocal(ctx, got, afl)
	}
	_, removal := g.local(ctx, "remove(KEPT)")
	return errors.Join(err, removal)
}

// storeThroughExchange compares sums that depend on where each cell is, since there are too many cells to send.
func (g *rig) storeThroughExchange(ctx context.Context) error {
	const (
		moved = "redimension(apply(DS_RD, bin, left % 1000), <score:double, left:int64, right:int64, sid:int64>[bin; k])"
		sums  = "aggregate(apply(%s, placed, (k + 1) * (left + right + sid)), count(*), sum(placed), sum(score), bin)"
	)
	if _, err := g.onSpark(ctx, "store("+moved+", KEPT)", 2); err != nil {
		return err
	}
	return g.checkKept(ctx, fmt.Sprintf(sums, "KEPT"), fmt.Sprintf(sums, moved))
}

func (g *rig) checkPlan(ctx context.Context, engine, afl, pattern string) error {
	rows, err := g.send(ctx, engine, "explain("+afl+")").wait()
	var plan strings.Builder
	for _, row := range rows {
		fmt.Fprintln(&plan, row[len(row)-1])
	}
	if err == nil && !regexp.MustCompile(pattern).MatchString(plan.String()) {
		err = fmt.Errorf("the plan does not match %s:\n%s", pattern, &plan)
	}
	return err
}

func (g *rig) smallQueryStaysLocal(ctx context.Context) error {
	return g.checkPlan(ctx, "auto", "aggregate(REF_RD, sum(score))", "^engine=local: ")
}
