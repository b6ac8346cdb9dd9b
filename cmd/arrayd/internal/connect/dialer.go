package connect

import (
	"context"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
)

// Dialer opens any number of connections to one database, and never asks for a password.
// Its methods may be called concurrently.
type Dialer struct{ config *pgconn.Config }

// Dialer returns the means to connect as c did. It may be used until c is closed.
func (c *Conn) Dialer() Dialer { return Dialer{c.config} }

// PipeDialer returns the means to reach a server in this process. Each connection is a pipe in memory,
// whose other end is given to serve. No PG variable and no file of passwords has any effect on it.
func PipeDialer(user string, serve func(net.Conn)) (Dialer, error) {
	config, err := pgconn.ParseConfig("sslmode=disable")
	if err != nil {
		return Dialer{}, err
	}
	config.User, config.Password, config.RequireAuth = user, "", ""
	config.RuntimeParams = map[string]string{}
	config.BuildContextWatcherHandler = cancelOnServer
	usePipes(config, serve)
	return Dialer{config}, nil
}

func usePipes(config *pgconn.Config, serve func(net.Conn)) {
	config.Host, config.TLSConfig, config.Fallbacks = DefaultHost, nil, nil
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		client, served := net.Pipe()
		go serve(served)
		return client, nil
	}
}

// cancelOnServer makes the end of a call's context cancel its statement, and not close the connection.
func cancelOnServer(conn *pgconn.PgConn) ctxwatch.Handler {
	return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelPatience}
}

// User returns the name under which d connects.
func (d Dialer) User() string { return d.config.User }

// As returns a dialer for an account. Its connections fail unless the server checks the password,
// so that no password passes for right with a server that trusts everybody.
func (d Dialer) As(user, password string) Dialer {
	config := d.config.Copy()
	config.User, config.Password, config.RequireAuth = user, password, "scram-sha-256"
	return Dialer{config}
}

// ReadOnly returns a dialer whose connections refuse statements that write.
func (d Dialer) ReadOnly() Dialer {
	config := d.config.Copy()
	config.RuntimeParams["default_transaction_read_only"] = "on"
	return Dialer{config}
}

// Dial connects. The text of each of the server's notices is given to notify.
func (d Dialer) Dial(ctx context.Context, notify func(string)) (*Conn, error) {
	config := d.config.Copy()
	config.OnNotice = unlessMuted(func(_, text string) { notify(text) })
	conn, err := connectPrepared(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Conn{PgConn: conn, config: config}, nil
}
