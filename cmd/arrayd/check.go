package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/printable"
)

func init() { register(newCheckCommand) }

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Verify every stored block",
		Long: `Reads and decodes every block of every version of every array, and prints what is damaged.
It exits with 1 if anything is. On a server it is for admins, and other work goes on meanwhile.`,
		Example: `  arrayd check
  arrayd check --data /backups/monday`,
		Args: cobra.NoArgs,
	}
	target := connect.Flags(cmd)
	target.MustExist = true
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withAnyRelease(cmd, target, func(ctx context.Context, conn *connect.Conn) error {
			faults, err := conn.Records(ctx, "CHECK DATABASE")
			for _, fault := range faults {
				fmt.Fprintln(cmd.OutOrStdout(), printable.Line(fault["damage"]))
			}
			switch {
			case err != nil:
				return err
			case len(faults) > 0:
				return fmt.Errorf("the database is damaged: %s", counted(len(faults), "fault"))
			}
			fmt.Fprintln(cmd.OutOrStdout(), "No damage found.")
			return nil
		})
	}
	return cmd
}
