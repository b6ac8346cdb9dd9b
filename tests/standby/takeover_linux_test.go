package standby

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"golang.org/x/sync/errgroup"

	"arrayd/internal/sqlerr"
	"arrayd/internal/storage/commitlog"
	"arrayd/internal/testing/testcluster"
	"arrayd/internal/testing/testenv"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of all random choices")
	takeovers = flag.Int("takeovers", len(faults), "how many takeovers to force on each kind of bucket")
	lease     = flag.Duration("lease", 2*time.Second, "the servers' --lease")
	races     = flag.Int("races", 10, "how many times four puts race for one key of SeaweedFS")
)

func newRandom(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

func newCluster(t *testing.T, weed string) *testcluster.Cluster {
	cluster, err := testcluster.New(testcluster.OnlyS3(weed), filepath.Join(t.TempDir(), "cluster"))
	testenv.Check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(cluster.Tails())
		}
		testenv.Check(t, cluster.Stop())
	})
	return cluster
}

func TestTakeoversOnS3(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, testenv.Program(t, "weed"))
	testenv.Check(t, cluster.StartS3(t.Context()))
	objects, err := cluster.Bucket(t.Context())
	testenv.Check(t, err)
	raceConditionalPuts(t, objects)
	lost := new(atomic.Int64)
	forceTakeovers(t, cluster, blob.PrefixedBucket(objects, "db/"), func(node int) link {
		return newProxy(t, cluster.Endpoint(), newRandom(100+node), lost)
	})
	t.Log("replies lost to puts that succeeded:", lost.Load())
}

func TestTakeoversInADirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	objects, err := fileblob.OpenBucket(dir, nil)
	testenv.Check(t, err)
	forceTakeovers(t, newCluster(t, ""), objects, func(int) link { return newMount(t, dir) })
}

// raceConditionalPuts checks what all the rest depends on, with a client that is not arrayd's.
func raceConditionalPuts(t *testing.T, objects *blob.Bucket) {
	var rounds errgroup.Group
	rounds.SetLimit(25) // each loser waits for a second
	for round := range *races {
		rounds.Go(func() error { return raceFor(t.Context(), objects, fmt.Sprint("races/", round)) })
	}
	testenv.Check(t, rounds.Wait())
	t.Log("races of four conditional puts that had no second winner:", *races)
}

func raceFor(ctx context.Context, objects *blob.Bucket, key string) error {
	outcomes := make([]error, 4)
	var race sync.WaitGroup
	for i := range outcomes {
		race.Go(func() {
			outcomes[i] = objects.WriteAll(ctx, key, []byte{byte(i)}, &blob.WriterOptions{IfNotExist: true})
		})
	}
	race.Wait()
	stored, err := objects.ReadAll(ctx, key)
	if err != nil && slices.Contains(outcomes, nil) {
		return err
	}
	for i, err := range outcomes {
		// A busy server may fail a put in any way, but must not take one whose bytes are not the object's.
		if err == nil && i != int(stored[0]) {
			return fmt.Errorf("%s is the object of put %d, and the puts gave %v", key, stored[0], outcomes)
		}
	}
	return nil
}

// node is a server, which may be started many times.
type node struct {
	link
	*testcluster.Process
	name, dir, port, metrics string
}

// rig is three servers of one bucket, any of which may be the primary.
type rig struct {
	*testing.T
	cluster *testcluster.Cluster
	objects *blob.Bucket
	nodes   []*node
	broker  string
	history history
	random  *rand.Rand
}

// fault is a way to lose the primary. Its undo brings that server back.
type fault struct {
	name     string
	do, undo func(*rig, *node)
}

