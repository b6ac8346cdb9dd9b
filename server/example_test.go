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
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "arrayd-example")
	must(err)
	defer os.RemoveAll(dir)
	db, err := storage.Open(dir, storage.Options{})
	must(err)
	defer db.Close()

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	s := server.New(db, afl.Open(db, afl.Options{}), server.Options{})
	go func() { must(s.Serve(listener)) }()
	defer func() { must(s.Shutdown(ctx)) }()

	conn, err := pgx.Connect(ctx, "postgres://me@"+listener.Addr().String())
	must(err)
	defer conn.Close(ctx)
	var sum int64
	must(conn.QueryRow(ctx, "aggregate(build(<v:int64>[i=1:100], i), sum(v))").Scan(nil, &sum))
	fmt.Println(sum)
	// Output: 5050
}
