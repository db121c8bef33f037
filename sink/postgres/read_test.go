package postgres_test

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/postgres"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/testcontainers"
)

func TestReading(t *testing.T) {
	sinktest.RunReading(t, sinktest.Harness{
		Create: testcontainers.Postgres, Open: postgres.Open,
		Refuses: func(_ schema.Type, text string) bool { return strings.Contains(text, "\x00") },
	})
}

func TestAnIntervalThatOracleLacksReadsAsNoneOfOracles(t *testing.T) {
	table := targettest.Open(t, testcontainers.Postgres(t), postgres.Open)
	table.Must(table.Follow("create table t (y interval year to month, d interval day to second)"))
	table.ByHand("INSERT INTO app.t VALUES ('1 year 1 day', '1 mon 1 day'), ('-1 second', '1 day -1 hour')")
	read := 0
	table.Must(table.Target.Traits().Read(t.Context(), func(m sink.Moment) error {
		rows, err := m.Table(table.Def)
		table.Must(err)
		return rows.Scan(func(row schema.Row) error {
			for i, v := range row {
				read++
				if _, err := table.Def.Columns[i].Type.Parse(v.Text); err == nil {
					t.Errorf("%q could be taken for the source's value", v.Text)
				}
			}
			return nil
		})
	}))
	if read != 4 {
		t.Errorf("read %d values, want 4", read)
	}
}
