package server

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/afl"
	"arrayd/storage"
)

// selfSigned returns a server's configuration, and the settings of a client that verifies it.
func selfSigned(t *testing.T) (*tls.Config, string) {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	path := filepath.Join(t.TempDir(), "root.pem")
	check(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}},
		"sslmode=verify-full sslrootcert=" + path
}

func TestTLS(t *testing.T) {
	config, verify := selfSigned(t)
	f := start(t, Options{TLS: config})
	f.connect().addUser("root", "admin")
	for _, negotiation := range []string{"postgres", "direct"} {
		c := f.connect(verify, "user=root password=secret-root sslnegotiation="+negotiation)
		go func() {
			f.awaitRunning(1)
			time.Sleep(60 * time.Millisecond) // until the server reads in the background
			_ = c.PgConn().CancelRequest(t.Context())
		}()
		equal(t, negotiation, c.simple(endless), "57014")
		equal(t, negotiation, c.simple("select 1"), "1")
	}
	if _, err := start(t, Options{}).dial("sslmode=require"); err == nil {
		t.Error("a server without a certificate gave TLS")
	}
}

func TestPasswords(t *testing.T) {
	f := start(t, Options{SlowQuery: time.Nanosecond})
	c, bystander := f.connect(), f.connect()
	equal(t, "a reader first", c.simple("CREATE USER r ROLE read PASSWORD "+verifier(t, "x")), "22023")
	equal(t, "a bare password", c.simple("CREATE USER r ROLE admin PASSWORD 'hunter2'"), "22023")
	equal(t, "a misplaced password", c.simple("CREATE USER r 'hunter2'"), "42601")
	equal(t, "a mistyped statement", c.simple("CRATE USER r PASSWORD 'hunter2'"), "42601")
	c.addUser("root", "admin")
	c.addUser("rita", "read")
	equal(t, "a session that was trusted", bystander.simple("select 1"), "28000")
	equal(t, "twice", c.simple("CREATE USER rita ROLE read PASSWORD "+verifier(t, "x")), "42710")
	equal(t, "no such role", c.simple("CREATE USER x ROLE boss PASSWORD "+verifier(t, "x")), "22023")
	equal(t, "users", c.simple("SHOW USERS"), "rita|read; root|admin")
	equal(t, "the last admin", c.simple("DROP USER root"), "2BP01")

	equal(t, "one's own password", f.login("rita").simple("ALTER USER rita PASSWORD "+verifier(t, "pässword😀")), "ALTER USER")
	for settings, want := range map[string]string{
		"user=rita password=pässword😀": "", "user=rita password=secret-rita": "28P01",
		"user=root": "28P01", "user=nobody password=x": "28P01",
	} {
		_, err := f.dial(settings)
		equal(t, settings, code(err), want)
	}
	log := f.log.String()
	contains(t, log, "every connection is trusted", "account=rita", "28P01")
	if strings.Contains(log, "hunter2") || strings.Contains(log, "$4096") {
		t.Errorf("a secret is in the log:\n%s", log)
	}
}

func TestRolesAgainstStatements(t *testing.T) {
	files := t.TempDir()
	check(t, os.WriteFile(filepath.Join(files, "in.csv"), []byte("1\n"), 0o600))
	f := start(t, Options{Files: files})
	root := f.connect()
	root.addUser("root", "admin")
	roles := []string{"read", "write", "admin"}
	clients := map[string]*client{}
	for _, role := range roles {
		root.addUser(role, role)
		clients[role] = f.login(role)
	}
	root.must("store(build(<v:int64>[i=0:3], i), A)")

	// In a statement, # stands for a name that is new to each attempt and * for an array made for it.
	for least, statements := range map[int][]string{
		0: {"scan(A)", "list('arrays')", "show(A)", "explain(scan(A))", "select 1", "set statement_timeout = 0", "declare # cursor with hold for scan(A)"},
		1: {
			"create array # <v:int64>[i=0:3]", "store(scan(A), #)", "insert(scan(A), *)", "remove(*)", "rename(*, #)",
			"delete(*, v = 1)", "remove_versions(*, 1)", "save(A, '#', -2, 'csv')", "load(*, 'in.csv', -2, 'csv')",
		},
		2: {
			"SHOW USERS", "CHECK DATABASE", "BACKUP TO '#'", "CREATE USER # ROLE admin PASSWORD " + verifier(t, "x"),
			"ALTER USER root PASSWORD " + verifier(t, "x"),
		},
	} {
		for _, statement := range statements {
			for rank, role := range roles {
				c := clients[role]
				for _, run := range []func(string) string{c.simple, func(text string) string { return c.extended(text) }} {
					fresh := "n" + rand.Text()
					if strings.Contains(statement, "*") {
						root.must("store(scan(A), old_" + fresh + ")")
					}
					got := run(strings.NewReplacer("#", fresh, "*", "old_"+fresh).Replace(statement))
					if refused, failed := got == "42501", isSQLState(got); refused != (rank < least) || failed && !refused {
						t.Errorf("%s: %s gave %s", role, statement, got)
					}
				}
			}
		}
	}

	reader := clients["read"]
	equal(t, "COPY FROM", code(reader.copyIn("COPY A FROM STDIN", "0\t9\n")), "42501")
	equal(t, "COPY DATASET", code(reader.copyIn("COPY DATASET D FROM STDIN (format arrayd)", "")), "42501")
	equal(t, "EXECUTE", reader.simple("prepare p as remove(A); execute p"), "42501")
	equal(t, "BEGIN READ WRITE", reader.simple("begin read write; remove(A)"), "42501")
	equal(t, "DROP USER", clients["write"].simple("DROP USER read"), "42501")
	for _, nested := range []string{"COPY (remove(A)) TO STDOUT", "op_count(store(build(A, 0), A))", "explain(remove(A), analyze:true)"} {
		if got := reader.simple(nested); !isSQLState(got) {
			t.Errorf("%s gave %s", nested, got)
		}
	}
	equal(t, "what the reader left", reader.copyOut("COPY A(v) TO STDOUT"), "0\n1\n2\n3\n")
	equal(t, "a writer's COPY", code(clients["write"].copyIn("COPY A FROM STDIN", "0\t9\n")), "")
}

