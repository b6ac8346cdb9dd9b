package server

import (
	"fmt"
	"net"

	"github.com/jackc/pgproto3/v2"

	"arrayd/internal/account"
	"arrayd/internal/sqlerr"
)

// origin says how far a connection may have come.
type origin uint8

const (
	network origin = iota
	loopback
	inProcess
)

func originOf(listener, client net.Addr) origin {
	if isLoopback(listener) && isLoopback(client) {
		return loopback
	}
	return network
}

func isLoopback(address net.Addr) bool {
	switch address := address.(type) {
	case *net.TCPAddr:
		return address.IP.IsLoopback()
	case *net.UnixAddr:
		return true
	}
	return false
}

// announce refuses an address that would be open to anybody, or logs who may connect.
func (s *Server) announce(address net.Addr) error {
	roster, err := s.accounts.Roster()
	if err != nil {
		return err
	}
	exposed, log := !isLoopback(address), s.options.Logger.With("address", address.String())
	switch {
	case exposed && len(roster.Accounts) == 0:
		return fmt.Errorf(`%s is not a loopback address, and there are no accounts: add one with "arrayd user add" first`, address)
	case exposed && s.options.TLS == nil && !s.options.AllowPlaintext:
		return fmt.Errorf("%s is not a loopback address, so it needs TLS (--tls-cert and --tls-key) or --allow-plaintext", address)
	case len(roster.Accounts) == 0:
		log.Warn(`listening on loopback only; there are no accounts, so every connection is trusted ("arrayd user add" ends that)`)
	default:
		log.Info("listening; every connection needs a password", "tls", s.options.TLS != nil)
	}
	return nil
}

// identity is who a session is. It never changes; a session may take on another.
type identity struct {
	user string
	// accountID is empty for a session that was trusted.
	accountID string
}

// roleIn returns what the session may do under the given accounts, or why it must end.
func (s *session) roleIn(roster *account.Roster) (account.Role, error) {
	who := s.who.Load()
	switch current := roster.Accounts[who.user]; {
	case s.origin == inProcess, who.accountID == "" && len(roster.Accounts) == 0:
		return account.Admin, nil
	case who.accountID == "":
		return "", sqlerr.New(notAuthorized, "the server now has accounts: connect again with a password")
	case who.accountID != current.ID:
		return "", sqlerr.New(notAuthorized, "user %q has been removed", who.user)
	default:
		return current.Role, nil
	}
}

// refreshRole ends the session if it has lost its rights.
func (s *session) refreshRole() error {
	roster, err := s.server.accounts.Roster()
	if err == nil {
		s.role, err = s.roleIn(roster)
	}
	if err != nil {
		return s.conn.End(err)
	}
	return nil
}

// expelOthers ends the sessions that a change of accounts has left without rights, so that
// what they are running stops too. This one is left to hear the answer to its statement.
func (s *session) expelOthers() {
	sessions := s.server.sessions.all() // first, so that the roster knows all their accounts
	roster, err := s.server.accounts.Roster()
	if err != nil {
		return
	}
	for _, other := range sessions {
		if _, err := other.roleIn(roster); err != nil && other != s {
			_ = other.conn.End(err)
		}
	}
}

// authenticate finds out who the client is.
func (s *session) authenticate(user string) error {
	roster, err := s.server.accounts.Roster()
	switch {
	case err != nil:
		return err
	case s.origin == network && len(roster.Accounts) == 0:
		return sqlerr.New(notAuthorized, "the server has no accounts, so it takes no connections at this address").
			WithHint(`Stop it, and add one with "arrayd user add --data DIR".`)
	case s.origin == network && !s.conn.Encrypted() && !s.server.options.AllowPlaintext:
		return sqlerr.New(notAuthorized, "the server takes only TLS connections at this address").
			WithHint("Connect with sslmode=require, or better sslmode=verify-full.")
	case s.origin == inProcess || len(roster.Accounts) == 0:
		s.who.Store(&identity{user: user})
		return nil
	}
	if err := s.provePassword(roster, user); err != nil {
		return err
	}
	s.who.Store(&identity{user: user, accountID: roster.Accounts[user].ID})
	return nil
}

func (s *session) provePassword(roster *account.Roster, user string) error {
	refusal := sqlerr.New(badPassword, "password authentication failed for user %q", user)
	conversation, err := roster.Challenge(user)
	if err != nil {
		return err
	}
	offer := &pgproto3.AuthenticationSASL{AuthMechanisms: []string{account.Mechanism}}
	first, err := ask[*pgproto3.SASLInitialResponse](s, offer, pgproto3.AuthTypeSASL)
	if err != nil {
		return err
	}
	challenge, err := conversation.Step(string(first.Data))
	if err != nil || first.AuthMechanism != account.Mechanism {
		return refusal
	}
	proof, err := ask[*pgproto3.SASLResponse](s, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return err
	}
	signature, err := conversation.Step(string(proof.Data))
	if err != nil || !conversation.Valid() {
		return refusal
	}
	s.conn.Send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return nil
}

// ask sends a step of authentication and waits for the answer.
func ask[Answer pgproto3.FrontendMessage](s *session, request pgproto3.BackendMessage, authType uint32) (answer Answer, err error) {
	s.conn.Send(request)
	if err := s.conn.Flush(); err != nil {
		return answer, err
	}
	message, err := s.conn.ReceiveAuth(authType)
	if err != nil {
		return answer, err
	}
	answer, ok := message.(Answer)
	if !ok {
		return answer, s.conn.Violation("expected a SASL response")
	}
	return answer, nil
}
