package main

import (
	"log/slog"
	"strings"
	"testing"

	"arrayd/cmd/arrayd/internal/host"
	"arrayd/server"
)

// A deposed primary opens its database again, and starts its console again with the same flags.
func TestTheConsoleKeepsTheFreePortThatItTook(t *testing.T) {
	config := host.Config{Data: t.TempDir(), Server: server.Options{Logger: slog.New(slog.DiscardHandler)}}
	running, err := host.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	defer running.Close()
	flags := consoleFlags{address: "127.0.0.1:0"}
	stop, err := flags.start(t.Context(), running, config, make(chan error, 1))
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	if page := (desk{T: t}).get("http://" + flags.address + "/"); !strings.Contains(page, "<html") {
		t.Errorf("the next start would listen at %s, which gives %q", flags.address, page)
	}
}
