package clients_test

import (
	"os/exec"
	"strings"
	"testing"

	"arrayd/internal/testing/testenv"
)

// condaPython has the clients that ./install takes from conda-forge.
const condaPython = "/opt/arrayd-clients/bin/python"

// tables is what the scripts of this file's tests expect to find.
const tables = `
	create array readings <ts:datetime, sensor:string, value:double, ok:bool, n:int32 not null default 7>[i=0:*];
	COPY readings FROM STDIN csv;
	store(build(<signalValue:double>[i=0:1], i + 0.5), Peaks);
	create stream events <k:int64> with (retain = '1 h');
	create continuous view totals as SELECT sensor, sum(value) FROM readings GROUP BY sensor`

const readings = `0,2020-01-01 00:00:00,a,1.5,t,1
1,2020-01-01 00:00:30,b,2.5,t,2
2,2020-01-01 00:01:10,a,4,f,3
3,2020-01-01 00:02:00,,,,4
`

// serveTables is [serve] for a database that has the tables.
func serveTables(t *testing.T) []string {
	env := serve(t)
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "psql"), "-X", "-c", tables)
	cmd.Env, cmd.Stdin = env, strings.NewReader(readings)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return env
}

// The scripts assert for themselves.
func TestClientsReadTheCatalogue(t *testing.T) {
	for name, client := range map[string]struct {
		absent  string
		command []string
	}{
		"SQLAlchemy1": {"ModuleNotFoundError", []string{"/usr/bin/python3", "-B", "testdata/inspector.py"}},
		"SQLAlchemy2": {"ModuleNotFoundError", []string{condaPython, "-B", "testdata/inspector.py"}},
		"ADBC":        {"ModuleNotFoundError", []string{condaPython, "-B", "testdata/adbc.py"}},
		"JDBC":        {"No suitable driver", []string{"java", "-cp", "/usr/share/java/postgresql.jar", "testdata/Metadata.java"}},
		"dbplyr":      {"there is no package called", []string{"Rscript", "testdata/dbplyr.R"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, serveTables(t), client.absent, client.command[0], client.command[1:]...)
		})
	}
}

func TestNodeKeepsTextAsText(t *testing.T) {
	run(t, serve(t), "Cannot find module", "node", "testdata/quoting.cjs")
}
