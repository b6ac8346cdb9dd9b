package remote

import (
	"context"
	"strings"
	"time"

	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/pack"
)

// Collect deletes the garbage that is older than grace, if there may be any, and leaves the checkpoint as it is.
func (r *Remote) Collect(ctx context.Context, grace time.Duration) error {
	return r.inUpkeep(ctx, func() error { return r.custody.collect(ctx, grace) })
}

// collect deletes nothing unless the only checkpoint is one that this process wrote, nor
// after a failed commit, which the next start may find.
func (r *soleCustody) collect(ctx context.Context, grace time.Duration) error {
	if err := r.db.Writable(); err != nil || r.kept == nil {
		return err
	}
	return r.sweepIfDue(ctx, grace, r.kept.packs, r.bucket.DeleteAll)
}

// sweepIfDue passes to dispose the objects that no segment or running query needs, except some packs that are spared.
// Nothing comes to be needed again, and whatever is being written was needed before it was begun, so no reader depends
// on the grace, nor on the bucket's clock. The grace keeps a stop object for long enough that tasks see it.
//
// The bucket is listed before the custody is confirmed. So no object of a later owner's is among the garbage, however
// long this process then sleeps.
func (r *Remote) sweepIfDue(ctx context.Context, grace time.Duration, spared map[string]bool, dispose func(context.Context, []string) error) error {
	if due, released := r.sweepDue.Swap(false), r.db.Packs().TakeReleased(); !due && !released {
		return nil
	}
	garbage, more, err := r.findGarbage(ctx, grace, spared)
	if err == nil && len(garbage) > 0 {
		if err = r.ConfirmOwner(ctx); err == nil {
			err = dispose(ctx, garbage)
		}
	}
	if more || err != nil {
		r.sweepDue.Store(true)
	}
	return err
}

// findGarbage also reports whether it has left garbage for later.
func (r *Remote) findGarbage(ctx context.Context, grace time.Duration, spared map[string]bool) (garbage []string, more bool, err error) {
	for _, prefix := range []string{pack.Prefix, queriesPrefix, OwnerKey + "."} {
		err := r.bucket.List(ctx, prefix, func(object bucket.Object) error {
			key, query, ours := parseKey(object.Key)
			// The query is tested first, since its packs gain their references before it ends.
			switch {
			case !ours || r.isRunning(query) || r.db.Packs().IsHeld(key):
			case spared[key] || grace > 0 && time.Since(object.Written) < grace:
				more = true
			default:
				garbage = append(garbage, object.Key)
			}
			return nil
		})
		if err != nil {
			return nil, true, err
		}
	}
	return garbage, more, nil
}

// parseKey returns the key that a listed object has or is being written under, the query that
// wrote it, if any, and whether arrayd could have written it at all.
func parseKey(listed string) (key, query string, ours bool) {
	key, _, _ = strings.Cut(listed, ".")
	if rest, ok := strings.CutPrefix(key, queriesPrefix); ok {
		query, _, _ = strings.Cut(rest, "/")
		return key, query, isRandomName(query)
	}
	if name, ok := strings.CutPrefix(key, pack.Prefix); ok {
		if query, name, ok := strings.Cut(name, "-"); ok {
			return key, query, isRandomName(query) && isRandomName(name)
		}
		return key, "", isRandomName(name)
	}
	return key, "", strings.HasSuffix(listed, ".tmp")
}

// isRandomName reports whether crypto/rand's Text could have given a name.
func isRandomName(name string) bool {
	return len(name) >= 26 && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}
