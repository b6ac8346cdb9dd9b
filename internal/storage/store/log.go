package store

import (
	"context"
	"slices"

	"arrayd/internal/chunk/codec"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/storage/remote"
)

// This file is the primary's side of a database that has a log in its bucket, and follow.go is a follower's.

// appendCommits appends the commits of a group as an object of the log holds them. Volatile changes are left out, so a
// temporary array has no cells on a follower, just as after a restart.
func appendCommits(dst []byte, group []*ticket) []byte {
	for _, t := range group {
		if t.commit == nil {
			continue
		}
		for _, c := range t.commit.changes {
			if c.volatile {
				continue
			}
			dst = appendFlag(codec.AppendSized(dst, c.key), c.value != nil)
			if c.value != nil {
				dst = codec.AppendSized(dst, c.value)
			}
		}
		dst = codec.AppendSized(dst, "")
	}
	return dst
}

// decodeCommits returns the changes of each commit in an object of the log.
func decodeCommits(data []byte) (commits [][]change, err error) {
	in := codec.NewInput(data)
	for len(in.Rest()) > 0 && in.Err() == nil {
		var changes []change
		for key := in.Sized(); len(key) > 0; key = in.Sized() {
			c := change{key: key}
			if readFlag(in) {
				c.value = slices.Clip(in.Sized())
			}
			if key[0] == recordPrefix { // the catalogue keeps the value, which must not keep the whole object
				c.value = slices.Clone(c.value)
			}
			changes = append(changes, c)
		}
		commits = append(commits, changes)
	}
	return commits, in.Err()
}

// logWriter returns the primary's end of the log, or nil on a follower and without a log.
func (db *DB) logWriter() *commitlog.Writer {
	if db.replica == nil {
		return nil
	}
	return db.replica.Writer()
}

// isDeposed reports whether the database was the primary, and is no longer.
func (db *DB) isDeposed() bool {
	w := db.logWriter()
	return w != nil && w.Err() != nil
}

// makeDurable stores a group's commits in the log, if there is one, and in Pebble.
func (db *DB) makeDurable(group []*ticket) error {
	w := db.logWriter()
	if w == nil {
		return db.writeGroup(group, nil)
	}
	at, err := w.Append(appendCommits(nil, group), db.space.lastSegment.Load())
	if err != nil {
		return err
	}
	return db.writeGroup(group, &at)
}

// Mark returns a token of the present moment, for [DB.Confirm].
func (db *DB) Mark() uint64 {
	if w := db.logWriter(); w != nil {
		return w.Mark()
	}
	return 0
}

// Confirm fails unless a primary was still the primary at some moment after a mark. What it has read since the mark then had every
// commit that any server had acknowledged before. That takes a request to the bucket, unless a commit has begun since.
// On a follower, and without a log, it does nothing.
func (db *DB) Confirm(ctx context.Context, mark uint64) error {
	if w := db.logWriter(); w != nil {
		return w.Confirm(ctx, mark)
	}
	return nil
}

// Life returns a context that ends when the database can neither lead nor follow its log any longer, and must be closed and
// opened again. Its cause says why. Without a log it never ends.
func (db *DB) Life() context.Context {
	if db.replica == nil {
		return context.Background()
	}
	return db.replica.Life()
}

// Promote returns once a standby is the primary.
func (db *DB) Promote(ctx context.Context) error {
	if db.replica == nil {
		return sqlerr.New(sqlerr.NotInState, "this server is no standby: its database has no log of commits").
			WithHint("The primary is started with --durable bucket, and a standby with --standby.")
	}
	return db.replica.Promote(ctx)
}

// Replica returns the directory's part in its bucket's log, or nil if there is no log.
func (db *DB) Replica() *remote.Replica { return db.replica }
