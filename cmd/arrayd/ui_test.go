package main

import "testing"

func TestConsoleWithoutAccountsStaysOnLoopback(t *testing.T) {
	d := newDesk(t)
	d.refuses(2, "not a loopback address", "ui", "--http", ":0")
	d.refuses(2, "--http-host needs --http", "serve", "--http-host", "console.example")
	desk{T: t}.refuses(2, "need --ui", "demo", "--no-open")
	d.equal(d.list("."), "")
	d.refuses(1, "there are no accounts", "serve", "--listen", "127.0.0.1:0", "--http", ":0")
}
