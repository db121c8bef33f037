package source

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/publish"
)

// A script is a Reader of transactions, each a function that yields its changes.
type script []func(tables Catalog, yield func(Change, error) bool)

// These are set by oracle_test.go, as their packages import this one.
var (
	ScriptDialect Dialect
	NumberSteps   func(publish func(Transaction) error) func(Transaction) error
)

func (script) Dialect() Dialect { return ScriptDialect }

func (s script) Read(_ context.Context, position json.RawMessage, tables Catalog, publish func(Transaction) error) error {
	publish = NumberSteps(publish)
	done, _ := strconv.Atoi(string(position))
	for i := done; i < len(s); i++ {
		err := publish(Transaction{ID: strconv.Itoa(i), SCN: SCN(i + 1), Position: i + 1,
			Changes: func(yield func(Change, error) bool) { s[i](tables, yield) }})
		if err != nil {
			return err
		}
	}
	return nil
}

func statements(texts ...string) (s script) {
	for _, text := range texts {
		s = append(s, func(_ Catalog, yield func(Change, error) bool) {
			yield(Change{DDL: &DDL{Text: text, Name: schema.Name{Owner: "S", Table: "T"}}}, nil)
		})
	}
	return s
}

func insert(tables Catalog, table, id, text string) Change {
	return Change{
		Table: tables.Named(schema.Name{Owner: "S", Table: table}),
		Row:   schema.RowChange{Op: schema.Insert, After: schema.Row{schema.Text(id), schema.Text(text)}},
	}
}

func newConfig(t *testing.T) Config {
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	servers, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Broker: true, Registry: true, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = servers.Close() })
	return Config{Brokers: servers.Brokers, RegistryURL: servers.RegistryURL, Prefix: "p", Partitions: 1, Log: log}
}

// published returns the history, the checkpoint, and the first column of each row of S.T.
func published(t *testing.T, c Config) (history []*event.DDL, checkpoint *event.Checkpoint, ids []string) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster := kafka.At(c.Brokers)
	history, err := cluster.History(t.Context(), c.Prefix)
	check(err)
	checkpoint, err = cluster.LastCheckpoint(t.Context(), c.Prefix)
	check(err)
	client, err := cluster.Client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{"p.S.T": {0: kgo.NewOffset().At(0)}}))
	check(err)
	defer client.Close()
	for ends, at := checkpoint.Ends["p.S.T"], int64(0); ends != nil && at < ends[0]; {
		fetches := client.PollFetches(t.Context())
		check(fetches.Err())
		for r := range fetches.RecordsAll() {
			at = r.Offset + 1
			if !kafka.IsMarker(r) {
				codec, err := event.NewCodec(c.Prefix, history[0].After, history[0].Encoding)
				check(err)
				row, err := codec.Decode(r)
				check(err)
				ids = append(ids, row.After[0].Text)
			}
		}
	}
	return history, checkpoint, ids
}

// largeText fills a batch with 20 rows.
var largeText = strings.Repeat("x", publish.BatchBytes/20)

const createT = "CREATE TABLE t (id NUMBER PRIMARY KEY, v CLOB)"

func TestAHugeTransactionResumesInItsMiddle(t *testing.T) {
	const rows = 100
	c := newConfig(t)
	huge := func(failAt int) script { return hugeTransaction(rows, failAt, -1, nil) }
	for _, failAt := range []int{30, 10, 70} {
		if err := Run(t.Context(), c, huge(failAt)); !errors.Is(err, errReaderBroke) {
			t.Fatalf("Run = %v, want the reader's error", err)
		}
		if _, checkpoint, ids := published(t, c); checkpoint.Partial == nil || len(ids) == 0 {
			t.Fatalf("after a failure at row %d, %d rows are published and the checkpoint is %+v", failAt, len(ids), checkpoint)
		}
	}
	if err := Run(t.Context(), c, huge(-1)); err != nil {
		t.Fatal(err)
	}
	_, checkpoint, ids := published(t, c)
	if len(ids) != rows || checkpoint.Partial != nil {
		t.Fatalf("%d rows are published, want %d; the checkpoint's partial is %v", len(ids), rows, checkpoint.Partial)
	}
	for i, id := range ids {
		if id != strconv.Itoa(i) {
			t.Fatalf("row %d is %s", i, id)
		}
	}
}

