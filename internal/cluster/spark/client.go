// Package spark runs the tasks of a stage on Apache Spark, through Spark Connect.
//
// A stage is one SQL statement, whose TRANSFORM pipes task numbers through `arrayd task`. Spark
// places the tasks and retries them. All stages share one session, to which this program is
// uploaded once. When the session is lost, each running stage is submitted again in a new one.
package spark

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"arrayd/internal/cluster/spark/connectpb"
	"arrayd/internal/wait"
)

const (
	// With pauses that double from a second, these resubmissions give a Connect server half a minute to restart.
	resubmissions = 5
	firstPause    = time.Second
	// farewellPatience bounds the calls that only tidy up.
	farewellPatience = 5 * time.Second
	// Spark's server hangs up on a client that pings more often.
	pingInterval   = 5 * time.Minute
	largestMessage = 128 << 20
)

// DefaultPatience leaves time for Spark to start an executor on demand.
const DefaultPatience = 2 * time.Minute

// Options are a client's settings.
type Options struct {
	// Installed is the path of arrayd on every executor. If it is empty, Upload is sent to them.
	Installed string
	Upload    *io.SectionReader
	// Patience is how long a stage waits while Spark runs none of the client's tasks. Zero means [DefaultPatience].
	Patience time.Duration
	Logger   *slog.Logger
}

// Client is a [tasks.Runner]. Its methods may be called concurrently.
type Client struct {
	address       Address
	options       Options
	conn          *grpc.ClientConn
	service       connectpb.SparkConnectServiceClient
	pause         time.Duration
	probePatience time.Duration
	activity      activity

	// lifetime ends at Close, which waits for the background.
	lifetime   context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	mu      sync.Mutex
	session *session
	slots   slotCount
}

// New returns a client, which connects when it is first used.
func New(address Address, options Options) (*Client, error) {
	transport := insecure.NewCredentials()
	if address.tls {
		transport = credentials.NewTLS(&tls.Config{})
	}
	reconnecting := backoff.DefaultConfig
	reconnecting.MaxDelay = firstPause
	conn, err := grpc.NewClient("passthrough:///"+address.hostPort,
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(headers(address.headers)),
		grpc.WithUserAgent(address.agent),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnecting, MinConnectTimeout: 10 * time.Second}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largestMessage)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.Patience = cmp.Or(options.Patience, DefaultPatience)
	c := &Client{address: address, options: options, conn: conn, service: connectpb.NewSparkConnectServiceClient(conn), pause: firstPause}
	c.probePatience, c.activity.running = probePatience, map[*operation]bool{}
	c.lifetime, c.end = context.WithCancel(context.Background())
	return c, nil
}

// headers is gRPC's way to send the same metadata with every call.
type headers map[string]string

func (h headers) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return h, nil
}

// RequireTransportSecurity leaves that to [ParseAddress], which exempts loopback.
func (headers) RequireTransportSecurity() bool { return false }

// Query returns the rows of a SQL statement, as text. The statement must be safe to repeat.
func (c *Client) Query(ctx context.Context, sql string) ([][]string, error) {
	return c.submit(ctx, func(s *session) ([][]string, error) { return s.execute(ctx, statement{sql: sql}) })
}

// submit calls attempt until it ends otherwise than by losing its session.
func (c *Client) submit(ctx context.Context, attempt func(*session) ([][]string, error)) ([][]string, error) {
	for resubmitted := 0; ; resubmitted++ {
		s := c.currentSession()
		rows, err := attempt(s)
		switch {
		case err == nil:
			return rows, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case !c.dropIfLost(s, err) || resubmitted == resubmissions:
			return nil, c.explain(err)
		}
		c.options.Logger.Warn("submitting to Spark again", "spark", c.address.String(), "error", summary(err))
		if !wait.For(ctx, c.pause<<resubmitted) {
			return nil, context.Cause(ctx)
		}
	}
}

func (c *Client) currentSession() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == nil {
		c.session = newSession(c)
	}
	return c.session
}

// dropIfLost reports whether a call failed because its session is gone. That includes a session
// that another call has dropped, since releasing it interrupts all that runs in it.
func (c *Client) dropIfLost(s *session, err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == s && losesSession(err) {
		c.session = nil
		c.tidy(s.release)
	}
	return c.session != s
}

// tidy makes calls that nobody waits for. If they fail, Spark's own timeouts do their work.
func (c *Client) tidy(calls func(context.Context)) {
	c.background.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), farewellPatience)
		defer cancel()
		calls(ctx)
	})
}

// Close releases the session. No other call may be running.
func (c *Client) Close() error {
	c.end()
	c.background.Wait()
	if c.session != nil {
		c.tidy(c.session.release)
		c.background.Wait()
	}
	return c.conn.Close()
}
