package server

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestReaderChangesNothingThroughSQL(t *testing.T) {
	files := t.TempDir()
	f := start(t, Options{Files: files})
	root := f.connect()
	root.addUser("root", "admin")
	root.addUser("rita", "read")
	root.must(`store(build(<v:int64>[i=0:3], i), A); CREATE TABLE T AS SELECT 1 AS v; create stream S <v:int64>;
		CREATE CONTINUOUS VIEW V AS SELECT count(*) FROM S`)
	state := func() string {
		return root.simple("list('arrays', true)") + root.simple("project(list('views'), name, rows_in, definition)") + root.simple("project(list('streams'), name, rows_in)")
	}
	before := state()

	writes := []string{
		"CREATE TABLE B AS SELECT * FROM A", "CREATE TABLE B (v int)", "DROP TABLE A", "DROP TABLE IF EXISTS A",
		"INSERT INTO A VALUES (0, 9)", "INSERT INTO A SELECT i, v + 1 FROM A", "INSERT INTO T VALUES (2)", "INSERT INTO S VALUES (1)",
		"INSERT INTO S SELECT v FROM A", "CREATE CONTINUOUS VIEW W AS SELECT sum(v) FROM A", "CREATE OR REPLACE CONTINUOUS VIEW V AS SELECT sum(v) FROM S",
		"CREATE CONTINUOUS TRANSFORM X AS SELECT v FROM S", "DROP CONTINUOUS VIEW V",
	}
	// These are refused for anyone, for one reason or another.
	hidden := []string{"CREATE TEMP TABLE B AS SELECT 1", "SELECT * INTO B FROM A", "WITH w AS (INSERT INTO A VALUES (0, 9)) SELECT 1", "WITH w AS (SELECT 0, 9) INSERT INTO A SELECT * FROM w"}
	for _, write := range []string{"store(A, B)", "insert(A, A)", "remove(A)", "delete(A, true)", "save(A, ''out'', -2, ''csv'')", "explain(remove(A), analyze:true)"} {
		table := "afl('" + write + "')"
		hidden = append(hidden, "SELECT * FROM "+table, "WITH w AS (SELECT * FROM "+table+") SELECT * FROM w",
			"SELECT (SELECT count(*) FROM "+table+")", "SELECT 1 WHERE EXISTS (SELECT 1 FROM "+table+")")
	}

	reader := f.login("rita")
	for _, run := range []func(string) string{reader.simple, func(text string) string { return reader.extended(text) }} {
		for _, statement := range writes {
			equal(t, statement, run(statement), "42501")
		}
		for _, statement := range append(hidden, writes...) {
			for _, text := range []string{statement, "COPY (" + statement + ") TO STDOUT", "DECLARE c CURSOR WITH HOLD FOR " + statement} {
				if got := run(text); !isSQLState(got) {
					t.Errorf("%s gave %s", text, got)
				}
			}
			run("EXPLAIN ANALYZE " + statement) // which succeeds, but runs only what a write would read
			run("DEALLOCATE ALL")
			run("PREPARE p AS " + statement)
			if got := run("EXECUTE p"); !isSQLState(got) {
				t.Errorf("prepared, %s gave %s", statement, got)
			}
		}
	}
	equal(t, "the database", state(), before)
	saved, err := os.ReadDir(files)
	check(t, err)
	equal(t, "files", len(saved), 0)

	for _, statement := range writes {
		equal(t, "read only: "+statement, root.simple("BEGIN READ ONLY; "+statement), "25006")
		root.must("ROLLBACK")
	}
}

func TestSQLReadsNoMoreThanAFL(t *testing.T) {
	files := filepath.Join(t.TempDir(), "files")
	check(t, os.Mkdir(files, 0o700))
	check(t, os.WriteFile(filepath.Join(files, "..", "secret.csv"), []byte("42\n"), 0o600))
	f := start(t, Options{Files: files})
	root := f.connect()
	root.addUser("root", "admin")
	root.addUser("rita", "read")
	reader := f.login("rita")

	refusal := reader.simple("input(<v:int64>[i=0:0], '../secret.csv', -2, 'csv')")
	equal(t, "AFL refuses", isSQLState(refusal), true)
	equal(t, "a file outside", reader.simple("SELECT * FROM afl('input(<v:int64>[i=0:0], ''../secret.csv'', -2, ''csv'')')"), refusal)
	for statement, want := range map[string]string{
		"SELECT rolname, rolpassword FROM pg_roles":                                "arrayd|NULL; rita|NULL",
		"SELECT usename, passwd FROM pg_user":                                      "arrayd|NULL; rita|NULL",
		"SELECT to_regrole('root'), pg_has_role('root', 'USAGE')":                  "NULL|f",
		"SELECT * FROM pg_authid":                                                  "42P01",
		"SELECT * FROM pg_shadow":                                                  "42P01",
		"SELECT pg_read_file('../secret.csv')":                                     "42883",
		"SELECT has_table_privilege('pg_class', 'SELECT')":                         "t",
		"SELECT has_schema_privilege('public', 'CREATE')":                          "f",
		`SELECT count(*) FROM afl('list(''queries'')') q WHERE q."user" <> 'rita'`: "0",
	} {
		equal(t, statement, reader.simple(statement), want)
	}
}

func TestSQLWithinCommands(t *testing.T) {
	script(t, `
		store(filter(build(<v:int64>[i=0:3], i * i), i > 0), A) => INSERT 0 3
		PREPARE p AS SELECT v FROM a WHERE i = $1 => PREPARE
		EXECUTE p(3) => 9
		PREPARE q(text) AS WITH w AS (SELECT $1 || '!' AS s) SELECT s FROM w => PREPARE
		EXECUTE q('a\\''b') => a\'b!
		PREPARE r AS INSERT INTO A VALUES ($1, $2) => PREPARE
		EXECUTE r(0, 7) => INSERT 0 1
		EXECUTE r(0, 8) => 23505
		DECLARE c CURSOR WITH HOLD FOR (SELECT v FROM A ORDER BY v DESC) => DECLARE CURSOR
		FETCH 2 FROM c => 9; 7
		DECLARE d CURSOR WITH HOLD FOR VALUES ($$it's$$) => DECLARE CURSOR
		FETCH d => it's
		DECLARE e CURSOR WITH HOLD FOR DROP TABLE A => 0A000`)

	c := start(t, Options{}).connect()
	equal(t, "COPY", c.copyOut(`COPY (SELECT $$a)'$$ AS "é", 1 + 1 AS n) TO STDOUT csv header`), "é,n\na)',2\n")
	for _, text := range []string{"it's", `\`, `a\'b`, `\' or 1=1 --`, `\\n\x41\101`} {
		for _, query := range []string{"SELECT $1", "columns(rows(true), $1)"} {
			var got string
			check(t, c.QueryRow(t.Context(), query, pgx.QueryExecModeDescribeExec, text).Scan(&got))
			equal(t, query, got, text)
		}
	}
}
