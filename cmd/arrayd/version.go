package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/host"
	"arrayd/storage"
)

func init() { register(newVersionCommand) }

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and that of the data format",
		Example: "  arrayd version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "arrayd %s\ndata format %d\n", host.Version(), storage.FormatVersion)
			return err
		},
	}
}
