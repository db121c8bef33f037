package sequoiadb

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/testcontainers"
)

func TestMain(m *testing.M) { os.Exit(testcontainers.Main(m)) }

// with opens the target at a mysql:// address, by which a test reads it too.
func with(options string) func(ctx context.Context, address, owner string) (sink.Target, error) {
	return func(ctx context.Context, address, owner string) (sink.Target, error) {
		return Open(ctx, "sequoiadb"+strings.TrimPrefix(address, "mysql")+"?"+options, owner)
	}
}

const keyChanges = "columns/(drop|rename|remove|move) the key|columns/(add|pad) a key|many things at once|after drop primary key"

func harness(create func(testing.TB) string, options string) sinktest.Harness {
	h := sinktest.Harness{
		Create: create, Open: with(options), ByHand: replica.Exec,
		Read: func(ctx context.Context, address string, table *schema.Table) ([]string, []schema.Row, error) {
			columns, rows, err := replica.Read(ctx, address, table)
			if i := slices.Index(columns, "_redoline_row"); i >= 0 && len(table.Key) == 0 { // MySQL 5.7 cannot hide it
				columns = slices.Delete(columns, i, i+1)
				for r := range rows {
					rows[r] = slices.Delete(rows[r], i, i+1)
				}
			}
			return columns, rows, err
		},
		Refuses: func(t schema.Type, text string) bool {
			switch t.Kind {
			case schema.BinaryFloat, schema.BinaryDouble:
				return text == "NaN" || strings.HasSuffix(text, "Infinity")
			case schema.Date, schema.Timestamp, schema.TimestampLTZ:
				return t.Scale <= 6 && text < "0001"
			}
			return false
		},
		Lacks: map[string]string{`names/the name A B\.C`: "SequoiaDB allows no dot in a name"},
	}
	if !strings.Contains(options, "partition=off") {
		h.Lacks[keyChanges] = "a table with rows keeps the key that it is partitioned by"
	}
	return h
}

// TestSuite has MariaDB stand in for SequoiaDB. The cases that partitions rule out are in TestChangesOfTheKey.
func TestSuite(t *testing.T) { sinktest.Run(t, harness(testcontainers.MariaDB, "engine=InnoDB")) }

func TestChangesOfTheKey(t *testing.T) {
	h := harness(testcontainers.MariaDB, "engine=InnoDB&partition=off")
	h.Only = keyChanges
	sinktest.Run(t, h)
}
