package stages_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"arrayd/afl"
	"arrayd/internal/cluster/tasks"
	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testdb"
	"arrayd/storage"
)

func TestClusterFillsAndCatchesUpViews(t *testing.T) {
	for _, expression := range []string{
		"aggregate(apply(filter(DS, score > 0.3), w, right - left), count(*) as n, sum(w) as s, sid)",
		"aggregate(DS, max(score) as top, avg(score) as mean, median(score) as middle, chr)",
		"op_count(DS)",
		"grouped_aggregate(DS, count(*) as n, score)",
		"region_histogram(DS)",
		"region_map(REF, DS)",
		"filter(DS, score > 0.8)",
		"aggregate(cross_join(DS as d, aggregate(REF, count(*) as m, chr) as r, d.chr, r.chr), sum(m) as s, sid)",
		"region_merge(DS)",
	} {
		t.Run(expression, func(t *testing.T) {
			db := open(t, testdb.Config{TaskCells: 200})
			db.Client.Engine = tasks.Local
			step := func(statement string, staged bool) {
				t.Helper()
				before := db.Cluster.Stages.Load()
				db.Must(statement)
				if ran := db.Cluster.Stages.Load() - before; (ran > 0) != staged {
					t.Errorf("%s ran %d stages", statement, ran)
				}
				if diff := testdb.Diff(db.Must("scan(V)").Rows, db.Must(expression).Rows); diff != "" {
					t.Errorf("after %s: %s", statement, diff)
				}
			}
			step("create continuous view V with (engine = 'cluster') as "+expression, true)
			if got := explain(db, "V"); !strings.Contains(got, "engine=cluster") {
				t.Errorf("got\n%s", got)
			}
			step("deactivate(V); delete(DS, sid = 3 or sid = 7 and left < 900); activate(V)", true)
			step("delete(DS, sid = 5)", expression == "region_merge(DS)") // the others take in only what changed
			step("store(filter(DS, left > 100), DS)", true)
			step("alter continuous view V with (engine = 'local'); store(filter(DS, left > 200), DS)", false)
		})
	}
}

func TestClusterRecomputesWindows(t *testing.T) {
	db := testdb.Open(t, testdb.Config{TaskCells: 4})
	db.Client.Engine = tasks.Local
	db.Must("create stream S <t:int64, k:int64, v:int64> with (time = t)")
	for _, engine := range []string{tasks.Local, tasks.OnCluster} {
		db.Must(fmt.Sprintf(`create continuous view %[1]s with (range = 20, slide = 10, engine = '%[1]s') as grouped_aggregate(S, sum(v) as s, k);
			create continuous view %[1]s_log as project(closed(%[1]s), window_end, k, s)`, engine))
	}
	db.Must("insert(apply(build(<t:int64>[i=1:60], i), k, i % 3, v, i * i), S)")
	want := db.Must("scan(local_log)").Rows
	if diff := testdb.Diff(db.Must("scan(cluster_log)").Rows, want); diff != "" || len(want) == 0 || db.Cluster.Stages.Load() == 0 {
		t.Errorf("%d stages ran for %d rows. %s", db.Cluster.Stages.Load(), len(want), diff)
	}
	for _, options := range []string{"engine = 'cluster'", "engine = 'cluster', range = 20, plan = 'panes'"} {
		if _, err := db.Try("create continuous view X with (" + options + ") as op_count(S)"); sqlerr.Code(err) != sqlerr.BadArgument {
			t.Errorf("%s gave %v", options, err)
		}
	}
}

func TestViewSetToTheClusterOutlivesIt(t *testing.T) {
	dir, options := t.TempDir(), storage.Options{Bucket: (&url.URL{Scheme: "file", Path: t.TempDir()}).String()}
	run := func(cluster *tasks.Cluster, script string) (rows [][]string) {
		db, err := storage.Open(dir, options)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		engine := afl.Open(db, afl.Options{Cluster: cluster})
		for statement := range strings.SplitSeq(script, ";") {
			result, err := engine.Run(t.Context(), statement)
			if err != nil {
				t.Fatalf("%s: %v", statement, err)
			}
			table, err := testdb.Read(result)
			if err != nil {
				t.Fatal(err)
			}
			rows = table.Rows
		}
		return rows
	}
	run(&tasks.Cluster{Runner: tasks.InProcess{Slots: 1}}, `store(build(<v:int64>[i=1:9], i), A); create stream S <t:int64> with (time = t);
		create continuous view V with (engine = 'cluster') as aggregate(top(A, 2, v desc), sum(v) as s);
		create continuous view W with (engine = 'cluster', range = 5, slide = 5) as aggregate(S, count(*) as n); create continuous view H as closed(W)`)
	got := run(nil, `store(build(A, 2 * i), A); insert into S values (1), (2), (7);
		project(cross_join(cross_join(V, H), filter(list('views'), name = 'V')), s, n, engine)`)
	if want := "34 2 local"; len(got) != 1 || !strings.HasSuffix(strings.Join(got[0], " "), want) {
		t.Errorf("got %v; want %s", got, want)
	}
}

func TestForcedClusterThatFailsFailsTheStep(t *testing.T) {
	db := open(t, testdb.Config{TaskCells: 200})
	db.Client.Engine = tasks.Local
	db.Must("create continuous view V with (engine = 'cluster') as op_sum(M, v)")
	want := db.Must("scan(V)").Rows
	db.Cluster.Attempt = func(context.Context, string, int) (string, error) { return "", errors.New("no worker answers") }
	if _, err := db.Try("store(build(M, 1), M)"); sqlerr.Code(err) != sqlerr.IO {
		t.Errorf("got %v", err)
	}
	if diff := testdb.Diff(db.Must("scan(V)").Rows, want) + testdb.Diff(db.Must("op_sum(M, v)").Rows, want); diff != "" {
		t.Error(diff)
	}
}
