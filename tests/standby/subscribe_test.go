package standby

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testenv"
)

// subscription gathers the rows of a query that does not end.
type subscription struct {
	mu    sync.Mutex
	rows  []string
	ended error
}

// subscribe returns once the subscription has begun. Its rows are without their step, which for a view's first cells is each server's own.
func subscribe(t *testing.T, server *testenv.Server, what string) *subscription {
	s, results := new(subscription), connect(t, server.URL()).Exec(t.Context(), "subscribe("+what+")")
	if !results.NextResult() {
		t.Fatalf("subscribe(%s): %v", what, results.Close())
	}
	go func() {
		for rows := results.ResultReader(); rows.NextRow(); {
			s.mu.Lock()
			s.rows = append(s.rows, string(bytes.Join(rows.Values()[1:], []byte("|"))))
			s.mu.Unlock()
		}
		err := results.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ended = err
	}()
	return s
}

func (s *subscription) state() (rows []string, ended error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rows), s.ended
}

// TestSubscriptionsOutliveATakeover sends the same rows to a server that is alone, and to one that is replaced halfway.
func TestSubscriptionsOutliveATakeover(t *testing.T) {
	p := newPair(t, "--standby")
	follower, alone := testenv.Serve(t, t.TempDir(), "--bucket", p.bucket, "--follow"), testenv.Serve(t, t.TempDir())
	writers := []client{connect(t, alone.URL()), connect(t, p.primary.URL())}
	write := func(script string) {
		for _, writer := range writers {
			writer.must(script)
		}
	}
	write(createView + `create continuous view W with (range = 10, slide = 5) as aggregate(S, count(*) as n);
		store(build(<name:string>[k=0:3], 'key ' + string(k)), Names); create continuous view N as aggregate(Names, max(name) as last);
		insert into S values (1, 1, 1)`)
	sources := []string{"S", "filter(S, v > 50)", "equi_join(S, Names, left_names:k, right_names:k)", "V", "changes(V)", "closed(W)", "late(W)", "N"}
	var got [3][]*subscription
	for i, server := range []*testenv.Server{alone, p.other, follower} {
		connect(t, server.URL()).await("select s from V", "1")
		for _, source := range sources {
			got[i] = append(got[i], subscribe(t, server, source))
		}
	}

	for step := range 40 {
		if step == 20 {
			writers[1] = connect(t, p.other.URL())
			writers[1].must("promote")
		}
		var rows []string
		for row := range 1 + step%3*10 {
			rows = append(rows, fmt.Sprintf("(%d, %d, %d)", (step+row)%4, (step*37+row)%100, 3*step-row%2*30))
		}
		write("insert into S values " + strings.Join(rows, ", "))
		if step%8 == 0 {
			write(fmt.Sprintf("store(build(Names, 'name %02d ' + string(k)), Names)", step))
		}
	}
	write("drop stream S cascade; drop continuous view N")

	for s, source := range sources {
		var rows [3][]string
		for i := range got {
			var ended error
			testenv.Eventually(t, func() error {
				if rows[i], ended = got[i][s].state(); ended == nil {
					return fmt.Errorf("subscribe(%s) goes on", source)
				}
				return nil
			})
			if testenv.SQLState(ended) != sqlerr.NoSuchArray || len(rows[i]) == 0 || !slices.Equal(rows[i], rows[0]) {
				t.Errorf("subscribe(%s) on server %d ended with %v after\n%q\nand alone gave\n%q", source, i, ended, rows[i], rows[0])
			}
		}
	}
}
