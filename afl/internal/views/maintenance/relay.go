package maintenance

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"arrayd/afl/internal/pipeline/exec"
	"arrayd/afl/internal/views/catalogue"
	"arrayd/internal/chunk/block"
	"arrayd/internal/chunk/codec"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
	"arrayd/internal/wait"
)

// Subscriptions on a follower
//
// A follower makes no steps, and the commits that it gets have states but not the rows that went into them. Putting every
// stream's rows in the log would cost most where nobody reads them, so they are relayed only while a follower asks.
//
//  1. The follower says in the bucket which stream it wants.
//  2. The primary sees that within a second, and creates the stream's relay, which is a record.
//  3. A step takes a relay for one more reader of its stream, and overwrites it with the rows that the stream has carried.
//  4. The follower begins the subscription at a commit that has the relay, and delivers each later value of it.
//
// Since a relay is part of the database, whichever server takes over goes on with it, and no row is missed.

const (
	relayPrefix = "views/relay/"
	// relayLingers is how long a relay outlasts the last wish for it, so that a client which subscribes again finds it.
	relayLingers = 10 * time.Second
)

func relayKey(stream catalogue.Ref) string { return relayPrefix + stream.Output + "/" + stream.Name }

func relayedStream(key string) catalogue.Ref {
	output, name, _ := strings.Cut(strings.TrimPrefix(key, relayPrefix), "/")
	return catalogue.Ref{Output: output, Name: name}
}

func hasRelay(snapshot *store.Snapshot, stream catalogue.Ref) bool {
	_, exists := snapshot.Record(relayKey(stream))
	return exists
}

// relayed is the value of a relay: the rows that a stream carried in one step.
type relayed struct {
	step int64
	// bytes is the memory that the rows take. If that is more than any subscriber may be behind, they are left out.
	bytes   int
	batches []*StreamBatch
}

func (r relayed) encode() []byte {
	record := codec.AppendCount(binary.AppendVarint(nil, r.step), r.bytes)
	for _, batch := range r.batches {
		record = codec.AppendSized(record, block.AppendBatch(nil, &batch.Rows))
	}
	return record
}

func decodeRelayed(key string, record []byte) (relayed, error) {
	in := codec.NewInput(record)
	r := relayed{step: in.Int(), bytes: in.Count(mostBehind + 1)}
	for len(in.Rest()) > 0 && in.Err() == nil {
		batch := new(StreamBatch)
		if err := block.DecodeBatch(&batch.Rows, in.Sized()); err != nil {
			return r, catalogue.ErrDamaged(key, err)
		}
		r.batches = append(r.batches, batch)
	}
	if err := in.Err(); err != nil {
		return r, catalogue.ErrDamaged(key, err)
	}
	return r, nil
}

// collectRelayed keeps the rows of the present pass for the relays.
func (s *Step) collectRelayed() {
	for stream, batch := range s.pending {
		if batch == nil || batch.Rows.Len == 0 || !hasRelay(s.before.Arrays, stream) {
			continue
		}
		r := s.relayed[stream]
		r.bytes, r.batches = r.bytes+batch.Rows.Bytes(), append(r.batches, batch)
		if r.bytes > mostBehind {
			r.bytes, r.batches = mostBehind+1, nil
		}
		s.relayed[stream] = r
	}
}

func (s *Step) saveRelayed() {
	for stream, r := range s.relayed {
		r.step = s.number
		s.txn.SetRecord(relayKey(stream), r.encode())
	}
}

// relayKeeper creates the relays that followers want, and deletes the others.
type relayKeeper struct {
	m *Maintainer
	// lastWanted is when each relay was last wanted, or first seen.
	lastWanted map[string]time.Time
}

// keep leaves whatever fails to its next call.
func (k *relayKeeper) keep(ctx context.Context, c *catalogue.Catalogue) {
	var wanted []string
	if replica := k.m.db.Replica(); replica != nil && len(c.Objects) > 0 {
		var err error
		if wanted, err = replica.Wanted(ctx); err != nil {
			return
		}
	}
	snapshot := k.m.db.Snapshot()
	relays := snapshot.Records(relayPrefix)
	snapshot.Release()
	lastWanted := map[string]time.Time{}
	for _, key := range wanted {
		stream := relayedStream(key)
		if c.ByName[stream.Name] == nil || key != relayKey(stream) {
			continue
		}
		if _, exists := relays[key]; !exists && lastWanted[key].IsZero() {
			_ = k.create(ctx, c, stream)
		}
		lastWanted[key] = time.Now()
	}
	for key := range relays {
		lastWanted[key] = cmp.Or(lastWanted[key], k.lastWanted[key], time.Now())
		if time.Since(lastWanted[key]) > relayLingers {
			_, _ = k.m.Update(ctx, relayedStream(key).Name, func(s *Step) error {
				s.txn.DeleteRecord(key)
				return nil
			})
		}
	}
	k.lastWanted = lastWanted
}

