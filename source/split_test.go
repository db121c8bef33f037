package source

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/redoline/redoline/event"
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
	history := withoutCatalog(t, nil, sql(createT))
	part := &event.Partial{Transaction: "7", SCN: 50, Changes: map[int64]int64{history[0].TableID: 500}, OmitsTransient: true}
	b := resumeBench(t, clockAt{}, history, event.Checkpoint{Version: 1, Partial: part})
	changes := func(yield func(Change, error) bool) { yield(b.insertion(), nil) }
	publish := NumberSteps(b.publish)
	if err := publish(Transaction{ID: "7", SCN: 90, Changes: changes}); err != nil || b.records != 1 {
		t.Errorf("%d rows are published, want 1; the error is %v", b.records, err)
	}
}
