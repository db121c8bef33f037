package testcontainers

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// exportOf returns an export in which each statement of the user APP is a transaction.
func exportOf(t *testing.T, statements ...string) string {
	dml := regexp.MustCompile(`^(insert|update|delete)\b.*? "APP"\."([^"]+)"`)
	rows := [][]string{{"SCN", "XID", "OPERATION", "SEG_OWNER", "TABLE_NAME", "SQL_REDO"}}
	for i, statement := range statements {
		operation, table := "DDL", ""
		if m := dml.FindStringSubmatch(statement); m != nil {
			operation, table = m[1], m[2]
		}
		scn, xid := strconv.Itoa(i+1), fmt.Sprint("1.1.", i+1)
		rows = append(rows, []string{scn, xid, operation, "APP", table, statement}, []string{scn, xid, "COMMIT", "", "", "commit"})
	}
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		t.Fatal(err)
	}
	return "replay:" + scratchFile(t, text.String())
}

func clientOutput(t *testing.T, program string, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func TestOtherClientsFollowEveryKindOfDDL(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/clients/ddl.txt")
	if err != nil {
		t.Fatal(err)
	}
	var statements, want []string
	for line := range strings.SplitSeq(string(script), "\n") {
		if record, ok := strings.CutPrefix(line, "\t"); ok {
			want = append(want, record)
		} else if line != "" && line[0] != '#' {
			statements = append(statements, line)
		}
	}
	c := kafkaCLI(t)
	// The second run must learn the subjects' past from the registry.
	half := slices.Index(statements, "DROP TABLE t PURGE") + 1
	c.with(cli{"SOURCE": exportOf(t, statements[:half]...)}).run(t, 0, "source")
	c.with(cli{"SOURCE": exportOf(t, statements...)}).run(t, 0, "source")

	t.Run("Confluent's Python client reads every record", func(t *testing.T) {
		got := clientOutput(t, Python(t), "testdata/clients/consume.py", c["KAFKA_BROKERS"], c["REGISTRY_URL"], c["PREFIX"])
		for i := range min(len(got), len(want)) {
			if got[i] != want[i] {
				t.Errorf("record %d is\n%s\nwant\n%s", i+1, got[i], want[i])
			}
		}
		t.Logf("%d statements, %d records", len(statements), len(got))
		if len(got) != len(want) {
			t.Errorf("read %d records, want %d", len(got), len(want))
		}
	})

	t.Run("Apache Avro finds every subject backward compatible", func(t *testing.T) {
		classPath := AvroJava(t)
		// The control: keep-name gives up compatibility, and the same check must say so.
		c.with(cli{"PREFIX": "control" + c["PREFIX"], "AVRO_RETYPE": "keep-name", "SOURCE": exportOf(t,
			"CREATE TABLE t (id NUMBER(5), v NUMBER(5))", "ALTER TABLE t DROP COLUMN v", "ALTER TABLE t ADD (v CHAR(1))",
		)}).run(t, 0, "source")

		got := map[string]string{}
		lines := clientOutput(t, "java", "-XX:TieredStopAtLevel=1", "-cp", classPath,
			"testdata/clients/Compatible.java", c["REGISTRY_URL"])
		for _, line := range lines {
			subject, verdict, _ := strings.Cut(strings.Replace(line, c["PREFIX"], "", 1), " ")
			got[subject] = verdict
		}
		// Each subject has its number of versions, then the pairs that are not compatible.
		want := map[string]string{
			".ddl-value": "1", ".APP.W-value": "2", ".APP.R-value": "2",
			".APP.T-key": "2", ".APP.T-value": "9", ".APP.U-key": "1", ".APP.U-value": "1",
			".APP.N-key": "1", ".APP.N-value": "4", ".APP.K-key": "3", ".APP.K-value": "2", ".APP.L-key": "1", ".APP.L-value": "1",
			".APP.Order_u0020Lines_u0024-key": "1", ".APP.Order_u0020Lines_u0024-value": "2",
			"control.ddl-value": "1", "control.APP.T-value": "3 3<1",
		}
		if !maps.Equal(got, want) {
			t.Errorf("the subjects are\n%v\nwant\n%v", got, want)
		}
	})
}
