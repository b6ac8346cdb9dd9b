package console

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/internal/sqlerr"
)

// failure is an error as the API reports it.
type failure struct {
	status  int
	Message string `json:"message"`
	// Code is the SQLSTATE, if there is one.
	Code   string `json:"code,omitempty"`
	Detail string `json:"detail,omitempty"`
	Hint   string `json:"hint,omitempty"`
	// Position is the character of the query that is at fault, counted from 1.
	Position int `json:"position,omitempty"`
	// Needs says which credentials would be accepted.
	Needs string `json:"needs,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func (f *failure) withHint(hint string) *failure {
	f.Hint = hint
	return f
}

func refusal(status int, format string, args ...any) *failure {
	return &failure{status: status, Message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) *failure {
	return refusal(http.StatusBadRequest, format, args...)
}

// failureOf takes any error apart. One without a SQLSTATE comes from reading the user's files or options.
func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	f := &failure{Message: err.Error()}
	if remote, ok := errors.AsType[*pgconn.PgError](err); ok {
		f.Message = strings.Replace(f.Message, remote.Error(), remote.Message, 1)
		f.Code, f.Detail, f.Hint, f.Position = remote.Code, remote.Detail, remote.Hint, int(remote.Position)
	} else if local, ok := errors.AsType[*sqlerr.Error](err); ok {
		f.Code, f.Hint = local.Code, local.Hint
	}
	f.status = statusOf(f.Code)
	return f
}

func statusOf(code string) int {
	switch code {
	case sqlerr.NotAllowed, sqlerr.ReadOnly:
		return http.StatusForbidden
	case sqlerr.ShuttingDown, sqlerr.OutOfMemory, sqlerr.DiskFull:
		return http.StatusServiceUnavailable
	case sqlerr.Internal, sqlerr.Corrupt, sqlerr.IO:
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

func writeError(w http.ResponseWriter, err error) {
	f := failureOf(err)
	if f.status == http.StatusUnauthorized {
		// Were this Basic, a browser would ask for the password itself, and then send it along with other sites' requests.
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, f.status, map[string]*failure{"error": f})
}
