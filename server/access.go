package server

import (
	"fmt"
	"net"

	"github.com/jackc/pgproto3/v2"
	"github.com/xdg-go/scram"

	"arrayd/internal/account"
	"arrayd/server/internal/session"
)

// announce refuses an address that would be open to anybody, or logs who may connect.
func (s *Server) announce(address net.Addr) error {
	hasAccounts, err := s.checkAddress(address)
	log := s.options.Logger.With("address", address.String())
	switch {
	case err != nil:
		return err
	case !hasAccounts:
		log.Warn(`listening on loopback only; there are no accounts, so every connection is trusted ("arrayd user add" ends that)`)
	default:
		log.Info("listening; every connection needs a password", "tls", s.options.TLS != nil)
	}
	return nil
}

// checkAddress refuses an address that would be open to anybody.
func (s *Server) checkAddress(address net.Addr) (hasAccounts bool, err error) {
	hasAccounts, err = s.sessions.HasAccounts()
	switch {
	case err != nil || session.IsLoopback(address):
	case !hasAccounts:
		err = fmt.Errorf(`%s is not a loopback address, and there are no accounts: add one with "arrayd user add" first`, address)
	case s.options.TLS == nil && !s.options.AllowPlaintext:
		err = fmt.Errorf("%s is not a loopback address, so it needs TLS (--tls-cert and --tls-key) or --allow-plaintext", address)
	}
	return hasAccounts, err
}

// openSession finds out who the client is.
func (s *pgSession) openSession(user string) (err error) {
	s.session, err = s.server.sessions.Open(session.Request{
		User: user, Origin: s.origin, Encrypted: s.conn.Encrypted() || s.isRelayedOverTLS, Log: s.log.With("user", user),
		Prove: s.provePassword, End: func(cause error) { _ = s.conn.End(cause) },
	})
	return err
}

// refreshRole ends the connection if its session has lost its rights.
func (s *pgSession) refreshRole() error {
	if err := s.session.Refresh(); err != nil {
		return s.conn.End(err)
	}
	return nil
}

// provePassword carries a SCRAM conversation in SASL messages. It stops at a message that is wrong,
// which leaves the conversation invalid.
func (s *pgSession) provePassword(conversation *scram.ServerConversation) error {
	offer := &pgproto3.AuthenticationSASL{AuthMechanisms: []string{account.Mechanism}}
	first, err := ask[*pgproto3.SASLInitialResponse](s, offer, pgproto3.AuthTypeSASL)
	if err != nil {
		return err
	}
	challenge, wrong := conversation.Step(string(first.Data))
	if wrong != nil || first.AuthMechanism != account.Mechanism {
		return nil //nolint:nilerr // the session refuses the client, without saying what was wrong
	}
	proof, err := ask[*pgproto3.SASLResponse](s, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return err
	}
	if signature, wrong := conversation.Step(string(proof.Data)); wrong == nil && conversation.Valid() {
		s.conn.Send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	}
	return nil
}

// ask sends a step of authentication and waits for the answer.
func ask[Answer pgproto3.FrontendMessage](s *pgSession, request pgproto3.BackendMessage, authType uint32) (answer Answer, err error) {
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
