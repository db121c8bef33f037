package testcontainers

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
)

// typesData holds redo that a real Oracle wrote for every type, and the rows that must result.
const typesData = "../../shared/data/logminer-types/"

var replayOfTypes = cli{"SOURCE": "replay:" + typesData + "redo.csv", "REPLAY_SCHEMA": typesData + "schema.sql"}

// ambiguousTypes are the types that a target does not tell from their kin, by table and column.
var ambiguousTypes = map[string]map[string]string{
	"T7":          {"val": "BINARY_FLOAT"},
	"T14":         {"val": "INTERVAL YEAR"},
	"CLASSIC_ALL": {"c7": "BINARY_FLOAT", "c14": "INTERVAL YEAR"},
	"CLASSIC_PK":  {"c7": "BINARY_FLOAT", "c14": "INTERVAL YEAR"},
}

func readTypesData(t *testing.T, name string) string {
	text, err := os.ReadFile(typesData + name)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the corpus %s is absent", typesData)
	} else if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

type expectedRows map[string][]replica.Row

func expectedOfTypes(t *testing.T) (want expectedRows) {
	if err := json.Unmarshal([]byte(readTypesData(t, "expected.json")), &want); err != nil {
		t.Fatal(err)
	}
	return want
}

// compare returns nil if the target has just those tables, with just those rows.
func (want expectedRows) compare(t *testing.T, address string) error {
	target, err := replica.Open(address)
	if err != nil {
		return err
	}
	defer target.Close()
	inSQLite := strings.HasPrefix(address, "sqlite:")
	count, tables := `SELECT count(*) FROM pg_tables WHERE schemaname = 't_schema'`, 0
	if inSQLite {
		count = `SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_redoline*'`
	}
	if err := target.QueryRow(count).Scan(&tables); err != nil || tables != len(want) {
		return errors.Join(err, fmt.Errorf("the target has %d tables, want %d", tables, len(want)))
	}

	var errs []error
	for table, rows := range want {
		_, got, err := target.Rows(t.Context(), "T_SCHEMA", table, ambiguousTypes[table])
		if got, want := rowsAsLines(table, got), rowsAsLines(table, rows); err != nil || !slices.Equal(got, want) {
			errs = append(errs, err, fmt.Errorf("%s holds\n%.500s\nwant\n%.500s", table, got, want))
		}
	}
	return errors.Join(errs...)
}

// rowsAsLines returns a line of text for each row, sorted.
func rowsAsLines(table string, rows []replica.Row) []string {
	var lines []string
	for _, row := range rows {
		line := ""
		for _, name := range slices.Sorted(maps.Keys(row)) {
			column := strings.ToLower(name)
			line += fmt.Sprintf(" %s=%s", column, valueAsText(row[name], ambiguousTypes[table][column]))
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func valueAsText(value *string, typeName string) string {
	if value == nil {
		return "NULL"
	}
	if typeName == "BINARY_FLOAT" { // Oracle prints more digits than it needs
		if f, err := strconv.ParseFloat(*value, 32); err == nil {
			return fmt.Sprint(f)
		}
	}
	return strconv.Quote(*value)
}

func (want expectedRows) check(t *testing.T, address string) {
	t.Helper()
	if err := want.compare(t, address); err != nil {
		t.Fatal(err)
	}
}

func TestReplayOfEveryTypeIntoSQLite(t *testing.T) {
	t.Parallel()
	want, c := expectedOfTypes(t), embeddedCLI(t).with(replayOfTypes)
	c.run(t, 0, "run")
	want.check(t, c["SINK"])
}

func TestReplayOfEveryTypeThroughKafkaIntoPostgres(t *testing.T) {
	t.Parallel()
	want := expectedOfTypes(t)
	t.Run("in one process", func(t *testing.T) {
		c := kafkaCLI(t).with(replayOfTypes).with(cli{"SINK": Postgres(t)})
		c.run(t, 0, "run")
		want.check(t, c["SINK"])
	})
	t.Run("as a source and a sink", func(t *testing.T) {
		c := kafkaCLI(t).with(cli{"SINK": Postgres(t)})
		stop := c.start(t, "sink") // before any topic exists
		c.with(replayOfTypes).run(t, 0, "source")
		simAwait(t, func() error { return want.compare(t, c["SINK"]) })
		stop()
		c.run(t, 0, "status")
	})
}

func TestASecondReplayResumes(t *testing.T) {
	t.Parallel()
	want, c := expectedOfTypes(t), embeddedCLI(t).with(replayOfTypes)
	redo := readTypesData(t, "redo.csv")
	replayOf := func(text string) cli { return c.with(cli{"SOURCE": "replay:" + scratchFile(t, text)}) }
	lines := slices.Collect(strings.Lines(redo))
	head := strings.Join(lines[:11], "") // two transactions, and the beginning of a third

	replayOf(head).run(t, 0, "run")
	first := c.run(t, 0, "tail")
	if n := strings.Count(first, `"op":"c"`); n != 4 {
		t.Fatalf("the first two transactions gave %d inserts, want 4:\n%s", n, first)
	}

	c.run(t, 0, "run")
	want.check(t, c["SINK"])
	whole := c.run(t, 0, "tail")
	gotInserts, wantInserts := strings.Count(whole, `"op":"c"`), strings.Count(redo, `"insert into `)
	if gotInserts != wantInserts || !strings.HasPrefix(whole, first) {
		t.Fatalf("after the longer file, Kafka holds %d inserts, want %d, beginning with the earlier ones", gotInserts, wantInserts)
	}

	c.run(t, 0, "run")
	for name, other := range map[string]string{"a shorter file": head, "another file": strings.Replace(redo, "'abc ", "'xyz ", 1)} {
		if out := replayOf(other).run(t, 1, "run"); !strings.Contains(out, "use a new REDOLINE_PREFIX") {
			t.Errorf("%s was refused without the remedy:\n%s", name, out)
		}
	}
	want.check(t, c["SINK"])
	if c.run(t, 0, "tail") != whole {
		t.Error("the same file again, or a refused one, added events")
	}
}
