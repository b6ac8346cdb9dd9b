package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"
)

var built struct {
	once sync.Once
	path string
	err  error
	log  []byte
}

// Binary returns the path of arrayd, built from this tree as it is released.
// It lies in the ignored folder dist, so an unchanged tree is not linked again.
// ARRAYD_TEST_BINARY names another, such as an earlier release or a build for another processor.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("ARRAYD_TEST_BINARY"); path != "" {
		return path
	}
	root := Root(t)
	built.once.Do(func() {
		dir, _ := os.Getwd() // packages are tested at once, so each has its own copy
		built.path = filepath.Join(root, "dist", "test", filepath.Base(dir), "arrayd")
		build := exec.Command("go", "build", "-C", root, "-buildvcs=false", "-o", built.path, "./cmd/arrayd")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		built.log, built.err = build.CombinedOutput()
	})
	// Go's test cache must learn that the result depends on the binary.
	if _, err := os.Stat(built.path); built.err != nil || err != nil {
		t.Fatalf("building arrayd: %v\n%s", built.err, built.log)
	}
	return built.path
}

// Server is an arrayd serve process on loopback.
type Server struct {
	Process *exec.Cmd
	Port    string

	log    LogBuffer
	exited chan struct{}
}

var listening = regexp.MustCompile(`listening.*127\.0\.0\.1:(\d+)\D`)

// Serve starts a server on a directory, and waits until it listens. It is killed, if need
// be, when the test ends.
func Serve(t testing.TB, dir string, flags ...string) *Server {
	t.Helper()
	s := &Server{exited: make(chan struct{})}
	s.Process = exec.Command(Binary(t), append([]string{"serve", "--data", dir, "--listen", "127.0.0.1:0"}, flags...)...)
	s.Process.Stderr = &s.log
	if err := s.Process.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = s.Process.Wait() // its outcome is in ProcessState
		close(s.exited)
	}()
	t.Cleanup(s.Kill)
	for deadline := time.After(time.Minute); ; {
		if found := listening.FindStringSubmatch(s.Log()); found != nil {
			s.Port = found[1]
			return s
		}
		select {
		case <-time.After(2 * time.Millisecond):
		case <-s.exited:
			t.Fatalf("the server ended:\n%s", s.Log())
		case <-deadline:
			t.Fatalf("the server does not listen:\n%s", s.Log())
		}
	}
}

// Log returns what the server has logged so far.
func (s *Server) Log() string { return s.log.String() }

// URL returns the server's address for a driver.
func (s *Server) URL() string {
	return "postgres://tester@127.0.0.1:" + s.Port + "/arrayd?sslmode=disable"
}

// Command returns a program, such as psql or [Binary], whose PG variables name the server.
func (s *Server) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "PGHOST=127.0.0.1", "PGPORT="+s.Port, "PGUSER=tester", "PGDATABASE=arrayd")
	return cmd
}

// Stop ends the server cleanly and waits for it.
func (s *Server) Stop() { s.end(syscall.SIGTERM) }

// Kill ends the server with SIGKILL and waits for it.
func (s *Server) Kill() { s.end(syscall.SIGKILL) }

func (s *Server) end(signal os.Signal) {
	_ = s.Process.Process.Signal(signal) // it may have ended already
	<-s.exited
}

// Output runs a command that must succeed, and returns its standard output.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &complaints)
	}
	return string(out)
}
