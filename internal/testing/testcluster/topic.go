package testcluster

import (
	"context"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// TopicName is the name of every [Topic].
const TopicName = "events"

// Topic is a Kafka topic on a broker within this process, which speaks Kafka's protocol on loopback.
type Topic struct {
	// Broker is its address.
	Broker     string
	cluster    *kfake.Cluster
	partitions int
}

// StartTopic starts a broker with an empty topic.
func StartTopic(partitions int) (*Topic, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(int32(partitions), TopicName))
	if err != nil {
		return nil, err
	}
	return &Topic{Broker: cluster.ListenAddrs()[0], cluster: cluster, partitions: partitions}, nil
}

// Close stops the broker.
func (t *Topic) Close() { t.cluster.Close() }

// Send writes the records with the numbers from first, and before end. They go to the partitions in turn.
func (t *Topic) Send(ctx context.Context, first, end int, value func(number int) []byte) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(t.Broker), kgo.DefaultProduceTopic(TopicName), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		return err
	}
	defer client.Close()
	var failure atomic.Pointer[error]
	note := func(_ *kgo.Record, err error) {
		if err != nil {
			failure.Store(&err)
		}
	}
	for number := first; number < end; number++ {
		client.Produce(ctx, &kgo.Record{Partition: int32(number % t.partitions), Value: value(number)}, note)
	}
	if err := client.Flush(ctx); err != nil || failure.Load() == nil {
		return err
	}
	return *failure.Load()
}
