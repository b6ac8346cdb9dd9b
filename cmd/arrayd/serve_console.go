package main

import (
	"context"
	"net"
	"net/netip"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/console"
	"arrayd/cmd/arrayd/internal/host"
)

// consoleFlags are the flags of serve for the web console.
type consoleFlags struct {
	address string
	hosts   []string
}

func (f *consoleFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.address, "http", "", "serve the web console at `HOST:PORT`, under the same rules as --listen")
	cmd.Flags().StringSliceVar(&f.hosts, "http-host", nil, "let browsers call the console by these `NAMES`, beside those in the certificate")
}

// start serves the console until stop is called, and reports a failure on failed.
// A later call listens at the same port, even if the first was to take any that was free.
func (f *consoleFlags) start(ctx context.Context, running *host.Host, config host.Config, failed chan<- error) (stop func(), err error) {
	listener, err := net.Listen("tcp", f.address)
	if err != nil {
		return nil, err
	}
	access, err := accessTo(running, listener.Addr(), config)
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	options := console.Options{
		Access: access, Load: loadForConsole, TLS: config.Server.TLS, Hosts: f.hosts,
		HeaderTimeout: config.Server.AuthTimeout, StallTimeout: config.Server.StallTimeout, Logger: config.Server.Logger,
	}
	name, _, _ := net.SplitHostPort(f.address) // Listen has accepted it
	if name != "" {
		options.Hosts = append(options.Hosts, name)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	f.address = net.JoinHostPort(name, port)
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := console.Serve(ctx, listener, options); err != nil {
			failed <- err
		}
	})
	return func() {
		cancel()
		serving.Wait()
	}, nil
}

// accessTo lets the console's clients connect through pipes, and logs the address that they need.
func accessTo(running *host.Host, address net.Addr, config host.Config) (*console.Access, error) {
	relay, err := running.Relay(address)
	if err != nil {
		return nil, err
	}
	dialer := func(client string) (connect.Dialer, error) {
		from, err := netip.ParseAddrPort(client)
		if err != nil {
			return connect.Dialer{}, err
		}
		return connect.PipeDialer("console", func(pipe net.Conn) { relay(pipe, net.TCPAddrFromAddrPort(from)) })
	}
	access, err := console.ByAccount(dialer, running.HasAccounts, filepath.Join(config.Data, "console"))
	if err != nil {
		return nil, err
	}
	scheme := "http"
	if config.Server.TLS != nil {
		scheme = "https"
	}
	url := scheme + "://" + address.String() + "/"
	hasAccounts, err := running.HasAccounts()
	if !hasAccounts {
		url = consoleAddress(scheme, address, "", access.Token())
	}
	config.Server.Logger.Info("serving the console", "url", url)
	return access, err
}
