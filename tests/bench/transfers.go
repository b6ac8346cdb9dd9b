package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"
)

func init() {
	suites["transfers"] = suite{"serializable transfers between the accounts of one array, beside PostgreSQL", measureTransfers}
}

const accounts = 1000

// bank is a server with its statements. Change takes an account and an amount.
type bank struct {
	*server
	create, change string
}

func measureTransfers(b *bench) error {
	ours, err := b.serveNew()
	if err != nil {
		return err
	}
	defer ours.stop()
	theirs, err := b.servePostgres()
	if err != nil {
		return err
	}
	defer theirs.stop()
	banks := []bank{
		{
			ours, fmt.Sprintf("store(build(<balance:int64>[id=0:%d], 1000), accounts)", accounts-1),
			"insert(project(apply(filter(accounts, id = $1), changed, balance + $2), changed), accounts)",
		},
		{
			theirs, fmt.Sprintf("CREATE TABLE accounts AS SELECT generate_series(0, %d)::bigint AS id, 1000::bigint AS balance; ALTER TABLE accounts ADD PRIMARY KEY (id)", accounts-1),
			"UPDATE accounts SET balance = balance + $2 WHERE id = $1",
		},
	}
	printHeading("transfers a second (and retries)", "arrayd", "PostgreSQL")
	for _, clients := range []int{1, 8} {
		var rates [2]float64
		var shown [2]string
		for i, k := range banks {
			var retries float64
			if rates[i], retries, err = k.measure(clients); err != nil {
				return err
			}
			shown[i] = fmt.Sprintf("%.0f (%.0f%%)", rates[i], 100*retries)
		}
		fmt.Printf("  %-34s %12s %12s %8.2fx\n", fmt.Sprint(clients, " at once"), shown[0], shown[1], rates[0]/rates[1])
	}
	return nil
}

// measure returns the transfers a second on new accounts, and the retries for each.
func (k bank) measure(clients int) (rate, retries float64, err error) {
	const duration = 5 * time.Second
	if _, err := k.ask("DROP TABLE IF EXISTS accounts; " + k.create); err != nil {
		return 0, 0, err
	}
	var made, failed atomic.Int64
	var group errgroup.Group
	start := time.Now()
	for client := range clients {
		group.Go(func() error {
			conn, err := pgx.ConnectConfig(k.ctx, k.conn.Config())
			if err != nil {
				return err
			}
			defer conn.Close(k.ctx)
			for random := rand.New(rand.NewPCG(k.seed, uint64(client))); time.Since(start) < duration; made.Add(1) {
				from, to, amount := random.IntN(accounts), random.IntN(accounts), 1+random.IntN(100)
				for err = k.transfer(conn, from, to, amount); mayRetry(err); failed.Add(1) {
					err = k.transfer(conn, from, to, amount)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	err = group.Wait()
	rate = float64(made.Load()) / time.Since(start).Seconds()
	total, sumErr := k.ask("SELECT sum(balance) FROM accounts")
	return rate, float64(failed.Load()) / float64(made.Load()), errors.Join(err, sumErr, total.check(answer{{accounts * 1000}}))
}

// transfer changes the lower account first, which spares PostgreSQL a second's wait for each deadlock.
func (k bank) transfer(conn *pgx.Conn, from, to, amount int) error {
	return pgx.BeginTxFunc(k.ctx, conn, pgx.TxOptions{IsoLevel: pgx.Serializable}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(k.ctx, k.change, min(from, to), -amount); err != nil {
			return err
		}
		_, err := tx.Exec(k.ctx, k.change, max(from, to), amount)
		return err
	})
}

func mayRetry(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "40001"
}
