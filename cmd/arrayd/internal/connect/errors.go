package connect

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/cmd/arrayd/internal/printable"
	"arrayd/internal/sqlerr"
)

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
	_, address := pgconn.NetworkAddress(config.Host, config.Port)
	if remote, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Errorf("the server at %s refused the connection: %w", address, remote)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("no server is listening at %s: start one with 'arrayd serve', or give --data DIR to work without one", address)
	}
	return err
}
