// Package connect gives the client commands their connection: to a server named as for
// psql, or, with --data, to one that runs inside the process.
package connect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"arrayd/internal/account"
)

// Where a server listens unless it is told otherwise.
const (
	DefaultHost = "127.0.0.1"
	DefaultPort = "1239"
)

// cancelPatience is how long a server has to answer a cancel before the connection is dropped.
const cancelPatience = 5 * time.Second

// Options says which database to reach. Empty fields follow the PG* variables, then the defaults.
type Options struct {
	Host, Port, User, Database string
	// Data is a data directory to open in this process, instead of reaching a server.
	Data string
	// Files is then the directory for the statements that read and write files. The default is the working one.
	Files string
	// MustExist keeps a missing Data directory from being created.
	MustExist bool
	// Strict makes an error of every notice that says the work is probably not what was meant.
	Strict bool
	// AsWarnings prints the server's notices as [Options.Notices] prints a command's own. A command that works on files
	// sets it, since it makes no difference to the user whether the command or the server noticed something.
	AsWarnings bool
}

// Flags gives a command the connection flags and returns where their values go.
func Flags(cmd *cobra.Command) *Options {
	o := new(Options)
	flags := cmd.Flags()
	flags.Bool("help", false, "help for "+cmd.Name()) // without -h, which is the host
	flags.StringVarP(&o.Host, "host", "h", "", "the server's `HOST`, or several with commas to find the primary (default $PGHOST or "+DefaultHost+")")
	flags.StringVarP(&o.Port, "port", "p", "", "the server's `PORT`, or one for each host (default $PGPORT or "+DefaultPort+")")
	flags.StringVarP(&o.User, "username", "U", "", "the account's `NAME` (default $PGUSER or your login name)")
	flags.StringVarP(&o.Database, "dbname", "d", "", "the database's `NAME`, or a postgres:// URL")
	flags.StringVar(&o.Data, "data", "", "open the data directory `DIR` in this process, with no server")
	cmd.MarkFlagsMutuallyExclusive("data", "host")
	cmd.MarkFlagsMutuallyExclusive("data", "port")
	return o
}

// StrictFlag gives a command that runs queries or loads the flag --strict.
func (o *Options) StrictFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.Strict, "strict", false, "fail where a notice would say that this is probably not what you meant")
}

// Conn is a connection. Cancelling the context of a call cancels its statement on the
// server and leaves the connection usable.
type Conn struct {
	*pgconn.PgConn
	config *pgconn.Config
	// stopServer is set if the server runs in this process.
	stopServer func() error
}

// Open connects. The server's notices are printed to notices.
func (o *Options) Open(ctx context.Context, notices io.Writer) (*Conn, error) {
	config, err := o.config()
	if err != nil {
		return nil, err
	}
	if o.Strict {
		config.RuntimeParams["strict"] = "on"
	}
	config.OnNotice = unlessMuted(func(severity, text string) {
		if o.AsWarnings {
			severity = warning
		}
		printNotice(notices, severity, text)
	})
	config.BuildContextWatcherHandler = cancelOnServer
	if o.Data != "" {
		return o.openEmbedded(ctx, config, notices)
	}
	o.preferPrimary(config)
	return openRemote(ctx, config)
}

func (o *Options) config() (*pgconn.Config, error) {
	if strings.Contains(o.Database, "://") {
		return pgconn.ParseConfig(o.Database)
	}
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var settings strings.Builder
	for key, value := range map[string]string{
		"host":             cmp.Or(o.Host, os.Getenv("PGHOST"), DefaultHost),
		"port":             cmp.Or(o.Port, os.Getenv("PGPORT"), DefaultPort),
		"dbname":           cmp.Or(o.Database, os.Getenv("PGDATABASE"), "arrayd"),
		"application_name": cmp.Or(os.Getenv("PGAPPNAME"), "arrayd"),
		"user":             o.User,
	} {
		if value != "" {
			fmt.Fprintf(&settings, "%s='%s' ", key, quote.Replace(value))
		}
	}
	return pgconn.ParseConfig(settings.String())
}

func openRemote(ctx context.Context, config *pgconn.Config) (*Conn, error) {
	conn, err := connectPrepared(ctx, config)
	if Code(err) == BadPassword && config.Password == "" {
		if config.Password, err = AskPassword("Password for user " + config.User + ": "); err != nil {
			return nil, fmt.Errorf("user %s needs a password: set PGPASSWORD or use ~/.pgpass (%w)", config.User, err)
		}
		conn, err = connectPrepared(ctx, config)
	}
	if err != nil {
		return nil, explainRefusal(config, err)
	}
	return &Conn{PgConn: conn, config: config}, nil
}

// connectPrepared leaves the password in config as psql would use it. The driver has a preparation
// of its own, which does less: it would keep the µ and ² that the verifier has as μ and 2.
func connectPrepared(ctx context.Context, config *pgconn.Config) (*pgconn.PgConn, error) {
	config.Password = account.PreparePassword(config.Password)
	return pgconn.ConnectConfig(ctx, config)
}

// Another opens a second connection to the same database as the same user.
// It must be closed before c is.
func (c *Conn) Another(ctx context.Context) (*Conn, error) {
	conn, err := pgconn.ConnectConfig(ctx, c.config)
	if err != nil {
		return nil, explainRefusal(c.config, err)
	}
	return &Conn{PgConn: conn, config: c.config}, nil
}

// Close ends the connection, and the server too if it runs in this process.
func (c *Conn) Close() error {
	_ = c.PgConn.Close(context.Background()) // a lost goodbye loses nothing
	if c.stopServer != nil {
		return c.stopServer()
	}
	return nil
}

// Reconnect replaces a connection that has been lost.
func (c *Conn) Reconnect(ctx context.Context) error {
	fresh, err := c.Another(ctx)
	if err == nil {
		c.PgConn = fresh.PgConn
	}
	return err
}
