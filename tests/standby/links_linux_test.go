package standby

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"arrayd/internal/storage/commitlog"
	"arrayd/internal/testing/testcluster"
	"arrayd/internal/testing/testenv"
)

// link is one server's way to the bucket.
type link interface {
	url() string
	// cut keeps the server from the bucket until heal.
	cut()
	// cutInAPut is cut just after a put has taken effect, and before the server knows so.
	cutInAPut()
	heal()
}

// proxy is a link to an S3 server. While it is cut it holds the requests that come, and delivers them when it heals, even those that
// their sender has given up. At any time it may lose the reply to a put of the log that has succeeded.
type proxy struct {
	*httptest.Server
	target    string
	transport http.Transport
	// lost counts the replies that were lost.
	lost *atomic.Int64

	mu      sync.Mutex
	random  *rand.Rand
	healed  chan struct{} // nil unless it is cut
	isArmed bool
}

func newProxy(t *testing.T, target string, random *rand.Rand, lost *atomic.Int64) *proxy {
	p := &proxy{target: target, random: random, lost: lost}
	p.transport.DisableCompression, p.transport.MaxIdleConnsPerHost = true, 32
	p.Server = httptest.NewServer(p)
	t.Cleanup(func() {
		p.heal()
		p.Close()
	})
	return p
}

func (p *proxy) url() string { return testcluster.BucketURLAt(p.URL, "db") }

func (p *proxy) cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.healed == nil {
		p.healed = make(chan struct{})
	}
}

func (p *proxy) cutInAPut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isArmed = true
}

func (p *proxy) heal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.healed != nil {
		close(p.healed)
	}
	p.healed, p.isArmed = nil, false
}

func (p *proxy) awaitHealing() {
	p.mu.Lock()
	healed := p.healed
	p.mu.Unlock()
	if healed != nil {
		<-healed
	}
}

// losesReply is asked of each put of the log that has succeeded.
func (p *proxy) losesReply() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isArmed && p.healed == nil {
		p.healed = make(chan struct{})
	}
	return p.isArmed || p.random.IntN(50) == 0
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	p.awaitHealing()
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	forwarded, _ := http.NewRequestWithContext(ctx, r.Method, p.target+r.RequestURI, bytes.NewReader(body))
	forwarded.Host, forwarded.Header = r.Host, r.Header.Clone() // the signature covers these
	reply, err := p.transport.RoundTrip(forwarded)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer reply.Body.Close()
	if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/log/") && reply.StatusCode == http.StatusOK && p.losesReply() {
		p.lost.Add(1)
		panic(http.ErrAbortHandler)
	}
	for name, values := range reply.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.StatusCode)
	if _, err := io.Copy(w, reply.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

// mount is a link to a directory: a symbolic link, which points at itself while it is cut, so that every call through it fails.
type mount struct {
	t         *testing.T
	path, dir string
}

func newMount(t *testing.T, dir string) mount {
	m := mount{t, filepath.Join(t.TempDir(), "mount"), dir}
	m.heal()
	return m
}

func (m mount) pointAt(target string) {
	testenv.Check(m.t, os.Symlink(target, m.path+".new"))
	testenv.Check(m.t, os.Rename(m.path+".new", m.path))
}

func (m mount) url() string { return "file://" + m.path }
func (m mount) cut()        { m.pointAt(m.path) }
func (m mount) heal()       { m.pointAt(m.dir) }

// cutInAPut cuts the moment that an object gets its name. If that is before the folder is synced, the put fails though it took effect.
func (m mount) cutInAPut() {
	names, err := filepath.Glob(filepath.Join(m.dir, "log", strings.Repeat("[0-9]", 20)))
	testenv.Check(m.t, err)
	last, err := strconv.ParseUint(filepath.Base(names[len(names)-1]), 10, 64)
	testenv.Check(m.t, err)
	next := filepath.Join(m.dir, commitlog.Key(last+1))
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); {
		if _, err := os.Stat(next); err == nil {
			break
		}
	}
	m.cut()
}
