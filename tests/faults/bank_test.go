package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"arrayd/internal/testing/testenv"
)

var bankKills = flag.Int("bank-kills", 8, "how often TestBank kills the server")

const (
	accountsInBank = 8
	openingBalance = 1000
	tellerCount    = 4
	// bank has two arrays of accounts, a ledger of all changes to them, and a view.
	bank = `store(build(<balance:int64>[account=0:7], 1000), Bank0); store(Bank0, Bank1);
		CREATE TABLE ledger (teller bigint, bank bigint, account bigint, amount bigint);
		create continuous view Sum0 as aggregate(Bank0, sum(balance) as total)`
)

// teller makes transfers, and counts how they ended.
type teller struct {
	number                           int
	random                           *rand.Rand
	committed, rolledBack, conflicts int
}

func (w *teller) transfer(c *client) error {
	amount, script := 1+w.random.IntN(50), "BEGIN"
	for _, change := range []int{-amount, amount} {
		bank, account := w.random.IntN(2), w.random.IntN(accountsInBank)
		script += fmt.Sprintf("; insert(project(apply(filter(Bank%d, account = %d), b, balance + %d), b), Bank%[1]d)", bank, account, change)
		script += fmt.Sprintf("; INSERT INTO ledger VALUES (%d, %d, %d, %d)", w.number, bank, account, change)
		if w.random.IntN(4) == 0 {
			script += "; SAVEPOINT s; delete(Bank0, true); remove(Bank1); ROLLBACK TO s"
		}
	}
	ending := []string{"COMMIT", "COMMIT", "COMMIT", "ROLLBACK", "scan(Missing)"}[w.random.IntN(5)]
	_, err := c.try(script + "; " + ending)
	switch code := testenv.SQLState(err); {
	case code == "40001":
		w.conflicts++
	case err == nil && ending == "COMMIT":
		w.committed++
		return nil
	case err == nil || code == "42P01" && strings.Contains(err.Error(), "Missing"):
		w.rolledBack++
	default:
		return err
	}
	_, err = c.try("ROLLBACK")
	return err
}

// settle finds the teller's acknowledged transfers in the ledger, and at most the one that was under way.
func (w *teller) settle(c *client) {
	c.t.Helper()
	rows, err := strconv.Atoi(c.must(fmt.Sprint("SELECT count(*) FROM ledger WHERE teller = ", w.number)))
	testenv.Check(c.t, err)
	if rows != 2*w.committed && rows != 2*w.committed+2 {
		c.t.Fatalf("teller %d has %d rows in the ledger after %d transfers", w.number, rows, w.committed)
	}
	w.committed = rows / 2
}

// audit checks, in several statements of one snapshot, that the total is kept, and that the ledger and the view agree with the accounts.
func audit(c *client) error {
	got, err := c.try(fmt.Sprintf(`BEGIN READ ONLY;
		SELECT total + (SELECT sum(balance) FROM Bank1) FROM Sum0;
		SELECT sum(balance) - %[1]d FROM Bank0; SELECT coalesce(sum(amount), 0) FROM ledger WHERE bank = 0;
		SELECT sum(balance * account) - %[2]d FROM Bank1; SELECT coalesce(sum(amount * account), 0) FROM ledger WHERE bank = 1; COMMIT`,
		accountsInBank*openingBalance, accountsInBank*(accountsInBank-1)/2*openingBalance))
	if err != nil {
		return err
	}
	if sums := strings.Split(got, "\n"); sums[0] != fmt.Sprint(2*accountsInBank*openingBalance) || sums[1] != sums[2] || sums[3] != sums[4] {
		c.t.Errorf("the books do not balance: %q", sums)
	}
	return nil
}

// TestBank keeps the total of some accounts through rollbacks, conflicts and kills.
func TestBank(t *testing.T) {
	for name, flags := range map[string][]string{
		"serializable":    {"--isolation", "serializable"},
		"repeatable-read": {"--isolation", "repeatable-read", "--bucket", "file://" + t.TempDir(), "--checkpoint-interval", "1s"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, random := t.TempDir(), newRandom(0)
			server := testenv.Serve(t, dir, flags...)
			connect(t, server).must(bank)
			tellers := make([]*teller, tellerCount)
			for i := range tellers {
				tellers[i] = &teller{number: i, random: newRandom(i + 1)}
			}
			for range *bankKills {
				transferUntilKilled(t, server, tellers, time.Duration(random.Int64N(int64(400*time.Millisecond))))
				server = testenv.Serve(t, dir, flags...)
				c := connect(t, server)
				testenv.Check(t, audit(c))
				for _, w := range tellers {
					w.settle(c)
				}
			}
			connect(t, server).want("CHECK DATABASE", "")
			for _, w := range tellers {
				t.Logf("teller %d: %d commits, %d rollbacks and %d conflicts", w.number, w.committed, w.rolledBack, w.conflicts)
			}
		})
	}
}

// transferUntilKilled kills the server some time after every client has got somewhere.
func transferUntilKilled(t *testing.T, server *testenv.Server, tellers []*teller, life time.Duration) {
	jobs := []func(*client) error{audit}
	for _, w := range tellers {
		jobs = append(jobs, w.transfer)
	}
	var killed atomic.Bool
	var begun, busy sync.WaitGroup
	for _, job := range jobs {
		c := connect(t, server)
		begun.Add(1)
		busy.Go(func() {
			err := job(c)
			for begun.Done(); err == nil; {
				err = job(c)
			}
			if !killed.Load() {
				t.Errorf("%v\n%s", err, server.Log())
			}
		})
	}
	begun.Wait()
	time.Sleep(life)
	killed.Store(true)
	server.Kill()
	busy.Wait()
}
