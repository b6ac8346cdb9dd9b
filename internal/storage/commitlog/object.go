package commitlog

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"arrayd/internal/chunk/codec"
	"arrayd/internal/storage/bucket"
	"arrayd/internal/storage/checksum"
	"arrayd/internal/storage/datadir"
	"arrayd/internal/storage/storeerr"
)

// objectPrefix starts the key of each of the log's objects.
const objectPrefix = "log/"

// Key returns the key of the object with a number.
func Key(number uint64) string { return bucket.NumberedKey(objectPrefix, number) }

// Position is a place in a log, with all that a server needs to know to go on from there. Each object starts with its own.
type Position struct {
	// Database is a random name that tells this log from any other.
	Database string
	// Number is that of the object. At 0 the log has none yet.
	Number uint64
	// Time is the writer's clock, in nanoseconds since 1970. It rises with each object.
	Time int64
	// Term is the number of the latest takeover, and PreviousTerm that of the one before, or 0.
	Term, PreviousTerm uint64
	// Holder is the token of the directory that need not wait for the lease in order to take over: the primary's
	// own, or that of the standby which it has resigned for. If it is empty, nobody need wait.
	Holder string
	// Lease is how long the log must be silent before a standby takes over, and Retention how long history is kept.
	Lease, Retention time.Duration
	// LastSegment is the highest id of a segment so far. Ids are never used again, since a follower may still be
	// reading a segment that the primary has dropped.
	LastSegment uint64
}

// isTakeover reports whether the position is that of the object which opens its term.
func (p Position) isTakeover() bool { return p.Number == p.Term }

// next returns the position after p, within the same term.
func (p Position) next() Position {
	p.Number++
	p.Time = max(time.Now().UnixNano(), p.Time+1)
	return p
}

// Append appends the stored form of the position.
func (p Position) Append(dst []byte) []byte {
	dst = codec.AppendSized(codec.AppendSized(dst, p.Database), p.Holder)
	for _, count := range []uint64{p.Number, p.Term, p.PreviousTerm, p.LastSegment} {
		dst = binary.AppendUvarint(dst, count)
	}
	for _, nanoseconds := range []int64{p.Time, int64(p.Lease), int64(p.Retention)} {
		dst = binary.AppendVarint(dst, nanoseconds)
	}
	return dst
}

// ReadPosition reads what [Position.Append] wrote.
func ReadPosition(in *codec.Input) Position {
	count := func() uint64 { return uint64(in.Count(math.MaxInt)) }
	return Position{
		Database: string(in.Sized()), Holder: string(in.Sized()),
		Number: count(), Term: count(), PreviousTerm: count(), LastSegment: count(),
		Time: in.Int(), Lease: time.Duration(in.Int()), Retention: time.Duration(in.Int()),
	}
}

// Object is one of the log's objects.
type Object struct {
	Position
	// Commits is empty for a takeover, a resignation, or an object that only renews the lease.
	Commits []byte
}

// nonceBytes of chance make sure that no two servers write the same bytes, so each knows its own object when it reads it back.
const nonceBytes = 16

func (o Object) encode() []byte {
	const roomForHead = 256
	data := fmt.Appendf(make([]byte, 0, roomForHead+len(o.Commits)), datadir.FormatLine, datadir.FormatVersion)
	data = append(o.Append(data), rand.Text()[:nonceBytes]...)
	data = append(data, o.Commits...)
	return checksum.Seal(data)
}

// Read returns the object with a number, or nil if there is none.
func Read(ctx context.Context, b *bucket.Bucket, number uint64) (*Object, error) {
	data, err := b.Get(ctx, Key(number))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	name := nameOf(b, number)
	body, err := checksum.Unseal(data)
	if err != nil {
		return nil, storeerr.Damaged(name, err)
	}
	in := codec.NewInput(body)
	if _, err := datadir.ParseFormatLine(name, string(in.Bytes(bytes.IndexByte(body, '\n')+1))); err != nil {
		return nil, err
	}
	o := &Object{Position: ReadPosition(in)}
	in.Bytes(nonceBytes)
	if o.Number != number {
		in.Fail("it has the number %d", o.Number)
	}
	if err := in.Err(); err != nil {
		return nil, storeerr.Damaged(name, err)
	}
	o.Commits = in.Rest()
	return o, nil
}

func nameOf(b *bucket.Bucket, number uint64) string { return b.String() + "/" + Key(number) }
