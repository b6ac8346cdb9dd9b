package server

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgproto3/v2"

	"arrayd/internal/account"
	"arrayd/internal/formats/pgtext"
	"arrayd/internal/notice"
	"arrayd/internal/sqlerr"
)

// The SQLSTATEs that only the server gives.
const (
	plainNotice         = "00000"
	plainWarning        = "01000"
	inFailedTransaction = "25P02"
	idleInTransaction   = "25P03"
	noSuchStatement     = "26000"
	noSuchPortal        = "34000"
	noSuchSavepoint     = "3B001"
	duplicatePortal     = "42P03"
	duplicateStatement  = "42P05"
	tooManyConnections  = "53300"
	fixedSetting        = "55P02"
	idleTooLong         = "57P05"
)

var errColumnsChanged = sqlerr.New(sqlerr.Unsupported, "cached plan must not change result type").
	WithHint("The statement's columns have changed since it was prepared. Prepare it again.")

// source is a statement, or a part of one, within the text that the client sent.
type source struct {
	whole      string
	start, end int
	// remote means that the text is not what the client last sent, so errors have no position.
	remote bool
}

func (s source) text() string { return s.whole[s.start:s.end] }

// part takes offsets into s's own text.
func (s source) part(from, to int) source {
	s.start, s.end = s.start+from, s.start+to
	return s
}

// unplaced returns a text that the client did not just send.
func unplaced(text string) source { return source{whole: text, end: len(text), remote: true} }

// locatedError has its position as clients count it: in characters, from 1, within all they
// sent. A position of 0 is none.
type locatedError struct {
	error
	position int
}

func (e locatedError) Unwrap() error { return e.error }

// locate translates the position of an error in s, unless that has been done.
func (s source) locate(err error) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if _, done := errors.AsType[locatedError](err); done || !ok || cause.Position <= 0 {
		return err
	}
	if s.remote {
		return locatedError{error: err}
	}
	return locatedError{err, 1 + utf8.RuneCountInString(s.whole[:min(s.start+cause.Position-1, s.end)])}
}

// sendable keeps a NUL from ending a field early, and bad UTF-8 from upsetting a driver.
func sendable(text string) string { return string(pgtext.AppendString(nil, text)) }

func (s *pgSession) sendError(severity string, err error) {
	response := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: sqlerr.Code(err), Message: sendable(err.Error()),
	}
	if cause, ok := errors.AsType[*sqlerr.Error](err); ok {
		response.Hint = sendable(cause.Hint)
	}
	if located, ok := errors.AsType[locatedError](err); ok {
		response.Position = int32(located.position)
	}
	if errors.Is(err, errColumnsChanged) {
		response.Routine = "RevalidateCachedQuery" // drivers see this and prepare again
	}
	s.server.metrics.errors.WithLabelValues(response.Code).Inc()
	s.conn.Send(response)
}

// report tells the client that a statement failed, unless the connection is ending anyway.
func (s *pgSession) report(err error) {
	switch code := sqlerr.Code(err); {
	case s.conn.Context().Err() != nil:
		return
	case code == sqlerr.Internal || code == sqlerr.Corrupt || code == sqlerr.IO || code == sqlerr.DiskFull:
		s.log.Error("statement failed", "sqlstate", code, "error", err.Error(), "statement", loggable(s.lastText))
	}
	s.sendError("ERROR", err)
}

// strict reports whether notices of what is probably a mistake are errors in this session.
func (s *pgSession) strict() bool { return s.settings.get(strictMode) == "on" }

func (s *pgSession) notify(text string) { s.sendNotice("NOTICE", plainNotice, text) }

func (s *pgSession) warn(code, text string) { s.sendNotice("WARNING", code, text) }

// doubt warns of what is probably a mistake, or in strict mode returns that as an error.
func (s *pgSession) doubt(text string) error {
	if s.strict() {
		return notice.Refusal(text)
	}
	s.warn(plainWarning, text)
	return nil
}

func (s *pgSession) sendNotice(severity, code, text string) {
	if slices.Index(messageLevels, strings.ToLower(severity)) < slices.Index(messageLevels, s.settings.get(leastMessage)) {
		return
	}
	s.conn.Send(&pgproto3.NoticeResponse{Severity: severity, SeverityUnlocalized: severity, Code: code, Message: sendable(text)})
}

// catchPanic is deferred. It turns a panic into the function's error.
func (s *pgSession) catchPanic(err *error) {
	if value := recover(); value != nil {
		s.log.Error("panic", "value", fmt.Sprint(value), "stack", string(debug.Stack()))
		*err = sqlerr.New(sqlerr.Internal, "arrayd has a bug, of which its log has the details: %v", value)
	}
}

// loggable returns the start of a statement, unless it may hold a secret, even by mistake.
func loggable(text string) string {
	const longest = 2000
	if len(text) > longest {
		text = text[:longest] + "..."
	}
	if upper := strings.ToUpper(text); strings.Contains(upper, "PASSWORD") || strings.Contains(upper, account.Mechanism) {
		return "(withheld: it mentions a password)"
	}
	return text
}
