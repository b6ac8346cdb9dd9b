package spark

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"arrayd/internal/lazyregexp"
)

// TokenVariable is where Spark's own clients and server look for the token.
const TokenVariable = "SPARK_CONNECT_AUTHENTICATE_TOKEN"

const defaultPort = "15002"

// Address says where a Connect server is and how to be let in. Printing it shows no secret.
type Address struct {
	hostPort    string
	tls         bool
	user, agent string
	// headers go with every call. The token is one.
	headers map[string]string
}

var (
	headerName  = lazyregexp.New(`^[a-z0-9_.-]+$`)
	headerValue = lazyregexp.New(`^[ -~]*$`)
)

// ParseAddress reads sc://HOST[:PORT][/;NAME=VALUE...] as Spark's clients do. A token, which may
// also be in [TokenVariable], implies TLS except on loopback. Errors never quote the text.
func ParseAddress(text string) (Address, error) {
	server, parameters, _ := strings.Cut(text, ";")
	u, err := url.Parse(strings.TrimSuffix(server, "/"))
	if err != nil || u.Hostname() == "" || *u != (url.URL{Scheme: "sc", Host: u.Host}) {
		return Address{}, errors.New("expected sc://HOST:PORT, or sc://HOST:PORT/;NAME=VALUE;NAME=VALUE")
	}
	port := cmp.Or(u.Port(), defaultPort)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return Address{}, errors.New("the port must be from 1 to 65535")
	}
	a := Address{hostPort: net.JoinHostPort(u.Hostname(), port), user: "arrayd", agent: "arrayd", headers: map[string]string{}}
	if token := strings.TrimSpace(os.Getenv(TokenVariable)); token != "" {
		if err := a.set("token", token); err != nil {
			return Address{}, fmt.Errorf("%s: %w", TokenVariable, err)
		}
	}
	for i, parameter := range strings.FieldsFunc(parameters, func(r rune) bool { return r == ';' }) {
		if err := a.parseParameter(parameter); err != nil {
			return Address{}, fmt.Errorf("parameter %d: %w", i+1, err)
		}
	}
	a.tls = a.tls || a.headers["authorization"] != "" && !isLoopback(u.Hostname())
	return a, nil
}

func (a *Address) parseParameter(parameter string) error {
	name, escaped, found := strings.Cut(parameter, "=")
	value, err := url.PathUnescape(escaped)
	if name = strings.ToLower(name); !found || err != nil || !headerName().MatchString(name) {
		return errors.New("expected NAME=VALUE, with % and ; in the value written as %25 and %3B")
	}
	return a.set(name, value)
}

func (a *Address) set(name, value string) error {
	if value == "" || !headerValue().MatchString(value) {
		return errors.New("the value must be printable ASCII, and not empty")
	}
	switch name {
	case "use_ssl":
		if a.tls = strings.EqualFold(value, "true"); !a.tls && !strings.EqualFold(value, "false") {
			return errors.New("use_ssl must be true or false")
		}
	case "token":
		a.headers["authorization"] = "Bearer " + value
	case "user_id":
		a.user = value
	case "user_agent":
		a.agent = value
	case "session_id":
		return errors.New("session_id cannot be given, since arrayd opens sessions of its own")
	default:
		a.headers[name] = value
	}
	return nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

func (a Address) String() string { return "sc://" + a.hostPort }