func TestARowTooLargeForKafkaStopsOnlyItsTable(t *testing.T) {
	c := newConfig(t)
	create := statements(createT, "CREATE TABLE big (id NUMBER PRIMARY KEY, v CLOB)")
	s := append(create, func(tables Catalog, yield func(Change, error) bool) {
		yield(insert(tables, "BIG", "1", strings.Repeat("x", kafka.MaxMessageBytes)), nil)
		yield(insert(tables, "BIG", "2", "small"), nil)
		yield(insert(tables, "T", "3", strings.Repeat("x", kafka.MaxMessageBytes-4096)), nil)
	})
	if err := Run(t.Context(), c, s); err != nil {
		t.Fatal(err)
	}
	history, checkpoint, ids := published(t, c)
	last := history[len(history)-1]
	if last.Kind != event.Stopped || !strings.Contains(last.Stopped, "S.BIG stopped at SCN 3: a row takes") {
		t.Errorf("the last event is %s: %q", last.Kind, last.Stopped)
	}
	if len(ids) != 1 || checkpoint.Ends["p.S.BIG"] != nil {
		t.Errorf("S.T has rows %v and S.BIG ends at %v, want one row and none", ids, checkpoint.Ends["p.S.BIG"])
	}
}

func TestWhatStatementsPublish(t *testing.T) {
	tests := []struct{ name, statements, want string }{
		{"a life", "ALTER TABLE t ADD w DATE; TRUNCATE TABLE t; RENAME t TO u; DROP TABLE u; FLASHBACK TABLE u TO BEFORE DROP",
			"alter T#1, truncate T#1, alter U#1, drop U#1, restore U#1"},
		{"a namesake has another id", "DROP TABLE t PURGE; " + createT, "drop T#1, create T#3"},
		{"the recycle bin is Oracle's affair",
			`ALTER TABLE t RENAME TO "BIN$abc==$0"; DROP TABLE t AS "BIN$abc==$0"; DROP TABLE "BIN$abc==$0" PURGE`, "drop T#1"},
		{"other schemas", "CREATE TABLE x.t (a DATE); DROP TABLE x.t", ""},
		{"its owner is dropped", "DROP USER s CASCADE", "drop T#1"},
		{"an unreadable statement", "ALTER TABLE t ADD (w; RENAME t TO u", "stop T#1 stopped, alter U#1 stopped"},
		{"one that contradicts the history", "ALTER TABLE t DROP COLUMN nothing", "stop T#1 stopped"},
		{"rows that go unlogged", "ALTER TABLE t TRUNCATE PARTITION p1", "stop T#1 stopped"},
		{"the other side of an exchange", "ALTER TABLE x.big EXCHANGE PARTITION p WITH TABLE s.t", "stop T#1 stopped"},
		{"rows from a query", "CREATE TABLE u AS SELECT * FROM t", "create U#2 stopped"},
		{"a type that LogMiner passes over", "ALTER TABLE t ADD f BFILE", "alter T#1 stopped"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			c := newConfig(t)
			c.Tables, _ = filter.ParseTables("S.*")
			if err := Run(t.Context(), c, statements(strings.Split(createT+";"+tt.statements, ";")...)); err != nil {
				t.Fatal(err)
			}
			history, _, _ := published(t, c)
			var got []string
			for _, e := range history[1:] {
				text := string(e.Kind) + " " + e.Name.Table + "#" + strconv.FormatInt(e.TableID, 10)
				if e.Stopped != "" {
					text += " stopped"
				}
				got = append(got, text)
			}
			if strings.Join(got, ", ") != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}
