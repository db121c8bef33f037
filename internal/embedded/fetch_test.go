package embedded

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestEachOfManyPartitionsHasRoomInAFetch(t *testing.T) {
	for partitions, want := range map[int]int32{4: 256 << 10, 1024: 8 << 10, 8192: 4 << 10} {
		topic := kmsg.FetchRequestTopic{Partitions: make([]kmsg.FetchRequestTopicPartition, partitions)}
		for i := range topic.Partitions {
			topic.Partitions[i].PartitionMaxBytes = 1 << 20
		}
		limitByPartition(&kmsg.FetchRequest{IsolationLevel: readCommitted, MaxBytes: 1 << 20, Topics: []kmsg.FetchRequestTopic{topic}})
		if got := topic.Partitions[0].PartitionMaxBytes; got != want {
			t.Errorf("each of %d partitions may give %d bytes, want %d", partitions, got, want)
		}
	}
}
