package afl_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
	"arrayd/internal/testing/testdb"
	"arrayd/storage"
)

func ExampleTransaction() {
	dir, err := os.MkdirTemp("", "arrays")
	check(err)
	defer os.RemoveAll(dir)
	db, err := storage.Open(dir, storage.Options{})
	check(err)
	defer db.Close()
	engine, ctx := afl.Open(db, afl.Options{}), context.Background()

	attempt := func() error {
		tx := engine.Begin(afl.Serializable)
		defer tx.Rollback()
		for _, statement := range []string{"store(build(<v:int64>[i=0:9], i), A)", "store(filter(A, v > 4), B)"} {
			if _, err := tx.Run(ctx, statement); err != nil {
				return err
			}
		}
		fmt.Println(len(tx.Arrays()), "arrays within, and", len(engine.Arrays()), "outside")
		return tx.Commit(ctx)
	}
	for {
		err := attempt()
		if failure, ok := errors.AsType[*afl.Error](err); !ok || failure.Code != "40001" {
			check(err)
			break
		}
	}
	fmt.Println(len(engine.Arrays()), "after the commit")
	// Output:
	// 2 arrays within, and 0 outside
	// 2 after the commit
}

// within returns db with its statements in a transaction.
func within(db *testdb.DB, tx *afl.Transaction) *testdb.DB {
	inside := *db
	inside.Engine = tx.Engine
	return &inside
}

func TestATransactionGoesOnAfterAnErrorAndNotAfterItsEnd(t *testing.T) {
	db := testdb.Open(t, testdb.Config{})
	db.Must("store(build(<v:int64>[i=0:9], 1), A)")
	fill, err := db.Prepare("store(build(A, 6 / $1), A)", []array.Type{array.Int64})
	check(err)
	tx := db.Begin(afl.RepeatableRead)
	run := func(divisor int64) error {
		_, err := tx.Statement(fill).Run(t.Context(), []array.Value{{Type: array.Int64, Int: divisor}})
		return err
	}
	check(run(3))
	rollBack := tx.Savepoint()
	check(run(2))
	rollBack()
	if err := run(0); sqlerr.Code(err) != sqlerr.DivisionByZero {
		t.Errorf("got %v", err)
	}
	unread, err := tx.Run(t.Context(), "op_sum(A, v)")
	check(err)
	check(tx.Commit(t.Context()))
	seen, err := testdb.Read(unread)
	if got := fmt.Sprint(seen.Rows, err, db.Must("op_sum(A@2, v)").Rows); got != "[[0 20]] <nil> [[0 20]]" {
		t.Errorf("got %s", got)
	}
	for _, err := range []error{run(1), tx.Commit(t.Context())} {
		if sqlerr.Code(err) != sqlerr.NotInTransaction {
			t.Errorf("after the end got %v", err)
		}
	}
}

func TestLargeWritesInATransactionKeepToTheBudget(t *testing.T) {
	const memory = 16 << 20
	db := testdb.Open(t, testdb.Config{Memory: memory, Threads: 2})
	tx := db.Begin(afl.Serializable)
	for i := range 8 {
		within(db, tx).Must(fmt.Sprintf("store(build(<v:int64>[i=0:499999], random() * random()), A%d)", i))
		if held := (*store.DB)(db.Storage).Budget().Used(); held > memory/8 {
			t.Fatalf("after %d writes the transaction holds %d bytes", i+1, held)
		}
	}
	check(tx.Commit(t.Context()))
	if got := strings.Join(db.Must("op_count(join(A0, A7))").Rows[0], "|"); got != "0|500000" {
		t.Errorf("got %s", got)
	}
}
