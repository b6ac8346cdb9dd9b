package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/storage/pack"
)

// What the keys of a log's checkpoints and lists of garbage start with.
const (
	HistoryPrefix = "checkpoints/"
	garbagePrefix = "garbage/"
)

// checkpointsKept is about how many checkpoints span the retention. A rebuild replays the log from the one before its time.
const checkpointsKept = 24

// history is what the primary remembers of the bucket's past between rounds of upkeep.
type history struct {
	// saved is the position of the last checkpoint that this process wrote, and savedCommit the database's count of commits then.
	saved       commitlog.Position
	savedCommit uint64
	// trimmed is the number up to which this process has deleted all that it may.
	trimmed uint64
	trimmer commitlog.Trimmer
	// condemned is the packs in each list of garbage, by its key.
	condemned map[string][]string
}

// checkpoint is one of a log's checkpoints.
type checkpoint struct {
	bucket.Numbered
	time time.Time
}

// listHistory returns a log's checkpoints, oldest first, and the unfinished ones that a later one has overtaken.
func listHistory(ctx context.Context, b *bucket.Bucket) (checkpoints []checkpoint, abandoned []string, err error) {
	objects, err := b.ListNumbered(ctx, HistoryPrefix)
	var unfinished []string
	for _, object := range objects {
		if object.IsUnfinished() {
			unfinished = append(unfinished, object.Key)
		} else if nanoseconds, err := strconv.ParseInt(strings.TrimPrefix(object.Suffix, "-"), 10, 64); err == nil {
			checkpoints = append(checkpoints, checkpoint{object, time.Unix(0, nanoseconds)})
			abandoned, unfinished = append(abandoned, unfinished...), nil
		}
	}
	return checkpoints, abandoned, err
}

// renewCheckpoint adds a checkpoint if there have been commits since the last. The log of an idle database grows too, and
// gets one now and then. A deposed primary's checkpoint does no harm, since it is of commits that are in the log.
func (r *Replica) renewCheckpoint(ctx context.Context) error {
	const mostIdleObjects = 1024
	h, at := &r.history, r.Position()
	isRecent := at.Number-h.saved.Number < mostIdleObjects && time.Duration(at.Time-h.saved.Time) < at.Retention/checkpointsKept
	if isRecent && h.savedCommit == r.db.LastCommit() {
		return nil
	}
	catalogue, err := r.db.Catalogue()
	if err != nil {
		return err
	}
	if catalogue == nil {
		return sqlerr.New(sqlerr.Internal, "a database with a log has a large segment outside its bucket")
	}
	defer catalogue.Entries.Close()
	at = catalogue.Position
	key := fmt.Sprint(bucket.NumberedKey(HistoryPrefix, at.Number), "-", at.Time)
	err = r.bucket.WriteDurably(ctx, key, func(w io.Writer) error { return writeCheckpoint(w, time.Unix(0, at.Time), catalogue.Entries) })
	if err == nil {
		h.saved, h.savedCommit = at, catalogue.Commit
	}
	return err
}

func (r *Replica) verifyCheckpoint(ctx context.Context) error {
	newest, err := r.chooseCheckpoint(ctx, 0)
	if err == nil {
		err = verifyCheckpoint(ctx, r.bucket, newest.Key)
	}
	if errors.Is(err, sqlerr.ErrCorrupt) {
		r.history.saved = commitlog.Position{}
	}
	return err
}

// collect condemns the packs that have become garbage.
func (r *Replica) collect(ctx context.Context, grace time.Duration) error {
	if err := r.db.Writable(); err != nil {
		return err
	}
	return errors.Join(r.deleteSoleCheckpoints(ctx), r.sweep(ctx, grace))
}

// trimHistory deletes what lies before the retention and before all that followers read. Without a log there is no history.
func (r *Remote) trimHistory(ctx context.Context) error {
	if r.replica == nil {
		return nil
	}
	return r.inUpkeep(ctx, func() error { return r.replica.expire(ctx) })
}

func (r *Replica) expire(ctx context.Context) error {
	if err := r.db.Writable(); err != nil {
		return err
	}
	floor, err := r.raiseFloor(ctx)
	if err != nil || floor <= r.history.trimmed {
		return err
	}
	// A follower that has registered since they were last read may not have seen this floor.
	followers, _, err := r.followers.read(ctx, r.bucket)
	if err != nil {
		return err
	}
	return r.trim(ctx, min(floor, oldestRead(followers)))
}

// deleteSoleCheckpoints deletes the checkpoint from before the log began. An earlier arrayd could rebuild from it, and would then
// take all later packs for garbage.
func (r *Replica) deleteSoleCheckpoints(ctx context.Context) error {
	_, keys, err := listCheckpoints(ctx, r.bucket)
	return errors.Join(err, r.bucket.DeleteAll(ctx, keys))
}

