package main

import (
	"errors"
	"fmt"
)

func init() {
	suites["sql"] = suite{"the everyday queries and an overlap join in SQL, beside the same in AFL", raceSQL}
}

// regionsAsT gives the regions the names that DuckDB's table has, so that the SQL of the suite everyday runs as it stands.
const regionsAsT = "with t as (select sid, chr, left as l, right as r from DS_RD) "

var overlapQueries = []query{
	{
		"overlap_join", "aggregate(apply(region_join(DS_RD, REF_RD), w, left + b_right), count(*), sum(w))",
		"select count(*), sum(a.left + b.right) from DS_RD a join REF_RD b on a.chr = b.chr and a.left < b.right and b.left < a.right",
	},
	{
		"locus", "aggregate(locus(DS_RD, 'chr1:1,000,001-9,000,000'), count(*))",
		"select count(*) from DS_RD where chr = 'chr1' and left < 9000000 and right > 1000000",
	},
}

func raceSQL(b *bench) error {
	d, err := b.dataset("genome")
	if err != nil {
		return err
	}
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	err = errors.Join(s.load("DS", d.folder), s.load("REF", d.reference))
	for _, table := range everydayTables {
		_, made := s.ask(table.afl)
		err = errors.Join(err, made)
	}
	if err != nil {
		return err
	}
	printHeading(fmt.Sprintf("genome shape, %d samples", d.samples), "SQL", "AFL")
	for _, q := range everydayQueries {
		err = errors.Join(err, b.race(q.name, s.query(regionsAsT+q.sql), s.query(q.afl)))
	}
	for _, q := range overlapQueries {
		err = errors.Join(err, b.race(q.name, s.query(q.sql), s.query(q.afl)))
	}
	return err
}
