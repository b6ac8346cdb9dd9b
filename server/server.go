// Package server serves a database to PostgreSQL's clients, which may send AFL or SQL.
//
// Each connection has one goroutine, which runs its statements in order. A transaction at REPEATABLE READ
// or SERIALIZABLE commits as one. After a plain BEGIN, unless [Options.Isolation] says otherwise, each statement
// commits alone. Results stream, so a slow reader slows only its own query.
//
// While the database has no account, connections on a loopback address are trusted and all
// others are refused. Once it has one, every connection proves its password with SCRAM-SHA-256.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"arrayd/afl"
	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/store"
	"arrayd/server/internal/session"
	"arrayd/storage"
)

// Options configures a [Server]. The zero Options is usable.
type Options struct {
	// TLS lets clients encrypt. On an address other than loopback they must.
	TLS *tls.Config
	// AllowPlaintext accepts unencrypted connections on any address.
	AllowPlaintext bool
	// Files is the directory under which BACKUP may write. Without one it is refused.
	Files string
	// Version is arrayd's version, as clients are told it.
	Version string
	// Isolation, if set, is the level of a BEGIN that names none, in sessions that do not choose another.
	Isolation afl.Isolation

	// MaxConnections limits the authenticated connections. The default is 500.
	MaxConnections int
	// AuthTimeout limits the time from connecting to being authenticated. The default is a minute.
	AuthTimeout time.Duration
	// StallTimeout drops a client that stops reading a result, or stops sending the data of a
	// COPY, for this long. The default is ten minutes.
	StallTimeout time.Duration

	// Logger gets the server's log. By default there is none.
	Logger *slog.Logger
	// SlowQuery logs the statements that take at least this long. The default is a second.
	SlowQuery time.Duration
}

// Server serves one database. Its methods may be called concurrently.
type Server struct {
	store       *store.DB
	engine      *afl.Engine
	options     Options
	sessions    *session.Manager
	connections connectionTable
	metrics     *metrics
	started     time.Time

	// ctx ends at shutdown, and every connection's context with it.
	ctx  context.Context
	stop context.CancelCauseFunc
	// mu keeps a connection from joining served once shutdown waits for it.
	mu     sync.Mutex
	served sync.WaitGroup
}

// New returns a server of db, on which engine must have been opened.
func New(db *storage.DB, engine *afl.Engine, options Options) *Server {
	options.Version = cmp.Or(options.Version, "devel")
	options.MaxConnections = cmp.Or(options.MaxConnections, 500)
	options.AuthTimeout = cmp.Or(options.AuthTimeout, time.Minute)
	options.StallTimeout = cmp.Or(options.StallTimeout, 10*time.Minute)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.SlowQuery = cmp.Or(options.SlowQuery, time.Second)
	s := &Server{store: (*store.DB)(db), engine: engine, options: options, metrics: newMetrics(), started: time.Now()}
	if replica := s.store.Replica(); replica != nil {
		s.metrics.addLog(replica)
	}
	s.sessions = session.NewManager(db, session.Options{AllowPlaintext: options.AllowPlaintext, Files: options.Files})
	s.connections = connectionTable{limit: options.MaxConnections, admitted: map[uint32]*pgSession{}}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	return s
}

// Serve accepts connections until [Server.Shutdown], and then returns nil. It refuses at once
// an address other than loopback that lacks accounts or TLS. It closes the listener.
func (s *Server) Serve(listener net.Listener) error {
	defer listener.Close()
	if err := s.announce(listener.Addr()); err != nil {
		return err
	}
	defer context.AfterFunc(s.ctx, func() { _ = listener.Close() })()
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			go s.serve(socket, session.OriginOf(listener.Addr(), socket.RemoteAddr()))
		case s.ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // out of file descriptors, most likely, which passes
			s.options.Logger.Error("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// ServeConn serves one connection until it ends, as an admin and without a password.
// It is for a client in the process that opened the database, at the other end of a pipe.
func (s *Server) ServeConn(conn net.Conn) { s.serve(conn, session.InProcess) }

func (s *Server) serve(socket net.Conn, from session.Origin) {
	s.mu.Lock()
	open := s.ctx.Err() == nil
	if open {
		s.served.Add(1)
	}
	s.mu.Unlock()
	if !open {
		_ = socket.Close()
		return
	}
	defer s.served.Done()
	newPGSession(s, socket, from).serve()
}

// Shutdown stops listening, cancels the running statements, tells each client (57P01) and
// closes its connection. Once it has returned nil the database may be closed.
// It returns ctx's error if that ends first.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.stop(sqlerr.New(sqlerr.ShuttingDown, "the server is shutting down"))
	s.mu.Unlock()
	done := make(chan struct{})
	go func() {
		s.served.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Metrics returns a handler that gives the server's metrics in Prometheus's format.
func (s *Server) Metrics() http.Handler { return s.metrics.handler() }

// version is server_version. Drivers and psql choose their queries by the PostgreSQL in it.
func (s *Server) version() string { return "15.0 (arrayd " + s.options.Version + ")" }
