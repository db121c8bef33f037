package source

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

func TestRowsAfterAStatementArePublishedInParts(t *testing.T) {
	const rows = 100
	c, failure := newConfig(t), errors.New("the reader broke")
	huge := func(failAt int) script {
		return script{func(tables Catalog, yield func(Change, error) bool) {
			statements(createT)[0](tables, yield)
			yield(insert(tables, "T", "0", "before the second statement"), nil)
			statements("COMMENT ON TABLE t IS 'x'")[0](tables, yield)
			for id := 1; id < rows; id++ {
				if id == failAt {
					yield(Change{}, failure)
					return
				}
				yield(insert(tables, "T", strconv.Itoa(id), largeText), nil)
			}
		}}
	}
	for _, failAt := range []int{30, 10, 70} {
		if err := Run(t.Context(), c, huge(failAt)); !errors.Is(err, failure) {
			t.Fatalf("Run = %v, want the reader's error", err)
		}
		if _, checkpoint, ids := published(t, c); checkpoint.Partial == nil || len(ids) == 0 {
			t.Fatalf("at row %d, all rows are still held in memory", failAt)
		}
	}
	if err := Run(t.Context(), c, huge(-1)); err != nil {
		t.Fatal(err)
	}
	history, _, ids := published(t, c)
	if len(history) != 2 || len(ids) != rows {
		t.Fatalf("%d statements and %d rows are published, want 2 and %d", len(history), len(ids), rows)
	}
	for i, id := range ids {
		if id != strconv.Itoa(i) {
			t.Fatalf("row %d has the id %s", i, id)
		}
	}
}

// A clockAt is a Scanner that only tells the time.
type clockAt struct {
	Scanner
	scn SCN
}

func (c clockAt) Now(context.Context) (SCN, error) { return c.scn, nil }

func TestASplitEndsOnceTheReaderHasPassedItsTransaction(t *testing.T) {
	for name, stored := range map[string]int64{"with its SCN": 50, "as the first release stored it": 0} {
		part := &event.Partial{Transaction: "7.1.9", SCN: stored, Changes: map[int64]int64{1: 500}}
		b := resumeBench(t, clockAt{scn: 50}, nil, event.Checkpoint{Partial: part})
		for _, through := range []SCN{49, 50} {
			if err := b.publish(Transaction{Through: through}); err != nil {
				t.Fatal(err)
			}
			if partial := b.flushed.Partial != nil; partial != (through < 50) {
				t.Errorf("%s: through SCN %d, the checkpoint is partial: %v", name, through, partial)
			}
		}
	}
}

func TestASplitIsNotAppliedToALaterTransactionOfTheSameID(t *testing.T) {
	history := withoutCatalog(t, sql(createT))
	part := &event.Partial{Transaction: "7", SCN: 50, Changes: map[int64]int64{history[0].TableID: 500}, OmitsTransient: true}
	b := resumeBench(t, clockAt{}, history, event.Checkpoint{Version: 1, Partial: part})
	changes := func(yield func(Change, error) bool) { yield(b.insertion(), nil) }
	publish := NumberSteps(b.publish)
	if err := publish(Transaction{ID: "7", SCN: 90, Changes: changes}); err != nil || b.records != 1 {
		t.Errorf("%d rows are published, want 1; the error is %v", b.records, err)
	}
}

// asSplitByTheFirstRelease rewrites the last checkpoint, which is in the middle of a transaction.
func asSplitByTheFirstRelease(t *testing.T, c Config) {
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

var errReaderBroke = errors.New("the reader broke")

// hugeTransaction inserts so many rows, marks one of them, and fails at another.
func hugeTransaction(rows, failAt, markAt int, mark func(*Change)) script {
	return append(statements(createT), func(tables Catalog, yield func(Change, error) bool) {
		for id := range rows {
			if id == failAt {
				yield(Change{}, errReaderBroke)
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

func TestASplitOfTheFirstReleaseIsTrustedUnlessKeysCollidedBeforeIt(t *testing.T) {
	const rows, beforeSplit, afterSplit = 60, 5, 50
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
		{"a transient row before it", true, beforeSplit, transient, 0},
		{"an ambiguous key before it", true, beforeSplit, func(c *Change) { c.Ambiguous = true }, 0},
		{"a doubted change before it", true, beforeSplit, func(c *Change) { c.Doubted = true }, 0},
		{"another order before it", true, beforeSplit, reordered, 0},
		{"a transient row after it", true, afterSplit, transient, rows - 1},
		{"another order after it", true, afterSplit, reordered, rows},
		{"a split of this release", false, beforeSplit, reordered, rows},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := newConfig(t)
			if err := Run(t.Context(), c, hugeTransaction(rows, 30, -1, nil)); !errors.Is(err, errReaderBroke) {
				t.Fatalf("Run = %v, want the reader's error", err)
			}
			if tt.released {
				asSplitByTheFirstRelease(t, c)
			}
			if err := Run(t.Context(), c, hugeTransaction(rows, -1, tt.at, tt.mark)); err != nil {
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
