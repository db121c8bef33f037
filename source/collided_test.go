package source

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/kafka"
)

// asCutByTheFirstRelease rewrites the last checkpoint, which is in the middle of a transaction.
func asCutByTheFirstRelease(t *testing.T, c Config) {
	_, checkpoint, _ := published(t, c)
	checkpoint.Partial.OmitsTransient = false
	record, err := checkpoint.Record(c.Prefix)
	if err != nil {
		t.Fatal(err)
	}
	client, err := kafka.At(c.Brokers).Client()
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.ProduceSync(t.Context(), record).FirstErr(); err != nil {
		t.Fatal(err)
	}
}

func TestACutOfTheFirstReleaseIsTrustedUnlessKeysCollidedBeforeIt(t *testing.T) {
	const rows, beforeCut, afterCut = 60, 5, 50
	transient := func(c *Change) { c.Transient = true }
	reordered := func(c *Change) { c.Reordered = true }
	tests := []struct {
		name     string
		released bool
		at       int
		mark     func(*Change)
		// rows is 0 if the table stops.
		rows int
	}{
		{"a transient row before it", true, beforeCut, transient, 0},
		{"an ambiguous key before it", true, beforeCut, func(c *Change) { c.Ambiguous = true }, 0},
		{"a doubted change before it", true, beforeCut, func(c *Change) { c.Doubted = true }, 0},
		{"another order before it", true, beforeCut, reordered, 0},
		{"a transient row after it", true, afterCut, transient, rows - 1},
		{"another order after it", true, afterCut, reordered, rows},
		{"a cut of this release", false, beforeCut, reordered, rows},
	}
	failure := errors.New("the reader broke")
	huge := func(failAt, markAt int, mark func(*Change)) script {
		return append(statements(createT), func(tables Catalog, yield func(Change, error) bool) {
			for id := range rows {
				if id == failAt {
					yield(Change{}, failure)
					return
				}
				c := insert(tables, "T", strconv.Itoa(id), largeText)
				if id == markAt {
					mark(&c)
				}
				yield(c, nil)
			}
		})
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := newConfig(t)
			if err := Run(t.Context(), c, huge(30, -1, nil)); !errors.Is(err, failure) {
				t.Fatalf("Run = %v, want the reader's error", err)
			}
			if tt.released {
				asCutByTheFirstRelease(t, c)
			}
			if err := Run(t.Context(), c, huge(-1, tt.at, tt.mark)); err != nil {
				t.Fatal(err)
			}
			history, _, ids := published(t, c)
			stopped := history[len(history)-1].Stopped
			if tt.rows == 0 && !strings.Contains(stopped, "the first release") || tt.rows > 0 && (stopped != "" || len(ids) != tt.rows) {
				t.Errorf("%d rows are published, and the table's stop says %q", len(ids), stopped)
			}
		})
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
