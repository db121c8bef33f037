package kafka

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Ends holds, for each partition of each table's topic, the offset of its last row plus one.
// A checkpoint's Ends converts to it.
type Ends map[string][]int64

// Of returns a partition's end, or 0 if it has had no rows.
func (e Ends) Of(p Partition) int64 {
	if ends := e[p.Topic]; int(p.Index) < len(ends) {
		return ends[p.Index]
	}
	return 0
}

// Cite returns a copy of a topic's ends, for a DDL event.
func (e Ends) Cite(topic string) []int64 { return slices.Clone(e[topic]) }

// Advance moves a partition's end past a row that has been written. It reports false, and
// changes nothing, if an earlier row had that offset: the topic has lost its newest records.
func (e Ends) Advance(row *kgo.Record) bool {
	if row.Offset < e.Of(PartitionOf(row)) {
		return false
	}
	for len(e[row.Topic]) <= int(row.Partition) {
		e[row.Topic] = append(e[row.Topic], 0)
	}
	e[row.Topic][row.Partition] = row.Offset + 1
	return true
}

// Lost returns a partition of the topic that now ends before its last row, if there is one.
func (e Ends) Lost(topic string, now kadm.ListedOffsets) (p Partition, lost bool) {
	for i, end := range e[topic] {
		if listed, _ := now.Lookup(topic, int32(i)); listed.Offset < end {
			return Partition{topic, int32(i)}, true
		}
	}
	return Partition{}, false
}

// Moves holds how a transaction moves some Ends, which it leaves as they are.
type Moves struct {
	From Ends
	// To holds the new ends of the topics that it has rows for.
	To Ends
}

// NewMoves returns those of a transaction without rows.
func NewMoves(from Ends) Moves { return Moves{From: from, To: Ends{}} }

// Advance is that of Ends.
func (m Moves) Advance(row *kgo.Record) bool {
	if m.To[row.Topic] == nil {
		m.To[row.Topic] = m.From.Cite(row.Topic)
	}
	return m.To.Advance(row)
}

// Cite is that of Ends, as of the last row.
func (m Moves) Cite(topic string) []int64 {
	if m.To[topic] == nil {
		return m.From.Cite(topic)
	}
	return m.To.Cite(topic)
}
