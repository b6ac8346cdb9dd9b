package server

import (
	"encoding/binary"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"
)

// raw is a client that sends whatever bytes it is told to.
type raw struct {
	net.Conn
	t        testing.TB
	frontend *pgproto3.Frontend
	key      pgproto3.BackendKeyData
}

func (f *fixture) dialRaw() *raw {
	conn, err := net.Dial("tcp", f.address)
	check(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close() })
	check(f.t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	return &raw{Conn: conn, t: f.t, frontend: pgproto3.NewFrontend(pgproto3.NewChunkReader(conn), conn)}
}

// connectRaw returns a client that is past the start-up.
func (f *fixture) connectRaw() *raw {
	f.t.Helper()
	r := f.dialRaw()
	r.write(startup)
	r.expect("AuthenticationOk Ready(I)")
	return r
}

const (
	startupBody   = "user\x00ann\x00\x00"
	sslRequest    = "\x00\x00\x00\x08\x04\xd2\x16\x2f"
	gssEncRequest = "\x00\x00\x00\x08\x04\xd2\x16\x30"
)

var startup = packet("\x00\x03\x00\x00" + startupBody)

// packet puts a body after its length.
func packet(body string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(4+len(body)))) + body
}

func encode(t testing.TB, messages ...pgproto3.FrontendMessage) string {
	var data []byte
	for _, message := range messages {
		var err error
		data, err = message.Encode(data)
		check(t, err)
	}
	return string(data)
}

func (r *raw) write(data string) {
	r.t.Helper()
	_, err := r.Write([]byte(data))
	check(r.t, err)
}

func (r *raw) send(messages ...pgproto3.FrontendMessage) { r.write(encode(r.t, messages...)) }

// expect reads as many messages as want names.
func (r *raw) expect(want string) {
	r.t.Helper()
	var got []string
	for len(got) < len(strings.Fields(want)) {
		message, err := r.frontend.Receive()
		if err != nil {
			got = append(got, "closed")
			if timeout, ok := err.(net.Error); ok && timeout.Timeout() { //nolint:errorlint // as the socket gave it
				got = append(got, "(timed out)")
			}
			break
		}
		if name := r.name(message); name != "" {
			got = append(got, name)
		}
	}
	if strings.Join(got, " ") != want {
		r.t.Fatalf("\n got %s\nwant %s", strings.Join(got, " "), want)
	}
}

func (r *raw) name(message pgproto3.BackendMessage) string {
	switch message := message.(type) {
	case *pgproto3.ParameterStatus:
		return ""
	case *pgproto3.BackendKeyData:
		r.key = *message
		return ""
	case *pgproto3.ErrorResponse:
		return message.Severity + "(" + message.Code + message.Routine + ")"
	case *pgproto3.ReadyForQuery:
		return fmt.Sprintf("Ready(%c)", message.TxStatus)
	case *pgproto3.DataRow:
		return fmt.Sprintf("Row(%s)", message.Values[0])
	case *pgproto3.CommandComplete:
		return strings.ReplaceAll(string(message.CommandTag), " ", "_")
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")
}

// expectBytes may be used only before expect, which reads ahead.
func (r *raw) expectBytes(want string) {
	r.t.Helper()
	got := make([]byte, len(want))
	check(r.t, binary.Read(r, binary.BigEndian, got))
	equal(r.t, "bytes", fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
}
