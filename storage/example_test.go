package storage_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"arrayd/storage"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// This makes a database, backs it up while it is open, and verifies the copy.
func Example() {
	dir, err := os.MkdirTemp("", "arrayd-example")
	must(err)
	defer os.RemoveAll(dir)

	db, err := storage.Open(filepath.Join(dir, "data"), storage.Options{})
	must(err)
	defer db.Close()
	must(db.Backup(filepath.Join(dir, "backup")))

	backup, err := storage.Open(filepath.Join(dir, "backup"), storage.Options{})
	must(err)
	defer backup.Close()
	report, err := backup.Check(context.Background())
	must(err)
	fmt.Println(report.Arrays, "arrays,", len(report.Damage), "faults")
	// Output: 0 arrays, 0 faults
}
