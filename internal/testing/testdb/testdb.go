// Package testdb gives tests an engine on a database of their own, and results as text.
package testdb

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"arrayd/afl"
	"arrayd/chunk"
	"arrayd/internal/brokers"
	"arrayd/internal/budget"
	"arrayd/internal/cluster/tasks"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/lex"
	"arrayd/internal/storage/store"
	"arrayd/storage"
)

// Config is the settings that must change no result. Zero is the default of each.
type Config struct {
	Threads int
	Memory  int64
	// BlockCells makes blocks, chunks and parts small.
	BlockCells int
	// KafkaBroker is the one that streams may read from.
	KafkaBroker   string
	KafkaSecurity brokers.Security
	// TaskCells, if set, has a [Cluster] run all that it can, in tasks of at least so many cells.
	TaskCells int64
	// Slots is what that cluster claims to have. The default is 2, and a negative number means none.
	Slots int
	// Disk holds the database; by default memory does.
	Disk vfs.FS
}

// Configs covers one thread and several, with and without spilling, in few blocks and many.
var Configs = []Config{{Threads: 1}, {Threads: 3, BlockCells: 2}, {Threads: 2, BlockCells: 5, Memory: 1}}

// RandomConfig draws settings.
func RandomConfig(rng *rand.Rand) Config {
	return Config{
		Threads:    1 + rng.IntN(4),
		Memory:     []int64{1, 64 << 10, 0}[rng.IntN(3)],
		BlockCells: []int{1 + rng.IntN(8), 64, 0}[rng.IntN(3)],
	}
}

func (c Config) String() string {
	text := fmt.Sprintf("threads=%d,memory=%d,block=%d", c.Threads, c.Memory, c.BlockCells)
	if c.TaskCells > 0 {
		text += fmt.Sprint(",task=", c.TaskCells)
	}
	return text
}

// DB is an engine that fails its test when a statement fails.
type DB struct {
	*afl.Engine
	Storage *storage.DB
	// Files is the directory for input, load and save.
	Files string
	// Cluster is nil unless the config asks for one. Client runs the statements of [DB.Try].
	Cluster *Cluster
	Client  afl.Client

	t testing.TB
}

// Open returns an empty database that lives in memory until the test ends.
// Then it checks that every statement gave its memory back.
func Open(t testing.TB, config Config) *DB {
	t.Helper()
	memory := budget.New(cmp.Or(config.Memory, 1<<30))
	stored := store.Options{FS: cmp.Or[vfs.FS](config.Disk, vfs.NewMem()), Budget: memory, CacheBytes: 8 << 20, BlockCells: config.BlockCells}
	var cluster *Cluster
	if config.TaskCells > 0 {
		cluster = &Cluster{Bucket: t.TempDir()}
		stored.Bucket = (&url.URL{Scheme: "file", Path: cluster.Bucket}).String()
	}
	inner, err := store.Open(t.TempDir(), stored)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(inner.TempDir(), 0o700); err != nil { // spill files are always real
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := inner.Close(); err != nil {
			t.Error(err)
		}
		if held := memory.Used(); held != 0 {
			t.Errorf("%d bytes of the budget were not given back", held)
		}
	})
	db := &DB{Storage: (*storage.DB)(inner), Files: t.TempDir(), Client: afl.Client{Admin: true}, t: t}
	options := afl.Options{Threads: config.Threads, Files: db.Files, KafkaBrokers: strings.Fields(config.KafkaBroker), KafkaSecurity: config.KafkaSecurity}
	if cluster != nil {
		db.Cluster, db.Client.Engine = cluster, tasks.OnCluster
		options.Cluster = &tasks.Cluster{
			Runner: db.Cluster, Slots: func() int { return max(cmp.Or(config.Slots, clusterSlots), 0) }, TaskMemory: config.Memory, TaskCells: config.TaskCells,
		}
	}
	db.Engine = afl.Open(db.Storage, options)
	return db
}

// Table is a result as a Postgres client shows it, with NULL for a null.
type Table struct {
	Names   []string
	Rows    [][]string
	Notices []string
}

// Try runs statements, and returns the result of the last.
func (db *DB) Try(script string) (table Table, err error) {
	for _, statement := range lex.Split(script) {
		result, err := db.Run(afl.WithClient(db.t.Context(), db.Client), statement.Text)
		if err != nil {
			return Table{}, err
		}
		if table, err = Read(result); err != nil {
			return Table{}, err
		}
	}
	return table, nil
}

// Must is [DB.Try] for statements that must succeed.
func (db *DB) Must(script string) Table {
	db.t.Helper()
	table, err := db.Try(script)
	if err != nil {
		db.t.Fatalf("%s\n%v", script, Describe(err))
	}
	return table
}

// Describe returns an error with its SQLSTATE and hint.
func Describe(err error) string {
	if e, ok := errors.AsType[*afl.Error](err); ok {
		return fmt.Sprintf("%s: %v\n%s", e.Code, err, e.Hint)
	}
	return fmt.Sprint(err)
}

// Read reads a result to its end and closes it.
func Read(result *afl.Result) (Table, error) {
	defer result.Close()
	var table Table
	for _, column := range result.Columns() {
		table.Names = append(table.Names, column.Name)
	}
	for {
		b, err := result.Next()
		if errors.Is(err, io.EOF) {
			table.Notices = result.Notices()
			return table, nil
		}
		if err != nil {
			return Table{}, err
		}
		for i := range b.Len {
			row := make([]string, len(table.Names))
			for c, column := range result.Columns() {
				row[c] = cell(column, &b.Cols[c], i)
			}
			table.Rows = append(table.Rows, row)
		}
	}
}

func cell(column afl.Column, v *chunk.Vector, i int) string {
	switch {
	case v.Type != column.Type:
		return strconv.Quote(fmt.Sprintf("a %s in a column of %s", v.Type, column.Type))
	case v.IsNull(i):
		return "NULL"
	case column.Labels != nil:
		return column.Labels.Text(v.Int(i))
	}
	return string(pgtext.Append(nil, v, i))
}

// Explain returns the plan of a query, with a line for each step.
func (db *DB) Explain(query string) string {
	db.t.Helper()
	var lines []string
	for _, row := range db.Must("explain(" + lex.QuoteString(query) + ")").Rows {
		lines = append(lines, row[len(row)-1])
	}
	return strings.Join(lines, "\n")
}
