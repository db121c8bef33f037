package sink

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	defaultMemory = 64 << 20
	// recordOverhead is about what a record takes in memory beside its bytes: the client's structs for it and its headers.
	recordOverhead = 400
	// maxExpansion is about the most that Snappy's output grows by when it is read.
	maxExpansion = 24
	// These are the client's defaults.
	maxFetchBytes, maxPartitionFetchBytes = 50 << 20, 1 << 20
)

// A budget is the bytes of memory that a task's records are to take. A record that is larger still passes.
type budget int

// fetch is the share of one round of fetches from all brokers. The next is under way while a turn applies the last.
func (b budget) fetch() int { return int(b) / 4 }

// held is the share of the queues that are held up.
func (b budget) held() int { return int(b) / 4 }

// write is the share of one transaction. Decoding and the target's driver make several copies of that.
func (b budget) write() int { return min(int(b)/8, maxWriteBytes) }

// A fetchSizer keeps fetches within their share. Brokers count compressed bytes, so it learns what those come to.
type fetchSizer struct {
	share int

	mu sync.Mutex
	// client is nil until it has been made.
	client *kgo.Client
	// compressed and expanded sum up the batches since the size was last set.
	compressed, expanded int
}

// options has a client begin with fetches that fit however well they are compressed.
func (s *fetchSizer) options() []kgo.Opt {
	return []kgo.Opt{kgo.FetchMaxBytes(fetchSize(s.share / maxExpansion)), kgo.WithHooks(s)}
}

func fetchSize(bytes int) int32 { return int32(min(max(bytes, 1), maxFetchBytes)) }

func (s *fetchSizer) attach(client *kgo.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client = client
}

// OnFetchBatchRead implements kgo.HookFetchBatchRead.
func (s *fetchSizer) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.FetchBatchMetrics) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.compressed += batch.CompressedBytes
	s.expanded += batch.UncompressedBytes + batch.NumRecords*recordOverhead
	if s.expanded < s.share/4 || s.client == nil {
		return
	}
	expansion := float64(s.expanded) / float64(max(s.compressed, 1))
	brokers := max(len(s.client.DiscoveredBrokers()), 1)
	s.client.UpdateFetchMaxBytes(fetchSize(int(float64(s.share/brokers)/expansion)), maxPartitionFetchBytes)
	s.compressed, s.expanded = 0, 0
}