// sweep deletes at once only what no commit ever named. A pack may be part of the past, so it goes into a list
// with the log's present position, and is deleted when the floor gets there.
func (r *Replica) sweep(ctx context.Context, grace time.Duration) error {
	return r.sweepIfDue(ctx, grace, nil, func(ctx context.Context, garbage []string) error {
		if _, err := r.readCondemned(ctx); err != nil {
			return err
		}
		listed := map[string]bool{}
		for _, packs := range r.history.condemned {
			for _, key := range packs {
				listed[key] = true
			}
		}
		var packs, scratch []string
		for _, key := range garbage {
			if !isPack(key) {
				scratch = append(scratch, key)
			} else if !listed[key] {
				packs = append(packs, key)
			}
		}
		return errors.Join(r.condemn(ctx, packs), r.bucket.DeleteAll(ctx, scratch))
	})
}

// isPack reports whether a key is that of a finished pack.
func isPack(listed string) bool {
	key, _, ours := parseKey(listed)
	return ours && key == listed && strings.HasPrefix(key, pack.Prefix)
}

func (r *Replica) condemn(ctx context.Context, packs []string) error {
	if len(packs) == 0 {
		return nil
	}
	key := bucket.NumberedKey(garbagePrefix, r.Position().Number) + "-" + rand.Text()
	return r.bucket.PutDurably(ctx, key, fmt.Appendln(nil, strings.Join(packs, "\n")))
}

// readCondemned returns the lists of garbage, and brings [history.condemned] up to date with them.
func (r *Replica) readCondemned(ctx context.Context) ([]bucket.Numbered, error) {
	lists, err := r.bucket.ListNumbered(ctx, garbagePrefix)
	if err != nil {
		return nil, err
	}
	condemned := map[string][]string{}
	for _, list := range lists {
		packs, isKnown := r.history.condemned[list.Key]
		if !isKnown && !list.IsUnfinished() {
			text, err := r.bucket.Get(ctx, list.Key)
			if err != nil {
				return nil, err
			}
			packs = slices.DeleteFunc(strings.Fields(string(text)), func(key string) bool { return !isPack(key) })
		}
		condemned[list.Key] = packs
	}
	r.history.condemned = condemned
	return lists, nil
}

// raiseFloor moves the floor up to the latest checkpoint that is older than both the retention and all that followers read,
// deletes the checkpoints that are not worth keeping, and returns the floor.
func (r *Replica) raiseFloor(ctx context.Context) (uint64, error) {
	checkpoints, unwanted, err := listHistory(ctx, r.bucket)
	if err != nil {
		return 0, err
	}
	followers, expired, err := r.followers.read(ctx, r.bucket)
	if err != nil {
		return 0, err
	}
	floor, err := commitlog.Floor(ctx, r.bucket)
	if err != nil {
		return 0, err
	}
	if err := r.confirm(ctx); err != nil {
		return 0, err
	}
	retention, raised := r.Position().Retention, floor
	for _, c := range checkpoints {
		if time.Since(c.time) >= retention && c.Number <= oldestRead(followers) {
			raised = max(raised, c.Number)
		}
	}
	if raised > floor {
		if err := commitlog.RaiseFloor(ctx, r.bucket, raised); err != nil {
			return 0, err
		}
	}
	// A follower that reads as of before the floor may be restoring any checkpoint.
	if oldestRead(followers) >= max(raised, 1) {
		unwanted = append(unwanted, surplusCheckpoints(checkpoints, raised, retention/checkpointsKept)...)
	}
	return raised, r.bucket.DeleteAll(ctx, append(unwanted, expired...))
}

// surplusCheckpoints returns the keys of the checkpoints that lie below the floor, or follow another too closely. It spares the
// two newest, one of which a new follower may have chosen a moment ago.
func surplusCheckpoints(checkpoints []checkpoint, floor uint64, spacing time.Duration) (keys []string) {
	var lastKept time.Time
	for i, c := range checkpoints {
		if c.Number < floor || c.time.Sub(lastKept) < spacing && i < len(checkpoints)-2 {
			keys = append(keys, c.Key)
		} else {
			lastKept = c.time
		}
	}
	return keys
}

// trim deletes the log's objects up to a number, and the packs that were garbage by then.
func (r *Replica) trim(ctx context.Context, through uint64) error {
	h := &r.history
	lists, err := r.readCondemned(ctx)
	if err != nil {
		return err
	}
	var packs, spent []string
	for _, list := range lists {
		if list.Number <= through {
			packs, spent = append(packs, h.condemned[list.Key]...), append(spent, list.Key)
		}
	}
	if err := r.confirm(ctx); err != nil {
		return err
	}
	// A standby that has taken over may have a query left that reads a pack which its predecessor condemned.
	// Such a pack loses its place in the list, and is found again later.
	if err := r.bucket.DeleteAll(ctx, slices.DeleteFunc(packs, r.db.Packs().IsHeld)); err != nil {
		return err
	}
	if err := errors.Join(r.bucket.DeleteAll(ctx, spent), h.trimmer.Trim(ctx, r.bucket, r.Position(), through)); err != nil {
		return err
	}
	h.trimmed = through
	return nil
}
