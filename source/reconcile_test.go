package source

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// withoutCatalog returns the events of a source of S.* that has only its log.
func withoutCatalog(t *testing.T, s script) []*event.DDL {
	t.Helper()
	tables, _ := filter.ParseTables("S.*")
	history := []*event.DDL{{Kind: event.Other}} // it says that there are no snapshots
	result, err := Rehearse(t.Context(), Config{Prefix: "p", Tables: tables, Log: slog.New(slog.DiscardHandler)}, history, s)
	if err != nil {
		t.Fatal(err)
	}
	return result.Events
}

func sql(texts string) script { return statements(strings.Split(texts, ";")...) }

// lastEffects spells the events of a script's last statement.
func lastEffects(events []*event.DDL, s script) string {
	var effects []string
	for _, e := range events {
		if e.SCN != int64(len(s)) {
			continue
		}
		text := string(e.Kind) + " " + e.Name.Table
		if e.Removed != nil {
			text += fmt.Sprint(" ", e.After.Columns[e.After.Index(e.Removed.Column)].Name, "<", e.Removed.Below)
		}
		effects = append(effects, text)
	}
	return strings.Join(effects, ", ")
}

// An emptyDatabase is a Scanner of tables without rows.
type emptyDatabase struct{ Scanner }

func (emptyDatabase) Scan(context.Context, *schema.Table, SCN, Range, func(schema.Row) error) error {
	return nil
}

func TestDetailsAreLearntFromTheCatalogWithoutANewVersion(t *testing.T) {
	history := withoutCatalog(t, sql("create table p (id int primary key);"+
		"create table c (p int references p on delete cascade); create table u (id int)"))
	var found []Found
	for _, e := range history {
		found = append(found, Found{Table: e.After.Clone()})
		e.After.Storage.Details = schema.Details{}
	}
	s := append(script{func(_ Catalog, yield func(Change, error) bool) {
		for i := range found {
			yield(Change{Found: &found[i]}, nil)
		}
	}}, sql("truncate table p cascade")...)

	b := newBench(t, emptyDatabase{}, history)
	b.read(s)
	if got := lastEffects(b.Events, s); got != "truncate P, truncate C" || len(b.Events) != 2 {
		t.Errorf("got %d events, and %q for the statement; want just two truncations", len(b.Events), got)
	}
}
