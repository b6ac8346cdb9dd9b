package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"arrayd/internal/sqlerr"
	"arrayd/internal/testing/testenv"
)

var historySteps = flag.Int("history-steps", 60, "the operations of each client in TestHistoriesAreLinearizable")

// request is an operation on an array that serves as a register: all its cells hold one value.
type request struct {
	array, verb string
	value       int
}

// absent is the value of an array that does not exist, and the outcome of using one.
const absent = -1

// registerCells makes several blocks, so that a torn read could show.
const registerCells = 70_000

// registers is the model. An outcome is the value read, 0 for a write, or absent.
var registers = porcupine.Model{
	Partition: func(history []porcupine.Operation) (parts [][]porcupine.Operation) {
		byArray := map[string][]porcupine.Operation{}
		for _, op := range history {
			name := op.Input.(request).array
			byArray[name] = append(byArray[name], op)
		}
		for _, part := range byArray {
			parts = append(parts, part)
		}
		return parts
	},
	Init: func() any { return absent },
	Step: func(state, input, outcome any) (bool, any) {
		switch r := input.(request); {
		case r.verb == "set":
			return outcome == 0, r.value
		case r.verb == "read" || state == absent:
			return outcome == state, state
		case r.verb == "add":
			return outcome == 0, state.(int) + 1
		case r.verb == "remove":
			return outcome == 0, absent
		}
		return outcome == 0, state
	},
}

func (r request) text() string {
	switch r.verb {
	case "set":
		return fmt.Sprintf("store(build(<v:int64>[i=1:%d], %d), %s)", registerCells, r.value, r.array)
	case "add":
		return fmt.Sprintf("insert(cast(project(apply(%s, w, v + 1), w), %[1]s), %[1]s)", r.array)
	case "remove":
		return "remove(" + r.array + ")"
	case "prune":
		return "remove_versions(" + r.array + ")"
	}
	// Two scans in one query must see one commit.
	return fmt.Sprintf("aggregate(join(%s as a, %[1]s as b), min(a.v), max(b.v), count(*))", r.array)
}

func (r request) run(c *client) (outcome int, err error) {
	row, err := c.try(r.text())
	switch {
	case testenv.SQLState(err) == sqlerr.NoSuchArray:
		return absent, nil
	case err != nil || r.verb != "read":
		return 0, err
	}
	var greatest, cells int
	if _, err := fmt.Sscanf(row, "0|%d|%d|%d", &outcome, &greatest, &cells); err != nil || greatest != outcome || cells != registerCells {
		return 0, fmt.Errorf("a torn read: %s", row)
	}
	return outcome, nil
}

func randomRequest(random *rand.Rand) request {
	verbs := []string{"read", "read", "read", "read", "add", "add", "set", "set", "prune", "remove"}
	return request{array: fmt.Sprint("R", random.IntN(3)), verb: verbs[random.IntN(len(verbs))], value: random.IntN(1e9)}
}

func TestHistoriesAreLinearizable(t *testing.T) {
	server, began := testenv.Serve(t, t.TempDir()), time.Now()
	histories := make([][]porcupine.Operation, 12)
	var clients sync.WaitGroup
	for id := range histories {
		c, random := connect(t, server), newRandom(id)
		clients.Go(func() {
			for range *historySteps {
				r, called := randomRequest(random), time.Since(began)
				outcome, err := r.run(c)
				if err != nil {
					t.Errorf("%s: %v", r.text(), err)
					return
				}
				histories[id] = append(histories[id], porcupine.Operation{
					ClientId: id, Input: r, Call: int64(called), Output: outcome, Return: int64(time.Since(began)),
				})
			}
		})
	}
	clients.Wait()
	history := slices.Concat(histories...)
	if verdict := porcupine.CheckOperationsTimeout(registers, history, testenv.Patience); verdict != porcupine.Ok {
		t.Fatalf("the history is %s: %v", verdict, history)
	}

	// The model can say no: a value that nobody wrote is not accepted.
	history[slices.IndexFunc(history, func(op porcupine.Operation) bool { return op.Input.(request).verb == "read" })].Output = -2
	if porcupine.CheckOperationsTimeout(registers, history, testenv.Patience) == porcupine.Ok {
		t.Error("a false history passes")
	}
}

// TestConcurrentAppends loads into two datasets at once. Each file brings a chromosome of its own
// and some that others bring too, and names each region after its chromosome.
func TestConcurrentAppends(t *testing.T) {
	const loads, regions = 16, 300
	server, files := testenv.Serve(t, t.TempDir()), t.TempDir()
	var loaders sync.WaitGroup
	for n := range loads {
		path := writeFile(t, files, fmt.Sprint(n, ".bed"), bedText(regions, n, "chr1", fmt.Sprint("shared", n%3), fmt.Sprint("own", n)))
		loaders.Go(func() {
			if _, err := arrayd(t, server, "load", "--append", fmt.Sprint("DS", n%2), path); err != nil {
				t.Error(err)
			}
		})
	}
	loaders.Wait()

	c := connect(t, server)
	chromosomes := strconv.Itoa(1 + 3 + loads)
	c.want("aggregate(CHROMOSOMES, count(*), count_distinct(name))", "0|"+chromosomes+"|"+chromosomes)
	for _, dataset := range []string{"DS0", "DS1"} {
		in := strings.NewReplacer("DS", dataset).Replace
		c.want(in("op_count(filter(with_meta(DS_RD, DS_MD, sample), string(chr) = name and double(sample) = score))"), fmt.Sprint("0|", loads/2*regions))
		c.want(in("aggregate(apply(aggregate(DS_RD, count(*) as n, sid), s, sid), count(*), min(s), max(s), min(n), max(n))"),
			fmt.Sprintf("0|%d|1|%[1]d|%d|%[2]d", loads/2, regions))
	}
}
