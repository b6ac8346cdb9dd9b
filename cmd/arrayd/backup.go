package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/internal/lex"
)

func init() { register(newBackupCommand) }

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup [flags] DIR",
		Short: "Copy a database, while it runs",
		Long: `Makes DIR a consistent copy of the database, which 'arrayd serve --data DIR' opens.
A server writes the copy itself, for admins only, and DIR lies under its --files directory.`,
		Example: `  arrayd backup -U root monday
  arrayd backup --data db /backups/monday`,
		Args: cobra.ExactArgs(1),
	}
	target := connect.Flags(cmd)
	target.MustExist = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		destination := args[0]
		if target.Data != "" { // the user's own process may write wherever the user may
			path, err := filepath.Abs(destination)
			if err != nil {
				return err
			}
			target.Files, destination = filepath.Split(path)
		}
		return withAnyRelease(cmd, target, func(ctx context.Context, conn *connect.Conn) error {
			if err := conn.Run(ctx, "BACKUP TO "+lex.QuoteString(destination)); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Backed up to %s.\n", args[0])
			return nil
		})
	}
	return cmd
}
