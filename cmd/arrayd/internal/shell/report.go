package shell

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-runewidth"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
)

// scriptError is a failure on a line of a script.
type scriptError struct {
	error
	place string
}

func (e scriptError) Unwrap() error { return e.error }

// located adds a script's name and line to an error, unless an included script has added its own.
func located(err error, name string, line int) error {
	if name == "" || errors.As(err, new(scriptError)) {
		return err
	}
	return scriptError{err, fmt.Sprintf("%s:%d: ", printable.Line(name), line)}
}

// caretError is a failure at one character of a statement.
type caretError struct {
	error
	picture string
}

func (e caretError) Unwrap() error { return e.error }

// withCaret adds to an error the place in statement that the server blames, if it names one.
func withCaret(err error, statement string) error {
	remote, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || remote.Position < 1 || statement == "" {
		return err
	}
	return caretError{err, drawCaret(statement, int(remote.Position)-1)}
}

// drawCaret shows the part of a line around the character at index, and a caret under that.
func drawCaret(statement string, index int) string {
	const shownBefore, shownAfter = 50, 20
	characters := []rune(statement)
	index = min(index, len(characters))
	before, after := string(characters[:index]), string(characters[index:])
	prefix := fmt.Sprintf("LINE %d: ", 1+strings.Count(before, "\n"))
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")

	tidy := strings.NewReplacer("\t", " ", "\r", "")
	before, after = printable.Line(tidy.Replace(before)), printable.Line(tidy.Replace(after))
	if excess := runewidth.StringWidth(before) - shownBefore; excess > 0 {
		before = runewidth.TruncateLeft(before, excess+len("..."), "...")
	}
	after = runewidth.Truncate(after, shownBefore+shownAfter-runewidth.StringWidth(before), "...")
	return prefix + before + after + "\n" + strings.Repeat(" ", runewidth.StringWidth(prefix+before)) + "^\n"
}

// report prints an error as psql does: the message, the caret, then any detail and hint.
func (s *Shell) report(err error) {
	var script scriptError
	var caret caretError
	errors.As(err, &script)
	errors.As(err, &caret)
	message, rest, _ := strings.Cut(connect.Describe(err)+"\n", "\n")
	fmt.Fprintf(s.status, "%sERROR:  %s\n%s%s", script.place, message, caret.picture, rest)
}
