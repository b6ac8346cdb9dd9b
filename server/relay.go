package server

import (
	"net"

	"arrayd/server/internal/session"
)

// Relay is for a front end in this process that takes clients at an address of its own, as the web console does,
// and speaks for each of them over a pipe. It refuses the addresses that [Server.Serve] refuses. The front end must
// use TLS if the server has [Options.TLS].
//
// The function that it returns serves one pipe until it ends. The client at the given address is then asked for a
// password, and is trusted or refused, as if it had connected by itself.
func (s *Server) Relay(address net.Addr) (func(pipe net.Conn, client net.Addr), error) {
	if _, err := s.checkAddress(address); err != nil {
		return nil, err
	}
	return func(pipe net.Conn, client net.Addr) {
		s.serve(relayedConn{pipe, client, s.options.TLS != nil}, session.OriginOf(address, client))
	}, nil
}

// relayedConn is a pipe that stands for a client's connection to a front end.
type relayedConn struct {
	net.Conn
	client      net.Addr
	isEncrypted bool
}

// RemoteAddr puts the client's address in the log.
func (c relayedConn) RemoteAddr() net.Addr { return c.client }
