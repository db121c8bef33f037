//go:build db2

package db2

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/sourcetest"
	"github.com/redoline/redoline/testcontainers"
)

func TestMain(m *testing.M) { os.Exit(testcontainers.Main(m)) }

// A rig replicates the schema APP of testdata/standin.sql, which it reaches through unixODBC.
type rig struct {
	*sourcetest.Rig
	from   string
	config Config
}

func newRig(t *testing.T, setUp string) *rig {
	driver := testcontainers.PostgresODBC(t)
	r := &rig{from: testcontainers.Postgres(t) + "&default_query_exec_mode=simple_protocol", Rig: sourcetest.New(t)}
	standIn, err := os.ReadFile("testdata/standin.sql")
	r.Must(err)
	r.Must(replica.Exec(t.Context(), r.from, string(standIn)))
	r.exec(setUp)

	u, err := url.Parse(r.from)
	r.Must(err)
	u.Scheme = "db2"
	u.RawQuery = url.Values{"driver": {driver}, "poll": {"20ms"}, "recount": {"50ms"}, "odbc.Servername": {u.Hostname()}}.Encode()
	r.config = Config{URL: u.String(), Log: r.Log}
	r.config.Tables, err = filter.ParseTables("APP.*")
	r.Must(err)
	r.Open = func() (source.Reader, source.Scanner, filter.Tables) {
		reader, scanner, err := New(r.config)
		r.Must(err)
		reader.pageRows, reader.patience = 7, 3*time.Second
		return reader, scanner, r.config.Tables
	}
	return r
}

var capitals = regexp.MustCompile(`\b(APP|ASN)\.|@(\w+)`)

// exec runs each line as a transaction that Capture sees. @NAME is a name in capitals, as Db2 would have it.
func (r *rig) exec(lines string) {
	r.Helper()
	for line := range strings.Lines(capitals.ReplaceAllStringFunc(lines, func(name string) string {
		if schema, ok := strings.CutSuffix(name, "."); ok {
			return `"` + schema + `".`
		}
		return `"` + name[1:] + `"`
	})) {
		r.Must(replica.Exec(r.Context(), r.from, line+`; SELECT "ASN".commit()`))
	}
}

// execAheadOfCapture runs a transaction that Capture reads only after the source's next poll has begun.
func (r *rig) execAheadOfCapture(statements string) {
	r.Helper()
	r.Must(replica.Exec(r.Context(), r.from, statements+`; SELECT "ASN".lag()`))
}

// awaitCount waits until the checkpoint has a table's number of rows.
func (r *rig) awaitCount() {
	r.Helper()
	r.Await(func() error {
		c, err := kafka.At(r.Servers.Brokers).LastCheckpoint(r.Context(), "p")
		if err == nil && !bytes.Contains(c.Position, []byte(`"counts"`)) {
			err = errors.New("no table has been counted")
		}
		return err
	})
}

// awaitEqual waits until the target has the columns and rows of a table, by a comparison in SQL.
func (r *rig) awaitEqual(table string) {
	r.Helper()
	const query = `SELECT coalesce(string_agg(j, E'\n' ORDER BY j), '') ` +
		`FROM (SELECT lower(row_to_json(t)::text)::jsonb::text j FROM %s t) t`
	r.AwaitThrough()
	r.Await(func() error {
		if r.Value(r.To, `SELECT (to_regclass($1) IS NULL)::text`, "app."+table) == "true" {
			return fmt.Errorf("the target has no table %s", table)
		}
		got, want := r.Value(r.To, fmt.Sprintf(query, "app."+table)), r.Value(r.from, fmt.Sprintf(query, `"APP"."`+table+`"`))
		if got != want {
			return fmt.Errorf("the target has\n%.1500s\nand the source\n%.1500s", got, want)
		}
		return nil
	})
}
