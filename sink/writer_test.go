package sink

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A picky target refuses each write that would pass the offset of a bad record, and logs all that it is given.
type picky struct {
	Target
	bad     int64
	refusal *Refusal
	writes  []string
}

func (p *picky) Write(_ context.Context, _ []Batch, moves []Move) error {
	m := moves[0]
	if p.refusal != nil && m.From <= p.bad && p.bad < m.To {
		p.writes = append(p.writes, fmt.Sprintf("!%d-%d", m.From, m.To))
		return p.refusal
	}
	p.writes = append(p.writes, fmt.Sprintf("%d-%d", m.From, m.To))
	return nil
}

func writerOf(target Target, count int64) *tableWriter {
	var records []*kgo.Record
	for offset := range count {
		records = append(records, &kgo.Record{Topic: "t", Offset: offset})
	}
	return newTableWriter(target, records, func(Partition) int64 { return 0 })
}

func TestAWriterStoresAllBeforeTheRecordAtFault(t *testing.T) {
	target := &picky{bad: 5, refusal: &Refusal{Reason: "no"}}
	w := writerOf(target, 8)
	err := w.write(t.Context(), batcher{})
	if !errors.Is(err, target.refusal) || w.next().Offset != 5 {
		t.Fatalf("it stops at offset %d with the error %v", w.next().Offset, err)
	}

	target.refusal = nil
	if err := errors.Join(w.skip(t.Context()), w.write(t.Context(), batcher{})); err != nil || !w.done() {
		t.Fatalf("after the skip, done is %t and the error is %v", w.done(), err)
	}
	const want = "!0-8 0-4 !4-8 !4-6 4-5 !5-6 5-6 6-8"
	if got := strings.Join(target.writes, " "); got != want {
		t.Errorf("the writes are %s, want %s", got, want)
	}
}

func TestAWriterBoundsItsTransactionsAndDoesNotHalveForALock(t *testing.T) {
	target := &picky{bad: maxWriteRecords + 2, refusal: &Refusal{Busy: true}}
	err := writerOf(target, maxWriteRecords+4).write(t.Context(), batcher{})
	const want = "0-10000 !10000-10004"
	if got := strings.Join(target.writes, " "); got != want || !errors.Is(err, target.refusal) {
		t.Errorf("the writes are %s and the error is %v, want %s", got, err, want)
	}
}
