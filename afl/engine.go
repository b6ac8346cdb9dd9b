// Package afl runs AFL, the array language of SciDB, on a database: text in, batches of
// cells out. It also runs PostgreSQL's SELECT and a few other SQL statements, by translating them to AFL.
//
// [Open] makes an [Engine] on a database from package storage. [Engine.Run] and [Engine.Prepare] take statements,
// and [Result.Next] gives their cells. [Engine.Insert] writes cells to an array, and [Engine.Append] rows to a stream.
// The guide is docs/embedding.md.
//
// A query reads one commit, whatever is written meanwhile. It runs on all cores within
// the database's memory budget, and its result streams. A statement that writes is atomic,
// and durable when it returns. A [Transaction] makes several statements one commit.
package afl

import (
	"cmp"
	"context"
	"runtime"
	"time"

	_ "arrayd/afl/internal/operators/general"  // registers the operators
	_ "arrayd/afl/internal/operators/genomics" // registers the operators on regions
	"arrayd/afl/internal/pipeline/activity"
	"arrayd/afl/internal/pipeline/bind"
	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/pipeline/syntax"
	"arrayd/afl/internal/stages"
	"arrayd/afl/internal/views"
	"arrayd/array"
	"arrayd/internal/brokers"
	"arrayd/internal/cluster/tasks"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
	"arrayd/storage"
)

// Error is a failure that a user can act on. Its fields are Code, the SQLSTATE; Message; Hint, which may be empty;
// and Position, the faulty byte of the statement counted from 1, or 0 if no one place is at fault.
type Error = sqlerr.Error

// KafkaSecurity says how connections to Kafka's brokers are protected. The zero value is plain text with no login.
// It has these fields:
//
//   - TLS encrypts the connections.
//   - Authorities has the certificates, in PEM, that verify the brokers. The default is the system's.
//   - Mechanism is "plain", "scram-sha-256" or "scram-sha-512", by which User logs in with SASL.
//     The password is read from the environment variable ARRAYD_KAFKA_PASSWORD.
type KafkaSecurity = brokers.Security

// Options configures an [Engine]. The zero Options is usable.
type Options struct {
	// Threads is the most goroutines that work on one statement. The default is GOMAXPROCS.
	Threads int
	// Files is the directory in which input, load and save find their files.
	// Without one they are refused.
	Files string
	// KafkaBrokers lists the only addresses, as host:port, that streams may read from and sinks write to.
	KafkaBrokers []string
	// KafkaSecurity has the settings of TLS and SASL for those brokers, as a [KafkaSecurity].
	KafkaSecurity brokers.Security
	// Cluster runs large queries on other machines. Only the arrayd command can make one.
	Cluster *tasks.Cluster
}

// Engine runs statements. Its methods may be called concurrently.
type Engine struct {
	db *store.DB
	// data is what statements read and write. It is db, or in a [Transaction] its branch.
	data   store.Database
	branch *store.Branch

	options  Options
	activity *activity.Registry
	labels   *bind.LabelCache
	views    *views.Manager
	gate     *exec.Gate
	// planner is nil without a cluster.
	planner *stages.Planner
	// places is how many statements can have buffers of a useful size at once.
	places int
}

// Workers' buffers come on top of the budget, so they shrink as statements grow in number.
// Once they would be too small to sort with, statements take turns instead.
const (
	buffersPerWorker = 8 // a pipeline may fill a few at once
	usefulBuffer     = 512 << 10
	leastPlaces      = 4
	longestWait      = time.Second // of the first in line
)

// Open returns an engine on db. The engine keeps db's continuous views current, so open only one for each database.
// It needs no closing, but close all its results before closing db.
func Open(db *storage.DB, options Options) *Engine {
	options.Threads = cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	e := &Engine{db: (*store.DB)(db), options: options, activity: new(activity.Registry), labels: new(bind.LabelCache)}
	e.data = e.db
	e.places = max(leastPlaces, int(e.db.Budget().Limit()/int64(buffersPerWorker*options.Threads*usefulBuffer)))
	e.gate = exec.NewGate(e.places, longestWait)
	e.planner = stages.NewPlanner(e.db, options.Cluster, options.Threads)
	kafka := brokers.Access{Allowed: options.KafkaBrokers, Security: options.KafkaSecurity}
	e.views = views.New(e.db, views.Options{Resources: e.resources(1), Labels: e.labels, Kafka: kafka, Planner: e.planner})
	return e
}

