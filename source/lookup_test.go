package source

import (
	"context"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
)

// A deletedRow is a Scanner of a table whose only row is deleted at an SCN.
type deletedRow struct {
	Scanner
	at SCN
	// shown counts the scans that found it.
	shown int
}

func (d *deletedRow) Scan(_ context.Context, t *schema.Table, scn SCN, _ Range, visit func(schema.Row) error) error {
	if scn >= d.at {
		return nil
	}
	d.shown++
	row := make(schema.Row, len(t.Columns))
	for i := range row {
		row[i] = schema.Text("1")
	}
	return visit(row)
}

func TestARowInDoubtIsNotBroughtBackFromBeforeAPublishedCommit(t *testing.T) {
	for _, doubt := range []Change{{Doubted: true}, {Ambiguous: true}} {
		scanner := &deletedRow{at: 41}
		b := newBench(t, scanner, withoutCatalog(t, sql(createT)))
		b.commit(41, b.deletion())

		late := b.insertion()
		late.Row.Op, late.Row.Before = schema.Update, late.Row.After
		late.Doubted, late.Ambiguous = doubt.Doubted, doubt.Ambiguous
		b.commit(37, late)

		const deleteAndTombstone = 2
		if scanner.shown > 0 || b.records != 2*deleteAndTombstone {
			t.Errorf("%+v: the deleted row was read %d times, and %d records are published; want two deletes",
				doubt, scanner.shown, b.records)
		}
	}
}

func TestAnUnreadableChangeEmptiesATableOfTheRowsSentSinceItsSnapshotBegan(t *testing.T) {
	definition := withoutCatalog(t, sql(createT))[0].After
	b := newBench(t, emptyDatabase{}, nil)
	b.commit(1, Change{Found: &Found{Table: definition, Filled: true, At: 10}})
	older := func() Change {
		c := b.deletion()
		c.ByPosition = true
		return c
	}

	b.commit(2, older())
	b.commit(3, older())
	if len(b.Events) != 2 {
		t.Fatalf("two such changes gave %d events, want the definition and one re-sync", len(b.Events))
	}

	b.commit(4, b.insertion())
	b.commit(5, older())
	if last := b.Events[len(b.Events)-1]; len(b.Events) != 3 || !last.Snapshot.Empties {
		t.Errorf("the row that was sent stays in the targets: %d events, the last with %+v", len(b.Events), last.Snapshot)
	}
}

func TestAnAmbiguousKeyMayBeAVersionsFirstChange(t *testing.T) {
	b := newBench(t, &deletedRow{at: 41}, withoutCatalog(t, sql(createT)))
	c := b.insertion()
	c.Ambiguous = true
	b.commit(37, c)
	if b.records != 1 {
		t.Errorf("%d records are published, want the row that was read", b.records)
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

func TestAValueThatCannotBeFetchedIsExplainedByItsType(t *testing.T) {
	causes := map[string]string{
		"boolean":            "the log does not show the value of the BOOLEAN column V",
		"json":               "the log does not show the value of the JSON column V",
		"vector(3, float32)": "the log does not show the value of the VECTOR column V",
		"clob":               "the log has only part of a value of V",
	}
	for typ, cause := range causes {
		create := sql("create table t (id int primary key, v " + typ + ")")
		events := withoutCatalog(t, append(create, func(tables Catalog, yield func(Change, error) bool) {
			c := insert(tables, "T", "1", "")
			c.Row.After[1] = schema.Value{State: schema.Unknown}
			c.Fetch = []int{1}
			yield(c, nil)
		}))
		stopped := events[len(events)-1].Stopped
		for _, want := range []string{cause, "COLSEXCEPT", "live source"} {
			if !strings.Contains(stopped, want) {
				t.Errorf("%s: the stop says %q, which lacks %q", typ, stopped, want)
			}
		}
	}
}
