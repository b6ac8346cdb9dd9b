package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/host"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/remote"
	"arrayd/internal/wait"
)

// standbyFlags are the flags of arrayd serve that are about the log of commits in a bucket.
type standbyFlags struct {
	durable          string
	follow, standby  bool
	lease, retention time.Duration
}

func (f *standbyFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.durable, "durable", "", "acknowledge a commit once it is in the `PLACE`: directory or, from now on, bucket (default as before, at first directory)")
	flags.BoolVar(&f.follow, "follow", false, "be a read-only replica of the primary of the bucket")
	flags.BoolVar(&f.standby, "standby", false, "follow, and take over when the primary's lease runs out or on arrayd promote")
	flags.DurationVar(&f.lease, "lease", 0, "as the primary, be replaced after a silence of `TIME` (default as before, at first "+remote.DefaultLease.String()+")")
	flags.DurationVar(&f.retention, "retain", 0, "as the primary, keep `TIME` of history for arrayd rebuild --at (default as before, at first 24h)")
	cmd.MarkFlagsMutuallyExclusive("follow", "standby")
}

func (f *standbyFlags) apply(config *host.Config) error {
	switch {
	case f.durable != "" && f.durable != "directory" && f.durable != "bucket":
		return usageErrorf("--durable is %q; expected directory or bucket", f.durable)
	case f.durable == "directory" && (f.follow || f.standby):
		return usageErrorf("--follow and --standby need a bucket that has every commit, so --durable cannot be directory")
	case f.lease != 0 && f.lease < time.Second:
		return usageErrorf("--lease is %v; expected at least 1s", f.lease)
	case f.retention != 0 && f.retention < time.Second:
		return usageErrorf("--retain is %v; expected at least 1s", f.retention)
	}
	config.DurableInBucket, config.Follow, config.Standby = f.durable == "bucket", f.follow, f.standby
	config.Lease, config.Retention = f.lease, f.retention
	return nil
}

// warnIfIdle tells of flags that the database gives no effect.
func (f *standbyFlags) warnIfIdle(running *host.Host, config host.Config) {
	switch log := config.Server.Logger; {
	case running.HasLog() && f.durable == "directory":
		log.Warn("--durable directory has no effect: the bucket has a log, and keeps it")
	case !running.HasLog() && f.lease+f.retention > 0:
		log.Warn("--lease and --retain have no effect without --durable bucket")
	}
}

// openInRole opens the database. A server that finds another to be the primary becomes its standby, so the
// flags that started a primary are right for it after a takeover too.
func openInRole(config host.Config) (*host.Host, error) {
	running, err := host.Open(config)
	if !errors.Is(err, remote.ErrHasPrimary) {
		return running, err
	}
	config.Server.Logger.Warn("another server is the primary, so this one is a standby")
	config.Standby = true
	return host.Open(config)
}

// rejoin opens a database again after it was deposed or left behind. The cause may well be that the bucket cannot be reached,
// so it keeps trying. It returns no host if ctx ends first.
func rejoin(ctx context.Context, config host.Config) (*host.Host, error) {
	config.Standby = !config.Follow
	for lastTold := ""; ; {
		running, err := host.Open(config)
		if err == nil || sqlerr.Code(err) != sqlerr.IO {
			return running, err
		}
		if err.Error() != lastTold {
			lastTold = err.Error()
			config.Server.Logger.Error("cannot open the database again, and will keep trying", "error", err)
		}
		if !wait.For(ctx, time.Second) {
			return nil, nil
		}
	}
}