func (k *relayKeeper) create(ctx context.Context, c *catalogue.Catalogue, stream catalogue.Ref) error {
	if err := k.m.CatchUp(ctx, c, stream); err != nil {
		return err
	}
	_, err := k.m.Update(ctx, stream.Name, func(s *Step) error {
		s.txn.SetRecord(relayKey(stream), relayed{step: s.number}.encode())
		return k.m.counters.save(s.txn)
	})
	return err
}

// BeginOnFollower is [Subscriber.Begin] for a database that makes no steps. It waits until the primary relays the source.
// It reports false, and does nothing, if the database is the primary or becomes so meanwhile.
func (sub *Subscriber) BeginOnFollower(r *exec.Run) (hasBegun bool, err error) {
	const lookEvery = 20 * time.Millisecond
	db := sub.m.db
	if !db.IsFollower() {
		return false, nil
	}
	r.Defer(db.Replica().Want(relayKey(sub.source)))
	for db.IsFollower() {
		db.BetweenCommits(func(latest *store.Snapshot) { hasBegun, err = sub.beginAt(latest) })
		if hasBegun || err != nil {
			return hasBegun, err
		}
		if !wait.For(r.Context(), lookEvery) {
			return false, r.Err()
		}
	}
	return false, nil
}

func (sub *Subscriber) beginAt(latest *store.Snapshot) (hasBegun bool, err error) {
	m := sub.m
	if _, err := m.At(latest).Current(sub.owner); err != nil {
		return false, err
	}
	record, isRelayed := latest.Record(relayKey(sub.source))
	// Under this lock, the first step after a takeover cannot come between the test and the joining.
	m.mu.Lock()
	defer m.mu.Unlock()
	if !isRelayed || !m.db.IsFollower() {
		return false, nil
	}
	if sub.startsWithCells {
		sub.deliver(Delivery{Step: codec.NewInput(record).Int(), Snapshot: latest.Share()})
	}
	m.subscribed = append(slices.Clip(m.subscribed), sub)
	return true, nil
}

// onFollow does for a commit of the primary's what [Step.notifySubscribers] does for one of this server's.
func (m *Maintainer) onFollow(commit store.Followed) {
	m.mu.Lock()
	subscribers := m.subscribed
	m.mu.Unlock()
	for _, key := range commit.Records {
		if strings.HasPrefix(key, relayPrefix) {
			deliverRelayed(commit, key, slices.DeleteFunc(slices.Clone(subscribers), func(sub *Subscriber) bool { return relayKey(sub.source) != key }))
		}
	}
	if !slices.Contains(commit.Records, catalogue.DefinitionsKey) {
		return
	}
	before, after := m.At(commit.Before), m.At(commit.After)
	for _, sub := range subscribers {
		if after.IsDropped(sub.owner) {
			sub.End(catalogue.ErrDropped(sub.owner.Name))
		}
	}
	for _, o := range before.Objects {
		if after.IsDropped(o) {
			m.forget(o)
		}
	}
}

func deliverRelayed(commit store.Followed, key string, subscribers []*Subscriber) {
	if len(subscribers) == 0 {
		return
	}
	record, exists := commit.After.Record(key)
	r, err := decodeRelayed(key, record)
	if !exists {
		err = sqlerr.New(sqlerr.NotInState, "the primary has stopped relaying %s to this follower", relayedStream(key).Name).WithHint("Subscribe again.")
	}
	for _, sub := range subscribers {
		switch {
		case err != nil:
			sub.End(err)
		case !sub.hasRoomFor(r.bytes):
			sub.End(sub.errFellBehind())
		case len(r.batches) > 0:
			sub.deliver(Delivery{Step: r.step, Batches: r.batches, Snapshot: sub.pinForJoins(commit.Before)})
		}
	}
}
