package afl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/storage"
)

func Example() {
	dir, err := os.MkdirTemp("", "arrays")
	check(err)
	defer os.RemoveAll(dir)
	db, err := storage.Open(dir, storage.Options{})
	check(err)
	defer db.Close()
	engine, ctx := afl.Open(db, afl.Options{}), context.Background()

	stored, err := engine.Run(ctx, "store(build(<v:double>[i=0:9], i / 2.0), A)")
	check(err)
	fmt.Println(stored.Tag(), stored.Written())

	query, err := engine.Prepare("filter(A, v > $1)", nil)
	check(err)
	result, err := query.Run(ctx, []array.Value{{Type: array.Double, Float: 3.5}})
	check(err)
	defer result.Close()
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(err)
		for i := range batch.Len {
			fmt.Println(batch.Cols[0].Int(i), batch.Cols[1].Float(i))
		}
	}
	// Output:
	// INSERT 0 10 [A@1]
	// 8 4
	// 9 4.5
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
