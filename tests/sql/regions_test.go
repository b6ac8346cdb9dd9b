package sql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testpg"
)

// TestOverlapJoins compares joins that run as region_join with PostgreSQL's, on regions that touch, repeat and have no length.
func TestOverlapJoins(t *testing.T) {
	const overlap = `a.chr = b.chr and a."left" < b."right" and a."right" > b."left"`
	postgres := testpg.Start(t)
	for seed, config := range append([]testdb.Config{inStages}, testdb.Configs...) {
		rng, db := rand.New(rand.NewPCG(uint64(seed), 2)), testdb.Open(t, config)
		db.Must("store(build(<name:string>[n=0:2], '[chr2, chr10, chr1]', true), NAMES)")
		for _, table := range []string{"peaks", "genes"} {
			var rows []string
			for x := range 30 {
				left := rng.IntN(20)
				rows = append(rows, fmt.Sprintf("(%d, 'chr%s', %d, %d, '%c', %d, nullif(%d, 0), 'b')",
					1+rng.IntN(2), []string{"1", "2", "10"}[rng.IntN(3)], left, left+rng.IntN(6), ".+-"[rng.IntN(3)], x, rng.IntN(4)))
			}
			insert := "insert into " + table + " values " + strings.Join(rows, ", ")
			db.Must("create array " + table + " <distance:int64, b_left:string>[sid=1:*; chr labels NAMES; left; right; strand=0:2 labels STRANDS; x];" + insert)
			_, err := ask(t, postgres, "drop table if exists "+table+"; create table "+table+
				` (sid int8, chr text, "left" int8, "right" int8, strand text, x int8, distance int8, b_left text);`+insert)
			if err != nil {
				t.Fatal(err)
			}
		}
		for sql, asRegions := range map[string]bool{
			"select * from peaks a join genes b on " + overlap:                                                                      true,
			"select * from peaks a, peaks b where a.x < b.x and b.chr = 'chr10' and " + overlap:                                     true,
			"select b.chr, b.strand, count(*) from peaks a, genes b where a.strand = b.strand and " + overlap + " group by 1, 2":    true,
			"select chr, c.x from peaks a join genes b using (chr) join (select x from genes) c on c.x = b.distance and " + overlap: true,
			"select a.x, b.* from peaks a left join genes b on " + overlap:                                                          false,
			`select * from peaks a join genes b on a.chr = b.chr and a."left" <= b."right" and b."left" <= a."right"`:               false,
			`select * from peaks a where chr = 'chr2' and a."left" < 12 and a."right" > 5`:                                          false,
		} {
			want, err := ask(t, postgres, sql)
			if err != nil {
				t.Fatal(err)
			}
			if fault := differ(db.Must(sql), want, false); fault != "" || len(want.Rows) == 0 {
				t.Errorf("%v: %s\n%s", config, sql, fault)
			}
			if plan := planOf(db, sql); strings.Contains(plan, "region_join") != asRegions {
				t.Errorf("%s has the plan %s", sql, plan)
			}
		}
	}
}
