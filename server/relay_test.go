package server

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// loginThrough logs in over a pipe, for a client whose address is only a label. It returns the SQLSTATE of a refusal.
func loginThrough(t *testing.T, relay func(net.Conn, net.Addr), client net.Addr, password string) string {
	config, err := pgconn.ParseConfig("host=127.0.0.1 user=root sslmode=disable password=" + password)
	check(t, err)
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go relay(far, client)
		return near, nil
	}
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	if err != nil {
		return code(err)
	}
	check(t, conn.Close(t.Context()))
	return "admitted"
}

func TestRelayedClientsMeetTheSameRules(t *testing.T) {
	everywhere, faraway := exposed{}.Addr(), &net.TCPAddr{IP: net.IPv4(192, 0, 2, 7), Port: 5000}
	plain := start(t, Options{})
	_, err := plain.Relay(everywhere)
	contains(t, err.Error(), "no accounts")
	plain.connect().addUser("root", "admin")
	_, err = plain.Relay(everywhere)
	contains(t, err.Error(), "needs TLS")

	config, _ := selfSigned(t)
	secure := start(t, Options{TLS: config})
	secure.connect().addUser("root", "admin")
	relay, err := secure.Relay(everywhere)
	check(t, err)
	equal(t, "the right password", loginThrough(t, relay, faraway, "secret-root"), "admitted")
	equal(t, "a wrong one", loginThrough(t, relay, faraway, "wrong"), "28P01")
	contains(t, secure.log.String(), "client=192.0.2.7:5000")
	secure.login("root").must("DROP USER root")
	equal(t, "after the last account went", loginThrough(t, relay, faraway, "secret-root"), "28000")
}

func TestShowStatus(t *testing.T) {
	f := start(t, Options{Version: "v9", MaxConnections: 7})
	f.connect().addUser("root", "admin")
	f.login("root").addUser("reader", "read")
	results, err := f.login("reader").PgConn().Exec(t.Context(), "SHOW STATUS").ReadAll()
	check(t, err)
	for i, field := range results[0].FieldDescriptions {
		got := string(results[0].Rows[0][i])
		if want, isKnown := map[string]string{"version": "v9", "role": "read", "max_connections": "7"}[field.Name]; isKnown {
			equal(t, field.Name, got, want)
		} else if field.Name != "uptime_seconds" && (got == "0" || strings.HasPrefix(got, "-")) {
			t.Errorf("%s is %s", field.Name, got)
		}
	}
}
