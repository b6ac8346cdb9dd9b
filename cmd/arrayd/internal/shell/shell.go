// Package shell is arrayd's client in the style of psql: it reads AFL statements and
// backslash commands from a terminal or a script, and prints their results.
//
// Both kinds of input go through [Shell.Run]. Results go to standard output or the file
// that \o names; errors, notices and progress go to standard error.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/cmd/arrayd/internal/table"
)

// Options are a shell's streams and the form of its results.
type Options struct {
	// CopyInput feeds a COPY FROM STDIN statement. It is nil if the statements come from there.
	CopyInput io.Reader
	Out, Err  io.Writer
	// CSV prints results as CSV, and nothing for a statement without cells.
	CSV bool
	// Timing prints how long each statement takes.
	Timing bool
}

// Shell is one session. It is for one goroutine.
type Shell struct {
	Options
	conn   *connect.Conn
	status *statusLine

	interactive bool
	expanded    bool
	redirect    *os.File // set by \o
	last        string   // the statement that \watch repeats
	depth       int      // of scripts that include scripts
	words       vocabulary
}

// Open connects and returns a shell.
func Open(ctx context.Context, target *connect.Options, options Options) (*Shell, error) {
	status := &statusLine{out: options.Err}
	conn, err := target.Open(ctx, status)
	if err != nil {
		return nil, err
	}
	return &Shell{Options: options, conn: conn, status: status}, nil
}

// Close ends the session.
func (s *Shell) Close() error { return errors.Join(s.closeRedirect(), s.conn.Close()) }

// execute runs one statement and prints its result.
func (s *Shell) execute(ctx context.Context, statement string) error {
	s.last, statement = statement, streaming(statement)
	return s.present(ctx, statement, func(out io.Writer) error {
		if startsWith(statement, "copy") {
			return s.copyStandard(ctx, statement, out)
		}
		return s.printResult(ctx, statement, out)
	})
}

// present calls produce, which runs statement, with the place where results go. It adds
// what every query gets: progress, a pager, a caret on an error, and the time taken.
func (s *Shell) present(ctx context.Context, statement string, produce func(out io.Writer) error) error {
	started := time.Now()
	stopProgress := s.showProgress(ctx, statement)
	out, finish := s.output(!isEndless(statement))
	err := produce(beforeWriting{stopProgress, out})
	stopProgress()
	elapsed := time.Since(started)
	if err = errors.Join(err, finish()); err != nil && !errors.Is(err, errPagerQuit) {
		return withCaret(err, statement)
	}
	if s.Timing {
		fmt.Fprintf(s.messages(), "Time: %.3f ms\n", float64(elapsed)/float64(time.Millisecond))
	}
	return nil
}

func (s *Shell) printResult(ctx context.Context, statement string, out io.Writer) error {
	rows, err := s.conn.Query(ctx, statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	if len(rows.Columns) > 0 {
		return s.printTable(out, rows.Columns, rows.Each)
	}
	if err := rows.Each(func(connect.Row) error { return nil }); err != nil {
		return err
	}
	return s.printTag(out, rows.Tag)
}

func (s *Shell) printTag(out io.Writer, tag string) error {
	if s.CSV {
		return nil
	}
	_, err := fmt.Fprintln(out, printable.Line(tag))
	return err
}

func (s *Shell) printTable(out io.Writer, columns []connect.Column, rows table.Source) error {
	switch {
	case s.CSV:
		return table.CSV(s.rawData(out), columns, rows)
	case s.expanded:
		return table.Expanded(out, columns, rows)
	default:
		return table.Aligned(out, columns, rows)
	}
}

// output returns where one result goes, and a function to call after it.
func (s *Shell) output(mayPage bool) (out io.Writer, finish func() error) {
	out = s.Out
	if s.redirect != nil {
		out = s.redirect
	} else if s.interactive && mayPage {
		p := newPager(s.Out, s.Err, s.screen())
		return p, p.Close
	}
	return out, func() error { return nil }
}

func (s *Shell) outputIsTerminal() bool { return s.redirect == nil && printable.IsTerminal(s.Out) }

// rawData wraps out for data that is written as it is, unless a terminal would obey it.
func (s *Shell) rawData(out io.Writer) io.Writer {
	if s.outputIsTerminal() {
		return printable.NewWriter(out)
	}
	return out
}

// messages returns where the shell's own remarks go: apart from the results, if those are CSV.
func (s *Shell) messages() io.Writer {
	if s.CSV {
		return s.status
	}
	return s.Out
}

// beforeWriting calls a function before each write.
type beforeWriting struct {
	call func()
	out  io.Writer
}

func (w beforeWriting) Write(data []byte) (int, error) {
	w.call()
	return w.out.Write(data)
}
