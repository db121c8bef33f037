package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/sink/internal/phase"
)

// A picky target refuses each write that would pass the offset of a bad record, and logs all that it is given.
// Its refusals do not say which table they are for.
type picky struct {
	Target
	topic   string
	bad     int64
	refusal error
	writes  []string
}

func (p *picky) Write(_ context.Context, _ []Batch, moves []Move) error {
	var parts []string
	for _, m := range moves {
		parts = append(parts, fmt.Sprintf("%s%d-%d", m.Topic, m.From, m.To))
	}
	passesBad := func(m Move) bool { return m.Topic == p.topic && m.From <= p.bad && p.bad < m.To }
	if p.refusal != nil && slices.ContainsFunc(moves, passesBad) {
		p.writes = append(p.writes, "!"+strings.Join(parts, ","))
		return p.refusal
	}
	p.writes = append(p.writes, strings.Join(parts, ","))
	return nil
}

func (p *picky) check(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(p.writes, " "); got != want {
		t.Errorf("the writes are %s, want %s", got, want)
	}
}

// writerOf returns one for a table on each topic, with so many records each.
func writerOf(target Target, count int64, topics ...string) *writer {
	var shares []share
	for i, topic := range topics {
		s := share{table: &phase.Table{ID: int64(i + 1)}}
		for offset := range count {
			s.records = append(s.records, &kgo.Record{Topic: topic, Offset: offset})
		}
		shares = append(shares, s)
	}
	progress := newProgress(Config{}, target)
	progress.offsets = map[Partition]int64{}
	return newWriter(progress, func(*phase.Table) (batcher, error) { return batcher{}, nil }, shares, maxWriteBytes)
}

func TestAWriterStoresAllBeforeTheRecordAtFault(t *testing.T) {
	target := &picky{bad: 5, refusal: &Refusal{Reason: "no"}}
	w := writerOf(target, 8, "")
	err := w.write(t.Context())
	if _, next := w.next(); !errors.Is(err, target.refusal) || next.Offset != 5 {
		t.Fatalf("it stops at offset %d with the error %v", next.Offset, err)
	}

	target.refusal = nil
	if err := errors.Join(w.skip(t.Context()), w.write(t.Context())); err != nil || !w.done() {
		t.Fatalf("after the skip, done is %t and the error is %v", w.done(), err)
	}
	target.check(t, "!0-8 0-4 !4-8 !4-6 4-5 !5-6 5-6 6-8")
}

func TestAWriterBoundsItsTransactionsAndDoesNotHalveForALock(t *testing.T) {
	target := &picky{bad: maxWriteRecords + 2, refusal: &Refusal{Busy: true}}
	if err := writerOf(target, maxWriteRecords+4, "").write(t.Context()); !errors.Is(err, target.refusal) {
		t.Errorf("the error is %v", err)
	}
	target.check(t, "0-10000 !10000-10004")
}

func TestTablesShareATransactionAndTroubleStopsOnlyOne(t *testing.T) {
	const all = "a0-2,b0-2,c0-2,d0-2"
	tests := []struct {
		name, topic string
		refusal     error
		want        string
	}{
		{"no trouble", "", nil, all},
		{"a bad row", "a", &Refusal{}, "!" + all + " b0-2,c0-2 d0-2 !a0-2 a0-1 !a1-2"},
		{"a bad row that is laid to another table", "c", &Refusal{}, "!" + all + " !b0-2,c0-2 !c0-2 c0-1 !c1-2 b0-2 d0-2 a0-2"},
		{"no room for locks", "d", &pgconn.PgError{Code: "53200"}, "!" + all + " a0-2,b0-2 !c0-2,d0-2 c0-2 !d0-2"},
		{"a lock is waited for once", "a", &Refusal{Busy: true}, "!" + all + " b0-2,c0-2 d0-2"},
		{"a lock that is laid to another table", "d", &Refusal{Busy: true}, "!" + all + " b0-2,c0-2 !d0-2 a0-2"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			target := &picky{topic: tt.topic, bad: 1, refusal: tt.refusal}
			w := writerOf(target, 2, "a", "b", "c", "d")
			for w.write(t.Context()) != nil {
				table, next := w.next()
				if next.Topic != tt.topic {
					t.Errorf("the refusal is laid to %s", next.Topic)
				}
				w.leaveOut(table)
			}
			target.check(t, tt.want)
		})
	}
}
