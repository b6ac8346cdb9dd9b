// Package testpg starts a private PostgreSQL, whose answers tests compare with arrayd's.
package testpg

import (
	"context"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"arrayd/internal/testing/testenv"
)

// Start returns a connection to an empty PostgreSQL that lives until the test ends. The server listens only on a socket
// in its own folder. Like arrayd, it orders text by its bytes, keeps time in UTC and lets a backslash escape.
func Start(t testing.TB) *pgx.Conn {
	t.Helper()
	dir, err := os.MkdirTemp("", "testpg") // the path of t.TempDir may be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	bin, owner, data := programs(t), ownerOf(t, dir), filepath.Join(dir, "data")
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	initdb := command("initdb", "-D", data, "--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	server := command("postgres", "-D", data, "-k", dir, "-p", "5432", "-F", "--listen_addresses=", "--timezone=UTC", "--jit=off",
		"--standard_conforming_strings=off", "--escape_string_warning=off")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT) // which stops it at once, with its workers
		_ = server.Wait()
	})
	return connect(t, dir)
}

// programs returns the folder of the server's programs, which Debian keeps off the path.
func programs(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(testenv.Program(t, "initdb"))
}

// ownerOf gives the folder to an account without rights if the test runs as root, which PostgreSQL refuses.
func ownerOf(t testing.TB, dir string) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	if err := os.Chown(dir, uid, gid); err != nil {
		t.Fatal(err)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func connect(t testing.TB, dir string) *pgx.Conn {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(t.Context(), "host="+dir+" port=5432 user=test dbname=postgres")
		if err == nil {
			t.Cleanup(func() { _ = conn.Close(context.Background()) })
			return conn
		}
		if time.Now().After(deadline) {
			t.Fatalf("PostgreSQL did not start: %v", err)
		}
	}
}
