package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/testcontainers"
)

// A size is how much there is of everything that can grow.
type size struct{ rows, tables, columns, ddls int }

// BenchmarkGrowth has redoline run take a replay through Apache Kafka into
// PostgreSQL, and again with ten times as much of one thing. A restart is the
// same command once more, with nothing new to do.
func BenchmarkGrowth(b *testing.B) {
	testcontainers.Postgres(b)
	binary := build(b)
	for _, pair := range []struct {
		name         string
		small, large size
	}{
		{"rows", size{100_000, 1, 12, 0}, size{1_000_000, 1, 12, 0}},
		{"tables", size{10_000, 100, 12, 0}, size{100_000, 1000, 12, 0}},
		{"columns", size{50_000, 1, 20, 0}, size{50_000, 1, 200, 0}},
		{"ddl", size{2000, 10, 12, 200}, size{20_000, 10, 12, 2000}},
	} {
		b.Run(pair.name, func(b *testing.B) {
			f, small, large := figures{}, pair.small.replay(b), pair.large.replay(b)
			for range rounds {
				first, again := pair.small.run(b, binary, small)
				firstLarge, againLarge := pair.large.run(b, binary, large)
				for unit, both := range map[string][2]float64{
					"s":         {first.wall.Seconds(), firstLarge.wall.Seconds()},
					"MiB":       {first.peakMiB, firstLarge.peakMiB},
					"restart-s": {again.wall.Seconds(), againLarge.wall.Seconds()},
				} {
					f.add("large-"+unit, both[1])
					f.add("x-"+unit, both[1]/both[0])
				}
			}
			f.report(b)
		})
	}
}

func (s size) replay(b *testing.B) *logminer.Replay {
	var script, definitions, names strings.Builder
	for c := 1; c < s.columns; c++ {
		fmt.Fprintf(&definitions, ", C%d %s", c, [...]string{"NUMBER(12,2)", "VARCHAR2(40)"}[c%2])
		fmt.Fprintf(&names, `,"C%d"`, c)
	}
	for t := range s.tables {
		fmt.Fprintf(&script, "CREATE TABLE SHOP.T%d (ID NUMBER(18) PRIMARY KEY%s);\n", t, &definitions)
	}
	return replayOf(b, script.String(), func(f *redoFile) {
		for n := range s.rows {
			if s.ddls > 0 && n%(s.rows/s.ddls) == 0 {
				// Each table gets a column and loses it again, under a new name each time.
				i := n / (s.rows / s.ddls)
				table, turn := fmt.Sprint("T", i%s.tables), i/s.tables
				statements := [...]string{"ALTER TABLE SHOP.%s ADD (X%d NUMBER(9))", "ALTER TABLE SHOP.%s DROP COLUMN X%d"}
				f.ddl(table, fmt.Sprintf(statements[turn%2], table, turn/2))
			}
			table, values := fmt.Sprint("T", n%s.tables), []byte(nil)
			for c := 1; c < s.columns; c++ {
				values = fmt.Appendf(values, ",'%d'", n*c%99_991)
			}
			f.add(table, 1, fmt.Sprintf(`insert into "SHOP"."%s"("ID"%s) values ('%d'%s)`, table, &names, n, values))
		}
	})
}

func (s size) run(b *testing.B, binary string, replay *logminer.Replay) (first, again cost) {
	d, brokers, prefix := newDatabase(b), testcontainers.Kafka(b), newPrefix()
	env := settings("SOURCE", "replay:"+replay.Path, "REPLAY_SCHEMA", replay.SchemaPath, "SINK", d.url,
		"KAFKA_BROKERS", brokers[0], "REGISTRY_URL", registry(b), "PREFIX", string(prefix), "SINK_NAME", string(prefix), "PARTITIONS", "1")
	first, again = measure(b, env, binary, "run"), measure(b, env, binary, "run")
	rows := 0
	for t := range s.tables {
		var n int
		must(b, d.QueryRow(b.Context(), fmt.Sprintf("SELECT count(*) FROM shop.t%d WHERE c2 = id * 2 %% 99991", t)).Scan(&n))
		d.run(b, fmt.Sprint("DROP TABLE shop.t", t))
		rows += n
	}
	if rows != s.rows {
		b.Fatalf("the target has %d right rows, want %d", rows, s.rows)
	}
	deleteTopics(b, prefix)
	return first, again
}
