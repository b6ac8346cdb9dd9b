package window_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"arrayd/internal/testing/testdb"
)

// The running strings of 2,000 cells take 20 MB together, so they must come a few at a time.
func TestRunningStringsKeepToTheBudget(t *testing.T) {
	const cells, memory, word = 2000, 4 << 20, "abcde"
	db := testdb.Open(t, testdb.Config{Threads: 2, Memory: memory})
	result, err := db.Run(t.Context(), fmt.Sprintf("cumulate(build(<s:string>[i=1:%d], '%s'), sum(s), count(*), collapse(s, ''))", cells, word))
	if err != nil {
		t.Fatal(err)
	}
	defer result.Close()
	seen := 0
	for {
		b, err := result.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			t.Fatal(err)
		}
		if b.Bytes() > memory {
			t.Fatalf("a batch of %d cells takes %d bytes", b.Len, b.Bytes())
		}
		for i := range b.Len {
			seen++
			want := strings.Repeat(word, seen)
			if b.Cols[0].Int(i) != int64(seen) || b.Cols[1].Text(i) != want || b.Cols[2].Int(i) != int64(seen) || b.Cols[3].Text(i) != want {
				t.Fatalf("cell %d has other results than its own", seen)
			}
		}
	}
	if seen != cells {
		t.Errorf("got %d cells, want %d", seen, cells)
	}
}
