// Package standby tests the promises of docs/standby.md from the outside, on the real binary.
package standby

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// settings names some servers on loopback, as libpq and pgx take them.
func settings(wanted string, ports ...string) string {
	return fmt.Sprintf("host=127.0.0.1%s port=%s user=tester dbname=arrayd sslmode=disable target_session_attrs=%s",
		strings.Repeat(",127.0.0.1", len(ports)-1), strings.Join(ports, ","), wanted)
}

// metrics returns a server's metrics by their names.
func metrics(url string) (map[string]float64, error) {
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	reply, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	found := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			found[name] = number
		}
	}
	return found, err
}
