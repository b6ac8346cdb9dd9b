package compat_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"arrayd/internal/storage/store"
	"arrayd/internal/testing/testenv"
)

// savedEvents is how many records the topic events had when a fixture was saved.
const savedEvents = 6

// broker has the topic events, which a fixture's stream reads, and the topic alarms, which its sink writes.
type broker struct{ *kfake.Cluster }

// startBroker fills events with the numbers from 0 on, in two partitions. In place of 3 it has a record that cannot be read.
func startBroker(t *testing.T, events int) broker {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "events"), kfake.SeedTopics(1, "alarms"))
	must(t, err)
	t.Cleanup(cluster.Close)
	b := broker{cluster}
	producer := b.connect(t, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for n := range events {
		record := &kgo.Record{Topic: "events", Partition: int32(n % 2), Value: fmt.Appendf(nil, `{"n":%d,"ts":%d}`, n, 1000*n)}
		if n == 3 {
			record.Value = []byte("no JSON")
		}
		must(t, producer.ProduceSync(t.Context(), record).FirstErr())
	}
	return b
}

func (b broker) address() string { return b.ListenAddrs()[0] }

func (b broker) flag() string { return "--kafka-brokers=" + b.address() }

func (b broker) connect(t *testing.T, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.address()))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// serve opens a copy of a saved directory with b in the place of the broker that it knew. Each broker has a port and
// topics' IDs of its own, so those two strings are replaced in the copy.
func (b broker) serve(t *testing.T, saved string) *testenv.Server {
	dir, id := dataIn(copyOf(t, saved)), b.TopicInfo("events").TopicID
	replacements := map[string]string{"kafka": b.address(), "topic_id": base64.RawURLEncoding.EncodeToString(id[:])}
	db, err := store.Open(dir, store.Options{ManualTidy: true})
	must(t, err)
	must(t, db.Update(t.Context(), nil, func(txn *store.Txn) error {
		for key, record := range txn.Snapshot().Records("views/") {
			for field, value := range replacements {
				record = regexp.MustCompile(`"`+field+`":"[^"]*"`).ReplaceAllLiteral(record, fmt.Appendf(nil, "%q:%q", field, value))
			}
			txn.SetRecord(key, record)
		}
		return nil
	}))
	must(t, db.Close())
	return testenv.Serve(t, dir, b.flag())
}

func TestKafkaStreamsGoOnFromTheirOffsets(t *testing.T) {
	for _, saved := range glob(t, "format-*/"+directoryZip) {
		t.Run(filepath.Dir(saved), func(t *testing.T) {
			server := startBroker(t, savedEvents+4).serve(t, saved)
			await(t, "the last record of each partition", func() bool {
				return strings.HasSuffix(query(t, server, "aggregate(filter(Events, n >= 8), count_distinct(n))"), ",2\n")
			})
			wantLines(t, lines(query(t, server, "scan(EventTotal)")), []string{"i,records,total", "0,9,42"})
		})
	}
}

func TestSinkSendsWhatItHadNotSent(t *testing.T) {
	b := startBroker(t, savedEvents)
	query(t, b.serve(t, filepath.Join("format-3", directoryZip)), "insert into Alarms values (5, 5000)")

	want := []string{`3 {"row_no":2,"level":3,"ts":3000}`, `4 {"row_no":3,"level":4,"ts":4000}`, `5 {"row_no":4,"level":5,"ts":5000}`}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var got []string
	for consumer := b.connect(t, kgo.ConsumeTopics("alarms")); len(got) < len(want) && ctx.Err() == nil; {
		for record := range consumer.PollFetches(ctx).RecordsAll() {
			got = append(got, fmt.Sprintf("%s %s", record.Key, record.Value))
		}
	}
	wantLines(t, got, want)
}
