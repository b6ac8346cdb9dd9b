package console

import (
	"fmt"
	"net/http"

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
	// The handler gets a copy. If the HTTP server found its own Body replaced, it would wait for a huge one before it sent a refusal.
	r := &request{Request: from.Clone(from.Context()), console: c, notices: &notice.Log{Limit: maxNotices + 1}} // the last only shows that there are more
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

// decodeOperand reads a body that has only a query, and returns that as [request.operand] does.
func (r *request) decodeOperand() (string, error) {
	var body struct {
		Query string `json:"query"`
	}
	if err := r.decode(&body); err != nil {
		return "", err
	}
	return r.operand(body.Query)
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
	if len(texts) > maxNotices {
		texts[maxNotices] = fmt.Sprintf("there are more notices than these %d", maxNotices)
	}
	return texts
}
