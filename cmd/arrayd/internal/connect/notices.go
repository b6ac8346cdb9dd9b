package connect

import (
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/notice"
)

// warning is the severity under which a command prints what it notices itself.
const warning = "WARNING"

// muted is set in a connection's custom data while its notices are not wanted.
const muted = "muted"

// Notices returns the log for what the command itself notices. It prints to stderr.
func (o *Options) Notices(stderr io.Writer) *notice.Log {
	return &notice.Log{Strict: o.Strict, Show: func(n notice.Notice) { printNotice(stderr, warning, printable.Line(n.Text)) }}
}

// printNotice writes a notice as psql does.
func printNotice(out io.Writer, severity, text string) { fmt.Fprintf(out, "%s:  %s\n", severity, text) }

// Mute drops the server's notices until its result is called. It is for a command that runs a query, or a part
// of it, more than once, and would otherwise repeat the query's notices.
func (c *Conn) Mute() (unmute func()) {
	c.CustomData()[muted] = true
	return func() { delete(c.CustomData(), muted) }
}

// unlessMuted returns a handler that gives show the server's notices, with no control characters.
func unlessMuted(show func(severity, text string)) pgconn.NoticeHandler {
	return func(conn *pgconn.PgConn, n *pgconn.Notice) {
		if conn.CustomData()[muted] == nil {
			show(printable.Line(n.Severity), Describe((*pgconn.PgError)(n)))
		}
	}
}
