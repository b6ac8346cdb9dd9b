package console

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/notice"
)

// effect says whether a route may change the database.
type effect bool

const (
	reading effect = false
	writing effect = true
)

// route is a part of the API. Its handler returns a value to be sent as JSON, or nil if it has replied itself.
type route struct {
	pattern string
	effect  effect
	handle  func(*request) (any, error)
}

var routes []route

// register adds a route, whose pattern is that of [http.ServeMux].
func register(pattern string, e effect, handle func(*request) (any, error)) {
	routes = append(routes, route{pattern, e, handle})
}

const (
	// maxBodyBytes is a little more than the longest query that the server takes.
	maxBodyBytes = 17 << 20
	maxNotices   = 200
)

// request is a request whose sender is known.
type request struct {
	*http.Request
	response *response
	console  *console
	// conn is this request's own connection, as its sender.
	conn *connect.Conn
	// notices has the server's notices, and any that the handler adds.
	notices *notice.Log
}

func (c *console) serve(route route, w http.ResponseWriter, from *http.Request) {
	c.serving.RLock()
	defer c.serving.RUnlock()
	r := &request{Request: from, console: c, notices: &notice.Log{Limit: maxNotices}}
	r.response = &response{ResponseWriter: w, patience: c.StallTimeout}
	r.Body = &patientBody{r.Body, r.response}
	var err error
	if r.conn, err = c.Access.admit(from, credentialsOf(from), route.effect, r.notices.Inform); err != nil {
		writeError(w, err)
		return
	}
	defer func() { _ = r.conn.Close() }()
	reply, err := route.handle(r)
	switch {
	case err != nil && r.response.hasBegun:
		panic(http.ErrAbortHandler) // which breaks the connection, so that half a reply cannot pass for all of it
	case err != nil:
		writeError(r.response, err)
	case reply != nil:
		writeJSON(r.response, http.StatusOK, reply)
	}
}

// decode reads a body of JSON.
func (r *request) decode(into any) error {
	return decodeJSON(r.response, r.Request, maxBodyBytes, into)
}

func decodeJSON(w http.ResponseWriter, r *http.Request, limit int64, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, limit))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		// Only once the body has been read to its end does the HTTP server notice a client that leaves.
		if _, next := decoder.Token(); !errors.Is(next, io.EOF) {
			err = errors.New("more follows the first value")
		}
	}
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		return refusal(http.StatusRequestEntityTooLarge, "the request has more than %d bytes", limit)
	} else if err != nil {
		return badRequest("the request is not the JSON that was expected: %v", err)
	}
	return nil
}

// operand returns a user's AFL, SQL or array's name as AFL that can stand inside another query.
// The server has then parsed it as one whole query, so it cannot close the call around it and add statements of its own.
func (r *request) operand(text string) (string, error) {
	query, err := connect.AsQuery(text)
	if err != nil {
		return "", err
	}
	columns, err := r.conn.Columns(r.Context(), query)
	if err == nil && len(columns) == 0 {
		err = badRequest("expected a query, but the statement returns no cells; it was not run")
	}
	return query, err
}

// noticeTexts returns the notices so far. It is never nil, which JSON would send as null.
func (r *request) noticeTexts() []string {
	texts := []string{}
	for _, n := range r.notices.List() {
		texts = append(texts, n.Text)
	}
	return texts
}

// response is a reply that is given up if its reader stalls.
type response struct {
	http.ResponseWriter
	patience time.Duration
	hasBegun bool
}

func (w *response) Write(p []byte) (int, error) {
	w.hasBegun = true
	control := http.NewResponseController(w.ResponseWriter)
	if err := control.SetWriteDeadline(time.Now().Add(w.patience)); err != nil {
		return 0, err
	}
	n, err := w.ResponseWriter.Write(p)
	return n, errors.Join(err, control.SetWriteDeadline(time.Time{}))
}

// Unwrap serves [http.ResponseController].
func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// patientBody is a request's body that is given up if its sender stalls.
type patientBody struct {
	io.ReadCloser
	response *response
}

func (b *patientBody) Read(p []byte) (int, error) {
	control := http.NewResponseController(b.response)
	if err := control.SetReadDeadline(time.Now().Add(b.response.patience)); err != nil {
		return 0, err
	}
	defer control.SetReadDeadline(time.Time{}) //nolint:errcheck // it has just worked
	return b.ReadCloser.Read(p)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		writeError(w, refusal(http.StatusInternalServerError, "cannot write the reply: %v", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // it fails only if the client has gone
}
