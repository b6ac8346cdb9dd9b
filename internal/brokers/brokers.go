// Package brokers makes every connection to Kafka, for the server and for its tasks alike. So one place holds
// both to the list of allowed brokers, and to TLS and SASL.
//
// No value here holds the password. Each process reads it from its own environment when it connects, so an
// [Access] can be logged, or sent to a task through the bucket.
package brokers

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// PasswordVariable names the environment variable that holds the password for SASL.
const PasswordVariable = "ARRAYD_KAFKA_PASSWORD"

// connectTimeout bounds the making of a connection, with its TLS handshake.
const connectTimeout = 10 * time.Second

const plainMechanism = "plain"

var mechanisms = map[string]func(user, password string) sasl.Mechanism{
	plainMechanism: func(user, password string) sasl.Mechanism {
		return plain.Auth{User: user, Pass: password}.AsMechanism()
	},
	"scram-sha-256": func(user, password string) sasl.Mechanism {
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	},
	"scram-sha-512": func(user, password string) sasl.Mechanism {
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	},
}

// Mechanisms returns the names of the SASL mechanisms.
func Mechanisms() []string { return slices.Sorted(maps.Keys(mechanisms)) }

// Security says how connections are protected. The zero Security is plain text with no login.
type Security struct {
	TLS bool
	// Authorities is the certificates, in PEM, against which brokers are verified. If it is empty the system's serve.
	Authorities string
	// Mechanism is one of [Mechanisms], by which User logs in, or empty.
	Mechanism, User string
}

// Access is the brokers that a process may connect to, and how.
type Access struct {
	// Allowed has their addresses, as host:port.
	Allowed []string
	Security
}

// Allows reports whether an address is that of an allowed broker.
func (a Access) Allows(address string) bool {
	return slices.ContainsFunc(a.Allowed, func(broker string) bool { return strings.EqualFold(broker, address) })
}

// Check returns what would keep this process from connecting to any broker. It connects to none.
func (a Access) Check() error {
	_, err := a.clientOptions()
	return err
}

// NewClient returns a client that starts from some seed brokers. It refuses any broker that is not allowed,
// even one that another broker advertises.
func (a Access) NewClient(seeds []string, more ...kgo.Opt) (*kgo.Client, error) {
	options, err := a.clientOptions()
	if err != nil {
		return nil, err
	}
	return kgo.NewClient(slices.Concat(options, more, []kgo.Opt{kgo.SeedBrokers(seeds...)})...)
}

func (a Access) clientOptions() ([]kgo.Opt, error) {
	dial, err := a.dialer()
	if err != nil {
		return nil, err
	}
	dialAllowed := func(ctx context.Context, network, address string) (net.Conn, error) {
		if !a.Allows(address) {
			return nil, fmt.Errorf("the broker %q is not in --kafka-brokers", address)
		}
		return dial(ctx, network, address)
	}
	options := []kgo.Opt{kgo.Dialer(dialAllowed), kgo.ClientID("arrayd"), kgo.DisableClientMetrics()}
	if a.Mechanism == "" {
		return options, nil
	}
	login, err := a.login()
	return append(options, kgo.SASL(login)), err
}

func (s Security) dialer() (func(ctx context.Context, network, address string) (net.Conn, error), error) {
	dialer := &net.Dialer{Timeout: connectTimeout}
	if !s.TLS {
		return dialer.DialContext, nil
	}
	config := new(tls.Config)
	if s.Authorities != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(s.Authorities)) {
			return nil, errors.New("--kafka-ca has no certificate in PEM")
		}
	}
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext, nil
}

func (a Access) login() (sasl.Mechanism, error) {
	mechanism, password := mechanisms[a.Mechanism], os.Getenv(PasswordVariable)
	switch {
	case mechanism == nil:
		return nil, fmt.Errorf("--kafka-sasl is %.60q; expected one of %s", a.Mechanism, strings.Join(Mechanisms(), ", "))
	case password == "":
		return nil, fmt.Errorf("--kafka-sasl needs the password in $%s, on the server and on any Spark executor", PasswordVariable)
	case a.Mechanism == plainMechanism && !a.TLS && slices.ContainsFunc(a.Allowed, isRemote):
		return nil, errors.New("--kafka-sasl plain sends the password as it is, so a broker on another machine needs --kafka-tls")
	}
	return mechanism(a.User, password), nil
}

func isRemote(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, err := netip.ParseAddr(host)
	return host != "localhost" && (err != nil || !ip.IsLoopback())
}
