package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/cmd/arrayd/internal/host"
	"arrayd/server"
)

// ForEver is longer than anyone leaves a pager open or a pipe waiting.
const ForEver = 365 * 24 * time.Hour

// openEmbedded starts a server that only this process can reach, through pipes in memory.
func (o *Options) openEmbedded(ctx context.Context, config *pgconn.Config, log io.Writer) (*Conn, error) {
	if entries, _ := os.ReadDir(o.Data); o.MustExist && len(entries) == 0 {
		return nil, fmt.Errorf("there is no database in %s", o.Data)
	}
	running, err := host.Open(host.Config{Data: o.Data, Server: server.Options{
		Files:        cmp.Or(o.Files, "."),
		Logger:       slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelError})),
		StallTimeout: ForEver,
	}})
	if err != nil {
		return nil, err
	}
	usePipes(config, running.ServeConn)
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, errors.Join(err, running.Close())
	}
	return &Conn{PgConn: conn, config: config, stopServer: running.Close}, nil
}
