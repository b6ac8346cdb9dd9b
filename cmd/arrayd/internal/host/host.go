// Package host puts a database, its engine and its server together in this process,
// for arrayd serve and for the commands that are given --data.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"arrayd/afl"
	"arrayd/internal/account"
	"arrayd/internal/brokers"
	"arrayd/internal/cluster/tasks"
	"arrayd/internal/storage/store"
	"arrayd/server"
	"arrayd/storage"
)

// MinMemory is the least that a server can be given.
const MinMemory = 64 << 20

// stopPatience is how long running statements have to notice that they are cancelled.
const stopPatience = 30 * time.Second

// Config describes a server.
type Config struct {
	Data string
	// Memory is for the whole process. The default is half of what the machine or its cgroup has.
	Memory  int64
	Threads int
	// Bucket and CheckpointInterval are as in [storage.Options]. BucketCacheBytes is none by default.
	Bucket             string
	BucketCacheBytes   int64
	CheckpointInterval time.Duration
	// These five are as in [storage.Options] too.
	DurableInBucket, Follow, Standby bool
	Lease, Retention                 time.Duration
	// KafkaBrokers and KafkaSecurity are as in [afl.Options].
	KafkaBrokers  []string
	KafkaSecurity brokers.Security
	// Cluster, if set, runs large queries. It needs a bucket.
	Cluster *tasks.Cluster
	Server  server.Options
}

// Host is a server with its open database. It listens nowhere until it is told to.
type Host struct {
	*server.Server
	db *storage.DB
}

// Open opens the database, and sets the process's memory limit.
func Open(config Config) (*Host, error) {
	if err := checkRole(config); err != nil {
		return nil, err
	}
	if config.Memory == 0 {
		all, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
		if err != nil {
			return nil, fmt.Errorf("cannot tell how much memory there is: %w", err)
		}
		config.Memory = max(int64(all/2), MinMemory)
	}
	debug.SetMemoryLimit(config.Memory)
	cache, operators := divide(config.Memory)
	db, err := storage.Open(config.Data, storage.Options{
		CacheBytes: cache, Memory: operators, Logger: config.Server.Logger,
		Bucket: config.Bucket, BucketCacheBytes: cmp.Or(config.BucketCacheBytes, -1), CheckpointInterval: config.CheckpointInterval,
		DurableInBucket: config.DurableInBucket, Follow: config.Follow, Standby: config.Standby, Lease: config.Lease, Retention: config.Retention,
	})
	if err != nil {
		return nil, err
	}
	if err := recordRole(config); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if config.Cluster != nil && (*store.DB)(db).Bucket() == nil {
		return nil, errors.Join(errors.New("--spark needs --bucket URL, since that is where tasks find the data"), db.Close())
	}
	if cluster := config.Cluster; cluster != nil && cluster.Slots != nil {
		cluster.Slots() // starts the count, so that the first query need not be planned without it
	}
	engine := afl.Open(db, afl.Options{
		Threads: config.Threads, Files: config.Server.Files, KafkaBrokers: config.KafkaBrokers, KafkaSecurity: config.KafkaSecurity, Cluster: config.Cluster,
	})
	config.Server.Version = Version()
	return &Host{Server: server.New(db, engine, config.Server), db: db}, nil
}

// divide shares out the memory. The rest is slack, for connections and for garbage
// that has not yet been collected.
func divide(memory int64) (cache, operators int64) {
	percent := memory / 100
	return 45 * percent, 35 * percent
}

// HasAccounts reports whether clients need a password.
func (h *Host) HasAccounts() (bool, error) {
	roster, err := account.NewBook((*store.DB)(h.db)).Roster()
	return err == nil && len(roster.Accounts) > 0, err
}

// HasLog reports whether the database's commits go to a log in its bucket.
func (h *Host) HasLog() bool { return (*store.DB)(h.db).Replica() != nil }

// Life is [store.DB.Life].
func (h *Host) Life() context.Context { return (*store.DB)(h.db).Life() }

// Close stops the server and closes the database.
func (h *Host) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
	defer cancel()
	if err := h.Shutdown(ctx); err != nil {
		return fmt.Errorf("statements were still running after %v; every acknowledged write is safe: %w", stopPatience, err)
	}
	return h.db.Close()
}

// Version returns the version that Go recorded in the build: a tag, or else a commit.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "devel"
}