var faults = []fault{
	{"pause", func(_ *rig, n *node) { n.Signal(syscall.SIGSTOP) }, func(_ *rig, n *node) { n.Signal(syscall.SIGCONT) }},
	{"kill", func(_ *rig, n *node) { n.Kill() }, func(r *rig, n *node) {
		if r.random.IntN(2) == 0 {
			testenv.Check(r, os.RemoveAll(n.dir))
		}
		r.start(n, "--standby")
	}},
	{"cut", func(_ *rig, n *node) { n.cut() }, func(_ *rig, n *node) { n.heal() }},
	{"lost reply", func(_ *rig, n *node) { n.cutInAPut() }, func(_ *rig, n *node) { n.heal() }},
	{"promote", (*rig).promoteAnother, func(*rig, *node) {}},
}

func (r *rig) start(n *node, role ...string) {
	var err error
	n.Process, err = r.cluster.Launch(n.name, testenv.Binary(r), append([]string{
		"serve", "--data", n.dir, "--listen", "127.0.0.1:" + n.port, "--metrics", n.metrics, "--memory", "256MiB", "--kafka-brokers", r.broker,
		"--bucket", n.url(), "--bucket-cache", "0", "--lease", lease.String(), "--retain", "1s", "--checkpoint-interval", "1s",
	}, role...)...)
	testenv.Check(r, err)
	testenv.Check(r, n.AwaitLog(r.Context(), "listening", 1))
}

// connect finds a server as a client would. A server that is paused holds it up only for a moment.
func (r *rig) connect(ctx context.Context, wanted string, nodes ...*node) (*pgconn.PgConn, error) {
	var ports []string
	for _, i := range rand.Perm(len(nodes)) {
		ports = append(ports, nodes[i].port)
	}
	return pgconn.Connect(ctx, settings(wanted, ports...)+" connect_timeout=2")
}

// onPrimary tries something on whichever of some nodes is the primary, until it succeeds, and returns that node.
func (r *rig) onPrimary(nodes []*node, try func(*pgconn.PgConn) error) (primary *node) {
	r.Helper()
	testenv.Eventually(r, func() error {
		ctx, cancel := context.WithTimeout(r.Context(), testenv.Patience)
		defer cancel()
		conn, err := r.connect(ctx, "primary", nodes...)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		primary = nodes[slices.IndexFunc(nodes, func(n *node) bool { return conn.Conn().RemoteAddr().String() == "127.0.0.1:"+n.port })]
		err = try(conn)
		r.checkExpected(err)
		return err
	})
	return primary
}

// final returns the answer to a query from the primary.
func (r *rig) final(query string) (rows string) {
	r.Helper()
	r.onPrimary(r.nodes, func(conn *pgconn.PgConn) (err error) {
		rows, err = testenv.Ask(r.Context(), conn, query)
		return err
	})
	return rows
}

// checkExpected fails the test at any error that a takeover does not explain, such as a pack that is missing.
func (r *rig) checkExpected(err error) {
	if !slices.Contains([]string{"", sqlerr.ReadOnly, sqlerr.OutcomeUnknown, sqlerr.ShuttingDown, sqlerr.IO}, testenv.SQLState(err)) {
		r.Error(err)
	}
}

func (r *rig) others(than *node) []*node {
	return slices.DeleteFunc(slices.Clone(r.nodes), func(n *node) bool { return n == than })
}

func (r *rig) promoteAnother(old *node) {
	next := r.others(old)[r.random.IntN(2)]
	testenv.Eventually(r, func() error {
		conn, err := r.connect(r.Context(), "any", next)
		if err == nil {
			defer conn.Close(r.Context())
			_, err = testenv.Ask(r.Context(), conn, "promote")
		}
		return err
	})
}

// keepDoing has a client repeat a step until ctx ends, and connect again after each failure.
func (r *rig) keepDoing(ctx context.Context, wanted string, pause time.Duration, step func(context.Context, *pgconn.PgConn) error) {
	for ; ctx.Err() == nil; time.Sleep(pause) {
		conn, err := r.connect(ctx, wanted, r.nodes...)
		if err != nil {
			continue
		}
		for ; err == nil && ctx.Err() == nil; time.Sleep(pause) {
			// A client that waits longer than this goes to look for another primary.
			limited, cancel := context.WithTimeout(context.Background(), 2**lease+time.Second)
			err = step(limited, conn)
			cancel()
		}
		r.checkExpected(err)
		_ = conn.Close(ctx)
	}
}

