package shell

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
)

// progressInterval is how long a query runs before its progress shows, and how often that is renewed.
const progressInterval = time.Second

// statusLine writes messages to standard error, below which one line may be rewritten in place.
type statusLine struct {
	mutex   sync.Mutex
	out     io.Writer
	showing bool
}

func (l *statusLine) Write(message []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.erase()
	return l.out.Write(message)
}

// set replaces the line. Empty text removes it.
func (l *statusLine) set(text string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.erase()
	l.showing = text != ""
	if l.showing {
		fmt.Fprint(l.out, text)
	}
}

func (l *statusLine) erase() {
	if l.showing {
		fmt.Fprint(l.out, "\r\x1b[K")
		l.showing = false
	}
}

// showProgress keeps a running statement's progress on the status line until stop is first called.
func (s *Shell) showProgress(ctx context.Context, statement string) (stop func()) {
	if !printable.IsTerminal(s.Err) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var follower sync.WaitGroup
	follower.Go(func() { s.follow(ctx, statement) })
	return sync.OnceFunc(func() {
		cancel()
		follower.Wait()
		s.status.set("")
	})
}

func (s *Shell) follow(ctx context.Context, statement string) {
	started := time.Now()
	// The shell's own connection is busy. Without a second one, only the time shows.
	var observer *connect.Conn
	for ticks, isFirst := time.Tick(progressInterval), true; ; isFirst = false {
		select {
		case <-ctx.Done():
			if observer != nil {
				observer.Close()
			}
			return
		case <-ticks:
		}
		if isFirst {
			observer, _ = s.conn.Another(ctx)
		}
		s.status.set(fmt.Sprintf("Running for %v%s (Ctrl-C cancels)", time.Since(started).Round(time.Second), cellsRead(ctx, observer, statement)))
	}
}

func cellsRead(ctx context.Context, observer *connect.Conn, statement string) string {
	if observer == nil {
		return ""
	}
	queries, _ := observer.Records(ctx, "list('queries')") // the count is only a nicety
	for _, query := range queries {
		if cells, _ := strconv.ParseInt(query["cells_read"], 10, 64); cells > 0 && query["query_string"] == statement {
			processed, _ := strconv.ParseInt(query["cells_processed"], 10, 64)
			return ", " + humanize.Comma(cells) + " cells read, " + humanize.Comma(processed) + " processed"
		}
	}
	return ""
}
