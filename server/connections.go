package server

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/jackc/pgproto3/v2"

	"arrayd/internal/sqlerr"
)

// minArriving is the least number of connections that may be authenticating at once.
const minArriving = 128

// connectionTable knows all connections, and keeps their number within the limit.
type connectionTable struct {
	limit int

	mu sync.Mutex
	// arriving has those not yet authenticated, oldest first.
	arriving []*pgSession
	admitted map[uint32]*pgSession
	lastID   uint32
}

// arrive makes room by dropping the longest waiting, so that silent connections can keep out
// neither a new client nor a request to cancel.
func (t *connectionTable) arrive(s *pgSession) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.arriving) >= max(t.limit, minArriving) {
		_ = t.arriving[0].conn.End(sqlerr.New(tooManyConnections, "too many connections are waiting to authenticate"))
		t.arriving = slices.Delete(t.arriving, 0, 1)
	}
	t.arriving = append(t.arriving, s)
}

// admit gives an authenticated session its key for cancelling.
func (t *connectionTable) admit(s *pgSession) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.arriving = slices.DeleteFunc(t.arriving, func(other *pgSession) bool { return other == s })
	if len(t.admitted) >= t.limit {
		return sqlerr.New(tooManyConnections, "the server already has its limit of %d connections", t.limit)
	}
	for s.key.ProcessID == 0 || t.admitted[s.key.ProcessID] != nil {
		t.lastID = t.lastID%math.MaxInt32 + 1
		s.key.ProcessID = t.lastID
	}
	var secret [4]byte
	rand.Read(secret[:])
	s.key.SecretKey = binary.BigEndian.Uint32(secret[:])
	t.admitted[s.key.ProcessID] = s
	return nil
}

// count returns the number of authenticated connections.
func (t *connectionTable) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.admitted)
}

func (t *connectionTable) leave(s *pgSession) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.arriving = slices.DeleteFunc(t.arriving, func(other *pgSession) bool { return other == s })
	delete(t.admitted, s.key.ProcessID)
}

// cancel stops the statement that the session with the given key is running, if any.
func (t *connectionTable) cancel(request *pgproto3.CancelRequest) {
	t.mu.Lock()
	s := t.admitted[request.ProcessID]
	t.mu.Unlock()
	if s == nil || subtle.ConstantTimeEq(int32(s.key.SecretKey), int32(request.SecretKey)) == 0 {
		return
	}
	if p := s.running.Load(); p != nil {
		p.cancel(sqlerr.New(sqlerr.Cancelled, "the statement was cancelled at the user's request"))
	}
}
