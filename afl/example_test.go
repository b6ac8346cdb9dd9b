package afl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"arrayd/afl"
	"arrayd/storage"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "arrays")
	check(err)
	defer os.RemoveAll(dir)

	db, err := storage.Open(dir, storage.Options{})
	check(err)
	defer db.Close()
	engine := afl.Open(db, afl.Options{})

	stored, err := engine.Run(ctx, "store(build(<v:double>[i=0:9], i / 2.0), A)")
	check(err)
	fmt.Println(stored.Tag(), stored.Written())

	result, err := engine.Run(ctx, "filter(A, v > 3.5)")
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
