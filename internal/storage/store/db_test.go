package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/array"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/datadir"
)

func TestOpenRefuses(t *testing.T) {
	wantRefusal := func(dir, words string) {
		t.Helper()
		if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	dir := t.TempDir()
	db, err := Open(dir, Options{})
	check(t, err)
	wantRefusal(dir, "in use by another arrayd")
	check(t, db.Close())

	check(t, os.WriteFile(filepath.Join(dir, datadir.FormatFile), []byte("arrayd data format 4\n"), 0o600))
	wantRefusal(dir, "has data format 4, but this arrayd reads only up to format 3")
	check(t, os.WriteFile(filepath.Join(dir, datadir.FormatFile), []byte("arrayd dada format 1\n"), 0o600))
	wantRefusal(dir, "names no data format")
	check(t, os.Remove(filepath.Join(dir, datadir.FormatFile)))
	wantRefusal(dir, "not empty and is not an arrayd database")
}

func TestOpenEmptiesTempDir(t *testing.T) {
	disk := vfs.NewMem()
	db := open(t, Options{FS: disk})
	check(t, disk.MkdirAll(disk.PathJoin(db.TempDir(), "spill"), 0o700))
	check(t, db.Close())
	if names, err := disk.List(open(t, Options{FS: disk}).TempDir()); err != nil || len(names) > 0 {
		t.Errorf("got %v, %v", names, err)
	}
}

func TestCatalogueSurvivesRestart(t *testing.T) {
	schema := array.Schema{
		Dataframe: true,
		Dims:      []array.Dimension{{Name: "i\xff", Low: -5, High: 9, Overlap: 1, Chunk: 3, Labels: "L"}},
		Attrs: []array.Attribute{
			{Name: "d", Type: array.Double, NotNull: true, Default: array.Value{Type: array.Double, Float: math.Inf(-1)}},
			{Name: "b", Type: array.Binary, Compression: "zlib", Default: array.Value{Type: array.Binary, Text: "\x00\xfe"}},
			{Name: "n", Type: array.Int64, Labels: "M", Default: array.Value{Type: array.Int64, Null: 4}},
		},
	}
	options := Options{FS: vfs.NewMem()}
	db := open(t, options)
	check(t, db.Update(t.Context(), []string{"A", "B", "C"}, func(txn *Txn) error {
		txn.SetRecord("user/a", nil)
		txn.SetRecord("user/b", []byte("b"))
		txn.SetRecord("other", []byte("c"))
		return errors.Join(txn.Create("A", schema, true), writeRows(txn, "B", line, Replace, lineRows(0, 9, 0)), txn.Create("C", line, false))
	}))
	check(t, db.Update(t.Context(), []string{"B", "C"}, func(txn *Txn) error {
		txn.DeleteRecord("user/b")
		return errors.Join(txn.Remove("C"), txn.Rename("B", "C"))
	}))
	versions := latest(t, db, "C").table.Versions()
	check(t, db.Close())

	db = open(t, options)
	check(t, put(t, db, "D", line, Replace, nil))
	s := db.Snapshot()
	defer s.Release()
	var tables []string
	for _, table := range s.Tables() {
		tables = append(tables, fmt.Sprint(table.Name, table.ID, table.Temp))
	}
	if got := fmt.Sprint(tables, s.Records("user/")); got != "[A1 true C2 false D4 false] map[user/a:[]]" {
		t.Errorf("got %s", got)
	}
	if got := s.Tables()[0].Schema; !reflect.DeepEqual(got, schema) {
		t.Errorf("got %#v", got)
	}
	if got := s.Tables()[1].Versions(); len(got) != 1 || !got[0].Time.Equal(versions[0].Time) {
		t.Errorf("got %v, want %v", got, versions)
	}
	wantRows(t, db, "C", 1, lineRows(0, 9, 0))
}

func TestFailedUpdateLeavesNothing(t *testing.T) {
	db := open(t, smallSizes(nil))
	check(t, put(t, db, "A", line, Replace, lineRows(0, 9, 0)))
	before := mustDump(t, db)
	for code, fail := range map[string]func(*Txn) error{
		sqlerr.ArrayExists: func(txn *Txn) error { return txn.Rename("A", "B") },
		sqlerr.NoSuchArray: func(txn *Txn) error { return txn.RemoveVersions("A", 3) },
		sqlerr.Internal:    func(txn *Txn) error { return txn.Remove("not locked") },
		sqlerr.OutOfBounds: func(txn *Txn) error {
			_ = writeRows(txn, "A", line, Overwrite, lineRows(-1, 9, 0)) // ignoring it commits nothing
			return nil
		},
	} {
		wantCode(t, db.Update(t.Context(), []string{"A", "B"}, func(txn *Txn) error {
			txn.SetRecord("key", nil)
			check(t, writeRows(txn, "A", line, Replace, lineRows(0, 900, 1)))
			check(t, writeRows(txn, "B", line, Replace, lineRows(0, 900, 2)))
			return fail(txn)
		}), code)
		if mustDump(t, db) != before {
			t.Errorf("failure %s changed the database", code)
		}
		wantNoGarbage(t, db)
	}
}

func TestWaitingWriterCanBeCancelled(t *testing.T) {
	db := open(t, Options{})
	check(t, db.Update(t.Context(), []string{"B"}, func(*Txn) error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := db.Update(ctx, []string{"B", "A"}, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		return put(t, db, "A", line, Replace, nil) // its lock was given up
	}))
	if len(db.writers.locks) > 0 {
		t.Errorf("locks are left: %v", db.writers.locks)
	}
}

func TestUseAfterClose(t *testing.T) {
	db := open(t, Options{})
	check(t, put(t, db, "A", line, Replace, lineRows(0, 9, 0)))
	s := db.Snapshot()
	check(t, db.Close())
	_, err := readRows(s, "A", 0)
	wantCode(t, err, sqlerr.ShuttingDown)
	wantCode(t, put(t, db, "A", line, Replace, nil), sqlerr.ShuttingDown)
	s.Release()
}

// appendToBoth adds the next cell to arrays A and B in one commit, and drops their history.
func appendToBoth(t *testing.T, db *DB) error {
	return db.Update(t.Context(), []string{"B", "A"}, func(txn *Txn) error {
		record, _ := txn.Snapshot().Record("cells")
		n := int64(len(record))
		txn.SetRecord("cells", make([]byte, n+1))
		return errors.Join(
			writeRows(txn, "A", line, Overwrite, lineRows(n, n+1, 0)), txn.RemoveVersions("A", n+1),
			writeRows(txn, "B", line, Replace, lineRows(0, n+1, 0)), txn.RemoveVersions("B", n+1),
		)
	})
}

// checkBoth checks that a snapshot shows one commit of [appendToBoth].
func checkBoth(db *DB) error {
	s := db.Snapshot()
	defer s.Release()
	record, _ := s.Record("cells")
	for _, name := range []string{"A", "B"} {
		rows, err := readRows(s, name, 0)
		if err != nil || !sameRows(rows, lineRows(0, int64(len(record)), 0)) {
			return errors.Join(err, fmt.Errorf("%s has %d cells, not the %d of the record", name, len(rows), len(record)))
		}
	}
	return nil
}

func TestConcurrentUse(t *testing.T) {
	const writers, appends = 4, 50
	options := smallSizes(vfs.NewMem())
	options.ManualTidy = false
	db := open(t, options)
	check(t, appendToBoth(t, db))

	var writing, others sync.WaitGroup
	for range writers {
		writing.Go(func() {
			for range appends {
				if err := appendToBoth(t, db); err != nil {
					t.Error(err)
				}
			}
		})
	}
	ctx, stop := context.WithCancel(t.Context())
	var backups []string
	for _, work := range []func() error{
		func() error { return checkBoth(db) },
		func() error { return checkBoth(db) },
		func() error { return db.Tidy(t.Context()) },
		func() error {
			report, err := db.Check(t.Context())
			return errors.Join(append(report.Damage, err)...)
		},
		func() error {
			time.Sleep(10 * time.Millisecond)
			backups = append(backups, fmt.Sprint("/backups/", len(backups)))
			return BackUp(db, backups[len(backups)-1])
		},
	} {
		others.Go(func() {
			for ctx.Err() == nil {
				if err := work(); err != nil {
					t.Error(err)
					return
				}
				time.Sleep(time.Millisecond)
			}
		})
	}
	writing.Wait()
	stop()
	others.Wait()
	wantRows(t, db, "A", 0, lineRows(0, 1+writers*appends, 0))
	for _, dir := range backups {
		backup, err := Open(dir, options)
		check(t, err)
		check(t, errors.Join(checkBoth(backup), backup.Close()))
	}
}

func TestBackup(t *testing.T) {
	disk := vfs.NewCrashableMem()
	db := open(t, smallSizes(disk))
	for _, step := range workload(t, 2) {
		check(t, step(db))
	}
	want := mustDump(t, db)
	check(t, BackUp(db, "/backup"))
	wantCode(t, BackUp(db, "/backup"), sqlerr.BadArgument)
	check(t, put(t, db, "A", line, Replace, nil))

	backup, err := Open("/backup", smallSizes(disk.CrashClone(vfs.CrashCloneCfg{})))
	check(t, err)
	defer backup.Close()
	if mustDump(t, backup) != want {
		t.Error("the backup differs")
	}
	wantSound(t, backup)
}
