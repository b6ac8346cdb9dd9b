package console_test

import (
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"arrayd/internal/testing/testenv"
)

// serveWithScratch returns a function that lists the files in the server's temporary folder.
func serveWithScratch(t *testing.T) (c client, uploaded func() []string) {
	testenv.Binary(t) // which must be built before the temporary folder changes
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	return serve(t), func() []string {
		paths, _ := filepath.Glob(filepath.Join(scratch, "arrayd-upload-*", "*"))
		return paths
	}
}

// beginUpload starts a load whose file has no end, and returns the means to break it off.
func (c client) beginUpload() io.Closer {
	endless, sender := io.Pipe()
	c.Cleanup(func() { sender.Close() })
	start := strings.NewReader("--cut\r\nContent-Disposition: form-data; name=files; filename=a.bed\r\n\r\n" + oneRegion)
	request, _ := http.NewRequest(http.MethodPost, c.url+"/api/load", io.MultiReader(start, endless))
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"multipart/form-data; boundary=cut"}}
	if c.prepare != nil {
		c.prepare(request)
	}
	go c.http.Do(request) //nolint:errcheck // it is meant to be broken off
	return sender
}

func awaitFiles(t *testing.T, uploaded func() []string, want int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(uploaded()) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the uploaded files are %v; want %d", uploaded(), want)
		}
	}
}

func TestStoppingDuringAnUploadLeavesNothing(t *testing.T) {
	c, uploaded := serveWithScratch(t)
	c.beginUpload()
	awaitFiles(t, uploaded, 1)
	c.server.Stop()
	if left := uploaded(); len(left) > 0 || !c.server.Process.ProcessState.Success() {
		t.Errorf("the server left %v, and ended with %v:\n%s", left, c.server.Process.ProcessState, c.server.Log())
	}
}

func TestEachUserMayHaveOnlySoManyUploads(t *testing.T) {
	c, uploaded := serveWithScratch(t)
	c.account("root", "add", "--role", "admin")
	c.account("writer", "add", "--role", "write")
	var senders []io.Closer
	for range 8 {
		senders = append(senders, c.as("writer").beginUpload())
	}
	awaitFiles(t, uploaded, len(senders))
	c.as("writer").load(429, "8 loads, searches or exports under way", "name", "DS", "files@a.bed", oneRegion)
	c.as("writer").expect(429, "under way", "POST /api/export", statement("list()"))
	c.as("root").load(200, "Loaded 1 region", "name", "DS", "files@a.bed", oneRegion)
	for _, sender := range senders {
		c.check(sender.Close())
	}
	awaitFiles(t, uploaded, 0)
}

func TestAnUploadThatHasEndedNoLongerCounts(t *testing.T) {
	c := serve(t)
	for range 9 {
		c.load(400, "cannot name a file", "name", "DS", "files@..", oneRegion)
		c.load(400, "no files to load", "name", "DS")
	}
}

func TestNoFieldOfAFormIsPassedOver(t *testing.T) {
	c := serve(t)
	c.load(200, "Loaded 2 cells", "name", "A", "files@a.csv", "x,y,v\n1,1,5\n1,2,6\n", "dims", "x", "dims", "y")
	c.load(400, "one name", "name", "DS", "name", "OTHER", "files@a.bed", oneRegion)
	c.load(200, "Loaded 1 region", "name", "DS", "files@a.bed", oneRegion)
	search := func(status int, part string, more ...string) {
		t.Helper()
		c.form(status, part, "POST /api/search", append([]string{"dataset", "DS", "regions@mine.bed", oneRegion}, more...)...)
	}
	search(200, `"rows":[["a",`)
	search(400, `no file in the field \"univers\"`, "univers@open.bed", oneRegion)
	search(400, `no text in the field \"tails\"`, "tails", "less")
	search(400, "must have one value", "tail", "less", "tail", "two")
	search(400, "must have one value", "universe", "")
}

func TestSearchOfTooManyBytesIsRefusedUnread(t *testing.T) {
	endless, sender := io.Pipe()
	defer sender.Close()
	defer time.AfterFunc(time.Minute, func() { sender.Close() }).Stop() // which fails the request, if the server waits for the body
	serve(t).with(func(r *http.Request) { r.Body, r.ContentLength = endless, 1<<30+1 }).expect(413, "more than 1.0 GiB", "POST /api/search", "")
}

func TestARefusedClientThatStallsIsDropped(t *testing.T) {
	c := serve(t, "--stall-timeout", "100ms")
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
	c.check(err)
	defer conn.Close()
	c.check(conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, "POST /api/query HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
	c.check(err)
	if reply, err := io.ReadAll(conn); err != nil || !strings.HasPrefix(string(reply), "HTTP/1.1 401") {
		t.Errorf("got %q and %v; want a refusal, and the connection closed", reply, err)
	}
}
