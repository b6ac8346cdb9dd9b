package main

import (
	"cmp"
	"errors"
	"fmt"
)

func init() {
	suites["lookups"] = suite{"a locus and a metadata lookup at 2,000 samples of the genome shape, beside DuckDB", raceLookups}
}

var lookups = []query{
	{
		"regions over 10 kb of chr1", "op_count(filter(DS_RD, chr = 'chr1' and left < 100010000 and right > 100000000))",
		"select count(*) from t where chr = 1 and l < 100010000 and r > 100000000",
	},
	{
		"samples with given metadata", "aggregate(filter(DS_MD, name = 'cell' and value = 'k562'), count(*), sid)",
		"select sid, count(*) from md where name = 'cell' and value = 'k562' group by sid",
	},
}

func raceLookups(b *bench) error {
	samples := cmp.Or(b.samples, 2000)
	s, err := b.serveNew()
	if err != nil {
		return err
	}
	defer s.stop()
	peer, err := b.openDuck()
	if err != nil {
		return err
	}
	defer peer.close()
	err = errors.Join(
		peer.do("create table raw (sid int, chr varchar, l int, r int, score double, strand varchar); create table md (sid int, name varchar, value varchar)"),
		b.inBatches("genome", samples, func(d dataset) error {
			return errors.Join(s.load("--append", "DS", d.folder), peer.do("insert into raw "+selectSamples(d)),
				peer.do(`insert into md select regexp_extract(filename, '(\d+)\.bed.meta$', 1)::int, name, value from read_csv(`+
					sqlString(d.folder+"/*.meta")+`, delim='\t', header=false, auto_detect=false, filename=true, columns={name:'varchar', value:'varchar'})`))
		}),
		peer.do(clusterSamples))
	printHeading(fmt.Sprintf("genome shape, %d samples", samples), "arrayd", "DuckDB")
	for _, q := range lookups {
		if err == nil {
			err = errors.Join(b.race(q.name, s.query(q.afl), peer.query(q.sql)), s.printPlan(q.afl))
		}
	}
	return err
}

func (s *server) printPlan(afl string) error {
	results, err := s.conn.PgConn().Exec(s.ctx, "explain("+afl+", analyze:true)").ReadAll()
	if err != nil {
		return err
	}
	for _, row := range results[0].Rows {
		fmt.Printf("      %s\n", row[1])
	}
	return nil
}
