package streams_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"arrayd/internal/brokers"
	"arrayd/internal/testing/testenv"
)

// selfSigned returns a certificate for 127.0.0.1, and the same in PEM.
func selfSigned(t *testing.T) (tls.Certificate, string) {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
}

// startSecureBroker starts a broker that wants TLS and a login, and puts the password in the environment.
func startSecureBroker(t *testing.T, mechanism string) (b broker, security brokers.Security, password string) {
	certificate, authority := selfSigned(t)
	security, password = brokers.Security{TLS: true, Authorities: authority, Mechanism: mechanism, User: "reader"}, rand.Text()
	t.Setenv(brokers.PasswordVariable, password)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "t", "out"), kfake.TLS(&tls.Config{Certificates: []tls.Certificate{certificate}}),
		kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), security.User, password))
	check(t, err)
	t.Cleanup(cluster.Close)
	addresses := cluster.ListenAddrs()
	client, err := brokers.Access{Allowed: addresses, Security: security}.NewClient(addresses)
	check(t, err)
	t.Cleanup(client.Close)
	return broker{client, t, addresses, cluster}, security, password
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (c client) await(query, want string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		got := c.must(query)
		if strings.Contains(got, want) {
			return
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("%s gives %s; want %s", query, got, want)
		}
	}
}

func mustNotHold(t *testing.T, dir, secret string) {
	t.Helper()
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(secret)) {
			t.Errorf("the password is in %s", path)
		}
		return err
	}))
}

func TestKafkaWithTLSAndSASL(t *testing.T) {
	for _, mechanism := range brokers.Mechanisms() {
		t.Run(mechanism, func(t *testing.T) {
			b, security, password := startSecureBroker(t, mechanism)
			b.send(0, `{"ts": 1}`)
			_, stranger := selfSigned(t)
			dir := t.TempDir()
			serve := func(authority, given, want string) {
				t.Setenv(brokers.PasswordVariable, given)
				server := testenv.Serve(t, dir, "--kafka-brokers", b.addresses[0], "--kafka-tls", "--kafka-ca", writeFile(t, authority),
					"--kafka-sasl", strings.ToUpper(mechanism), "--kafka-user", security.User)
				c := connect(t, server, "root")
				c.must(strings.Replace(b.stream(""), "stream", "stream if not exists", 1))
				c.await("project(list('streams'), rows_in, error)", want)
				said := c.must("list('streams')")
				server.Stop()
				if strings.Contains(said+server.Log(), password) {
					t.Errorf("the password is in %s\n%s", said, server.Log())
				}
			}
			serve(stranger, password, "certificate signed by unknown authority")
			serve(security.Authorities, password+"?", "SASL")
			serve(security.Authorities, password, "0|1|")
			mustNotHold(t, dir, password)
		})
	}
}
