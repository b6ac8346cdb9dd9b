package console

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/account"
	"arrayd/internal/notice"
)

func init() { register("POST /api/load", writing, loadUpload) }

const progressInterval = 250 * time.Millisecond

// LoadJob is a load of uploaded files.
type LoadJob struct {
	Conn  *connect.Conn
	Name  string
	Paths []string
	// Sheet is the path of a sample sheet, if there is one.
	Sheet string
	// Flags has values for the flags of arrayd load. They come from the client, so they may name any flag.
	Flags   url.Values
	Notices *notice.Log
	// Progress returns a writer for the bytes as they are read from the files.
	Progress func(total int64) io.WriteCloser
}

// loadOutcome is the last line of the reply.
type loadOutcome struct {
	Summary string   `json:"summary,omitempty"`
	Error   error    `json:"error,omitempty"`
	Notices []string `json:"notices"`
}

// loadProgress counts the bytes that are written to it.
type loadProgress struct{ read, total atomic.Int64 }

func (p *loadProgress) begin(total int64) io.WriteCloser {
	p.total.Store(total)
	return p
}

func (p *loadProgress) Write(read []byte) (int, error) {
	p.read.Add(int64(len(read)))
	return len(read), nil
}

func (*loadProgress) Close() error { return nil }

func loadUpload(r *request) (any, error) {
	// The server would refuse the load too, but only once the files had been sent.
	if role, err := r.role(); err != nil || role == account.Read {
		return nil, cmp.Or[error](err, refusal(http.StatusForbidden, "user %q may only read", r.conn.Dialer().User()))
	}
	u, err := r.receive(maxTransferBytes)
	if err != nil {
		return nil, err
	}
	defer u.remove()
	job, err := r.newLoadJob(u)
	if err != nil {
		return nil, err
	}
	var outcome loadOutcome
	if outcome.Summary, err = r.runLoad(job); err != nil {
		outcome.Error = u.explain(err)
	}
	outcome.Notices = u.explainAll(r.noticeTexts())
	if err != nil && !r.response.hasBegun {
		writeJSON(r.response, failureOf(err).status, outcome)
		return nil, nil
	}
	return nil, r.sendEvent(outcome)
}

func (r *request) newLoadJob(u *upload) (LoadJob, error) {
	job := LoadJob{Conn: r.conn, Name: u.fields.Get("name"), Paths: u.files["files"], Flags: u.fields, Notices: r.notices}
	for field, paths := range u.files {
		switch {
		case field == "meta" && len(paths) == 1:
			job.Sheet = paths[0]
		case field != "files":
			return job, badRequest("expected files in the field files, and at most one sheet in the field meta; got %d in the field %q", len(paths), field)
		}
	}
	if names := u.fields["name"]; len(names) > 1 {
		return job, badRequest("a load takes one name; got %q", names)
	}
	job.Flags.Del("name")
	return job, nil
}

// runLoad sends the load's progress while it runs.
func (r *request) runLoad(job LoadJob) (summary string, err error) {
	var progress loadProgress
	job.Progress = progress.begin
	done := make(chan struct{})
	go func() {
		defer close(done)
		summary, err = r.console.Load(r.Context(), job)
	}()
	for ticks := time.Tick(progressInterval); ; {
		select {
		case <-done:
			return summary, err
		case <-ticks:
			// If the client has gone, the request's context ends the load.
			_ = r.sendEvent(map[string]int64{"read": progress.read.Load(), "total": progress.total.Load()})
		}
	}
}
