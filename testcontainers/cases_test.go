package testcontainers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
)

const (
	// oracleCases holds replay files in the shapes that others have seen of Oracle.
	oracleCases = "../../shared/cases/oracle/"
	// recordedRedo holds LogMiner's rows from Oracle 12.2 and 19c.
	recordedRedo = "../../shared/data/logminer-recorded/"

	exitStopped = 3
)

// caseTables maps each table to its rows, or to nil if it must not be made.
type caseTables map[string][]map[string]any

func readExpected(t *testing.T, path string, into any) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the corpus %s is absent", filepath.Dir(path))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err = errors.Join(err, decoder.Decode(into)); err != nil {
		t.Fatal(err)
	}
}

var timestampText = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.0*|(\.\d*?)0*)?$`)

// spellCell spells a value so that a time compares equal in any number of digits.
func spellCell(column string, value any) string {
	if value == nil {
		return strings.ToLower(column) + "=NULL"
	}
	return fmt.Sprintf("%s=%q", strings.ToLower(column), timestampText.ReplaceAllString(fmt.Sprint(value), "$1 $2$3"))
}

func spellRows(rows []map[string]any) (lines []string) {
	for _, row := range rows {
		var cells []string
		for column, value := range row {
			cells = append(cells, spellCell(column, value))
		}
		slices.Sort(cells)
		lines = append(lines, strings.Join(cells, " "))
	}
	slices.Sort(lines)
	return lines
}

func (want caseTables) check(t *testing.T, address, owner string) {
	target, err := replica.Open(address)
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	for table, wantRows := range want {
		_, rows, err := target.Rows(t.Context(), owner, table, nil)
		if wantRows == nil {
			if err == nil || !strings.Contains(err.Error(), "no such table") {
				t.Errorf("%s must not be made, but reading it gives the error %v", table, err)
			}
			continue
		}
		var got []map[string]any
		for _, row := range rows {
			cells := map[string]any{}
			for column, text := range row {
				cells[column] = nil
				if text != nil {
					cells[column] = *text
				}
			}
			got = append(got, cells)
		}
		if got, want := spellRows(got), spellRows(wantRows); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s holds (error %v)\n%.500s\nwant\n%.500s", table, err, got, want)
		}
	}
}

func TestEachShapeOfRedoGivesItsRows(t *testing.T) {
	t.Parallel()
	var cases map[string]struct {
		Tables  caseTables `json:"tables"`
		MayStop bool       `json:"a_replay_may_stop"`
	}
	readExpected(t, oracleCases+"expected.json", &cases)
	files, err := filepath.Glob(oracleCases + "*.csv")
	if err != nil || len(files) != len(cases) {
		t.Fatalf("there are %d files (error %v) for %d results", len(files), err, len(cases))
	}
	need(t, redolineBinary)
	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := embeddedCLI(t).with(cli{"SOURCE": "replay:" + oracleCases + name + ".csv", "TABLES": "SHOP.*"})
			ctx, cancel := context.WithTimeout(t.Context(), simPatience)
			defer cancel()
			cmd := c.command(ctx, t, "run")
			out, err := cmd.CombinedOutput()
			switch {
			case want.MayStop && cmd.ProcessState.ExitCode() == exitStopped:
				t.Logf("the replay stops, as it may:\n%s", out)
			case err != nil:
				t.Fatalf("redoline run ended with %v:\n%s", err, out)
			default:
				want.Tables.check(t, c["SINK"], "SHOP")
			}
		})
	}
}

func TestRecordedRedoGivesItsRows(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"12c-add-column", "19c-blob-backslash", "19c-xml"} {
		dir := recordedRedo + name + "/"
		for route, settings := range map[string]func(*testing.T) cli{
			"into SQLite":                   embeddedCLI,
			"through Kafka into PostgreSQL": func(t *testing.T) cli { return kafkaCLI(t).with(cli{"SINK": Postgres(t)}) },
		} {
			t.Run(name+"/"+route, func(t *testing.T) {
				var want caseTables
				readExpected(t, dir+"expected.json", &want)
				c := settings(t).with(cli{"SOURCE": "replay:" + dir + "redo.csv", "REPLAY_SCHEMA": dir + "schema.sql"})
				c.run(t, 0, "run")
				want.check(t, c["SINK"], "C##MYUSER")
			})
		}
	}
}
