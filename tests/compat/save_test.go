package compat_test

import (
	"archive/zip"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"arrayd/internal/testing/testenv"
)

var save = flag.String("save", "", "write the archives and answers of the new fixture in this `folder`")

// TestSaveFixture makes a fixture from a new folder that has write-1.sh, write-2.sh and read.afl, as format-3 does:
//
//	go test ./tests/compat -run TestSaveFixture -save format-4
//
// Read its answers.csv before you commit it. ARRAYD_TEST_BINARY can name an earlier release to write it, in a file named arrayd.
func TestSaveFixture(t *testing.T) {
	if *save == "" {
		t.Skip("only with -save")
	}
	if len(glob(t, filepath.Join(*save, "answers.csv"))) > 0 {
		t.Fatalf("%s has been saved, and must never change", *save)
	}
	s := saver{t: t, arrayd: testenv.Binary(t), broker: startBroker(t, savedEvents)}
	s.saveDirectory()
	s.saveBucketAndBackup()
	if strings.Contains(testenv.Output(t, exec.Command(s.arrayd, "serve", "--help")), "--durable") { // which the first release lacks
		s.saveLog()
	}
	server := s.serve(copyOf(t, filepath.Join(*save, directoryZip)))
	must(t, os.WriteFile(filepath.Join(*save, "answers.csv"), []byte(readAnswers(t, *save, server)), 0o644))
}

// saver runs a fixture's two scripts on two servers in turn. Only the first may reach the Kafka broker.
type saver struct {
	t      *testing.T
	arrayd string
	broker broker
}

// serve gives the server little memory, so that a small array is too large to travel in its commit.
func (s saver) serve(root string, flags ...string) *testenv.Server {
	return testenv.Serve(s.t, dataIn(root), append(flags, "--memory=64MiB")...)
}

func (s saver) run(server *testenv.Server, workDir, script string) {
	path, err := filepath.Abs(filepath.Join(*save, script))
	must(s.t, err)
	cmd := withArrayd(s.arrayd, asAdmin(server.Command("sh", path)))
	cmd.Dir, cmd.Env = workDir, append(cmd.Env, "BROKER="+s.broker.address())
	testenv.Output(s.t, cmd)
}

// withArrayd makes a binary the one that a script finds.
func withArrayd(arrayd string, script *exec.Cmd) *exec.Cmd {
	script.Env = append(script.Env, "PATH="+filepath.Dir(arrayd)+":"+os.Getenv("PATH"))
	return script
}

// fill returns the second server, which still runs.
func (s saver) fill(root string, flags ...string) *testenv.Server {
	workDir := s.t.TempDir()
	first := s.serve(root, append(flags, s.broker.flag())...)
	s.run(first, workDir, "write-1.sh")
	time.Sleep(3 * time.Second) // for merges in the background
	first.Stop()
	second := s.serve(root, flags...)
	s.run(second, workDir, "write-2.sh")
	return second
}

func (s saver) saveDirectory() {
	root := s.t.TempDir()
	s.fill(root).Kill()
	writeZip(s.t, filepath.Join(*save, directoryZip), root)
}

func (s saver) saveBucketAndBackup() {
	root, backups := s.t.TempDir(), s.t.TempDir()
	server := s.fill(root, bucketIn(root), "--bucket-cache=0", "--files", backups)
	testenv.Output(s.t, asAdmin(server.Command(s.arrayd, "backup", "db")))
	server.Stop()
	writeZip(s.t, filepath.Join(*save, bucketZip), root)
	writeZip(s.t, filepath.Join(*save, backupZip), backups)
}

// saveLog keeps the bucket, and the directory of a standby that took over and was killed.
func (s saver) saveLog() {
	t, root, workDir := s.t, s.t.TempDir(), s.t.TempDir()
	serve := func(own string, flags ...string) *testenv.Server {
		return s.serve(own, append(flags, bucketIn(root), "--bucket-cache=0", "--lease=2s", "--checkpoint-interval=1s")...)
	}
	awaitObject := func(pattern string) {
		await(t, pattern, func() bool { return len(glob(t, filepath.Join(root, "bucket", pattern))) > 0 })
	}
	first := serve(t.TempDir(), "--durable=bucket", "--retain=1s", s.broker.flag())
	s.run(first, workDir, "write-1.sh")
	awaitObject("floor/*")
	second := serve(root, "--standby", "--retain=1000000h")
	testenv.Output(t, asAdmin(second.Command(s.arrayd, "promote")))
	first.Kill()

	// A follower's subscription has the primary keep a relay.
	follower := serve(t.TempDir(), "--follow")
	subscriber := asAdmin(follower.Command(s.arrayd, "shell", "-c", "subscribe(S)"))
	must(t, subscriber.Start())
	time.Sleep(3 * time.Second)
	s.run(second, workDir, "write-2.sh")
	awaitObject("garbage/*")
	// A checkpoint gets the wrong name for an array, which only the commit after it puts right.
	testenv.Output(t, asAdmin(second.Command(s.arrayd, "shell", "-c", "rename(PLAIN, MOVED)")))
	time.Sleep(3 * time.Second)
	testenv.Output(t, asAdmin(second.Command(s.arrayd, "shell", "-c", "rename(MOVED, PLAIN)")))
	second.Kill()
	follower.Kill()
	_ = subscriber.Wait() // it fails as its server goes
	writeZip(t, filepath.Join(*save, logZip), root)
}

func writeZip(t *testing.T, path, dir string) {
	file, err := os.Create(path)
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
