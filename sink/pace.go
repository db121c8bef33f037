package sink

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Each fetch, and each request for metadata, costs the client time for every partition, even if none has rows.
// So with more topics an idle task asks less often. A broker still answers a fetch as soon as it has rows for it.
const (
	// fewTopics is the most for which the usual intervals hold.
	fewTopics = 100
	// fetchWaitPerTopic adds up to how long an idle task may take to fetch a partition that is new or resumed.
	fetchWaitPerTopic, maxFetchWait = time.Millisecond, 5 * time.Second
	// metadataAgePerTopic adds up to how long it takes to notice a partition that no DDL event tells of.
	metadataAgePerTopic, maxMetadataAge = 50 * time.Millisecond, time.Minute

	// A client's intervals are fixed. It is replaced once it has regrowth times the topics, and has been idle for quietBeforeRejoin.
	regrowth          = 4
	quietBeforeRejoin = 5 * time.Second
)

// errOutgrown has the task join its group anew.
var errOutgrown = errors.New("the consumer has far more topics than it began with")

// paceFor returns a client's options for so many topics.
func paceFor(topics int) []kgo.Opt {
	if topics <= fewTopics {
		return nil
	}
	return []kgo.Opt{
		kgo.FetchMaxWait(min(time.Duration(topics)*fetchWaitPerTopic, maxFetchWait)),
		kgo.MetadataMaxAge(min(time.Duration(topics)*metadataAgePerTopic, maxMetadataAge)),
	}
}

// outgrown reports whether it is time for a client with another pace.
func (c *consumer) outgrown() bool {
	return c.paced && len(c.topics) >= regrowth*max(c.joinedWith, fewTopics) && time.Since(c.lastBusy) > quietBeforeRejoin
}