func isSQLState(shown string) bool {
	return len(shown) == 5 && (shown[0] >= '0' && shown[0] <= '9' || shown[0] == 'X') && !strings.Contains(shown, "|")
}

func TestRemovedAccountLosesItsConnections(t *testing.T) {
	f := start(t, Options{})
	root := f.connect()
	root.addUser("root", "admin")
	root.addUser("will", "write")
	idle, busy := f.login("will"), f.login("will")
	ended := make(chan string)
	go func() { ended <- busy.simple(endless) }()
	f.awaitRunning(1)
	root.must("DROP USER will")
	root.addUser("will", "write")
	equal(t, "running", <-ended, "28000")
	equal(t, "idle", idle.simple("select 1"), "28000")

	root.must("DROP USER will")
	equal(t, "oneself", root.extended("DROP USER root"), "DROP USER")
	equal(t, "afterwards", root.simple("select 1"), "28000")
	equal(t, "trust is back", f.connect().simple("select 1"), "1")
}

// exposed is a loopback listener that claims to be on every interface.
type exposed struct{ net.Listener }

func (exposed) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 1239} }

// expose serves f's database on such a listener too, and returns a fixture that dials it.
func (f *fixture) expose() *fixture {
	listener := listen(f.t)
	go func() { _ = f.Serve(exposed{listener}) }()
	return &fixture{Server: f.Server, t: f.t, address: listener.Addr().String()}
}

func TestOtherAddressesNeedAccountsAndTLS(t *testing.T) {
	plain := start(t, Options{})
	contains(t, plain.Serve(exposed{listen(t)}).Error(), "no accounts")
	plain.connect().addUser("root", "admin")
	contains(t, plain.Serve(exposed{listen(t)}).Error(), "needs TLS")

	allowed := start(t, Options{AllowPlaintext: true})
	contains(t, allowed.Serve(exposed{listen(t)}).Error(), "no accounts")
	allowed.connect().addUser("root", "admin")
	equal(t, "plaintext, allowed", allowed.expose().login("root").simple("select 1"), "1")

	config, _ := selfSigned(t)
	secure := start(t, Options{TLS: config})
	secure.connect().addUser("root", "admin")
	outside := secure.expose()
	_, err := outside.dial("user=root password=secret-root sslmode=disable")
	equal(t, "plaintext", code(err), "28000")
	outside.login("root").must("DROP USER root")
	_, err = outside.dial("sslmode=require")
	equal(t, "after the last account went", code(err), "28000")
}

func TestInProcessClientIsAnAdmin(t *testing.T) {
	f := start(t, Options{})
	f.connect().addUser("root", "admin")
	config, err := pgconn.ParseConfig("host=127.0.0.1 user=owner sslmode=disable")
	check(t, err)
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go f.ServeConn(theirs)
		return ours, nil
	}
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	check(t, err)
	defer conn.Close(t.Context())
	results, err := conn.Exec(t.Context(), "SHOW USERS").ReadAll()
	check(t, err)
	equal(t, "users", show(results[0]), "root|admin")
}

func TestBackupAndCheck(t *testing.T) {
	files, outside := t.TempDir(), t.TempDir()
	check(t, os.Symlink(outside, filepath.Join(files, "link")))
	c := start(t, Options{Files: files}).connect()
	c.must("store(build(<v:int64>[i=0:3], i), A)")
	for _, path := range []string{"../x", "a/../b", "link", "link/x", outside, files + "x", "", "."} {
		equal(t, path, c.simple("BACKUP TO '"+path+"'"), "42501")
	}
	equal(t, "without --files", start(t, Options{}).connect().simple("BACKUP TO 'x'"), "42501")
	equal(t, "check", c.simple("CHECK DATABASE"), "SELECT 0")

	c.must("BACKUP TO 'week/monday'; BACKUP TO '" + filepath.Join(files, "tuesday") + "'")
	equal(t, "over a backup", c.simple("BACKUP TO 'tuesday'"), "22023")
	db, err := storage.Open(filepath.Join(files, "week", "monday"), storage.Options{})
	check(t, err)
	defer db.Close()
	_, err = afl.Open(db, afl.Options{}).Columns("A")
	check(t, err)
}