// Client says on whose behalf statements run.
type Client struct {
	User string
	// ReadOnly refuses every statement that changes something.
	ReadOnly bool
	// Admin may see and cancel the queries of other users.
	Admin bool
	// Engine is where statements run: "local", "cluster", or "auto", the default, for the cheaper.
	Engine string
	// Strict turns every notice of a likely mistake into an error.
	Strict bool
	// TimeZone is the zone, such as "Asia/Tokyo", in which PostgreSQL's text for a datetimetz is read
	// if it has no offset. The default is UTC.
	TimeZone string
	// LockTimeout, if set, is how long a write waits for another write of the same array before it fails.
	LockTimeout time.Duration
}

type clientKey struct{}

// WithClient returns a context under which statements run as client.
// Under any other context they run as an admin.
func WithClient(ctx context.Context, client Client) context.Context {
	return context.WithValue(store.WithLockTimeout(ctx, client.LockTimeout), clientKey{}, client)
}

func clientOf(ctx context.Context) Client {
	if client, ok := ctx.Value(clientKey{}).(Client); ok {
		return client
	}
	return Client{Admin: true}
}

func mayWrite(ctx context.Context) error {
	if client := clientOf(ctx); client.ReadOnly {
		return sqlerr.New(sqlerr.NotAllowed, "user %q may only read", client.User)
	}
	return nil
}

// environment returns the world of one statement.
func (e *Engine) environment(ctx context.Context, snapshot *store.Snapshot, notices *notice.Log) bind.Environment {
	client, derived := clientOf(ctx), e.views.At(snapshot.Committed())
	return bind.Environment{
		Snapshot: snapshot, Context: ctx, Files: e.options.Files, User: client.User, Admin: client.Admin,
		Activity: e.activity, Labels: e.labels, Derived: derived, Notices: notices, Zone: pgtext.ZoneNamed(client.TimeZone),
		DerivedCommands: e.views, Catalogue: newCatalogue(ctx, snapshot, derived),
	}
}

// newRun starts the run of a statement, and lists it.
func (e *Engine) newRun(ctx context.Context, text string) *exec.Run {
	run := exec.NewRun(ctx, e.resources(min(1+e.activity.Count(), e.places)))
	e.activity.Add(run, clientOf(ctx).User, text)
	return run
}

// resources returns what each of so many statements may use.
func (e *Engine) resources(statements int) exec.Resources {
	const least, most = 4 << 10, 64 << 20
	buffers := int64(buffersPerWorker * e.options.Threads * statements)
	return exec.Resources{
		Threads: e.options.Threads, Memory: e.db.Budget(), TempDir: e.db.TempDir(),
		Allowance: int(min(max(e.db.Budget().Limit()/buffers, least), most)),
	}
}

// ArrayInfo describes a stored array.
type ArrayInfo struct {
	Name string
	// ID stays the same for as long as the array exists.
	ID     int64
	Schema array.Schema
}

// Arrays returns the stored arrays, sorted by name.
func (e *Engine) Arrays() []ArrayInfo {
	snapshot := e.data.Snapshot()
	defer snapshot.Release()
	var arrays []ArrayInfo
	for _, table := range snapshot.Tables() {
		arrays = append(arrays, ArrayInfo{Name: table.Name, ID: table.ID, Schema: table.Schema})
	}
	return arrays
}

// Columns returns the columns of a stored array.
func (e *Engine) Columns(name string) ([]Column, error) {
	s := Statement{engine: e, parsed: parsed{afl: &syntax.Name{Name: name, At: noPlace}}}
	err := s.describe(nil)
	return s.columns, err
}

// noPlace is the offset of syntax that no statement's text holds.
const noPlace = -1
