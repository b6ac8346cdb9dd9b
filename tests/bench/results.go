package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
)

func init() {
	suites["results"] = suite{"results that are stored or sent, at 200 samples, beside DuckDB", func(b *bench) error {
		return b.eachShape(func(shape string) error { return b.withBoth(shape, false, raceResults) })
	}}
}

func raceResults(r rivals) error {
	const meanAFL = "aggregate(region_map(REF_RD, DS_RD, avg(score) as mean), sum(count), sum(mean))"
	meanSQL := "select sum(n), sum(mean) from (" + fmt.Sprintf(mapSQL, "count(*) n, avg(score) mean") + ")"
	return errors.Join(
		r.raceStore("store the histogram", histogramAFL, histogramSQL, reduceHistogramAFL, reduceHistogramSQL),
		r.raceStore("store the map", mapAFL, countMapSQL, reduceMapAFL, reduceMapSQL),
		r.race("map with avg(score)", r.arrayd.query(meanAFL), r.duck.query(meanSQL)),
		r.race("COPY 1,012,000 regions to a file", task{run: r.copyOut}, r.duck.query("copy (from t where sid <= 20) to "+sqlString(r.path("peer.csv")))),
	)
}

// raceStore times keeping a result, and then compares what was kept.
func (r rivals) raceStore(name, afl, sql, reduceAFL, reduceSQL string) error {
	if !r.only.MatchString(name) {
		return nil
	}
	ours, theirs := r.arrayd.query("store("+afl+", KEPT)"), r.duck.query("create table kept as "+sql)
	ours.before = func() error {
		_, _ = r.arrayd.ask("remove(KEPT)") // it is not there the first time
		return nil
	}
	theirs.before = func() error { return r.duck.do("drop table if exists kept; checkpoint") }
	peer, theirErr := r.measure(theirs)
	m, ourErr := r.measure(ours)
	want, wantErr := r.duck.ask(fmt.Sprintf(reduceSQL, "from kept"))
	got, gotErr := r.arrayd.ask(fmt.Sprintf(reduceAFL, "KEPT"))
	if err := errors.Join(theirErr, ourErr, wantErr, gotErr, got.check(want)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	printRow(name, m.time, peer.time)
	return nil
}

func (r rivals) copyOut() (answer, error) {
	file, err := os.Create(r.path("arrayd.csv"))
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	tag, err := r.arrayd.conn.PgConn().CopyTo(r.ctx, out, "COPY (filter(DS_RD, sid <= 20)) TO STDOUT csv header")
	return answer{{float64(tag.RowsAffected())}}, errors.Join(err, out.Flush(), file.Close())
}