// bulkCells is too many for a commit, so that each write of Bulk makes a pack and leaves one as garbage.
const bulkCells = 150_000

func writeBulk(ctx context.Context, conn *pgconn.PgConn) error {
	_, err := testenv.Ask(ctx, conn, fmt.Sprintf("store(build(<v:int64>[i=1:%d], random()), Bulk); remove_versions(Bulk)", bulkCells))
	return err
}

func (r *rig) readBulk(ctx context.Context, conn *pgconn.PgConn) error {
	row, err := testenv.Ask(ctx, conn, "select count(*) from Bulk where v % 2 < 2")
	if err == nil && row != fmt.Sprint(bulkCells) {
		r.Errorf("a follower read %s cells of Bulk", row)
	}
	return err
}

// produce sends a topic the numbers from 0 until ctx ends, and returns how many it sent.
func (r *rig) produce(ctx context.Context) (sent int) {
	producer, err := kgo.NewClient(kgo.SeedBrokers(r.broker))
	for ; err == nil && ctx.Err() == nil; sent++ {
		err = producer.ProduceSync(r.Context(), &kgo.Record{Topic: "t", Value: fmt.Appendf(nil, "%d\t%[1]d", sent)}).FirstErr()
		time.Sleep(50 * time.Millisecond)
	}
	if err != nil {
		r.Error(err)
	}
	if producer != nil {
		producer.Close()
	}
	return sent
}

func forceTakeovers(t *testing.T, cluster *testcluster.Cluster, objects *blob.Bucket, newLink func(node int) link) {
	brokers, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "t"))
	testenv.Check(t, err)
	defer brokers.Close()
	r := &rig{T: t, cluster: cluster, objects: objects, broker: brokers.ListenAddrs()[0], history: history{began: time.Now()}, random: newRandom(0)}
	for i := range 3 {
		r.nodes = append(r.nodes, &node{link: newLink(i), name: fmt.Sprint("node", i), dir: t.TempDir(), port: cluster.FreePort(), metrics: "127.0.0.1:" + cluster.FreePort()})
	}
	defer func() { // before their links and directories go
		for _, n := range r.nodes {
			if n.Process != nil {
				n.Kill()
			}
		}
	}()
	r.start(r.nodes[0], "--durable", "bucket")
	r.create(createLists() + fmt.Sprintf(`create stream S <v:int64, ts:int64> with (time = ts, kafka = '%s', topic = 't', format = 'tsv');
		create continuous view V as aggregate(S, count(*), sum(v))`, r.broker))
	r.onPrimary(r.nodes, func(conn *pgconn.PgConn) error { return writeBulk(t.Context(), conn) })
	r.start(r.nodes[1], "--standby")
	r.start(r.nodes[2], "--standby")

	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for client := range 4 {
		random := newRandom(1 + client)
		clients.Go(func() {
			r.keepDoing(ctx, []string{"primary", "read-write"}[client%2], 20*time.Millisecond, func(ctx context.Context, conn *pgconn.PgConn) error {
				return r.history.step(ctx, conn, random)
			})
		})
	}
	clients.Go(func() { r.keepDoing(ctx, "primary", time.Second, writeBulk) })
	clients.Go(func() { r.keepDoing(ctx, "standby", 500*time.Millisecond, r.readBulk) })
	var sent int
	clients.Go(func() { sent = r.produce(ctx) })

	forced := map[string]int{}
	for i := 0; i < *takeovers && !t.Failed(); i++ {
		f, isLong := faults[i%len(faults)], i == 0
		if i >= len(faults) {
			f, isLong = faults[r.random.IntN(len(faults))], r.random.IntN(4) == 0
		}
		r.forceTakeover(f, isLong)
		forced[f.name]++
	}
	stop()
	clients.Wait()
	t.Log("takeovers forced:", forced)
	r.history.verify(t, r.final)
	r.verifyReplicas(sent)
}

