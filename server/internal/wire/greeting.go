package wire

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"io"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgproto3/v2"

	"arrayd/internal/sqlerr"
)

// The codes that open a packet, other than protocol versions.
const (
	cancelCode = 80877102
	sslCode    = 80877103
	gssCode    = 80877104
)

const (
	tlsHandshakeByte = 0x16
	alpnName         = "postgresql"
)

// Greeting is what a client opens with: a request to cancel, or else its parameters.
type Greeting struct {
	Cancel     *pgproto3.CancelRequest
	Parameters map[string]string
}

// Encrypted reports whether the connection uses TLS.
func (c *Conn) Encrypted() bool { return c.stream != c.socket }

// Greet reads the client's opening, starting TLS if it asks and config is not nil.
// After an error the connection has ended.
func (c *Conn) Greet(config *tls.Config) (Greeting, error) {
	first, err := c.await(c.ctx, 1)
	if err != nil {
		return Greeting{}, err
	}
	if first[0] == tlsHandshakeByte {
		if err := c.startDirectTLS(config); err != nil {
			return Greeting{}, err
		}
	}
	asked := map[uint32]bool{sslCode: c.Encrypted()}
	for {
		packet, err := c.readPacket()
		if err != nil {
			return Greeting{}, err
		}
		switch code := binary.BigEndian.Uint32(packet); {
		case code == cancelCode:
			cancel := new(pgproto3.CancelRequest)
			if err := cancel.Decode(packet); err != nil {
				return Greeting{}, c.lost(err) // a cancel is never answered
			}
			return Greeting{Cancel: cancel}, nil
		case code != sslCode && code != gssCode:
			return c.startup(packet)
		case asked[code]:
			return Greeting{}, c.Violation("encryption was asked for twice")
		default:
			asked[code] = true
			if err := c.answerEncryption(code, config); err != nil {
				return Greeting{}, err
			}
		}
	}
}

// readPacket returns an opening packet without its length.
func (c *Conn) readPacket() ([]byte, error) {
	header, err := c.await(c.ctx, 4)
	if err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header)
	if length < 8 || length > maxGreeting {
		return nil, c.Violation("this is not the PostgreSQL protocol: the first packet claims %d bytes", length)
	}
	packet, err := c.await(c.ctx, int(length))
	if err != nil {
		return nil, err
	}
	c.in.start += len(packet)
	return packet[4:], nil
}

func (c *Conn) answerEncryption(code uint32, config *tls.Config) error {
	if code == gssCode || config == nil {
		return c.write([]byte{'N'})
	}
	if len(c.in.unread()) > 0 { // they would pass for having come through TLS
		return c.Violation("unencrypted data followed the request for TLS")
	}
	if err := c.write([]byte{'S'}); err != nil {
		return err
	}
	_, err := c.shakeHands(c.socket, config)
	return err
}

func (c *Conn) startDirectTLS(config *tls.Config) error {
	if config == nil {
		return c.End(ErrGone) // the client could not read a message
	}
	hello := bytes.Clone(c.in.unread())
	c.in.start = c.in.end
	protocol, err := c.shakeHands(replayed{c.socket, io.MultiReader(bytes.NewReader(hello), c.socket)}, config)
	if err == nil && protocol != alpnName {
		return c.Violation("direct TLS needs the ALPN protocol %q", alpnName)
	}
	return err
}

// replayed is a socket whose first bytes were read too early.
type replayed struct {
	net.Conn
	reader io.Reader
}

func (r replayed) Read(p []byte) (int, error) { return r.reader.Read(p) }

func (c *Conn) shakeHands(socket net.Conn, config *tls.Config) (protocol string, err error) {
	config = config.Clone()
	config.NextProtos = []string{alpnName}
	stream := tls.Server(socket, config)
	c.stream = stream
	if err := stream.HandshakeContext(c.ctx); err != nil {
		return "", c.lost(err)
	}
	return stream.ConnectionState().NegotiatedProtocol, nil
}

// startup reads a StartupMessage of any version 3.x, and says that 3.0 will be spoken.
func (c *Conn) startup(packet []byte) (Greeting, error) {
	major, minor := binary.BigEndian.Uint16(packet), binary.BigEndian.Uint16(packet[2:])
	if major != 3 {
		return Greeting{}, c.End(sqlerr.New(sqlerr.Unsupported, "protocol %d.%d is not supported; the server speaks 3.0", major, minor))
	}
	binary.BigEndian.PutUint32(packet, pgproto3.ProtocolVersionNumber)
	var message pgproto3.StartupMessage
	if err := message.Decode(packet); err != nil {
		return Greeting{}, c.Violation("the start-up packet is malformed")
	}
	var extensions []string
	for _, name := range slices.Sorted(maps.Keys(message.Parameters)) {
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
			delete(message.Parameters, name)
		}
	}
	if minor > 0 || extensions != nil {
		c.out = appendNegotiation(c.out, extensions)
	}
	return Greeting{Parameters: message.Parameters}, nil
}

// appendNegotiation appends NegotiateProtocolVersion, which pgproto3 lacks.
func appendNegotiation(dst []byte, unknown []string) []byte {
	body := binary.BigEndian.AppendUint32(nil, pgproto3.ProtocolVersionNumber)
	body = binary.BigEndian.AppendUint32(body, uint32(len(unknown)))
	for _, name := range unknown {
		body = append(append(body, name...), 0)
	}
	return append(binary.BigEndian.AppendUint32(append(dst, 'v'), uint32(4+len(body))), body...)
}
