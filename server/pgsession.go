package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgproto3/v2"

	"arrayd/internal/connection"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/sqlerr"
	"arrayd/server/internal/session"
	"arrayd/server/internal/wire"
)

// pgSession is one connection: a session, and all that the Postgres protocol keeps for it. Other goroutines
// may end it, and read key and running; the rest belongs to its own.
type pgSession struct {
	server *Server
	conn   *wire.Conn
	// ctx ends with the connection, and lets the engine describe it.
	ctx    context.Context
	log    *slog.Logger
	origin session.Origin
	key    pgproto3.BackendKeyData
	// isRelayedOverTLS is set if conn is a pipe from a front end, to which the client's own connection is encrypted.
	isRelayedOverTLS bool

	// session is nil until the client has been authenticated.
	session *session.Session

	settings    settings
	transaction *transaction // nil outside BEGIN and COMMIT
	statements  map[string]*statement
	portals     map[string]*portal
	portalsMade int
	// running is the portal that a request to cancel would stop.
	running atomic.Pointer[portal]
	// skipping is set from an error in the extended protocol to the next Sync.
	skipping bool
	lastText string
	// idle, if set, ends the connection unless a message comes first.
	idle *time.Timer
}

func newPGSession(server *Server, socket net.Conn, from session.Origin) *pgSession {
	s := &pgSession{
		server: server, origin: from,
		conn:       wire.NewConn(server.ctx, socket, server.options.StallTimeout),
		log:        server.options.Logger.With("client", socket.RemoteAddr().String()),
		statements: map[string]*statement{}, portals: map[string]*portal{},
	}
	if relayed, ok := socket.(relayedConn); ok {
		s.isRelayedOverTLS = relayed.isEncrypted
	}
	s.ctx = connection.With(s.conn.Context(), s.info)
	return s
}

// info describes the connection for SQL's functions and for pg_settings.
func (s *pgSession) info() connection.Info {
	info := connection.Info{ProcessID: int64(s.key.ProcessID)}
	for _, setting := range allSettings {
		info.Settings = append(info.Settings, connection.Setting{Name: setting.name, Value: s.show(setting)})
	}
	return info
}

func (s *pgSession) serve() {
	defer s.conn.Close()
	s.server.connections.arrive(s)
	defer s.server.connections.leave(s)
	cause := s.conn.End(s.converse())
	if s.session != nil {
		s.session.Close()
	}
	if errors.Is(cause, wire.ErrGone) {
		s.log.Debug("connection closed", "cause", cause.Error())
		return
	}
	if code := sqlerr.Code(cause); code != sqlerr.ShuttingDown {
		s.log.Warn("connection refused or ended", "sqlstate", code, "error", cause.Error())
	}
	s.sendError("FATAL", cause)
}

// converse returns the reason why the connection ends.
func (s *pgSession) converse() (err error) {
	defer s.catchPanic(&err)
	if err := s.start(); err != nil {
		return err
	}
	s.server.metrics.connections.Inc()
	defer s.server.metrics.connections.Dec()
	defer s.closeAllPortals()
	defer s.abandonTransaction()
	for {
		message, err := s.conn.Receive()
		if s.idle != nil {
			s.idle.Stop()
		}
		if err != nil {
			return err
		}
		s.handle(message)
	}
}

// start takes the connection from its first byte to its first ReadyForQuery.
func (s *pgSession) start() error {
	options := &s.server.options
	deadline := time.AfterFunc(options.AuthTimeout, func() {
		_ = s.conn.End(sqlerr.New(sqlerr.Cancelled, "authentication took longer than %v", options.AuthTimeout))
	})
	defer deadline.Stop()
	greeting, err := s.conn.Greet(options.TLS)
	if err != nil {
		return err
	}
	if greeting.Cancel != nil {
		s.server.connections.cancel(greeting.Cancel)
		return wire.ErrGone
	}
	user := greeting.Parameters["user"]
	if user == "" || pgtext.CheckString(user) != nil {
		return sqlerr.New(session.NotAuthorized, "the start-up packet names no user, or not in UTF-8")
	}
	if err := s.openSession(user); err != nil {
		return err
	}
	if err := s.settings.start(s.server.version(), s.server.options.Isolation, greeting.Parameters); err != nil {
		return err
	}
	s.noteRole()
	if err := s.server.connections.admit(s); err != nil {
		return err
	}
	s.log = s.log.With("user", user)
	s.log.Debug("connection opened", "tls", s.conn.Encrypted())
	s.conn.Admit()
	s.conn.Send(&pgproto3.AuthenticationOk{})
	s.settings.report(s.conn)
	s.conn.Send(&s.key)
	s.ready()
	return nil
}

func (s *pgSession) handle(message pgproto3.FrontendMessage) {
	switch message.(type) {
	case *pgproto3.Terminate:
		_ = s.conn.End(wire.ErrGone)
		return
	case *pgproto3.Sync:
		s.skipping = false
		s.ready()
		return
	}
	if s.skipping {
		return
	}
	s.noteRole()
	err := s.dispatch(message)
	if err != nil {
		s.noteError()
		s.report(err)
	}
	if _, simple := message.(*pgproto3.Query); simple {
		if err == nil || s.conn.Context().Err() == nil {
			s.ready()
		}
	} else if err != nil {
		s.skipping = true
		_ = s.conn.Flush() // a client that sent Flush, not Sync, is waiting
	}
}

func (s *pgSession) dispatch(message pgproto3.FrontendMessage) (err error) {
	defer s.catchPanic(&err)
	switch message := message.(type) {
	case *pgproto3.Query:
		return s.query(message.String)
	case *pgproto3.Parse:
		return s.parse(message)
	case *pgproto3.Bind:
		return s.bind(message)
	case *pgproto3.Describe:
		return s.describe(message)
	case *pgproto3.Execute:
		return s.execute(message)
	case *pgproto3.Close:
		return s.close(message)
	case *pgproto3.Flush:
		return s.conn.Flush()
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		return nil // the rest of a COPY that failed
	}
	return s.conn.Violation("an authentication message arrived after authentication")
}

// ready ends an exchange. Outside a transaction, its portals end with it.
func (s *pgSession) ready() {
	if s.transaction == nil {
		s.closeUnheldPortals()
	}
	s.settings.report(s.conn)
	s.conn.Send(&pgproto3.ReadyForQuery{TxStatus: s.status()})
	_ = s.conn.Flush()
	s.limitIdling()
}

// limitIdling starts the time that the client has for its next message.
func (s *pgSession) limitIdling() {
	limit, code := idleTimeout, idleTooLong
	if s.transaction != nil {
		limit, code = idleInTransactionTimeout, idleInTransaction
	}
	s.idle = nil
	if timeout := durationOf(s.show(limit)); timeout > 0 {
		s.idle = time.AfterFunc(timeout, func() {
			_ = s.conn.End(sqlerr.New(code, "the connection was ended: it passed the %s of %v", limit.name, timeout))
		})
	}
}
