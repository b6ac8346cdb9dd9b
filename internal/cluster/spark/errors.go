package spark

import (
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"arrayd/internal/lazyregexp"
	"arrayd/internal/sqlerr"
)

// forgotten is how Spark says that it has restarted, or has timed a session or an operation out.
var forgotten = lazyregexp.New(`^\[INVALID_HANDLE\.(SESSION_(CHANGED|CLOSED|NOT_FOUND)|OPERATION_(NOT_FOUND|ABANDONED))\]`)

// reset is how gRPC says that a stream ended without a status, as when a proxy resets it or cuts it
// short, and how Spark says that it has let go of one. The code does not tell: it is Internal,
// like that of a failed job, or any of several others, by the reason that the proxy gave.
var reset = lazyregexp.New(`^(stream terminated by RST_STREAM|server closed the stream without sending trailers|unexpected EOF$|\[INVALID_CURSOR\.DISCONNECTED\])`)

func wasReset(err error) bool { return reset().MatchString(status.Convert(err).Message()) }

func isUnreachable(err error) bool { return status.Code(err) == codes.Unavailable || wasReset(err) }

func losesSession(err error) bool {
	return isUnreachable(err) || forgotten().MatchString(status.Convert(err).Message())
}

// summary returns an error's message less the Java stack that follows it.
func summary(err error) string {
	message, _, _ := strings.Cut(status.Convert(err).Message(), "\n\tat ")
	return strings.TrimSpace(message)
}

// explain words a failed call for the user whose query it was.
func (c *Client) explain(err error) error {
	switch message := summary(err); {
	case errors.Is(err, errNoExecutor):
		return sqlerr.New(sqlerr.IO, "Spark at %s ran no task for %v: %s", c.address, c.options.Patience, message).
			WithHint("Check Spark's workers, or start the server with a longer --spark-patience. SET engine = 'local' runs queries on the server.")
	case isUnreachable(err):
		return sqlerr.New(sqlerr.IO, "cannot reach Spark at %s: %s", c.address, message).
			WithHint("SET engine = 'local' runs queries on the server.")
	case status.Code(err) == codes.Unauthenticated:
		return sqlerr.New(sqlerr.IO, "Spark at %s refused the server: %s", c.address, message).
			WithHint("Start the server with Spark's token in " + TokenVariable + ".")
	case cannotExecute().MatchString(message):
		return sqlerr.New(sqlerr.IO, "Spark's executors cannot run arrayd: %s", message).
			WithHint("Install the server's build of arrayd on them, and give its path to --spark-binary.")
	default:
		return sqlerr.New(sqlerr.IO, "Spark failed: %s", message)
	}
}

// cannotExecute matches bash's statuses for a program that is of the wrong kind, or missing.
var cannotExecute = lazyregexp.New(`Subprocess exited with status 12[67]\b`)
