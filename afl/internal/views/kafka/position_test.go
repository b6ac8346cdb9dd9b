package kafka_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"arrayd/afl/internal/views/kafka"
	"arrayd/internal/brokers"
)

// The first release stored offsets alone.
func TestOffsetsAloneGoOn(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t"))
	check(err)
	defer cluster.Close()
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("t"))
	check(err)
	defer producer.Close()
	check(producer.ProduceSync(t.Context(), kgo.StringRecord("read"), kgo.StringRecord("unread")).FirstErr())
	open := func(stored string) (*kafka.Reader[string], error) {
		config := kafka.Config{Seeds: cluster.ListenAddrs(), Access: brokers.Access{Allowed: cluster.ListenAddrs()}, Topic: "t"}
		check(json.Unmarshal([]byte(stored), &config.From))
		return kafka.Open(t.Context(), config, func(value []byte, stamp int64) (string, int64) { return string(value), stamp })
	}

	reader, err := open(`{"offsets": {"0": 1}}`)
	check(err)
	defer reader.Close()
	var records []kafka.Record[string]
	for len(records) == 0 {
		records, err = reader.Next(t.Context(), 10)
		check(err)
	}
	if len(records) != 1 || records[0].Parsed != "unread" {
		t.Errorf("got %v; want the unread record alone", records)
	}
	if p := kafka.After(reader.Start(), records); p.TopicID == "" || p.Offsets[0] != 2 || len(p.Epochs) != 1 {
		t.Errorf("came to %+v; want offset 2, with the topic's ID and an epoch", p)
	}
	if _, err := open(`{"offsets": {"0": 1, "1": 0}}`); !errors.Is(err, kafka.ErrGap) {
		t.Errorf("a topic that has lost a partition gave %v", err)
	}
}
