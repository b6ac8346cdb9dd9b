package remote

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"arrayd/internal/chunk/codec"
	"arrayd/internal/storage/bucket"
)

const (
	followersPrefix = "followers/"
	// registrationNote is the key, under [OwnershipNote], of the name that the directory last registered under.
	registrationNote = "follower"
	// renewalsMissed is how many times a follower must fail to renew its object before it is taken for dead.
	renewalsMissed = 60
)

// follower is what a follower tells the primary.
type follower struct {
	// oldestRead is the number of the earliest object as of which it may read.
	oldestRead uint64
	// expiry is how long the primary heeds this, unless it is written again.
	expiry time.Duration
	// topics is what it wants added to commits. See [Replica.Want].
	topics []string
}

// encode never gives the same bytes twice, which is how the primary tells that the object was renewed.
func (f follower) encode() []byte {
	data := binary.AppendVarint(binary.AppendUvarint(codec.AppendSized(nil, rand.Text()), f.oldestRead), int64(f.expiry))
	for _, topic := range f.topics {
		data = codec.AppendSized(data, topic)
	}
	return data
}

// decodeFollower takes a damaged object for that of a follower which needs everything, until it is renewed or expires.
func decodeFollower(data []byte) follower {
	in := codec.NewInput(data)
	in.Sized()
	f := follower{oldestRead: uint64(in.Count(math.MaxInt)), expiry: time.Duration(in.Int())}
	for len(in.Rest()) > 0 && in.Err() == nil {
		f.topics = append(f.topics, string(in.Sized()))
	}
	if in.Err() != nil {
		return follower{expiry: renewalsMissed * defaultInterval}
	}
	return f
}

// registration is a follower's own object.
type registration struct {
	changed chan struct{}

	mu     sync.Mutex
	key    string // empty if there is none
	topics map[string]int
}

func (r *Replica) renewalInterval() time.Duration { return min(r.interval, defaultInterval) }

// register writes the follower's object under a new name, and deletes the one that the directory's last process left.
func (r *Replica) register(ctx context.Context) error {
	notes, err := r.db.ReadNotes(OwnershipNote)
	if err != nil {
		return err
	}
	if name := string(notes[registrationNote]); isRandomName(name) {
		if err := r.bucket.Delete(ctx, followersPrefix+name); err != nil {
			return err
		}
	}
	name := rand.Text()
	if err := r.db.SetNote(OwnershipNote, registrationNote, []byte(name)); err != nil {
		return err
	}
	r.registration.key = followersPrefix + name
	return r.renewRegistration(ctx)
}

func (r *Replica) renewRegistration(ctx context.Context) error {
	own := &r.registration
	own.mu.Lock()
	key, topics := own.key, slices.Sorted(maps.Keys(own.topics))
	own.mu.Unlock()
	f := follower{oldestRead: r.db.OldestRead(r.Position().Number), expiry: renewalsMissed * r.renewalInterval(), topics: topics}
	return r.bucket.Put(ctx, key, f.encode())
}

func (r *Replica) keepRegistered(ctx context.Context) {
	for ctx.Err() == nil {
		pause := r.renewalInterval()
		if err := r.renewRegistration(ctx); err != nil && ctx.Err() == nil {
			r.log.Error("cannot tell the primary what this follower reads", "error", err)
			pause = min(pause, 5*time.Second)
		}
		select {
		case <-time.After(pause):
		case <-r.registration.changed:
		case <-ctx.Done():
		}
	}
}

// deregister waits only for a moment. An object that is left expires, or goes at the directory's next start.
func (r *Replica) deregister() {
	own := &r.registration
	own.mu.Lock()
	key := own.key
	own.key = ""
	own.mu.Unlock()
	if key != "" {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = r.bucket.Delete(ctx, key)
	}
}

// Want has a topic among those that [Replica.Wanted] gives on the primary, from soon after now until stop is called.
// A topic is any text. It stands for something that the primary adds to its commits only while a follower has a use for it.
func (r *Replica) Want(topic string) (stop func()) {
	own := &r.registration
	add := func(n int) {
		own.mu.Lock()
		defer own.mu.Unlock()
		if own.topics == nil {
			own.topics = map[string]int{}
		}
		own.topics[topic] += n
		if own.topics[topic] == 0 {
			delete(own.topics, topic)
		}
		select {
		case own.changed <- struct{}{}:
		default:
		}
	}
	add(1)
	return sync.OnceFunc(func() { add(-1) })
}

// Wanted asks the bucket for the topics that followers want.
func (r *Replica) Wanted(ctx context.Context) (topics []string, err error) {
	live, _, err := r.followers.read(ctx, r.bucket)
	for _, f := range live {
		topics = append(topics, f.topics...)
	}
	return topics, err
}

// followerList is the primary's view of the followers' objects. It times their expiry by its own clock alone.
type followerList struct {
	mu   sync.Mutex
	seen map[string]sighting // by key
}

// sighting is an object's bytes, and when they were first read.
type sighting struct {
	data  string
	since time.Time
}

// read returns the followers that are alive, and the keys of those that have expired.
func (l *followerList) read(ctx context.Context, b *bucket.Bucket) (live []follower, expired []string, err error) {
	found := map[string]string{}
	err = b.List(ctx, followersPrefix, func(object bucket.Object) error {
		if !isRandomName(strings.TrimPrefix(object.Key, followersPrefix)) {
			return nil
		}
		data, err := b.Get(ctx, object.Key)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		found[object.Key] = string(data)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := map[string]sighting{}
	for key, data := range found {
		seen[key] = l.seen[key]
		if seen[key].data != data || seen[key].since.IsZero() {
			seen[key] = sighting{data, time.Now()}
		}
		if f := decodeFollower([]byte(data)); time.Since(seen[key].since) > f.expiry {
			expired = append(expired, key)
		} else {
			live = append(live, f)
		}
	}
	l.seen = seen
	return live, expired, nil
}

// oldestRead returns the number of the earliest object as of which any of some followers may read.
func oldestRead(followers []follower) uint64 {
	oldest := uint64(math.MaxUint64)
	for _, f := range followers {
		oldest = min(oldest, f.oldestRead)
	}
	return oldest
}
