package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
)

func init() { register(newPromoteCommand) }

func newPromoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "promote [flags]",
		Short: "Make a standby the primary",
		Long: `Has a server that was started with --standby take over now, for admins only. No acknowledged
commit is lost. If the old primary still runs, it ends its connections and becomes a standby.`,
		Example: `  arrayd promote -h db2 -U root`,
		Args:    cobra.NoArgs,
	}
	target := connect.Flags(cmd)
	_ = cmd.Flags().MarkHidden("data") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if target.Data != "" || target.HasSeveralHosts() {
			return usageErrorf("promote needs the one server that is to take over: give -h HOST and -p PORT")
		}
		return withConnection(cmd, target, func(ctx context.Context, conn *connect.Conn) error {
			if err := conn.Run(ctx, "PROMOTE"); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%s is the primary.\n", conn.Conn().RemoteAddr())
			return nil
		})
	}
	return cmd
}
