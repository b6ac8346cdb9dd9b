package server_test

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/jackc/pgx/v5"

	"arrayd/afl"
	"arrayd/server"
	"arrayd/storage"
)

// This serves a database on a free port, and queries it with a Postgres driver.
func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "arrayd-example")
	check(err)
	defer os.RemoveAll(dir)
	db, err := storage.Open(dir, storage.Options{})
	check(err)
	defer db.Close()
	engine := afl.Open(db, afl.Options{})

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	postgres := server.New(db, engine, server.Options{})
	go func() { check(postgres.Serve(listener)) }()
	defer func() { check(postgres.Shutdown(ctx)) }()

	conn, err := pgx.Connect(ctx, "postgres://me@"+listener.Addr().String())
	check(err)
	defer conn.Close(ctx)
	var sum int64
	check(conn.QueryRow(ctx, "aggregate(build(<v:int64>[i=1:100], i), sum(v))").Scan(nil, &sum))
	fmt.Println(sum)
	// Output: 5050
}
