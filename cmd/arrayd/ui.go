package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/console"
)

func init() { register(newUICommand) }

func newUICommand() *cobra.Command {
	var browser browserFlags
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the web console in a browser",
		Long: `Serves the web console to this machine alone, until Ctrl-C, and opens it in a browser. Whoever has
the address that it prints can do all that you can. For a team, use arrayd serve --http.`,
		Example: `  arrayd ui --data db
  arrayd ui -h db.example.org -U analyst`,
		Args: cobra.NoArgs,
	}
	target := connect.Flags(cmd)
	browser.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listener, err := browser.listen()
		if err != nil {
			return err
		}
		defer listener.Close()
		return withConnection(cmd, target, func(ctx context.Context, conn *connect.Conn) error {
			return browser.serve(ctx, cmd, listener, conn, "")
		})
	}
	return cmd
}

// browserFlags are the flags of a command that serves the console to its own user.
type browserFlags struct {
	address    string
	stayClosed bool
}

func (f *browserFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.address, "http", connect.DefaultHost+":1240", "serve the console at `HOST:PORT`, which must be on loopback; port 0 takes a free one")
	cmd.Flags().BoolVar(&f.stayClosed, "no-open", false, "print the console's address, and open no browser")
}

func (f *browserFlags) listen() (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.address)
	if err != nil {
		return nil, usageErrorf("--http: %w", err)
	}
	if !address.IP.IsLoopback() {
		return nil, usageErrorf("--http is %s, which is not a loopback address; to serve other machines, add an account and use arrayd serve --http", f.address)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with --http, such as --http %s:0", err, connect.DefaultHost)
	}
	return listener, nil
}

// serve runs a console that connects as conn did, until ctx ends. The browser opens at the given screen.
func (f *browserFlags) serve(ctx context.Context, cmd *cobra.Command, listener net.Listener, conn *connect.Conn, screen string) error {
	access, stderr := console.ByToken(conn.Dialer()), cmd.ErrOrStderr()
	fmt.Fprintln(cmd.OutOrStdout(), consoleAddress("http", listener.Addr(), screen, access.Token()))
	fmt.Fprintln(stderr, "The console is at that address. Ctrl-C stops it.")
	if !f.stayClosed {
		go openBrowser(consoleAddress("http", listener.Addr(), screen, access.Ticket()), stderr)
	}
	return console.Serve(ctx, listener, console.Options{
		Access: access, Load: loadForConsole, HeaderTimeout: time.Minute, StallTimeout: 10 * time.Minute,
		Logger: slog.New(slog.NewTextHandler(stderr, nil)),
	})
}

// consoleAddress puts the secret after the #, which a browser sends to no server and no proxy.
func consoleAddress(scheme string, address net.Addr, screen, secret string) string {
	return fmt.Sprintf("%s://%s/#/%s?token=%s", scheme, address, screen, secret)
}

func openBrowser(address string, stderr io.Writer) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	if err := exec.Command(opener, address).Run(); err != nil {
		fmt.Fprintf(stderr, "No browser could be opened (%v), so open the address yourself.\n", err)
	}
}
