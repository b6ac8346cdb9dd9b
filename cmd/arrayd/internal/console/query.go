package console

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/lex"
	"arrayd/internal/sqlerr"
)

func init() {
	register("POST /api/query", reading, runQuery)
	register("POST /api/execute", writing, execute)
}

const (
	usualRows = 1000
	maxRows   = 100_000
)

// page is the request for some rows of a statement.
type page struct {
	Query  string `json:"query"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
}

// timedResult is the reply to a user's own statement.
type timedResult struct {
	*result
	Seconds float64 `json:"seconds"`
	// Last is the statement whose rows these are.
	Last string `json:"query,omitempty"`
}

func (r *request) decodePage() (page, []lex.Statement, error) {
	p := page{Limit: usualRows}
	if err := r.decode(&p); err != nil {
		return p, nil, err
	}
	statements := lex.Split(p.Query)
	switch {
	case len(statements) == 0:
		return p, nil, badRequest("the query is empty")
	case p.Limit < 1 || p.Limit > maxRows:
		return p, nil, badRequest("limit is %d; expected 1 to %d. An export has no limit", p.Limit, maxRows)
	case p.Offset < 0:
		return p, nil, badRequest("offset is %d; expected at least 0", p.Offset)
	}
	return p, statements, nil
}

// runQuery gives a page of one query. It takes no other kind of statement and no second one,
// so nothing can lift the connection's ban on writes, and any address may be opened with it.
func runQuery(r *request) (any, error) {
	p, statements, err := r.decodePage()
	if err != nil {
		return nil, err
	}
	if len(statements) > 1 {
		return nil, notAQuery("there are %d statements", len(statements))
	}
	started := time.Now()
	res, err := r.fetchPage(statements[0].Text, p)
	if err != nil {
		return nil, p.locate(err, statements[0])
	}
	return timedResult{res, time.Since(started).Seconds(), statements[0].Text}, nil
}

func notAQuery(format string, args ...any) error {
	f := badRequest("expected one query, but "+format+", so nothing was run", args...)
	f.Code = sqlerr.ReadOnly
	return f.withHint("Statements that change something go to /api/execute.")
}

// execute runs any statements in turn, and gives the first rows of the last. A plain BEGIN starts a real transaction.
func execute(r *request) (any, error) {
	p, statements, err := r.decodePage()
	if err != nil {
		return nil, err
	}
	if err := r.conn.Run(r.Context(), "SET default_transaction_isolation = serializable"); err != nil {
		return nil, err
	}
	var res *result
	started := time.Now()
	for i, statement := range statements {
		earlier := "What was run before it stays done."
		if r.conn.InTransaction() {
			earlier = "Its transaction is not committed."
		}
		if res, err = r.runStatement(statement.Text, p, i == len(statements)-1); err != nil {
			f := p.locate(err, statement)
			if i > 0 {
				f.Detail = strings.TrimSpace(fmt.Sprintf("%s\nThis is statement %d. %s", f.Detail, i+1, earlier))
			}
			return nil, f
		}
	}
	if r.conn.InTransaction() {
		return nil, badRequest("BEGIN has no COMMIT, so the transaction is rolled back").withHint("Run a whole transaction at once: each run has a new connection.")
	}
	return timedResult{res, time.Since(started).Seconds(), statements[len(statements)-1].Text}, nil
}

// runStatement runs one of execute's statements. Only the last has a result, and may be cancelled once it has filled
// the page. The others run to their ends, since a failure at any row must stop the statements that follow.
func (r *request) runStatement(statement string, p page, isLast bool) (*result, error) {
	if err := checkHasPages(statement); err != nil {
		return nil, err
	}
	if isLast {
		return r.fetchAfter(statement, p.Offset, p.Limit)
	}
	return nil, r.conn.Run(r.Context(), statement)
}

// locate returns a statement's error with its position counted from the start of the page's whole text.
func (p page) locate(err error, statement lex.Statement) *failure {
	f := failureOf(err)
	switch {
	case f.Position == 0:
		return f
	case lex.IsName(statement.Text): // The server may have been sent a scan of the name, and counted within that.
		f.Position = 1
	}
	f.Position += utf8.RuneCountInString(p.Query[:statement.Offset])
	return f
}

// checkHasPages refuses the statements whose replies cannot be cut into pages of rows.
func checkHasPages(statement string) error {
	first, _ := lex.NewScanner(statement).Next() // the server reports what cannot be scanned
	switch {
	case first.Is("copy"):
		return badRequest("the console does not run COPY").withHint("Load files on the Data screen, and download a query's result.")
	case first.Is("subscribe"):
		return badRequest("a subscription has no end, so it has no pages").withHint("Pin the view to a dashboard on the Live screen.")
	}
	return nil
}

// fetchPage gives a page of a query or of an array, and refuses any other statement.
func (r *request) fetchPage(statement string, p page) (*result, error) {
	if err := checkHasPages(statement); err != nil {
		return nil, err
	}
	if lex.IsName(statement) {
		statement = "scan(" + statement + ")"
	}
	columns, err := r.conn.Columns(r.Context(), statement)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, notAQuery("the statement returns no cells")
	}
	if paged, ok := r.skippingOnServer(statement, p); ok {
		return r.fetch(paged, p.Limit)
	}
	return r.fetchAfter(statement, p.Offset, p.Limit)
}

// skippingOnServer returns a query that leaves out the rows before a page, which is far quicker than to receive and drop them.
// The server's own statements, such as SHOW, cannot be an operand. The first page is always
// run as it was typed, so that its errors point to the right place.
func (r *request) skippingOnServer(statement string, p page) (string, bool) {
	query, err := connect.AsQuery(statement)
	if p.Offset == 0 || err != nil {
		return "", false
	}
	paged := fmt.Sprintf("limit(%s, %d, %d)", query, p.Limit+1, p.Offset)
	_, err = r.conn.Columns(r.Context(), paged)
	return paged, err == nil
}
