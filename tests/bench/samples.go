package main

import (
	_ "embed"
	"errors"
	"fmt"
)

func init() {
	suites["samples"] = suite{"top beside DuckDB, and correlate of 200 samples by 100,000 regions beside NumPy and pandas (/usr/bin/python3)", func(b *bench) error {
		if err := b.withBoth("genome", false, raceTop); err != nil {
			return err
		}
		return raceCorrelate(b)
	}}
}

func raceTop(r rivals) error {
	const widths = "apply(DS_RD, w, right - left)"
	top := func(arguments string) task {
		return r.arrayd.query("aggregate(top(" + widths + ", " + arguments + "), sum(w))")
	}
	return errors.Join(
		r.race("top 100", top("100, w desc"), r.duck.query("select sum(w) from (select *, r - l w from t order by w desc limit 100)")),
		r.race("top 100; sort under limit", top("100, w desc"), r.arrayd.query("aggregate(limit(sort("+widths+", w desc), 100), sum(w))")),
		r.race("top 100 of each sample", top("100, w desc, by:sid"),
			r.duck.query("select sum(w) from (select r - l w from t qualify row_number() over (partition by sid order by w desc) <= 100)")),
	)
}

//go:embed samples.py
var correlationScript string

// raceCorrelate has arrayd read stored regions, where its peers start from a matrix in memory.
func raceCorrelate(b *bench) error {
	const samples, regions = 200, 100_000
	peer, err := measureInPython(b.python3(correlationScript, noise(b.seed), fmt.Sprint(b.runs), b.only.String()))
	if err != nil {
		return err
	}
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	_, err = s.ask(fmt.Sprintf(`store(project(apply(apply(cross_join(build(<i:int64>[sid=1:%d:0:32], (sid - 1) * 13),
		redimension(apply(apply(build(<j:int64>[n=0:%d], n), chr, j / 5000, left, j %% 5000 * 20011 + j * j %% 9973), right, left + 200 + j * j %% 1009, strand, 0, x, 0),
			<j:int64>[chr=0:*:0:1; left; right; strand; x])), v, %s), gappy, iif(v < 0.3, null, v)), v, gappy), X)`, samples, regions-1, noise(b.seed)))
	printHeading("200 samples by 100,000 regions", "arrayd", "peer")
	for _, q := range [][2]string{
		{"Pearson, NumPy", "v"}, {"Spearman, SciPy and NumPy", "v, method:'spearman'"}, {"Pearson with nulls, pandas", "gappy"},
	} {
		if err == nil {
			err = b.chase(q[0], s.query(squares("apply(correlate(X, "+q[1]+"), v, iif(sid < b_sid, correlation, 0))")), peer[q[0]])
		}
	}
	return err
}
