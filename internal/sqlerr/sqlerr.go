// Package sqlerr gives errors the SQLSTATE and the position that clients are told.
package sqlerr

import (
	"errors"
	"fmt"
)

// ErrCorrupt matches, by [errors.Is], every [Error] whose code is [Corrupt]. The match goes by
// the code so that it holds whichever package found the damage, and in whichever process.
var ErrCorrupt = errors.New("damaged data")

// Error is a failure that a user can act on.
type Error struct {
	// Code is the SQLSTATE.
	Code    string
	Message string
	// Hint says what to try, if anything.
	Hint string
	// Position is the byte of the statement's text that is at fault, counted from 1.
	// It is 0 if no one place is.
	Position int

	cause error // the formatted error, which wraps the operand of each %w
}

// New returns an error with a message formatted as by [fmt.Errorf], %w included.
func New(code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

// At is [New] for a fault at a byte offset, counted from 0, of the statement's text.
func At(offset int, code, format string, args ...any) *Error {
	err := New(code, format, args...)
	err.Position = offset + 1
	return err
}

// WithHint sets e's hint and returns e.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Is makes an error about damage match [ErrCorrupt].
func (e *Error) Is(target error) bool { return target == ErrCorrupt && e.Code == Corrupt }

// Code returns the SQLSTATE that err carries, or [Internal] if it has none.
func Code(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Internal
}

// From returns the [Error] that err is or wraps. It makes one of any other error, which it then wraps.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return New(Internal, "%w", err)
}

// Recover is deferred to turn a panic with an [Error] into the function's error. Any other panic goes on.
// It is for code that descends a statement, and would otherwise hand an error up from every call.
func Recover(err *error) {
	switch fault := recover().(type) {
	case nil:
	case *Error:
		*err = fault
	default:
		panic(fault)
	}
}
