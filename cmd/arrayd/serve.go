package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"arrayd/afl"
	"arrayd/cmd/arrayd/internal/connect"
	"arrayd/cmd/arrayd/internal/host"
)

func init() { register(newServeCommand) }

type serveCommand struct {
	config                  host.Config
	listen, memory, metrics string
	certificate, key        string
	isolation               string
	pprof                   bool
	kafka                   kafkaFlags
	spark                   sparkFlags
	bucket                  bucketFlags
	standby                 standbyFlags
	console                 consoleFlags
}

func newServeCommand() *cobra.Command {
	var c serveCommand
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Serves a data directory to PostgreSQL's clients until SIGTERM or Ctrl-C, and logs to standard
error. Until an account exists it trusts every connection and listens on loopback only.
Any other address needs an account (arrayd user add), and TLS or --allow-plaintext.`,
		Example: `  arrayd serve --data db
  arrayd serve --data db --http 127.0.0.1:1240
  arrayd serve --data db --listen :1239 --memory 16GiB --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags, options := cmd.Flags(), &c.config.Server
	flags.StringVar(&c.config.Data, "data", "arrayd-data", "keep the database in `DIR`, which is created if need be")
	flags.StringVar(&c.listen, "listen", net.JoinHostPort(connect.DefaultHost, connect.DefaultPort), "listen at `HOST:PORT`; port 0 takes a free one")
	flags.StringVar(&c.memory, "memory", "", "keep to `SIZE`, such as 8GiB (default half the machine's or cgroup's memory)")
	flags.IntVar(&c.config.Threads, "threads", 0, "run a statement on at most `N` threads (default one for each core)")
	flags.StringVar(&options.Files, "files", "", "let backups and AFL's input, load and save use the files under `DIR`")
	flags.StringVar(&c.certificate, "tls-cert", "", "offer TLS with the certificate in `FILE` (PEM)")
	flags.StringVar(&c.key, "tls-key", "", "the certificate's private key, in `FILE` (PEM)")
	flags.BoolVar(&options.AllowPlaintext, "allow-plaintext", false, "accept connections without TLS from other machines")
	flags.StringVar(&c.isolation, "isolation", "read-committed", "run a plain BEGIN at `LEVEL`; at repeatable-read and serializable it can be rolled back")
	flags.IntVar(&options.MaxConnections, "max-connections", 500, "accept at most `N` connections at once")
	flags.DurationVar(&options.AuthTimeout, "auth-timeout", time.Minute, "drop a client that has not logged in within `TIME`")
	flags.DurationVar(&options.StallTimeout, "stall-timeout", 10*time.Minute, "drop a client that stalls in a result or a COPY for `TIME`")
	flags.DurationVar(&options.SlowQuery, "slow-query", time.Second, "log the statements that take `TIME` or more")
	flags.StringVar(&c.metrics, "metrics", "", "serve Prometheus metrics at http://`HOST:PORT`/metrics")
	flags.BoolVar(&c.pprof, "pprof", false, "serve Go's profiles at /debug/pprof/ beside the metrics")
	c.kafka.add(cmd)
	c.spark.add(cmd)
	c.bucket.add(cmd)
	c.standby.add(cmd)
	c.console.add(cmd)
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (c *serveCommand) checkFlags() error {
	options := c.config.Server
	switch {
	case c.config.Threads < 0:
		return usageErrorf("--threads is %d; expected at least 1", c.config.Threads)
	case options.MaxConnections < 1:
		return usageErrorf("--max-connections is %d; expected at least 1", options.MaxConnections)
	case min(options.AuthTimeout, options.StallTimeout, options.SlowQuery) <= 0:
		return usageErrorf("--auth-timeout, --stall-timeout and --slow-query must be more than 0")
	case c.pprof && c.metrics == "":
		return usageErrorf("--pprof needs --metrics HOST:PORT")
	case len(c.console.hosts) > 0 && c.console.address == "":
		return usageErrorf("--http-host needs --http HOST:PORT")
	}
	if info, err := os.Stat(options.Files); options.Files != "" && (err != nil || !info.IsDir()) {
		return usageErrorf("--files is %s, which is not a directory", options.Files)
	}
	c.config.Server.Isolation = afl.Isolation(strings.ReplaceAll(strings.ToLower(c.isolation), "-", " "))
	if !slices.Contains([]afl.Isolation{"read committed", afl.RepeatableRead, afl.Serializable}, c.config.Server.Isolation) {
		return usageErrorf("--isolation is %q; expected read-committed, repeatable-read or serializable", c.isolation)
	}
	if err := cmp.Or(c.kafka.apply(&c.config), c.bucket.apply(&c.config), c.standby.apply(&c.config)); err != nil {
		return err
	}
	var err error
	c.config.Memory, err = parseMemory("--memory", c.memory)
	return err
}

// parseMemory returns the memory that a flag gives a process, or 0 if the flag is not given.
func parseMemory(flag, text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size < host.MinMemory || size > math.MaxInt64 {
		return 0, usageErrorf("%s is %q; expected a size of at least %s, such as 8GiB", flag, text, humanize.IBytes(host.MinMemory))
	}
	return int64(size), nil
}

func (c *serveCommand) run(cmd *cobra.Command, _ []string) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	c.config.Server.Logger = log
	if c.certificate != "" {
		certificate, err := tls.LoadX509KeyPair(c.certificate, c.key)
		if err != nil {
			return fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
		c.config.Server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	cluster, release, err := c.spark.open(log)
	if err != nil {
		return err
	}
	defer release()
	c.config.Cluster = cluster
	running, err := openInRole(c.config)
	if err != nil {
		return err
	}
	c.standby.warnIfIdle(running, c.config)
	for ctx := cmd.Context(); running != nil; {
		log.Info("opened the database", "data", c.config.Data, "version", host.Version())
		if err := errors.Join(c.serve(ctx, running, log), running.Close()); err != nil {
			return err
		}
		if ctx.Err() != nil {
			break
		}
		if running, err = rejoin(ctx, c.config); err != nil {
			return err
		}
	}
	log.Info("stopped")
	return nil
}

// serve returns when ctx ends, when the database must be opened again, or if it cannot listen.
// A later call listens at the same ports, even if the first was to take any that were free.
func (c *serveCommand) serve(ctx context.Context, running *host.Host, log *slog.Logger) error {
	failed := make(chan error, 3)
	if c.metrics != "" {
		listener, err := net.Listen("tcp", c.metrics)
		if err != nil {
			return fmt.Errorf("--metrics: %w", err)
		}
		c.metrics = listener.Addr().String()
		monitor := &http.Server{Handler: c.monitoring(running), ReadHeaderTimeout: c.config.Server.AuthTimeout}
		defer monitor.Close()
		log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
		go func() { failed <- monitor.Serve(listener) }()
	}
	if c.console.address != "" {
		stop, err := c.console.start(ctx, running, c.config, failed)
		if err != nil {
			return fmt.Errorf("--http: %w", err)
		}
		defer stop()
	}
	listener, err := net.Listen("tcp", c.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	c.listen = listener.Addr().String()
	go func() { failed <- running.Serve(listener) }()
	select {
	case <-running.Life().Done():
		log.Warn("ending all connections, to follow the log again", "cause", context.Cause(running.Life()))
		return nil
	case err := <-failed:
		return err
	case <-ctx.Done():
		log.Info("stopping")
		return nil
	}
}

func (c *serveCommand) monitoring(running *host.Host) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", running.Metrics())
	if c.pprof {
		routes.HandleFunc("/debug/pprof/", pprof.Index)
		routes.HandleFunc("/debug/pprof/profile", pprof.Profile)
		routes.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return routes
}
