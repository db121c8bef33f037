package logminer

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/redoline/redoline/schema"
)

const (
	exportXID = "0A001B00010C0000"
	exportAt  = "2026-03-14 15:09:26"
)

// The statement is cut where the second piece looks like a prompt, and the third like feedback.
var (
	exportRows = [][]string{
		{"SCN", "TIMESTAMP", "XID", "OPERATION_CODE", "SEG_OWNER", "TABLE_NAME", "CSF", "DATA_OBJ#", "SQL_REDO"},
		{"7", exportAt, exportXID, "1", "APP", "Größe", "0", "9", "values (\"a\", 'b;c|d\te\r\n3 rows selected.\n\nf')"},
		{"8", exportAt, exportXID, "3", "APP", "T", "1", "10", "set "},
		{"8", exportAt, exportXID, "3", "APP", "T", "1", "10", "SQL> x "},
		{"8", exportAt, exportXID, "3", "APP", "T", "0", "10", "3 rows selected"},
		{"9", exportAt, exportXID, "7", "", "", "0", "", "commit"},
	}
	exportTime    = time.Date(2026, 3, 14, 15, 9, 26, 0, time.UTC)
	exportRecords = []record{
		{scn: 7, time: exportTime, xid: exportXID, op: opInsert,
			name: schema.Name{Owner: "APP", Table: "Größe"}, object: 9, sql: exportRows[1][8]},
		{scn: 8, time: exportTime, xid: exportXID, op: opUpdate,
			name: schema.Name{Owner: "APP", Table: "T"}, object: 10, sql: "set SQL> x 3 rows selected"},
		{scn: 9, time: exportTime, xid: exportXID, op: opCommit, sql: "commit"},
	}
)

// An exportStyle is one way to save exportRows.
type exportStyle struct {
	separator, newline string
	before, after      string
	quoteAll, reversed bool
	header             func(string) string
}

func (s exportStyle) String() string {
	separator, text := cmp.Or(s.separator, ","), s.before
	for i, row := range exportRows {
		row = slices.Clone(row)
		for j, field := range row {
			if i == 0 && s.header != nil {
				row[j] = s.header(field)
			}
			if s.quoteAll || strings.ContainsAny(field, separator+"\"\n") {
				row[j] = `"` + strings.ReplaceAll(row[j], `"`, `""`) + `"`
			}
		}
		if s.reversed {
			slices.Reverse(row)
		}
		text += strings.Join(row, separator) + cmp.Or(s.newline, "\n")
	}
	return text + s.after
}

func exportFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func exportRead(t *testing.T, text string) (records []record, log string, err error) {
	var logged strings.Builder
	err = readExport(exportFile(t, "redo.csv", text), slog.New(slog.NewTextHandler(&logged, nil)), func(r *record, _ int) error {
		records = append(records, *r)
		return nil
	})
	return records, logged.String(), err
}

func inUTF16(text string) string {
	text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return text
}

func TestAnExportReadsTheSameHoweverItIsSaved(t *testing.T) {
	const query = "SQL> select scn, timestamp, xid, operation_code, seg_owner, table_name, csf, sql_redo from v$logmnr_contents;\n"
	plain := exportStyle{}.String()
	header, _, _ := strings.Cut(plain, "\n")
	for name, text := range map[string]any{
		"plain":                      plain,
		"every field quoted":         exportStyle{quoteAll: true},
		"a byte-order mark":          exportStyle{before: "\uFEFF", quoteAll: true},
		"UTF-16, as from PowerShell": inUTF16(plain),
		"CRLF":                       exportStyle{newline: "\r\n"},
		"no last line ending":        strings.TrimSuffix(plain, "\n"),
		"semicolons":                 exportStyle{separator: ";"},
		"tabs":                       exportStyle{separator: "\t"},
		"bars":                       exportStyle{separator: "|"},
		"a lower-case header":        exportStyle{header: strings.ToLower},
		"reordered columns":          exportStyle{reversed: true},
		"a separator at each end":    exportStyle{newline: ",\n"},
		"empty rows":                 exportStyle{newline: "\n\n,,,,,,,,\n"},
		"SQLcl's lines": exportStyle{
			before: "SQL> set sqlformat csv\n" + query + "\n",
			after:  "\n5 rows selected. \n\nElapsed: 00:00:01.250\nSQL> spool off\n",
		},
		"a padded count": exportStyle{after: "1,234,567 rows selected." + strings.Repeat(" ", 80) + "\n"},
		"a query of several lines": exportStyle{
			before: "SQL> select\n  2  scn, timestamp, xid, operation_code, seg_owner, table_name, sql_redo\n" +
				"  3* from v$logmnr_contents;\n",
		},
		"a header on each page": strings.Replace(plain, "\n9,", "\n\n"+header+"\n9,", 1),
		"Oracle's month names":  strings.ReplaceAll(plain, "2026-03-14", "14-MAR-26"),
		"a spreadsheet's":       strings.ReplaceAll(plain, "2026-03-14", "14 Mar 2026"),
		"all at once": exportStyle{
			before: "\uFEFF" + query, after: "\r\n5 rows selected.\r\n",
			separator: ";", newline: "\r\n", reversed: true, header: strings.ToLower,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got, log, err := exportRead(t, fmt.Sprint(text)); err != nil || log != "" || !slices.Equal(got, exportRecords) {
				t.Errorf("error %v, log %q, records\n%+v\nwant\n%+v", err, log, got, exportRecords)
			}
		})
	}
}

