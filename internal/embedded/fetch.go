package embedded

import (
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	readCommitted = 1  // an isolation level
	noSession     = -1 // a fetch session epoch
)

// A fetch has only one batch that is larger than its partition's share. So the
// shares are not let shrink below leastShare, until they add up to mostForShares.
const leastShare, mostForShares = 8 << 10, 32 << 20

// limitByPartition moves a fetch's size limit from the response to its
// partitions. When a response fills up in the middle of a partition, kfake
// leaves out that partition's aborted transactions, and the reader takes their
// rows for committed.
//
// It also declines fetch sessions, so that every request names all of its
// partitions.
func limitByPartition(fetch *kmsg.FetchRequest) {
	if fetch.IsolationLevel != readCommitted {
		return
	}
	var partitions int32
	for _, t := range fetch.Topics {
		partitions += int32(len(t.Partitions))
	}
	bytes := max(int64(fetch.MaxBytes), min(int64(partitions)*leastShare, mostForShares))
	for _, t := range fetch.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			p.PartitionMaxBytes = min(p.PartitionMaxBytes, int32(bytes/int64(partitions)))
		}
	}
	fetch.MaxBytes = math.MaxInt32
	fetch.SessionEpoch = noSession
}
