package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"

	"arrayd/chunk"
	"arrayd/internal/brokers"
)

// MostSent is the most records that one call of [Writer.Send] takes.
const MostSent = 1 << 14

// Destination says where a sink's records go.
type Destination struct {
	Access brokers.Access
	Seeds  []string
	Topic  string
	// Sink is the value of every record's header "sink".
	Sink string
	// Keyed deals records among the partitions by their keys, as Kafka's own producer does. Otherwise all go to partition 0.
	Keyed bool
}

// Writer writes to a topic. It belongs to one goroutine, and must be closed.
type Writer struct {
	topic   topic
	keyed   bool
	headers []kgo.RecordHeader
}

// NewWriter connects to the brokers, and makes sure that the topic exists.
func NewWriter(ctx context.Context, to Destination) (*Writer, error) {
	partitioner := kgo.ManualPartitioner()
	if to.Keyed {
		partitioner = kgo.StickyKeyPartitioner(nil)
	}
	// Nothing is sent until all the records of a call are buffered. The failure of one then fails all that follow it in
	// its partition, so no record overtakes another.
	client, err := to.Access.NewClient(to.Seeds, kgo.ManualFlushing(), kgo.MaxBufferedRecords(MostSent), kgo.RecordPartitioner(partitioner),
		kgo.DefaultProduceTopic(to.Topic), kgo.RequiredAcks(kgo.AllISRAcks()), kgo.RequestRetries(1))
	if err != nil {
		return nil, err
	}
	w := &Writer{topic: topic{client: client, name: to.Topic}, keyed: to.Keyed, headers: []kgo.RecordHeader{{Key: "sink", Value: []byte(to.Sink)}}}
	if err := w.topic.describe(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return w, nil
}

// Close ends the connections.
func (w *Writer) Close() { w.topic.client.Close() }

// Send writes records that [Encode] made, and returns once all replicas that are in sync have them. After an error some
// of them may be in the topic, and the writer is of no more use.
func (w *Writer) Send(ctx context.Context, records *chunk.Batch) error {
	outcomes := make(chan error, records.Len)
	for i := range records.Len {
		record := &kgo.Record{Value: []byte(records.Cols[valueColumn].Text(i)), Headers: w.headers}
		if w.keyed {
			record.Key = []byte(records.Cols[keyColumn].Text(i))
		}
		w.topic.client.Produce(ctx, record, func(_ *kgo.Record, err error) { outcomes <- err })
	}
	// The client retries in silence and for ever, so only a deadline tells that the brokers are gone.
	flushing, cancel := context.WithTimeout(ctx, 10*patience)
	defer cancel()
	if err := w.topic.client.Flush(flushing); err != nil {
		return errors.Join(errors.New("the brokers have not acknowledged the records"), err)
	}
	for range records.Len {
		if err := <-outcomes; err != nil {
			return err
		}
	}
	return nil
}
