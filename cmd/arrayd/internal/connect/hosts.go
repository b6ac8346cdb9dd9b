package connect

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// hostPatience is how long each of several hosts has to answer. A server that is paused accepts a connection and then says nothing.
const hostPatience = 3 * time.Second

// HasSeveralHosts reports whether the options leave a choice among servers.
func (o *Options) HasSeveralHosts() bool {
	config, err := o.config()
	return err == nil && len(addressesOf(config)) > 1
}

// addressesOf returns each address once, though the driver may try it both with TLS and without.
func addressesOf(config *pgconn.Config) []string {
	_, first := pgconn.NetworkAddress(config.Host, config.Port)
	addresses := []string{first}
	for _, fallback := range config.Fallbacks {
		if _, address := pgconn.NetworkAddress(fallback.Host, fallback.Port); !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// preferPrimary has a connection to several hosts look for the primary, unless the user has said what to look for.
// libpq's own default, any, would send a load to whichever follower is named first.
func (o *Options) preferPrimary(config *pgconn.Config) {
	if len(addressesOf(config)) == 1 {
		return
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, hostPatience)
	if os.Getenv("PGTARGETSESSIONATTRS") == "" && !strings.Contains(o.Database, "target_session_attrs=") && config.ValidateConnect == nil {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
}