// create runs each statement of a script until it is known to have taken effect.
func (r *rig) create(script string) {
	for statement := range strings.SplitSeq(script, ";") {
		r.onPrimary(r.nodes, func(conn *pgconn.PgConn) error {
			if _, err := testenv.Ask(r.Context(), conn, statement); testenv.SQLState(err) != sqlerr.ArrayExists {
				return err
			}
			return nil
		})
	}
}

// forceTakeover also checks that the old primary neither reads nor writes for a client that was connected to it, once another
// has acknowledged a write. A long fault lasts until the new primary has trimmed the log past its own takeover.
func (r *rig) forceTakeover(f fault, isLong bool) {
	ctx, cancel := context.WithTimeout(r.Context(), testenv.Patience)
	defer cancel()
	write := func(conn *pgconn.PgConn) error { return r.history.append(ctx, conn, 0) }
	var old *node
	var witnesses [2]*pgconn.PgConn
	testenv.Eventually(r, func() error {
		old = r.onPrimary(r.nodes, write)
		var errs [2]error
		for i := range witnesses {
			witnesses[i], errs[i] = r.connect(ctx, "primary", old)
		}
		return errors.Join(errs[:]...)
	})
	time.Sleep(time.Duration(r.random.Int64N(int64(500 * time.Millisecond))))

	f.do(r, old)
	successor := r.onPrimary(r.others(old), write)
	if isLong && f.name != "promote" {
		r.awaitTrimming(successor)
	}
	outcomes := make(chan error)
	go func() { outcomes <- r.history.read(ctx, witnesses[0], 0) }()
	go func() { outcomes <- write(witnesses[1]) }()
	time.Sleep(10 * time.Millisecond) // so that most often they are the first thing that a paused server finds
	f.undo(r, old)
	for range witnesses {
		if err := <-outcomes; err == nil {
			r.Errorf("after a %s, %s still answered as the primary", f.name, old.name)
		}
	}
	for _, witness := range witnesses {
		_ = witness.Close(ctx)
	}
	testenv.Eventually(r, func() error {
		conn, err := r.connect(ctx, "any", old)
		if err == nil {
			defer conn.Close(ctx)
			_, err = testenv.Ask(ctx, conn, "scan(V)")
		}
		return err
	})
}

// awaitTrimming waits until the object after the latest takeover has been deleted.
func (r *rig) awaitTrimming(primary *node) {
	var first uint64
	testenv.Eventually(r, func() error {
		found, err := metrics("http://" + primary.metrics + "/metrics")
		if first = uint64(found["arrayd_log_term"]) + 1; err == nil && uint64(found["arrayd_log_position"]) < first {
			return errors.New("the term has no object yet")
		}
		return err
	})
	testenv.Eventually(r, func() error {
		exists, err := r.objects.Exists(r.Context(), commitlog.Key(first))
		if exists {
			return fmt.Errorf("%s has not been deleted", commitlog.Key(first))
		}
		return err
	})
}

// verifyReplicas checks that every server comes to have the same lists, each record of the topic once, and no damage.
func (r *rig) verifyReplicas(records int) {
	query := "check database;"
	for list := range lists {
		query += fmt.Sprintf("scan(L%d);", list)
	}
	want := strings.TrimSpace(r.final(query) + fmt.Sprintf("\n0|%d|%d", records, records*(records-1)/2))
	if strings.Contains(want, "damage") {
		r.Fatalf("%.2000s", want)
	}
	for _, n := range r.nodes {
		testenv.Eventually(r, func() error {
			conn, err := r.connect(r.Context(), "any", n)
			if err != nil {
				return err
			}
			defer conn.Close(r.Context())
			got, err := testenv.Ask(r.Context(), conn, query+"scan(V)")
			if err == nil && got != want {
				return fmt.Errorf("%s ends with\n%s\nand should with\n%s", n.name, got[max(0, len(got)-100):], want[max(0, len(want)-100):])
			}
			return err
		})
	}
	r.Log("records of the topic that were read once:", records)
}
