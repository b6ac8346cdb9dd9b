package kafka

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// topic asks the brokers what the client's consumer does not tell. Its other fields are set by describe.
type topic struct {
	client *kgo.Client
	name   string

	id topicID
	// leaders has the broker that leads each partition.
	leaders []int32
	// hasEpochs means that the brokers are new enough to tell a consumer where a leader epoch ended.
	hasEpochs bool
}

// topicID is a topic's UUID. Brokers before Kafka 2.8 give zeros.
type topicID [16]byte

func (id topicID) String() string {
	if id == (topicID{}) {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// differsFrom reports whether both IDs are known, and are those of different topics.
func (id topicID) differsFrom(other string) bool {
	return id != (topicID{}) && other != "" && id.String() != other
}

const (
	// The times that stand for the two ends of a partition.
	earliest, latest = -2, -1
	// readCommitted is the isolation level of every request.
	readCommitted = 1
	// metadataWithEpochs is the version of the metadata request that came with Kafka 2.4.
	metadataWithEpochs = 9
)

// ask makes a request of the brokers that it concerns, and waits only so long.
func ask[Response any](ctx context.Context, brokers kmsg.Requestor, request func(context.Context, kmsg.Requestor) (Response, error)) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*patience)
	defer cancel()
	response, err := request(ctx, brokers)
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("the broker hung up, as it may if the SASL password is wrong or TLS is missing: %w", err)
	}
	return response, err
}

// describe learns the topic's ID and partitions.
func (t *topic) describe(ctx context.Context) error {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.name}}
	response, err := ask(ctx, t.client, request.RequestWith)
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 {
		return fmt.Errorf("the brokers did not describe the topic %s", t.name)
	}
	described := response.Topics[0]
	if err := kerr.ErrorForCode(described.ErrorCode); err != nil {
		return fmt.Errorf("topic %s: %w", t.name, err)
	}
	t.id, t.hasEpochs, t.leaders = described.TopicID, response.Version >= metadataWithEpochs, make([]int32, len(described.Partitions))
	for _, p := range described.Partitions {
		// A partition's own error, such as a replica that is down, matters only if a later request fails.
		if err := t.checkPartition(p.Partition, 0); err != nil {
			return err
		}
		t.leaders[p.Partition] = p.Leader
	}
	return nil
}

// checkPartition returns the error in a broker's answer about one partition.
func (t *topic) checkPartition(partition int32, code int16) error {
	if err := kerr.ErrorForCode(code); err != nil || uint(partition) >= uint(len(t.leaders)) {
		return errors.Join(fmt.Errorf("topic %s has no offsets for partition %d", t.name, partition), err)
	}
	return nil
}

// listOffsets returns one end of each partition.
func (t *topic) listOffsets(ctx context.Context, which int64) ([]int64, error) {
	asked := kmsg.ListOffsetsRequestTopic{Topic: t.name}
	for i := range t.leaders {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = int32(i), which
		asked.Partitions = append(asked.Partitions, p)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = readCommitted, []kmsg.ListOffsetsRequestTopic{asked}
	response, err := ask(ctx, t.client, request.RequestWith)
	if err != nil {
		return nil, err
	}
	offsets := make([]int64, len(t.leaders))
	for _, listed := range response.Topics {
		for _, p := range listed.Partitions {
			if err := t.checkPartition(p.Partition, p.ErrorCode); err != nil {
				return nil, err
			}
			offsets[p.Partition] = p.Offset
		}
	}
	return offsets, nil
}

// listEpochEnds returns where a leader epoch of some partitions ends in the log of the present leader.
// It leaves out a partition whose leader cannot say.
func (t *topic) listEpochEnds(ctx context.Context, epochs map[int32]int32) (map[int32]kgo.EpochOffset, error) {
	ends := map[int32]kgo.EpochOffset{}
	if len(epochs) == 0 {
		return ends, nil
	}
	asked := kmsg.OffsetForLeaderEpochRequestTopic{Topic: t.name}
	for partition, epoch := range epochs {
		p := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
		p.Partition, p.LeaderEpoch = partition, epoch
		asked.Partitions = append(asked.Partitions, p)
	}
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID, request.Topics = -1, []kmsg.OffsetForLeaderEpochRequestTopic{asked} // as a consumer
	response, err := ask(ctx, t.client, request.RequestWith)
	if err != nil {
		return nil, err
	}
	for _, listed := range response.Topics {
		for _, p := range listed.Partitions {
			if err := t.checkPartition(p.Partition, p.ErrorCode); err != nil {
				return nil, err
			}
			if p.EndOffset >= 0 {
				ends[p.Partition] = kgo.EpochOffset{Epoch: p.LeaderEpoch, Offset: p.EndOffset}
			}
		}
	}
	return ends, nil
}

// peek fetches from one partition apart from the client's consumer. It returns the records that the consumer
// would give, and the offset after all that was fetched, including what the consumer would pass over.
func (t *topic) peek(ctx context.Context, partition int32, offset int64) (fetched kgo.FetchPartition, next int64, err error) {
	const mostBytes = 1 << 20
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = partition, offset, mostBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = readCommitted
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.name, TopicID: t.id, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	response, err := ask(ctx, t.client.Broker(int(t.leaders[partition])), request.RequestWith)
	if err != nil {
		return fetched, 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return fetched, 0, errors.Join(fmt.Errorf("topic %s gave nothing for partition %d", t.name, partition), kerr.ErrorForCode(response.ErrorCode))
	}
	options := kgo.ProcessFetchPartitionOpts{
		Topic: t.name, Partition: partition, Offset: offset, IsolationLevel: kgo.ReadCommitted(), KeepControlRecords: true,
	}
	fetched, next = kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	return fetched, next, fetched.Err
}