func TestAContinuationKeepsASpaceThatIsItsOwn(t *testing.T) {
	const start = "SCN,XID,OPERATION,SEG_OWNER,TABLE_NAME,CSF,SQL_REDO\n2,1.1.1,INSERT,APP,T,1,a\n"
	for _, row := range []string{"2,1.1.1,INSERT,APP,T,0, b", `2, 1.1.1, INSERT, APP, T, 0, " b"`} {
		if got, _, err := exportRead(t, start+row); err != nil || len(got) != 1 || got[0].sql != "a b" {
			t.Errorf("after %s: error %v, records %+v; want the text \"a b\"", row, err, got)
		}
	}
}

func TestAnAmbiguousDateIsNotGuessed(t *testing.T) {
	got, log, err := exportRead(t, strings.ReplaceAll(exportStyle{}.String(), "2026-03-14", "03/04/2026"))
	if err != nil || !got[0].time.IsZero() || strings.Count(log, "TIMESTAMP is ambiguous") != 1 {
		t.Errorf("error %v, records %+v, log %q; want no time, and one warning", err, got, log)
	}
}

func TestAMalformedExportNamesTheLine(t *testing.T) {
	const (
		header = "SCN,XID,OPERATION,SEG_OWNER,TABLE_NAME,CSF,RS_ID,SQL_REDO\n"
		insert = "1,1.1.1,INSERT,APP,T,0,0x000002.00000001.0010,\"two\nlines\"\n"
		second = "2,1.1.1,INSERT,APP,T,0,0x000002.00000002.0010,another\n"
		commit = "3,1.1.1,COMMIT,,,0,0x000002.00000003.0010,commit\n"
		good   = header + insert
	)
	tests := []struct{ name, text, want string }{
		{"an empty file", "", "no header"},
		{"a missing column", "SQL> @export\nSCN,OPERATION,SEG_OWNER,TABLE_NAME,SQL_REDO\n", "line 2: the header lacks XID"},
		{"a doubled column", "SCN," + header, "line 1: the header lacks a single SCN"},
		{"CR alone", strings.ReplaceAll(good, "\n", "\r"), "line 1: lines end in CR alone"},
		{"too few fields", good + "2,1.1.1,COMMIT\n", "line 4: the row has 3 fields, but the header has 8"},
		{"an unquoted separator", good + "2,1.1.1,INSERT,APP,T,0,,values (1,2)\n", "line 4: the row has 9 fields"},
		{"a quote not doubled", good + `2,1.1.1,INSERT,APP,T,0,,"into "T" values"`, "line 4: field 8 goes on after its closing quote"},
		{"cut off in a field", good + "2,1.1.1,INSERT,APP,T,0,,\"into\nT", "line 4: the file ends inside a quoted field"},
		{"a rounded SCN", good + "1.2E+07,1.1.1,COMMIT,,,0,,commit\n", `line 4: SCN is "1.2E+07"`},
		{"no SCN", good + ",1.1.1,COMMIT,,,0,,commit\n", `line 4: SCN is ""`},
		{"an XID read as a number", good + "2,1.00E+15,COMMIT,,,0,,commit\n", `line 4: XID is "1.00E+15"`},
		{"an unknown operation", good + "2,1.1.1,UPSERT,APP,T,0,,x\n", `line 4: OPERATION is "UPSERT"`},
		{"rows out of order", good + "2,1.1.1,COMMIT,,,0,0x000001.00000001.0010,commit\n", "line 4: RS_ID goes back"},
		{"a transaction twice", good + commit + insert + commit, "line 5: transaction 1.1.1 has committed on an earlier line"},
		{"a commit twice", good + commit + commit, "line 5: transaction 1.1.1 has committed on an earlier line"},
		{"an overlap inside a transaction", good + second + insert + second + commit,
			"line 5: the row at RS_ID 0x000002.00000001.0010 is on an earlier line too"},
		{"an overlap without RS_ID",
			strings.NewReplacer("0x000002.00000001.0010", "", "0x000002.00000002.0010", "").Replace(good + second + insert),
			"line 5: the row at SCN 1 is on an earlier line too"},
		{"logs in the wrong order", good + commit + "9,1.1.2,COMMIT,,,0,0x000001.00000009.0010,commit\n", "line 5: RS_ID goes back"},
		{"sorted by XID", good + commit + "2,1.1.2,COMMIT,,,0,0x000002.00000002.0010,commit\n", "line 5: RS_ID goes back"},
		{"sorted by operation", header + second + insert, "line 3: RS_ID goes back"},
		{"sorted by SCN, with a tie", "SCN,XID,OPERATION,SEG_OWNER,TABLE_NAME,ROW_ID,RS_ID,SQL_REDO\n" +
			"1,1.1.1,UPDATE,APP,T,r1,0x000002.00000002.0010,second\n1,1.1.1,UPDATE,APP,T,r1,0x000002.00000001.0010,first\n",
			"line 3: RS_ID goes back"},
		{"a lost continuation", good + "2,1.1.1,INSERT,APP,T,1,,x\n3,1.1.1,COMMIT,,,0,,commit\n",
			"line 5: the statement at SCN 2 has CSF=1"},
		{"a padded continuation", good + "2, 1.1.1, INSERT, APP, T, 1,, 'a\n2, 1.1.1, INSERT, APP, T, 0,, b'\n",
			"line 5: SQL_REDO goes on with a space"},
		{"an error from Oracle", good + "ORA-01291: missing log file\n", "line 4: the row has 1 fields"},
		{"DDL in Latin-1", good + "2,1.1.2,DDL,APP,T,0,,ALTER TABLE t ADD gr\xf6\xdfe DATE\n", "line 4: the text is not UTF-8"},
		{"a name in Latin-1", good + "2,1.1.1,INSERT,APP,GR\xd6SSE,0,,x\n", "line 4: the text is not UTF-8"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if _, _, err := exportRead(t, tt.text); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("the error is %v, want %q", err, tt.want)
			}
		})
	}
}
