package bench

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/testcontainers"
)

const (
	createStock = `CREATE TABLE SHOP.STOCK (ID NUMBER(18) PRIMARY KEY, ITEMS NUMBER(4), CITY VARCHAR2(40), NOTE VARCHAR2(200))`

	smallRows, largeRows = 500_000, 5_000_000
	maxPeakMiB, maxRatio = 256, 12
)

// A shape is one kind of large transaction.
type shape struct {
	name string
	// write logs it for a number of rows, and returns how many changes that makes.
	write func(w redoWriter, rows int64) int64
	// toKafka runs the whole source task, and not just its reader.
	toKafka bool
}

var shapes = []shape{
	{"inserts into Kafka", inserts, true},
	{"inserts", inserts, false},
	{"reload", func(w redoWriter, rows int64) int64 {
		for n := range rows / 2 {
			w.row(2, 0, n, `delete from "SHOP"."STOCK"`+stockWhere(n))
		}
		return rows/2 + inserts(w, rows/2)
	}, false},
	{"key shift", func(w redoWriter, rows int64) int64 {
		for n := range rows {
			w.row(3, 0, n, fmt.Sprintf(`update "SHOP"."STOCK" set "ID" = '%d'%s`, n+1, stockWhere(n)))
		}
		return 2 * rows
	}, false},
	{"half undone", func(w redoWriter, rows int64) int64 {
		for n := inserts(w, rows) - 1; n >= rows/2; n-- {
			w.row(2, 1, n, `delete from "SHOP"."STOCK"`)
		}
		return rows / 2
	}, false},
}

func inserts(w redoWriter, rows int64) int64 {
	for n := range rows {
		o := orderNumber(n)
		const insert = `insert into "SHOP"."STOCK"("ID","ITEMS","CITY","NOTE") values ('%d','%d','%s','%s')`
		w.row(1, 0, n, fmt.Sprintf(insert, n, o.items, o.city, o.note))
	}
	return rows
}

func stockWhere(n int64) string {
	o := orderNumber(n)
	return fmt.Sprintf(` where "ID" = '%d' and "ITEMS" = '%d' and "CITY" = '%s' and "NOTE" = '%s'`, n, o.items, o.city, o.note)
}

type redoWriter struct{ io.Writer }

func (w redoWriter) row(op, undo int, n int64, sql string) {
	fmt.Fprintf(w, "%d,0A001B0001000000,%d,%d,AAAW9xAAH%09d,SHOP,STOCK,\"%s\"\n", n, op, undo, n, strings.ReplaceAll(sql, `"`, `""`))
}

// A pass is the work of a process whose memory and time are measured.
type pass struct {
	Dir      string
	Changes  int64
	Brokers  []string
	Registry string
	Prefix   event.Prefix
}

const passVariable = "REDOLINE_TEST_PASS"

// BenchmarkLargeTransaction replays one transaction of 500,000 rows and one of
// 5 million, each in a process of its own with the default settings.
func BenchmarkLargeTransaction(b *testing.B) {
	if text := os.Getenv(passVariable); text != "" {
		var p pass
		must(b, json.Unmarshal([]byte(text), &p))
		p.run(b)
		return
	}
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			small, large := s.measure(b, smallRows), s.measure(b, largeRows)
			b.ReportMetric(0, "ns/op")
			for prefix, c := range map[string]cost{"500k": small, "5M": large} {
				b.ReportMetric(c.peakMiB, prefix+"-peak-MiB")
				b.ReportMetric(c.wall.Seconds(), prefix+"-s")
			}
			b.ReportMetric(large.wall.Seconds()/small.wall.Seconds(), "ratio")
			if large.peakMiB >= maxPeakMiB {
				b.Errorf("the peak is %.0f MiB, want under %d", large.peakMiB, maxPeakMiB)
			}
			if large.wall > maxRatio*small.wall {
				b.Logf("over the goal of %d times as long; is the machine busy?", maxRatio)
			}
		})
	}
}

func (s shape) measure(b *testing.B, rows int64) cost {
	p := pass{Dir: b.TempDir(), Prefix: newPrefix()}
	defer os.RemoveAll(p.Dir)
	file, err := os.Create(filepath.Join(p.Dir, "redo.csv"))
	must(b, err)
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "SCN,XID,OPERATION_CODE,ROLLBACK,ROW_ID,SEG_OWNER,TABLE_NAME,SQL_REDO")
	p.Changes = s.write(redoWriter{w}, rows)
	fmt.Fprintf(w, "%d,0A001B0001000000,7,0,,,,commit\n", rows)
	must(b, w.Flush())
	must(b, file.Close())
	must(b, os.WriteFile(filepath.Join(p.Dir, "schema.sql"), []byte(createStock), 0o600))
	if s.toKafka {
		p.Brokers, p.Registry = testcontainers.Kafka(b), registry(b)
	}

	text, err := json.Marshal(p)
	must(b, err)
	self, err := os.Executable()
	must(b, err)
	env := []string{passVariable + "=" + string(text)}
	return measure(b, env, self, "-test.run=^$", "-test.bench=^BenchmarkLargeTransaction$", "-test.benchtime=1x")
}

func (p pass) run(b *testing.B) {
	reader := &logminer.Replay{
		Path: filepath.Join(p.Dir, "redo.csv"), SchemaPath: filepath.Join(p.Dir, "schema.sql"), SpillDir: p.Dir, Log: quiet,
	}
	if p.Brokers != nil {
		config := source.Config{
			Brokers: p.Brokers, RegistryURL: p.Registry, Prefix: p.Prefix, Partitions: 4, SkipSnapshot: true, Log: quiet,
		}
		must(b, source.Run(b.Context(), config, reader))
		p.checkPublished(b)
		return
	}
	var tables oneTable
	var changes int64
	must(b, reader.Read(b.Context(), nil, &tables, func(tx source.Transaction) error {
		for c, err := range tx.Changes {
			switch {
			case err != nil || c.Problem != nil:
				return errors.Join(err, c.Problem)
			case c.Found != nil:
				tables.table = c.Found.Table
			default:
				changes++
			}
		}
		return nil
	}))
	if changes != p.Changes {
		b.Fatalf("read %d changes, want %d", changes, p.Changes)
	}
}

func (p pass) checkPublished(b *testing.B) {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(p.Brokers...))
	must(b, err)
	defer admin.Close()
	ends, err := admin.ListEndOffsets(b.Context(), string(p.Prefix)+".SHOP.STOCK")
	must(b, err)
	var offsets int64 // the markers of Kafka's transactions take some
	ends.Each(func(end kadm.ListedOffset) { offsets += end.Offset })
	if offsets < p.Changes {
		b.Fatalf("the topic has %d offsets, want at least %d", offsets, p.Changes)
	}
}
