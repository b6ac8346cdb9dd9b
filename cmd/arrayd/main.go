// Arrayd is an array database: its server, its shell and its tools in one program.
//
// Each command is one file that registers itself. A command writes results to
// cmd.OutOrStdout and progress and warnings to cmd.ErrOrStderr, and stops when
// cmd.Context is cancelled, which Ctrl-C and SIGTERM do.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// commands holds the constructor of every command.
var commands []func() *cobra.Command

func register(newCommand func() *cobra.Command) { commands = append(commands, newCommand) }

// usageError is a fault in the command line, as opposed to a failure of the work it asks for.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported ends a command that has already said what went wrong.
var errReported = errors.New("failed")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run carries out a command line and returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// Whatever fails before the flags and arguments have been accepted is bad usage.
	accepted := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		accepted = err == nil
		return err
	}

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return exitFailure
	case !accepted || errors.As(err, new(usageError)):
		fmt.Fprintf(stderr, "arrayd: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	default:
		fmt.Fprintln(stderr, "arrayd:", connect.Describe(err))
		return exitFailure
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "arrayd",
		Short: "An array database for genomics, queried in AFL over the Postgres protocol",
		Example: `  arrayd demo
  arrayd load --data db PEAKS peaks/
  arrayd shell --data db -c "aggregate(PEAKS_RD, count(*), sid)"`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}

// withConnection calls work on a connection that it opens and closes, unless the server is too old.
func withConnection(cmd *cobra.Command, target *connect.Options, work func(context.Context, *connect.Conn) error) error {
	return withAnyRelease(cmd, target, func(ctx context.Context, conn *connect.Conn) error {
		if err := conn.CheckRelease(); err != nil {
			return err
		}
		return work(ctx, conn)
	})
}

// withAnyRelease is [withConnection] for a command that also works with a server of the first release.
func withAnyRelease(cmd *cobra.Command, target *connect.Options, work func(context.Context, *connect.Conn) error) error {
	conn, err := target.Open(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	return errors.Join(work(cmd.Context(), conn), conn.Close())
}
