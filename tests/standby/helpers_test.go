// Package standby tests the promises of docs/standby.md from the outside, on the real binary.
package standby

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// patience bounds every wait. It tells a hang from progress, and says nothing of speed.
const patience = 3 * time.Minute

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until attempt has nothing to complain of.
func eventually(t testing.TB, attempt func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		if err := attempt(); err == nil || time.Now().After(deadline) {
			check(t, err)
			return
		}
	}
}

// sqlstate returns the code of an error from the server, or "".
func sqlstate(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// settings names some servers on loopback, as libpq and pgx take them.
func settings(wanted string, ports ...string) string {
	return fmt.Sprintf("host=127.0.0.1%s port=%s user=tester dbname=arrayd sslmode=disable target_session_attrs=%s",
		strings.Repeat(",127.0.0.1", len(ports)-1), strings.Join(ports, ","), wanted)
}

// ask runs statements and returns their rows, a line each, with bars between the values.
func ask(ctx context.Context, conn *pgconn.PgConn, script string) (string, error) {
	results, err := conn.Exec(ctx, script).ReadAll()
	var lines []string
	for _, result := range results {
		for _, row := range result.Rows {
			values := make([]string, len(row))
			for i, value := range row {
				values[i] = string(value)
			}
			lines = append(lines, strings.Join(values, "|"))
		}
	}
	return strings.Join(lines, "\n"), err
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
