package grids_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"arrayd/internal/testing/testenv"
)

// TestCoordsThroughTheServer takes one array through every way in and out, and then through a crash and a backup.
func TestCoordsThroughTheServer(t *testing.T) {
	dir, files := t.TempDir(), t.TempDir()
	server := testenv.Serve(t, dir, "--files", files)
	run := func(args ...string) string { return testenv.Output(t, server.Command(testenv.Binary(t), args...)) }
	conn, err := pgx.Connect(t.Context(), server.URL())
	if err != nil {
		t.Fatal(err)
	}
	copyIn := func(options, rows string) error {
		_, err := conn.PgConn().CopyFrom(t.Context(), strings.NewReader(rows), `COPY "G" FROM STDIN (FORMAT csv`+options+")")
		return err
	}
	slab := func(time string) string {
		return ", SCHEMA '<v:double properties (units = ''K'')>[time coords datetime(''" + time + "''); lat coords float(0.1, -0.1)]'"
	}
	for _, step := range []struct{ options, rows, refusal string }{
		{slab("2020-01-01") + ", MODE 'create', POSITIONS", "0,0,1\n0,1,2\n", ""},
		{slab("2020-01-02") + ", POSITIONS", "0,1,4\n", ""},
		{"", "2020-01-04,-0.1,6\n2020-01-02,0.1,3\n2020-01-03,0.1,5\n", ""},
		{slab("2020-01-05") + ", POSITIONS", "1,0,0\n", "has coords for the positions 0 to 0; got 1"},
		{", POSITIONS", "4,0,0\n", "time = 4 is outside"},
		{"", "2020-01-09,0.1,0\n2020-01-09,0,0\n", "lat has no coordinate 0"},
		{"", "2020-01-09,NaN,0\n", "cannot be NaN"},
		{"", "2020-01-09,0.1,0\n2020-01-09,0.1,0\n", "two cells"},
		{", RENUMBER", "2020-01-09,0.1,0\n", "cannot be renumbered"},
	} {
		if err := copyIn(step.options, step.rows); (err == nil) != (step.refusal == "") || err != nil && !strings.Contains(err.Error(), step.refusal) {
			t.Fatalf("COPY with %s of %q: got %v, want %q", step.options, step.rows, err, step.refusal)
		}
	}
	// Had a refused load left its times behind, this one's would not be past the last.
	table := filepath.Join(files, "more.csv")
	if err := os.WriteFile(table, []byte("v,lat,time\n7,-0.3,2020-01-04 12:00:00\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	run("load", "--append", "G", table)

	var when time.Time
	var value float64
	err = conn.QueryRow(t.Context(), "filter(slice(G, lat, nearest($1)), time >= $2)", -0.25, time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)).Scan(&when, &value)
	if err != nil || when.Format(time.DateTime) != "2020-01-04 12:00:00" || value != 7 {
		t.Errorf("the series has %v at %v: %v", value, when, err)
	}
	var described, latType string
	err = conn.QueryRow(t.Context(), "DESCRIBE QUERY 'slice(G, time, position(0))'").Scan(&described)
	if err != nil || !strings.Contains(described, `"coords":{"type":"float","values":[0.10000000149011612,-0.10000000149011612,-0.30000001192092896]}`) {
		t.Errorf("the description is %s: %v", described, err)
	}
	err = conn.QueryRow(t.Context(), "select data_type from information_schema.columns where table_name = 'G' and column_name = 'lat'").Scan(&latType)
	if err != nil || latType != "real" {
		t.Errorf("to SQL, lat is of type %s: %v", latType, err)
	}

	grid := filepath.Join(files, "grid.npy")
	run("export", "-o", grid, "G")
	run("load", "--schema", "<v:double>[time coords datetime('2020-01-01' to '2020-01-04' by 86400, '2020-01-04 12:00:00'); lat coords float(0.1, -0.1, -0.3)]", "COPIED", grid)
	run("backup", "copy")
	server.Kill()

	const want = `time,lat,v
2020-01-01 00:00:00,0.1,1
2020-01-01 00:00:00,-0.1,2
2020-01-02 00:00:00,0.1,3
2020-01-02 00:00:00,-0.1,4
2020-01-03 00:00:00,0.1,5
2020-01-04 00:00:00,-0.1,6
2020-01-04 12:00:00,-0.3,7
`
	for _, data := range []string{dir, filepath.Join(files, "copy")} {
		server = testenv.Serve(t, data)
		got := run("shell", "--csv", "-c", "sort(unpack(G, n), v)", "-c", "filter(COPIED, v > 0)", "-c", "properties(G)")
		if !strings.Contains(got, "6,2020-01-04 12:00:00,-0.3,7\n"+want) || !strings.HasSuffix(got, "0,v,units,K\n") {
			t.Errorf("%s has\n%s", data, got)
		}
		if got := run("shell", "-c", `\d G`); !strings.Contains(got, "coords 0.1 to -0.3") || !strings.Contains(got, "in K") {
			t.Errorf("the shell describes G as\n%s", got)
		}
	}
}
