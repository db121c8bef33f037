package oracle_test

import (
	"context"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/oracle"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/source/oracle/orasim/lossy"
	"github.com/redoline/redoline/source/oracle/orasim/readonly"
)

func TestReadingOnTheSimulator(t *testing.T) {
	db := readonly.Connector{Connector: simulated(t)}
	sinktest.RunReading(t, sinktest.Harness{
		Create: func(testing.TB) string { return "" },
		Open:   func(ctx context.Context, _, owner string) (sink.Target, error) { return oracle.Open(ctx, db, owner) },
	})
}

func TestLongJSONIsReadWhole(t *testing.T) {
	k := start(t, lossy.Streaming{Connector: readonly.Connector{Connector: simulated(t)}})
	k.follow("verbatim create table t (n number(9), j json)")
	long := `["` + strings.Repeat("x", 40_000)
	first, second := long+`1"]`, long+`2"]`
	check(t, k.write("+1|"+first, "+1|"+second))
	check(t, k.write("-1|"+second)) // without a key, the document tells the row

	var got []string
	check(t, k.Target.Traits().Read(t.Context(), func(m sink.Moment) error {
		rows, err := m.Table(k.table)
		if err != nil {
			return err
		}
		return rows.Scan(func(row schema.Row) error {
			got = append(got, row[1].Text)
			return nil
		})
	}))
	if len(got) != 1 || got[0] != first {
		t.Errorf("read %d rows with %d bytes, want only the first document of %d", len(got), len(strings.Join(got, "")), len(first))
	}
}
