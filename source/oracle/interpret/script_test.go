package interpret

import (
	"context"
	"encoding/json"
	"log/slog"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A script is a Reader of transactions, each a function that yields its changes.
type script []func(tables source.Catalog, yield func(source.Change, error) bool)

func (script) Dialect() source.Dialect { return Dialect() }

func (s script) Read(_ context.Context, position json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	done, _ := strconv.Atoi(string(position))
	for i := done; i < len(s); i++ {
		err := publish(source.Transaction{ID: strconv.Itoa(i), SCN: source.SCN(i + 1), Position: i + 1,
			Changes: func(yield func(source.Change, error) bool) { s[i](tables, yield) }})
		if err != nil {
			return err
		}
	}
	return nil
}

func statements(texts ...string) (s script) {
	for _, text := range texts {
		s = append(s, func(_ source.Catalog, yield func(source.Change, error) bool) {
			yield(source.Change{DDL: &source.DDL{Text: text, Name: schema.Name{Owner: "S", Table: "T"}}}, nil)
		})
	}
	return s
}

func insert(tables source.Catalog, table, id, text string) source.Change {
	return source.Change{
		Table: tables.Named(schema.Name{Owner: "S", Table: table}),
		Row:   schema.RowChange{Op: schema.Insert, After: schema.Row{schema.Text(id), schema.Text(text)}},
	}
}

func newConfig(t *testing.T) source.Config {
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	servers, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Broker: true, Registry: true, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = servers.Close() })
	return source.Config{Brokers: servers.Brokers, RegistryURL: servers.RegistryURL, Prefix: "p", Partitions: 1, Log: log}
}

// withoutCatalog returns the events of a source of S.* that has only its log, after a history that may be empty.
func withoutCatalog(t *testing.T, history []*event.DDL, s script) []*event.DDL {
	t.Helper()
	tables, _ := filter.ParseTables("S.*")
	history = append([]*event.DDL{{Kind: event.Other}}, history...) // it says that there are no snapshots
	result, err := source.Rehearse(t.Context(), source.Config{Prefix: "p", Tables: tables, Log: slog.New(slog.DiscardHandler)}, history, s)
	if err != nil {
		t.Fatal(err)
	}
	return result.Events
}

func sql(texts string) script { return statements(strings.Split(texts, ";")...) }
