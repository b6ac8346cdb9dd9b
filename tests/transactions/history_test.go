package transactions_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"arrayd/internal/testing/testdb"
	"arrayd/internal/testing/testenv"
)

var (
	seeds = flag.Int("seeds", 4, "how many histories each test of histories runs")
	steps = flag.Int("steps", 250, "how many statements each client of a history sends")
)

// The cells of a history are those of the arrays A0 and A1, numbered through. The view V0 shows A0.
const (
	clientCount  = 4
	cellsInArray = 6
)

// actor is a client that makes up transactions, and keeps the records of those that commit.
type actor struct {
	*client
	rng       *rand.Rand
	level     string
	nextValue int64

	open *record
	// saved is what had been written at the savepoint, or nil if there is none.
	saved     map[int]int64
	committed []record
	conflicts int
}

func (a *actor) step() error {
	choice, cell := a.rng.IntN(20), a.rng.IntN(2*cellsInArray)
	array, i := cell/cellsInArray, cell%cellsInArray
	switch {
	case a.open == nil:
		a.open, a.saved = &record{map[int]int64{}, map[int]int64{}}, nil
		return a.run("BEGIN ISOLATION LEVEL " + a.level)
	case choice < 4:
		return a.read(array, fmt.Sprintf("SELECT i, v FROM A%d WHERE i = %d", array, i), true)
	case choice < 6:
		return a.read(array, fmt.Sprintf("between(A%d, %d, %d)", array, i, i+1), true)
	case choice < 7:
		return a.read(array, fmt.Sprintf("scan(A%d)", array), true)
	case choice < 8:
		return a.read(0, "scan(V0)", false)
	case choice < 14:
		return a.write(cell)
	case choice < 15 && a.saved == nil:
		a.saved = maps.Clone(a.open.written)
		return a.run("SAVEPOINT s")
	case choice < 15:
		a.open.written = maps.Clone(a.saved)
		return a.run("ROLLBACK TO s")
	case choice < 16:
		a.open = nil
		return a.run("ROLLBACK")
	}
	err := a.run("COMMIT")
	if a.open != nil {
		a.committed, a.open = append(a.committed, *a.open), nil
	}
	return err
}

// run gives the transaction up after a conflict.
func (a *actor) run(statement string) error {
	_, err := a.try(statement)
	if err != nil && sqlstate(err) == conflict {
		a.open = nil
		a.conflicts++
		_, err = a.try("ROLLBACK")
	}
	return err
}

// read also checks that the transaction sees one snapshot and, unless it reads a view, its own writes.
func (a *actor) read(array int, query string, seesOwnWrites bool) error {
	rows, err := a.try(query)
	if err != nil {
		return err
	}
	for row := range strings.SplitSeq(rows, "; ") {
		var cell int
		var value int64
		if _, err := fmt.Sscanf(row, "%d|%d", &cell, &value); err != nil {
			return fmt.Errorf("%s gave %s", query, rows)
		}
		cell += array * cellsInArray
		want, isKnown := a.open.written[cell]
		if !isKnown || !seesOwnWrites {
			if want, isKnown = a.open.read[cell]; !isKnown {
				want, a.open.read[cell] = value, value
			}
		}
		if value != want {
			return fmt.Errorf("%s gave %d for cell %d; want %d", query, value, cell, want)
		}
	}
	return nil
}

func (a *actor) write(cell int) error {
	array, i := cell/cellsInArray, cell%cellsInArray
	if err := a.read(array, fmt.Sprintf("filter(A%d, i = %d)", array, i), true); err != nil {
		return err
	}
	a.nextValue += clientCount
	a.open.written[cell] = a.nextValue
	switch a.rng.IntN(8) {
	case 0:
		return a.run(fmt.Sprintf("store(project(apply(A%d, w, iif(i = %d, %d, v)), w), A%[1]d)", array, i, a.nextValue))
	case 1, 2:
		return a.run(fmt.Sprintf("COPY A%d FROM STDIN csv <- %d,%d", array, i, a.nextValue))
	}
	return a.run(fmt.Sprintf("insert(project(apply(filter(A%d, i = %d), w, %d), w), A%[1]d)", array, i, a.nextValue))
}

// runHistory returns the committed transactions of some clients. Unless the clients run at once, they take turns in an order
// that follows from the seed. That can be done because no statement ever waits for another transaction.
func runHistory(t *testing.T, seed int, level string, atOnce bool) (history []record) {
	address := serve(t, testdb.Config{BlockCells: []int{0, 2}[seed%2]})
	last := &actor{client: connect(t, address), open: &record{read: map[int]int64{}}}
	last.must(fmt.Sprintf("store(build(<v:int64>[i=0:%d], 0), A0); store(A0, A1); create continuous view V0 as aggregate(A0, sum(v), i)", cellsInArray-1))
	actors := make([]*actor, clientCount)
	for i := range actors {
		actors[i] = &actor{client: connect(t, address), rng: rand.New(rand.NewPCG(uint64(seed), uint64(i))), level: level, nextValue: int64(i)}
	}
	if atOnce {
		var running sync.WaitGroup
		for _, a := range actors {
			running.Go(func() {
				for range *steps {
					if err := a.step(); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		running.Wait()
	} else {
		turns := rand.New(rand.NewPCG(uint64(seed), clientCount))
		for range clientCount * *steps {
			testenv.Check(t, actors[turns.IntN(clientCount)].step())
		}
	}
	conflicts := 0
	for _, a := range actors {
		history, conflicts = append(history, a.committed...), conflicts+a.conflicts
	}
	testenv.Check(t, last.read(0, "scan(A0)", true))
	testenv.Check(t, last.read(0, "scan(V0)", false))
	testenv.Check(t, last.read(1, "scan(A1)", true))
	for _, r := range history {
		for cell := range r.written {
			if r.read[cell] == last.open.read[cell] {
				t.Errorf("a committed write of cell %d is lost", cell)
			}
		}
	}
	t.Logf("seed %d: %d commits and %d conflicts", seed, len(history), conflicts)
	if !atOnce && (conflicts == 0 || len(history) < conflicts/2) {
		t.Error("the history is too tame, or too few commit")
	}
	return append(history, *last.open)
}

func TestHistoriesAreSerializable(t *testing.T) {
	for seed := range *seeds {
		for _, atOnce := range []bool{false, true} {
			t.Run(fmt.Sprint(seed, ",atOnce=", atOnce), func(t *testing.T) {
				if anomaly := findAnomaly(runHistory(t, seed, "SERIALIZABLE", atOnce)); anomaly != "" {
					t.Error(anomaly)
				}
			})
		}
	}
}

// The same clients meet write skew at REPEATABLE READ, which shows that the test above could fail. They meet nothing worse.
func TestRepeatableReadHasOnlyCycles(t *testing.T) {
	cycles := 0
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if anomaly := findAnomaly(runHistory(t, seed, "REPEATABLE READ", false)); strings.HasPrefix(anomaly, "cycle") {
				cycles++
			} else if anomaly != "" {
				t.Error(anomaly)
			}
		})
	}
	t.Logf("%d of %d histories are not serializable", cycles, *seeds)
	if cycles == 0 {
		t.Error("the checker found no write skew")
	}
}
