package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/host"
	"arrayd/server"
)

func init() { register(newPrivateCommand) }

func newPrivateCommand() *cobra.Command {
	var config host.Config
	var memory string
	cmd := &cobra.Command{
		Use:   "private",
		Short: "Serve a database to the program that starts this command",
		Long: `Does for another program what --data does for arrayd's own commands. It listens on a Unix
socket in a new folder that only this user can enter, and prints the folder, which is the host
to connect to. Every connection is an admin's. It ends when its standard input does, so it
never outlives the program.`,
		Example: `  arrayd private --data db`,
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if config.Memory, err = parseMemory("--memory", memory); err != nil {
				return err
			}
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError}))
			config.Server = server.Options{Files: ".", Logger: log, StallTimeout: connect.ForEver}
			running, err := host.Open(config)
			if err != nil {
				return err
			}
			return errors.Join(servePrivately(cmd, running), running.Close())
		},
	}
	cmd.Flags().StringVar(&config.Data, "data", "arrayd-data", "keep the database in `DIR`, which is created if need be")
	cmd.Flags().StringVar(&memory, "memory", "", "keep to `SIZE`, as for serve")
	return cmd
}

func servePrivately(cmd *cobra.Command, running *host.Host) error {
	folder, err := os.MkdirTemp("", "arrayd")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	listener, err := net.Listen("unix", filepath.Join(folder, ".s.PGSQL."+connect.DefaultPort))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		_, _ = io.Copy(io.Discard, cmd.InOrStdin()) // a failed read also means that the program is gone
		stop()
	}()
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), folder); err != nil {
		return err
	}
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			return err
		}
		go running.ServeConn(socket)
	}
}
