package connect

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/text/secure/precis"

	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/sqlerr"
)

// BadPassword is the SQLSTATE of a failed login.
const BadPassword = "28P01"

// Code returns the SQLSTATE of an error from the server, or "" for any other.
func Code(err error) string {
	if remote, ok := errors.AsType[*pgconn.PgError](err); ok {
		return remote.Code
	}
	return ""
}

// Describe returns an error as a person should read it: with its detail and hint on lines
// of their own, and with no control characters.
func Describe(err error) string {
	message, detail, hint := err.Error(), "", ""
	if remote, ok := errors.AsType[*pgconn.PgError](err); ok {
		message = strings.Replace(message, remote.Error(), remote.Message, 1)
		detail, hint = remote.Detail, remote.Hint
	} else if local, ok := errors.AsType[*sqlerr.Error](err); ok {
		hint = local.Hint
	} else if errors.Is(err, context.Canceled) {
		message = "interrupted"
	}
	if detail != "" {
		message += "\nDETAIL:  " + detail
	}
	if hint != "" {
		message += "\nHINT:  " + hint
	}
	return printable.Text(message)
}

// explainRefusal shortens the driver's account of each attempt to connect to the cause.
func explainRefusal(config *pgconn.Config, err error) error {
	addresses := addressesOf(config)
	address := strings.Join(addresses, " or ")
	if Code(err) == BadPassword && isChangedByDriver(config.Password) {
		return fmt.Errorf("the server at %s refused the password, which may be right: it is not UTF-8, or mixes characters in a way "+
			"that arrayd cannot send unchanged. Have an admin give you another with arrayd user passwd", address)
	}
	if remote, ok := errors.AsType[*pgconn.PgError](err); ok {
		if lacksStrictMode(remote) {
			return errFirstRelease
		}
		return fmt.Errorf("the server at %s refused the connection: %w", address, remote)
	}
	if len(addresses) > 1 && errors.Is(err, pgconn.ErrStandbyConnection) {
		return fmt.Errorf("no primary answers at %s: try again after the takeover, or set PGTARGETSESSIONATTRS=any to read from a follower", address)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("no server is listening at %s: start one with 'arrayd serve', wait for one that is starting, or give --data DIR to work without one", address)
	}
	return err
}

// isChangedByDriver reports whether the driver's own preparation, which cannot be turned off, alters a password.
// That befalls only a few of those that SASLprep refuses, and which must therefore be used as they are.
func isChangedByDriver(password string) bool {
	changed, err := precis.OpaqueString.String(password)
	return err == nil && changed != password
}
