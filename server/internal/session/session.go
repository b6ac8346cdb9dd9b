// Package session knows who a client is and what the client may do, whatever protocol it speaks.
//
// A front end calls [Manager.Open] for each client, [Session.Refresh] before each statement, and
// [Session.Close] at the end. It carries the messages of a password's proof, but this package decides
// whether a proof is needed and whether it held. Administration is methods of [Session], each of which
// checks the role for itself.
//
// While the database has no account, clients on a loopback address are trusted as admins and all others
// are refused. Once it has one, every client proves a password, and the trusted sessions end. A client in
// the process that opened the database is always an admin.
package session

import (
	"log/slog"
	"sync/atomic"

	"arrayd/afl"
	"arrayd/internal/account"
	"arrayd/internal/sqlerr"
)

// Session is one authenticated client. It belongs to one goroutine, though any other may ask for its user.
type Session struct {
	manager *Manager
	origin  Origin
	log     *slog.Logger
	end     func(cause error)

	// identity is atomic because a session that changes the accounts checks all the others.
	identity atomic.Pointer[identity]
	// role is as of the last Refresh.
	role account.Role
}

// identity is who a session is. It never changes, though a session may take on another.
type identity struct {
	user string
	// accountID is empty for a session that was trusted.
	accountID string
}

// User returns the name of the session's user.
func (s *Session) User() string { return s.identity.Load().user }

// Role returns the session's role as of the last [Session.Refresh].
func (s *Session) Role() account.Role { return s.role }

// Refresh brings the session's role up to date with the accounts. If it fails, the session has lost
// its rights, and the front end must end it.
func (s *Session) Refresh() error {
	s.role = account.Read
	roster, err := s.manager.accounts.Roster()
	if err != nil {
		return err
	}
	role, err := s.roleIn(roster)
	if err == nil {
		s.role = role
	}
	return err
}

// roleIn returns what the session may do under the given accounts, or why it must end.
func (s *Session) roleIn(roster *account.Roster) (account.Role, error) {
	who := s.identity.Load()
	switch current := roster.Accounts[who.user]; {
	case s.origin == InProcess, who.accountID == "" && len(roster.Accounts) == 0:
		return account.Admin, nil
	case who.accountID == "":
		return "", sqlerr.New(NotAuthorized, "the server now has accounts: connect again with a password")
	case who.accountID != current.ID:
		return "", sqlerr.New(NotAuthorized, "user %q has been removed", who.user)
	default:
		return current.Role, nil
	}
}

// Client returns the user and the rights with which the engine must run the session's statements.
func (s *Session) Client() afl.Client {
	return afl.Client{User: s.User(), ReadOnly: s.role == account.Read, Admin: s.role == account.Admin}
}

// MayWrite fails if the session's role allows only reading.
func (s *Session) MayWrite() error {
	if s.role == account.Read {
		return sqlerr.New(sqlerr.NotAllowed, "user %q may only read", s.User())
	}
	return nil
}

// Close says that the client has gone.
func (s *Session) Close() {
	s.manager.mu.Lock()
	defer s.manager.mu.Unlock()
	delete(s.manager.sessions, s)
}
