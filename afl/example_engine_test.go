package afl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"arrayd/afl"
	"arrayd/array"
	"arrayd/chunk"
	"arrayd/storage"
)

// scratchEngine opens a temporary database that has the array A, as in the package's example.
func scratchEngine() (ctx context.Context, engine *afl.Engine, remove func()) {
	dir, err := os.MkdirTemp("", "arrays")
	check(err)
	db, err := storage.Open(dir, storage.Options{})
	check(err)
	ctx, engine = context.Background(), afl.Open(db, afl.Options{})
	_, err = engine.Run(ctx, "store(build(<v:double>[i=0:9], i / 2.0), A)")
	check(err)
	return ctx, engine, func() { check(errors.Join(db.Close(), os.RemoveAll(dir))) }
}

// printCells prints a line for each cell of a result, and closes the result.
func printCells(result *afl.Result, err error) {
	check(err)
	defer result.Close()
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		printBatch(batch)
	}
}

func printBatch(batch *chunk.Batch) {
	for i := range batch.Len {
		var cell []any
		for _, column := range batch.Cols {
			cell = append(cell, column.Value(i))
		}
		fmt.Println(cell...)
	}
}

// oneBatch returns a source that gives the batch and then ends.
func oneBatch(batch *chunk.Batch) func() (*chunk.Batch, error) {
	sent := false
	return func() (*chunk.Batch, error) {
		if sent {
			return nil, io.EOF
		}
		sent = true
		return batch, nil
	}
}

func ExampleEngine_Prepare() {
	ctx, engine, remove := scratchEngine()
	defer remove()

	query, err := engine.Prepare("select i, v from A where v > $1 order by i desc limit 2", nil)
	check(err)
	fmt.Println("$1 is a", query.Params()[0])
	printCells(query.Run(ctx, []array.Value{{Type: array.Double, Float: 3}}))
	// Output:
	// $1 is a double
	// 9 4.5
	// 8 4
}

func ExampleEngine_Insert() {
	ctx, engine, remove := scratchEngine()
	defer remove()

	_, err := engine.Run(ctx, "create array Rain <mm:double> [day=0:*]")
	check(err)
	batch := &chunk.Batch{Len: 3, Cols: []chunk.Vector{
		{Type: array.Int64, Ints: []int64{2, 0, 7}},
		{Type: array.Double, Floats: []float64{1.5, 0.25, 0}},
	}}
	batch.Cols[1].SetNull(2, 0)
	_, err = engine.Insert(ctx, "Rain", oneBatch(batch))
	check(err)
	printCells(engine.Run(ctx, "scan(Rain)"))
	// Output:
	// 0 0.25
	// 2 1.5
	// 7 null
}

func ExampleEngine_Begin() {
	ctx, engine, remove := scratchEngine()
	defer remove()

	archive := func() error {
		txn := engine.Begin(afl.Serializable)
		defer txn.Rollback()
		if _, err := txn.Run(ctx, "store(filter(A, i < 8), Archive)"); err != nil {
			return err
		}
		if _, err := txn.Run(ctx, "delete(A, i < 8)"); err != nil {
			return err
		}
		return txn.Commit(ctx)
	}
	for {
		err := archive()
		if failure, ok := errors.AsType[*afl.Error](err); !ok || failure.Code != "40001" {
			check(err)
			break
		}
	}
	printCells(engine.Run(ctx, "scan(A)"))
	// Output:
	// 8 4
	// 9 4.5
}

func ExampleEngine_Append() {
	ctx, engine, remove := scratchEngine()
	defer remove()

	_, err := engine.Run(ctx, "create stream Hits <page:string>")
	check(err)
	_, err = engine.Run(ctx, "create continuous view Pages as select page, count(*) as hits from Hits group by page")
	check(err)
	hits := &chunk.Batch{Len: 3, Cols: []chunk.Vector{{Type: array.String, Texts: []string{"/", "/shop", "/"}}}}
	_, err = engine.Append(ctx, "Hits", oneBatch(hits))
	check(err)
	printCells(engine.Run(ctx, "select page, hits from Pages order by page"))
	// Output:
	// '/' 2
	// '/shop' 1
}

func ExampleError() {
	ctx, engine, remove := scratchEngine()
	defer remove()

	_, err := engine.Run(ctx, "scan(Missing)")
	if failure, ok := errors.AsType[*afl.Error](err); ok {
		fmt.Println(failure.Code, failure.Position, failure.Message)
	}
	// Output: 42P01 6 there is no array Missing
}
