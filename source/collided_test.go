package source

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/kafka"
)

// A release that knew no transient rows may have published a row's coming, and must be followed by its leaving.
func TestTheRestOfATransactionTreatsTransientRowsAsItsFirstPartDid(t *testing.T) {
	const rows, firstTransient = 60, 50
	failure := errors.New("the reader broke")
	huge := func(failAt int) script {
		return append(statements(createT), func(tables Catalog, yield func(Change, error) bool) {
			for id := range rows {
				if id == failAt {
					yield(Change{}, failure)
					return
				}
				c := insert(tables, "T", strconv.Itoa(id), strings.Repeat("x", chunkBytes/20))
				c.Transient = id >= firstTransient
				yield(c, nil)
			}
		})
	}
	for omitted, want := range map[bool]int{true: firstTransient, false: rows} {
		c := newConfig(t)
		if err := Run(t.Context(), c, huge(30)); !errors.Is(err, failure) {
			t.Fatalf("Run = %v, want the reader's error", err)
		}
		_, checkpoint, _ := published(t, c)
		if !checkpoint.Partial.OmitsTransient {
			t.Fatalf("the checkpoint has %+v", checkpoint.Partial)
		}
		checkpoint.Partial.OmitsTransient = omitted
		record, err := checkpoint.Record(c.Prefix)
		if err != nil {
			t.Fatal(err)
		}
		client, err := kafka.At(c.Brokers).Client()
		if err != nil {
			t.Fatal(err)
		}
		err = client.ProduceSync(t.Context(), record).FirstErr()
		client.Close()
		if err := errors.Join(err, Run(t.Context(), c, huge(-1))); err != nil {
			t.Fatal(err)
		}
		if _, _, ids := published(t, c); len(ids) != want {
			t.Errorf("with OmitsTransient %v, %d rows are published, want %d", omitted, len(ids), want)
		}
	}
}

func TestAnAmbiguousKeyStopsATableThatCannotBeRead(t *testing.T) {
	c := newConfig(t)
	err := Run(t.Context(), c, append(statements(createT), func(tables Catalog, yield func(Change, error) bool) {
		change := insert(tables, "T", "1", "a guess")
		change.Ambiguous = true
		yield(change, nil)
	}))
	history, _, ids := published(t, c)
	if stopped := history[len(history)-1].Stopped; len(ids) > 0 || !strings.Contains(stopped, errAmbiguous.Error()) {
		t.Errorf("Run = %v; rows %v are published, and the table's stop says %q", err, ids, stopped)
	}
}
