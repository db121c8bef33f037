package upgrade

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/file/filetest"
	"github.com/redoline/redoline/sink/redis/redistest"
	"github.com/redoline/redoline/sink/snowflake/snowflaketest"
	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/testcontainers"
)

// A target is where a sink writes, and how a test reads it.
type target struct {
	// name is the sink's, and url is its REDOLINE_SINK.
	name, url string
	// address is what compare takes.
	address string
	compare func(ctx context.Context, address string, model []orasim.Table) error
	// expire, if set, does at once what the server does some minutes after its sink has died.
	expire func(ctx context.Context) error
}

func sqlTarget(name, url string) target {
	return target{name: name, url: url, address: url, compare: replica.Compare}
}

func sqliteTarget(t *testing.T) target {
	return sqlTarget("sqlite", "sqlite:"+filepath.Join(t.TempDir(), "out.db"))
}

func postgresTarget(t *testing.T) target { return sqlTarget("postgres", testcontainers.Postgres(t)) }

func mariaDBTarget(t *testing.T) target { return sqlTarget("mariadb", testcontainers.MariaDB(t)) }

func redisTarget(t *testing.T) target {
	url := testcontainers.Redis(t)
	return target{name: "redis", url: url, address: url, compare: replica.Reader(redistest.Read).Compare}
}

func fileTarget(t *testing.T) target {
	url := "file:" + t.TempDir() + "?format=jsonl&roll_time=2s"
	return target{name: "files", url: url, address: url, compare: replica.Reader(filetest.Loader(os.ReadFile).Read).Compare}
}

// sequoiaDBTarget has MariaDB stand in.
func sequoiaDBTarget(t *testing.T) target {
	address := testcontainers.MariaDB(t)
	url := "sequoiadb" + strings.TrimPrefix(address, "mysql") + "?engine=InnoDB"
	return target{name: "sequoiadb", url: url, address: address, compare: withoutRowNumbers(replica.Read).Compare}
}

func snowflakeTarget(t *testing.T) target {
	standIn := snowflaketest.New(t)
	return target{
		name: "snowflake", url: standIn.Address + "&merge=2s", address: standIn.Postgres, compare: withoutRowNumbers(readSnowflake).Compare,
		// A session has no connection, so its transaction outlives its task, as does a lease.
		expire: func(ctx context.Context) error {
			return replica.Exec(ctx, standIn.Postgres,
				`SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity `+
					`WHERE datname = current_database() AND pid <> pg_backend_pid()`,
				`UPDATE "REDOLINE"."_LEASES" SET expires = 0`)
		},
	}
}

func oracleTarget(t *testing.T) target {
	db := newOracle(t, orasim.Options{})
	read := func(_ context.Context, _ string, wanted *schema.Table) (columns []string, rows []schema.Row, err error) {
		for _, table := range db.Tables() {
			if table.Owner != wanted.Name.Owner || table.Name != wanted.Name.Table {
				continue
			}
			for _, c := range table.Columns {
				columns = append(columns, c.Name)
			}
			for _, texts := range table.Rows {
				rows = append(rows, rowOf(texts))
			}
		}
		return columns, rows, nil
	}
	return target{name: "oracle", url: db.url, compare: replica.Reader(read).Compare}
}

// readSnowflake reads the stand-in's own database. JSON spells the shop's values canonically, but for times.
func readSnowflake(ctx context.Context, address string, table *schema.Table) (columns []string, rows []schema.Row, err error) {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return nil, nil, err
	}
	defer conn.Close(ctx)
	var texts [][]*string
	err = conn.QueryRow(ctx, fmt.Sprintf(`SELECT
		(SELECT json_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0 AND NOT attisdropped),
		(SELECT json_agg(ARRAY(SELECT value FROM json_each_text(to_json(t)))) FROM %[1]s t)`,
		pgx.Identifier{table.Name.Owner, table.Name.Table}.Sanitize())).Scan(&columns, &texts)
	for _, values := range texts {
		row := rowOf(values)
		for i, value := range row {
			if at, notATime := time.Parse(time.DateTime, value.Text); notATime == nil {
				row[i].Text = at.Format("2006-01-02T15:04:05.999999999")
			}
		}
		rows = append(rows, row)
	}
	return columns, rows, err
}

func rowOf(texts []*string) schema.Row {
	row := make(schema.Row, len(texts))
	for i, text := range texts {
		if text != nil {
			row[i] = schema.Text(*text)
		}
	}
	return row
}

// withoutRowNumbers leaves out the column that some targets add to a table without a key.
func withoutRowNumbers(read replica.Reader) replica.Reader {
	return func(ctx context.Context, address string, table *schema.Table) ([]string, []schema.Row, error) {
		columns, rows, err := read(ctx, address, table)
		i := slices.IndexFunc(columns, func(name string) bool { return strings.EqualFold(name, "_redoline_row") })
		if i < 0 {
			return columns, rows, err
		}
		for r := range rows {
			rows[r] = slices.Delete(rows[r], i, i+1)
		}
		return slices.Delete(columns, i, i+1), rows, err
	}
}
