package session

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/xdg-go/scram"

	"arrayd/internal/account"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
	"arrayd/storage"
)

// The SQLSTATEs with which a client is refused.
const (
	NotAuthorized = "28000"
	BadPassword   = "28P01"
)

// Options configures a [Manager].
type Options struct {
	// AllowPlaintext admits clients from the network that do not encrypt.
	AllowPlaintext bool
	// Files is the directory under which backups may be written. Without one they are refused.
	Files string
}

// Manager opens the sessions of one database. All front ends must share it, so that a change of accounts
// through one reaches the sessions of the others. Its methods may be called concurrently.
type Manager struct {
	db       *storage.DB
	accounts *account.Book
	options  Options

	mu       sync.Mutex
	sessions map[*Session]bool
}

// NewManager returns the manager of db's sessions.
func NewManager(db *storage.DB, options Options) *Manager {
	m := &Manager{db: db, accounts: account.NewBook((*store.DB)(db)), options: options, sessions: map[*Session]bool{}}
	m.accounts.OnFollowedChange(func() { m.endRevoked(nil) })
	return m
}

// HasAccounts reports whether clients need a password.
func (m *Manager) HasAccounts() (bool, error) {
	roster, err := m.accounts.Roster()
	return err == nil && len(roster.Accounts) > 0, err
}

// Request is what a front end knows of a client that wants a session.
type Request struct {
	User      string
	Origin    Origin
	Encrypted bool
	// Prove is called if the client needs a password. It leads the client through the conversation,
	// and returns an error only if they could not talk. A wrong password just leaves the conversation invalid.
	Prove func(*scram.ServerConversation) error
	// End is called, from any goroutine, if another session takes this one's rights away.
	// It must stop what the session is running, and must not block.
	End func(cause error)
	// Log, if set, records what the session does as an admin.
	Log *slog.Logger
}

// Open authenticates a client. The caller must close the session.
func (m *Manager) Open(request Request) (*Session, error) {
	who, err := m.authenticate(request)
	if err != nil {
		return nil, err
	}
	s := &Session{manager: m, origin: request.Origin, end: request.End, log: cmp.Or(request.Log, slog.New(slog.DiscardHandler))}
	s.identity.Store(who)
	m.mu.Lock()
	m.sessions[s] = true
	m.mu.Unlock()
	// The accounts may have changed during the proof. Any later change will find the session in the list.
	if err := s.Refresh(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (m *Manager) authenticate(request Request) (*identity, error) {
	roster, err := m.accounts.Roster()
	switch {
	case err != nil:
		return nil, err
	case request.Origin == Network && len(roster.Accounts) == 0:
		return nil, sqlerr.New(NotAuthorized, "the server has no accounts, so it takes no connections at this address").
			WithHint(`Stop it, and add one with "arrayd user add --data DIR".`)
	case request.Origin == Network && !request.Encrypted && !m.options.AllowPlaintext:
		return nil, sqlerr.New(NotAuthorized, "the server takes only TLS connections at this address").
			WithHint("Connect with sslmode=require, or better sslmode=verify-full.")
	case request.Origin == InProcess || len(roster.Accounts) == 0:
		return &identity{user: request.User}, nil
	}
	conversation, err := roster.Challenge(request.User)
	if err != nil {
		return nil, err
	}
	if err := request.Prove(conversation); err != nil {
		return nil, err
	}
	if !conversation.Valid() {
		return nil, sqlerr.New(BadPassword, "password authentication failed for user %q", request.User)
	}
	return &identity{user: request.User, accountID: roster.Accounts[request.User].ID}, nil
}

// endRevoked ends the sessions that a change of accounts has left without rights. It spares the one
// that made the change, which has yet to hear the answer to its statement.
func (m *Manager) endRevoked(spared *Session) {
	// The sessions are listed before the accounts are read, so that none has an account that is newer than those.
	m.mu.Lock()
	sessions := slices.Collect(maps.Keys(m.sessions))
	m.mu.Unlock()
	roster, err := m.accounts.Roster()
	if err != nil {
		return // Each session meets this error itself, at its next Refresh.
	}
	for _, s := range sessions {
		if _, err := s.roleIn(roster); err != nil && s != spared {
			s.end(err)
		}
	}
}
