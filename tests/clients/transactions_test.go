package clients_test

import "testing"

// The scripts assert for themselves.
func TestTransactions(t *testing.T) {
	t.Run("psycopg", func(t *testing.T) {
		run(t, serve(t), "ModuleNotFoundError", "/usr/bin/python3", "-B", "testdata/transactions.py")
	})
	t.Run("JDBC", func(t *testing.T) {
		run(t, serve(t), "No suitable driver", "java", "-cp", "/usr/share/java/postgresql.jar", "testdata/Transactions.java")
	})
}

// With ON_ERROR_ROLLBACK psql watches the status, and wraps each statement in a savepoint.
func TestTransactionsInPsql(t *testing.T) {
	env := append(serve(t), "PGOPTIONS=-c default_transaction_isolation=serializable")
	args := []string{"-XAtq", "-v", "ON_ERROR_ROLLBACK=on", "-v", "VERBOSITY=sqlstate"}
	for _, statement := range []string{
		"BEGIN", "store(build(<v:int64>[i=0:1], 7), A)", "scan(B)", "COMMIT",
		`\set ON_ERROR_ROLLBACK off`, "BEGIN", "remove(A)", `\dt`, "scan(A)", "SELECT 1", "COMMIT", "scan(A)",
	} {
		args = append(args, "-c", statement)
	}
	const want = "ERROR:  42P01\nERROR:  42P01\nERROR:  25P02\n0|7\n1|7\n"
	if got := run(t, env, "psql is missing", "psql", args...); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
