package connect

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/internal/sqlerr"
)

var errFirstRelease = errors.New("the server runs the first release of arrayd, which is too old for this command: " +
	"upgrade the server, or use the arrayd that it runs")

// CheckRelease refuses a server of the first release, which lacks DESCRIBE and this release's streams of cells and of regions.
//
// Its version cannot tell, since a build from source has none. But every later server reports in_hot_standby when a client connects.
func (c *Conn) CheckRelease() error {
	if strings.Contains(c.ParameterStatus("server_version"), "arrayd") && c.ParameterStatus("in_hot_standby") == "" {
		return errFirstRelease
	}
	return nil
}

// lacksStrictMode reports whether an error is the first release's refusal of a connection that asks for strict mode.
func lacksStrictMode(refusal *pgconn.PgError) bool {
	return refusal.Code == sqlerr.NoSuchObject && refusal.Message == `there is no setting "strict"`
}
