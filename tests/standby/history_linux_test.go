package standby

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/jackc/pgx/v5/pgconn"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testenv"
)

// A list is an array to which a write appends an id of its own, at the place that it has just found by counting. Two primaries
// would give two ids one place. In the end the list tells which writes took effect, and in what order.
const lists = 8

// operation is an append to a list, or a read of its length and its sum.
type operation struct {
	list int
	// id is 0 for a read.
	id               int64
	length, sum      int64
	called, returned int64
	err              error
}

// history is the operations of all clients.
type history struct {
	began time.Time

	mu         sync.Mutex
	lastID     int64
	operations []operation
}

func createLists() (script string) {
	for list := range lists {
		script += fmt.Sprintf("create array L%d <id:int64>[place=0:*];", list)
	}
	return script
}

func (h *history) append(ctx context.Context, conn *pgconn.PgConn, list int) error {
	h.mu.Lock()
	h.lastID++
	op := operation{list: list, id: h.lastID}
	h.mu.Unlock()
	return h.record(op, func(*operation) error {
		_, err := testenv.Ask(ctx, conn, fmt.Sprintf("insert(redimension(apply(aggregate(L%d, count(*) as n), place, int64(n), id, %d), L%[1]d), L%[1]d)", list, op.id))
		return err
	})
}

func (h *history) read(ctx context.Context, conn *pgconn.PgConn, list int) error {
	return h.record(operation{list: list}, func(op *operation) error {
		row, err := testenv.Ask(ctx, conn, fmt.Sprintf("select count(*), coalesce(sum(id), 0) from L%d", list))
		if err == nil {
			_, err = fmt.Sscanf(row, "%d|%d", &op.length, &op.sum)
		}
		return err
	})
}

func (h *history) record(op operation, run func(*operation) error) error {
	op.called = int64(time.Since(h.began))
	op.err = run(&op)
	op.returned = int64(time.Since(h.began))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, op)
	return op.err
}

// step does a random operation.
func (h *history) step(ctx context.Context, conn *pgconn.PgConn, random *rand.Rand) error {
	if random.IntN(2) == 0 {
		return h.read(ctx, conn, random.IntN(lists))
	}
	return h.append(ctx, conn, random.IntN(lists))
}

// lengths is the model of a list. Its state is the length, an input says whether an operation appends, and its output is the length that it met.
var lengths = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(length, appends, met any) (bool, any) {
		if appends.(bool) {
			return met == length, length.(int64) + 1
		}
		return met == length, length
	},
}

// verify compares the history with the lists as they are in the end.
func (h *history) verify(t *testing.T, final func(query string) string) {
	for list := range lists {
		places, sums := map[int64]int64{}, []int64{0}
		for row := range strings.Lines(final(fmt.Sprintf("select place, id from L%d order by place", list))) {
			var place, id int64
			_, err := fmt.Sscanf(row, "%d|%d", &place, &id)
			if _, isRepeated := places[id]; err != nil || isRepeated || place != int64(len(places)) {
				t.Fatalf("L%d has the row %q after %d others (%v)", list, row, len(places), err)
			}
			places[id], sums = place, append(sums, sums[place]+id)
		}
		verifyList(t, slices.DeleteFunc(slices.Clone(h.operations), func(op operation) bool { return op.list != list }), places, sums)
	}
	count := map[string]int{}
	for _, op := range h.operations {
		switch {
		case op.err == nil && op.id == 0:
			count["reads"]++
		case op.err == nil:
			count["acknowledged writes"]++
		case op.id != 0:
			count["writes that failed with "+cmp.Or(testenv.SQLState(op.err), "no answer")]++
		}
	}
	t.Log("the history is linearizable:", count)
}

func verifyList(t *testing.T, operations []operation, places map[int64]int64, sums []int64) {
	var effective []porcupine.Operation
	for _, op := range operations {
		place, tookEffect := places[op.id]
		checked := porcupine.Operation{Input: op.id != 0, Call: op.called, Output: place, Return: op.returned}
		switch {
		case op.id == 0 && op.err == nil:
			if op.length >= int64(len(sums)) || sums[op.length] != op.sum {
				t.Fatalf("a read saw writes that are lost: %+v", op)
			}
			checked.Output = op.length
		case op.err == nil && !tookEffect:
			t.Fatalf("an acknowledged write is lost: %+v", op)
		case !tookEffect:
			continue
		case testenv.SQLState(op.err) == sqlerr.ReadOnly:
			t.Fatalf("a write that was refused took effect: %+v", op)
		case op.err != nil:
			checked.Return = math.MaxInt64
		}
		effective = append(effective, checked)
	}
	if verdict := porcupine.CheckOperationsTimeout(lengths, effective, testenv.Patience); verdict != porcupine.Ok {
		t.Fatalf("the history of %d operations is %s: %.5000s", len(effective), verdict, fmt.Sprint(effective))
	}
	// The model can say no: it refuses a last read that lacks an acknowledged write.
	if slices.ContainsFunc(operations, func(op operation) bool { return op.id != 0 && op.err == nil }) {
		stale := porcupine.Operation{Input: false, Call: math.MaxInt64 - 1, Output: int64(0), Return: math.MaxInt64}
		if porcupine.CheckOperationsTimeout(lengths, append(effective, stale), testenv.Patience) == porcupine.Ok {
			t.Error("a stale read passes")
		}
	}
}
