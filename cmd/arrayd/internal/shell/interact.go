package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/reeflective/readline"

	"arrayd/cmd/arrayd/internal/printable"
)

// plainWords are what people type before they know the backslash commands.
var plainWords = map[string]string{"help": `\?`, "quit": `\q`, "exit": `\q`}

// Interact reads from the process's terminal until \q or Ctrl-D.
func (s *Shell) Interact(ctx context.Context) error {
	// Ctrl-C belongs to the statement that is running. It never ends the shell.
	ctx = context.WithoutCancel(ctx)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	signal.Reset(syscall.SIGTERM)

	s.interactive = true
	editor := s.newEditor(ctx)
	fmt.Fprintf(s.Out, "Connected to %s. Type \\? for help.\n\n", printable.Line(serverName(s.conn.ParameterStatus("server_version"))))
	for {
		input, err := editor.Readline()
		switch {
		case errors.Is(err, readline.ErrInterrupt):
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		default:
			if quit := s.respond(ctx, input); quit {
				return nil
			}
		}
	}
}

// serverName takes "arrayd 1.0" out of "15.0 (arrayd 1.0)".
func serverName(version string) string {
	return strings.Trim(version[strings.IndexByte(version, '(')+1:], ")")
}

func (s *Shell) respond(ctx context.Context, input string) (quit bool) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if command, ok := plainWords[strings.Trim(input, "; \t\n")]; ok {
		input = command
	}
	if strings.TrimSpace(input) == `\q` {
		return true // with or without a server
	}
	err := s.reconnectIfLost(ctx)
	if err == nil {
		err = s.runScript(ctx, strings.NewReader(input), "")
	}
	s.words.arrays = nil // the input may have changed them
	if errors.Is(err, errQuit) {
		return true
	}
	if ctx.Err() != nil {
		fmt.Fprintln(s.status) // after the terminal's ^C
	}
	if err != nil {
		s.report(err)
	}
	return false
}

func (s *Shell) reconnectIfLost(ctx context.Context) error {
	_ = s.conn.Ping(ctx) // closes a connection that was lost while the prompt waited
	if !s.conn.IsClosed() {
		return nil
	}
	fmt.Fprintln(s.status, "The connection was lost. Connecting again.")
	wasInTransaction := s.conn.InTransaction()
	if err := s.conn.Reconnect(ctx); err != nil || !wasInTransaction {
		return err
	}
	return errors.New("the transaction ended with the connection, so this input was not run")
}
