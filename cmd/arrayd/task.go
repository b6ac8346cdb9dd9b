package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"arrayd/internal/cluster/tasks"
	"arrayd/internal/wait"
)

func init() { register(newTaskCommand) }

func newTaskCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "task URL",
		Short: "Do tasks of a query's stage; Spark runs this for a server with --spark",
		Long: "Reads task numbers from standard input, a line each, does those tasks of the stage at URL, and prints a receipt for each.\n" +
			"It ends when the stage is stopped, or when the process that started it has gone.",
		Example: "  arrayd task STAGE_URL < task-numbers",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := context.WithCancelCause(cmd.Context())
			defer stop(nil)
			go watchParent(ctx, os.Getppid(), stop)
			return tasks.Serve(ctx, args[0], cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}

// watchParent stops a task whose executor was killed, since nobody would read its receipt.
func watchParent(ctx context.Context, parent int, stop context.CancelCauseFunc) {
	const interval = 200 * time.Millisecond
	for os.Getppid() == parent {
		if !wait.For(ctx, interval) {
			return
		}
	}
	stop(errors.New("the process that started it has gone"))
}
