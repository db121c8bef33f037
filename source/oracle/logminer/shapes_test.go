package logminer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

const shapesTable = `CREATE TABLE t (id NUMBER PRIMARY KEY, n VARCHAR2(9), a CLOB, b CLOB, e VARCHAR2(8000), x XMLTYPE, y XMLTYPE)`

const stringBegin = "DECLARE\n TempLob CLOB;\n buf_c   VARCHAR2(32767);\n Stmt    CLOB;\nBEGIN\n" +
	" DBMS_LOB.CreateTemporary(TempLob, FALSE);\n" +
	` Stmt := 'update "S"."T" a set a."%s" = :%[1]s where a."ID" = ''1'';';`

func stringWriteOf(variable, buffer string) string {
	return fmt.Sprintf("92 P1 \n %s := %s; \n DBMS_LOB.WriteAppend(TempLob, LENGTH(%[1]s), %[1]s); \n ", variable, buffer)
}

// stringOf returns the rows of a 32K string with these buffers.
func stringOf(column, variable string, buffers ...string) string {
	rows := []string{"91 P1 " + fmt.Sprintf(stringBegin, column)}
	for _, buffer := range buffers {
		rows = append(rows, stringWriteOf(variable, buffer))
	}
	return strings.Join(append(rows, "93 P1"), " | ")
}

var shorthand = regexp.MustCompile(`(LOB|LOCATOR|STRING|XML) ([PR])1 (\w)(?: (\w+))?`)

// spellOut replaces the shorthand for a value's rows: LOB, LOCATOR, STRING or XML, a ROW_ID, a column and a text.
func spellOut(redo string) string {
	return shorthand.ReplaceAllStringFunc(redo, func(short string) string {
		m := shorthand.FindStringSubmatch(short)
		rowID, column, text := m[2]+"1", m[3], m[4]
		locator := fmt.Sprintf(`9 %s DECLARE loc_c CLOB; BEGIN select "%s" into loc_c from T where "ID" = '1' for update;`, rowID, column)
		switch m[1] {
		case "LOCATOR":
			return locator
		case "LOB":
			return fmt.Sprintf("%s | 10 %s buf_c := '%s'; dbms_lob.write(loc_c, %d, 1, buf_c);", locator, rowID, text, len(text))
		case "STRING":
			return stringOf(column, "buf_c", "'"+text+"'")
		}
		return fmt.Sprintf(`68 P1 XML DOC BEGIN:  select "%s" from T where "ID" = '1' | 70 P1 XML_REDO := '<%s/>' | 71 P1`, column, text)
	})
}

// outcome spells the values that a transaction leaves in its rows, but for NULLs. It
// gives "reread" if it has a row read from the table, and ! for a value that is.
func outcome(t *testing.T, redo string) string {
	table, rows, reread := mineTable(t, shapesTable), map[string]schema.Row{}, false
	mineRecords(t, database{}, table, slices.Values(lobRecords(spellOut(redo))), func(c source.Change) {
		reread = reread || c.Doubted
		switch {
		case c.Problem != nil:
			t.Fatal(c.Problem)
		case c.Row.Op == schema.Delete:
			delete(rows, c.Row.Before[0].Text)
			return
		}
		id := c.Row.After[0].Text
		if rows[id] == nil {
			rows[id] = make(schema.Row, len(table.Columns))
		}
		rows[id].Overlay(c.Row.After)
		for _, i := range c.Fetch {
			rows[id][i] = schema.Text("!")
		}
	})
	if reread {
		return "reread"
	}
	var values []string
	for _, id := range []string{"1", "2", "3"} {
		for i, v := range rows[id] {
			if v.State == schema.Known {
				values = append(values, table.Columns[i].Name+"="+v.Text)
			}
		}
	}
	return strings.Join(values, " ")
}

// The orders of rows are those that the Debezium project recorded on Oracle 26ai,
// under its numbers. The savepoint, which the redo does not show, is at "||".
// Each must do with and without its code 0 rows.
func TestRecordedRollbacksToASavepoint(t *testing.T) {
	const (
		plain   = `1 R1 insert into T ("ID","N") values ('1','old')`
		head    = `1 P1 insert into T ("ID","N","A","E") values ('1','old',EMPTY_CLOB(),NULL) | `
		heads   = `1 P1 insert into T ("ID","N","A","B","E") values ('1','old',EMPTY_CLOB(),EMPTY_CLOB(),NULL) | `
		noLOB   = `1 P1 insert into T ("ID","N") values ('1','old') | `
		short   = head + "UPDATE R1 A='old'"
		isShort = "ID=1 N=old A=old"
	)
	tests := []lobCase{
		{"1 an insert", "|| " + plain + " | undo DELETE R1", ""},
		{"2 an insert of an empty LOB", "|| " + head + "0 R1 | undo DELETE R1", ""},
		{"3 an insert of a short LOB", "|| " + short + " | undo DELETE R1", ""},
		{"4 an insert of long values", "|| " + head + "LOB P1 A new | STRING P1 E new | XML P1 X new | 0 R1 | undo DELETE R1", ""},
		{"5 an insert of long and short values",
			"|| " + heads + "STRING P1 E new | LOB P1 A new | XML P1 X new | UPDATE R1 B='new' | undo DELETE R1", ""},
		{"6 an update", plain + " || UPDATE R1 N='new' | undo UPDATE R1 N='old'", "ID=1 N=old"},
		{"7 an update to an empty LOB", head + "UPDATE R1 A=NULL || UPDATE P1 A=empty | 0 R1 | undo UPDATE R1 A=NULL", "ID=1 N=old"},
		{"8 an update to a short LOB", short + " || UPDATE P1 A=empty | UPDATE R1 A='new' | undo UPDATE R1 A='old'", isShort},
		{"9 an update to long values", head + "XML P1 X old | UPDATE R1 A='old' E='old' || " +
			"LOB P1 A new | STRING P1 E new | XML P1 X new | 0 R1 | undo UPDATE R1 A='old' E='old'", "reread"},
		{"10 an update of XML", noLOB + "XML P1 X old | 0 R1 || XML P1 X new | 0 R1 | undo UPDATE R1 X=NULL", "ID=1 N=old X=<old/>"},
		{"11 an update of a column and long values", head + "UPDATE R1 A='old' E='old' || " +
			"UPDATE P1 N='new' A=empty | STRING P1 E new | LOB P1 A new | XML P1 X new | 0 R1 | undo UPDATE R1 N='old' A='old'",
			isShort + " E=old"},
		{"12 an update of a column and XML",
			noLOB + "XML P1 X old | 0 R1 || UPDATE P1 N='new' | XML P1 X new | 0 R1 | undo UPDATE R1 N='old'", "ID=1 N=old X=<old/>"},
		{"13 an update to long and short values", heads + "XML P1 X old | UPDATE R1 A='old' B='old' E='old' || " +
			"LOB P1 A new | STRING P1 E new | XML P1 X new | UPDATE R1 B='new' | undo UPDATE R1 A='old' B='old'", "reread"},
		{"14 the same with a column", heads + "UPDATE R1 A='old' B='old' E='old' || UPDATE P1 N='new' A=empty B=empty | " +
			"STRING P1 E new | LOB P1 A new | XML P1 X new | UPDATE R1 B='new' | undo UPDATE R1 N='old'", isShort + " B=old E=old"},
		{"15 and 26 DBMS_LOB.WRITE", short + " || LOB R1 A new | 0 R1 | undo UPDATE R1 A='old'", isShort},
		{"16 and 27 DBMS_LOB.TRIM", short + " || LOCATOR R1 A | 11 P1 dbms_lob.trim(loc_c, 2); | 0 R1 | undo UPDATE R1 A='old'", isShort},
		{"16 and 27 without the trim's row", short + " || LOCATOR R1 A | 0 R1 | undo UPDATE R1 A='old'", "reread"},
		{"17 a delete",
			heads + "LOB P1 A old | STRING P1 E old | XML P1 X old | UPDATE R1 B='old' || DELETE R1 | undo INSERT R1",
			isShort + " B=old E=old X=<old/>"},
		{"18 several rows", plain + ` | 1 R2 insert into T ("ID","N") values ('2','old') || 1 R3 insert into T ("ID") values ('3') | ` +
			"UPDATE R2 N='new' | DELETE R1 | undo INSERT R1 | undo UPDATE R2 N='old' | undo DELETE R3", "ID=1 N=old ID=2 N=old"},
		{"19 an update to a long LOB", short + " || LOB P1 A new | 0 R1 | undo UPDATE R1 A='old'", isShort},
		{"20 an update after an insert of an empty LOB", head + "0 R1 || UPDATE R1 N='new' | undo UPDATE R1 N='old'", "ID=1 N=old A="},
		{"21 long and short values after empty ones", heads + "UPDATE R1 A=NULL B=NULL | UPDATE P1 A=empty B=empty | 0 R1 || " +
			"LOB P1 A new | UPDATE R1 B='new' | undo UPDATE R1 A=empty B=empty", "reread"},
		{"22 a string and a short LOB after a long one", head + "UPDATE R1 A='old' E='old' | LOB P1 A kept | 0 R1 || " +
			"STRING P1 E new | UPDATE R1 A='new' | undo UPDATE R1 A=empty E='old'", "reread"},
		{"23 an update after an insert of a long LOB", head + "LOB P1 A old | 0 R1 || UPDATE R1 N='new' | undo UPDATE R1 N='old'", isShort},
		{"24 a long LOB and a short string after XML", head + "XML P1 X old | UPDATE R1 A='old' E='old' | XML P1 X kept | 0 R1 || " +
			"LOB P1 A new | UPDATE R1 E='new' | undo UPDATE R1 A='old' E='old'", "reread"},
		{"25 XML and a short string after both", noLOB + "XML P1 X old | UPDATE R1 E='old' | STRING P1 E kept | XML P1 X kept | 0 R1 || " +
			"XML P1 X new | UPDATE R1 E='new' | undo UPDATE R1 E=NULL", "reread"},
		{"28 as two statements", "UPDATE P1 N='kept' A=empty | 0 R1 || UPDATE R1 N='new' | undo UPDATE R1 N='kept'", "ID=1 N=kept A="},
		{"28 as one", "|| UPDATE P1 N='new' A=empty | UPDATE R1 A='new' | undo UPDATE R1 N='old' A=NULL", ""},
		{"29 as two statements", "STRING P1 E kept | 0 R1 || UPDATE R1 N='new' | undo UPDATE R1 N='old'", "ID=1 E=kept"},
		{"29 as one", "|| STRING P1 E new | UPDATE R1 A='new' | undo UPDATE R1 A=empty E=NULL", "reread"},
		{"30 as two statements",
			"UPDATE P1 N='kept' A=empty | 0 R1 || XML P1 X new | UPDATE R1 A='new' | undo UPDATE R1 A=empty", "reread"},
		{"30 as one", "|| UPDATE P1 N='new' A=empty | XML P1 X new | UPDATE R1 A='new' | undo UPDATE R1 N='old' A=NULL", ""},
		{"31 as two statements", "XML P1 X kept | 0 R1 || XML P1 Y new | UPDATE R1 A='new' | undo UPDATE R1 A='old'", "reread"},
		{"31 as one", "|| XML P1 X new | XML P1 Y new | UPDATE R1 A='new' | undo UPDATE R1 A='old'", "reread"},

		// These were recorded on 19c.
		{"an update and a call",
			short + " || UPDATE R1 N='new' | LOB R1 A new | 0 R1 | 0 R1 | undo UPDATE R1 A='old' | undo UPDATE R1 N='old'", isShort},
		{"an insert and a call", "|| " + short + " | LOB R1 A new | 0 R1 | 0 R1 | undo UPDATE R1 A='old' | undo DELETE R1", ""},
		{"two calls",
			short + " || LOB R1 A new | 0 R1 | LOB R1 A newer | 0 R1 | undo UPDATE R1 A=empty | undo UPDATE R1 A='old'", "reread"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			redo := strings.TrimPrefix(strings.Replace(tt.redo, "|| ", "| ", 1), "| ")
			for _, redo := range []string{redo, strings.ReplaceAll(redo, "0 R1 | ", "")} {
				if got := outcome(t, redo); got != tt.want {
					t.Errorf("%s\ngot  %q\nwant %q", redo, got, tt.want)
				}
			}
		})
	}
}

func TestAnUndoThatLeavesDoubt(t *testing.T) {
	const old = "u(1,?,?,?→"
	runLOBCases(t, lobTable, []lobCase{
		{"UNSUPPORTED", "UPDATE R2 N='a' | UPDATE R1 N='b' | undo 255 R1 Unsupported", "reread(2) reread(1)"},
		{"the same, after a later change",
			"UPDATE R1 N='a' | DELETE R1 | undo UPDATE R1 N=NULL | UPDATE R1 N='c' | undo 255 R1 Unsupported", "reread(1)"},
		{"the same without its flag", "UPDATE R1 N='a' | UPDATE R2 N='b' | undo UPDATE R2 N=NULL | 255 R1 Unsupported",
			"stop: LogMiner reports a change as UNSUPPORTED, in a transaction that was partly rolled back"},
		{"a piece as an undo", "UPDATE R1 A='x' | 9 R1 | WRITE R1 A 2 y | undo TRIM P1 A 1", "reread(1)"},
		{"of a LOB, where only a column was set", "UPDATE R1 N='a' | undo UPDATE R1 A=empty", "reread(1)"},
		{"of a column, ahead of a later LOB's", "UPDATE R1 N='a' | UPDATE R1 A='x' | undo UPDATE R1 N=NULL", "reread(1) reread(1)"},
		{"a long value restored over an empty one", "UPDATE P1 A=empty | UPDATE R1 A='x' | undo UPDATE R1 A=empty", "reread(1)"},
		{"a new key", "UPDATE P1 ID='2' A=empty | UPDATE R2 A='x' | undo UPDATE R2 A=empty", "reread(1) reread(2)"},
		{"the statement before, when two were undone at once",
			"UPDATE R1 A='x' | 9 P1 | WRITE P1 A 1 a | TRIM P1 A 1 | 9 P1 | WRITE P1 B 1 b | TRIM P1 B 1 | " +
				"undo UPDATE R1 A='x' | undo UPDATE R1 A=NULL", "reread(1)"},
		{"the second of two calls on an empty LOB",
			"UPDATE P1 A=empty | 9 R1 | WRITE R1 A 1 a | 9 R1 | WRITE R1 A 2 b | undo UPDATE R1 A='a'", "reread(1)"},
		{"past a head that was undone before", "UPDATE P1 A=empty | UPDATE R1 A='x' | undo UPDATE R1 A=empty | " +
			"9 P1 | WRITE P1 B 1 b | TRIM P1 B 1 | UPDATE R1 A='y' | undo UPDATE R1 A='z'", "reread(1) reread(1)"},
		{"other rows are spared", "UPDATE R2 A='x' | UPDATE P1 A=empty | UPDATE R1 A='x' | undo UPDATE R1 A=empty | UPDATE R1 N='n'",
			"u(2,?,?,?→2,?,x,?) reread(1) " + old + "1,n,?,?)"},
	})
}

func TestAnArrayInsertIsUndoneOldestFirst(t *testing.T) {
	runLOBCases(t, lobTable, []lobCase{
		{"some rows have a ROW_ID", "INSERT P9 | INSERT P1 | UPDATE R1 A='x' | INSERT P2 | INSERT P3 | UPDATE R3 A='x' | " +
			"undo DELETE R1 | undo DELETE R2 | undo DELETE R3", "c(9,-,,)"},
		{"two have one key", "INSERT P9 | INSERT P1 | UPDATE R1 A='x' | INSERT P1 | undo DELETE R1 | undo DELETE R2", "c(9,-,,)"},
		{"a ROW_ID that is used again", "INSERT R1 | DELETE R1 | INSERT P2 | undo DELETE R1", "c(1,-,,) d(1,?,?,?)"},
	})
}

func TestAnUndoMayComeBeforeItsChange(t *testing.T) {
	const (
		first = "INSERT P1 | WRITE P1 A 1 a | WRITE P1 B 1 b | "
		long  = "9 P1 | WRITE P1 A 1 a | TRIM P1 A 1 | "
	)
	runLOBCases(t, lobTable, []lobCase{
		{"after an insert without a ROW_ID", first + "undo DELETE R2 | INSERT P2 | UPDATE R2 A='x'", "reread(1) reread(2)"},
		{"between two such inserts", first + "undo DELETE R2 | INSERT P2", "reread(1) reread(2)"},
		{"with other rows between", first + "undo DELETE R2 | INSERT R3 | INSERT R2", "reread(1) c(3,-,,) reread(2)"},
		{"twice", first + "undo DELETE R2 | INSERT P2 | undo DELETE R3 | INSERT R3", "reread(1) reread(2) reread(3)"},
		{"after an update without a ROW_ID", long + "undo UPDATE R2 A=NULL | UPDATE R2 A='x'", "reread(1) reread(2)"},
		{"of an insert without a ROW_ID, which is used again", "undo DELETE R2 | INSERT P1 | INSERT R2", "reread(1) reread(2)"},
		{"of an insert into the place of a deleted row",
			`INSERT R1 | DELETE R1 | undo DELETE R1 | 1 R1 insert into T ("ID") values ('2')`, "c(1,-,,) d(1,?,?,?)"},

		{"not if the later insert has another ROW_ID", first + "undo DELETE R1 | INSERT R2", "c(2,-,,)"},
		{"not if the later insert is undone too", first + "undo DELETE R1 | INSERT P2 | undo DELETE R1", ""},
		{"not if a code 0 row has named the ROW_ID", first + "0 R1 | undo DELETE R1 | INSERT P2", "c(2,-,,)"},
		{"not if the same row is updated again", long + "undo UPDATE R1 A=NULL | UPDATE R1 A='x'", "u(1,?,?,?→1,?,x,?)"},
	})
}

func TestAnEarlyUndoIsNoticedPastWhatIsInMemory(t *testing.T) {
	redo := "INSERT P1 | undo DELETE R2 | INSERT R2" + strings.Repeat(" | UPDATE R3 N='n'", 4*pageUnits)
	var doubted []string
	mineRecords(t, database{}, mineTable(t, lobTable), slices.Values(lobRecords(redo)), func(c source.Change) {
		if c.Doubted {
			doubted = append(doubted, spellDoubt(c))
		}
	})
	if got, want := strings.Join(doubted, " "), "reread(1) reread(2)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShortValuesJoinTheirUpdate(t *testing.T) {
	const old = "u(1,?,?,?→"
	runLOBCases(t, lobTable, []lobCase{
		{"alone", "UPDATE P1 A=empty | UPDATE R1 A='x'", old + "1,?,x,?)"},
		{"with a column and a long value", "UPDATE P1 N='n' A=empty B=empty | 9 P1 | WRITE P1 A 1 a | UPDATE R1 B=NULL", old + "1,n,a,-)"},
		{"an empty LOB, and then another statement", "UPDATE P1 A=empty | UPDATE R1 N='n'", old + "1,?,,?) " + old + "1,n,?,?)"},
		{"a second value is another statement's", "9 P1 | WRITE P1 A 1 a | TRIM P1 A 1 | UPDATE R1 A='x'",
			old + "1,?,a,?) " + old + "1,?,x,?)"},
		{"an empty LOB may stand for the pieces", "9 P1 | WRITE P1 A 1 a | TRIM P1 A 1 | UPDATE R1 A=empty B='x'", old + "1,?,!,x)"},
	})

	// A checkpoint inside a transaction counts both rows.
	records := lobRecords("UPDATE P1 A=empty | UPDATE R1 A='x'")
	mineRecords(t, database{}, mineTable(t, lobTable), slices.Values(records), func(c source.Change) {
		if c.Merged != 1 {
			t.Errorf("Merged is %d, want 1", c.Merged)
		}
	})
}

func TestCallsThatInterleaveOrOverlap(t *testing.T) {
	const insert = "INSERT P1 | UPDATE R1 A=empty B=empty | "
	runLOBCases(t, lobTable, []lobCase{
		{"two LOBs in turn",
			insert + "9 R1 | WRITE R1 A 1 a | 9 R1 | WRITE R1 B 1 x | 9 R1 | WRITE R1 A 2 b | 9 R1 | WRITE R1 B 2 y", "c(1,-,ab,xy)"},
		{"two rows in turn", insert + "9 R1 | WRITE R1 A 1 a | 9 R2 | WRITE R2 A 1 x | 9 R1 | WRITE R1 A 2 b",
			"c(1,-,a,) u(2,?,?,?→2,?,!,?) u(1,?,?,?→1,?,!,?)"},
		{"a write over an earlier one, with one locator",
			spellOut(insert + "LOB R1 A abc | 10 R1 buf_c := 'x'; dbms_lob.write(loc_c, 1, 2, buf_c);"), "c(1,-,!,)"},
		{"a buffer that is longer than the amount",
			spellOut(insert + "LOCATOR R1 A | 10 R1 buf_c := 'ab'; dbms_lob.write(loc_c, 1, 1, buf_c);"), "c(1,-,!,)"},
	})
	runLOBCases(t, `CREATE TABLE t (id NUMBER, n VARCHAR2(9), a CLOB, b NCLOB)`, []lobCase{
		{"equal rows without a key keep their own values", `INSERT P1 | 3 R1 update T set "A" = 'x' where "ID" = '1' and "N" IS NULL | ` +
			`INSERT P1 | 3 R2 update T set "A" = 'y' where "ID" = '1' and "N" IS NULL`, "c(1,-,x,) c(1,-,y,)"},
	})
}

func TestExtendedStrings(t *testing.T) {
	const insert = `1 P1 insert into T ("ID","E","V","U","R") values ('1',NULL,NULL,NULL,NULL) | `
	const table = `CREATE TABLE t (id NUMBER PRIMARY KEY, e VARCHAR2(8000), v VARCHAR2(4000 CHAR), u NVARCHAR2(3000), r RAW(3000))`
	runLOBCases(t, table, []lobCase{
		{"in pieces", insert + stringOf("E", "buf_c", "'ab'", "'c'"), "c(1,abc,-,-,-)"},
		{"an update", stringOf("E", "buf_c", "'ab'"), "u(1,?,?,?,?→1,ab,?,?,?)"},
		{"apostrophes are not doubled", insert + stringOf("E", "buf_c", "''it's; a''b''"), "c(1,'it's; a''b',-,-,-)"},
		{"a piece that ends inside a character", insert + stringOf("E", "buf_c", "'a\xc3'", "'\xa9'"), "c(1,aé,-,-,-)"},
		{"a piece that is no text", insert + stringOf("E", "buf_c", "'a\xc3'"), "c(1,!,-,-,-)"},
		{"a national one", insert + stringOf("U", "buf_nc", "'''жук'''"), "c(1,-,-,'жук',-)"},
		{"a national one that may be escaped", insert + stringOf("U", "buf_nc", `''\0436''`), "c(1,-,-,!,-)"},
		{"bytes", insert + stringOf("R", "buf_b", "HEXTORAW('00FF')"), "c(1,-,-,-,00ff)"},
		{"a buffer of another form", insert + stringOf("E", "buf_c", "HEXTORAW('61')"), "c(1,!,-,-,-)"},
		{"no piece", insert + stringOf("E", "buf_c"), "c(1,!,-,-,-)"},
		{"no beginning", stringWriteOf("buf_c", "'a'"), "stop: part of a large value was written"},
		{"an empty LOB is NULL", "UPDATE R1 E=empty V=empty", "u(1,?,?,?,?→1,-,-,?,?)"},
		{"NULL after pieces is another statement's", stringOf("E", "buf_c", "'ab'") + " | UPDATE R1 E=NULL",
			"u(1,?,?,?,?→1,ab,?,?,?) u(1,?,?,?,?→1,-,?,?,?)"},
		{"an undo after both leaves the pieces in doubt",
			stringOf("E", "buf_c", "'ab'") + " | UPDATE R1 E=NULL | undo UPDATE R1 E='ab'", "reread(1)"},
		{"beside a short value, it may stand for the pieces",
			stringOf("E", "buf_c", "'ab'") + " | UPDATE R1 E=NULL V='x'", "u(1,?,?,?,?→1,!,x,?,?)"},
		{"wrapped in apostrophes", `1 R1 insert into T ("ID","E","V") values ('1',''a'',''b'')`, "c(1,!,!,-,-)"},

		{"long only in bytes", insert + stringOf("V", "buf_c", "'жук'"), "c(1,-,жук,-,-)"},
		{"its short value joins the insert", insert + "UPDATE R1 V='x'", "c(1,-,x,-,-)"},
		{"its apostrophes are in doubt", "UPDATE R1 V='a''b'", "u(1,?,?,?,?→1,?,!,?,?)"},
		{"but not if its old value is logged", insert + `3 R1 update T set "V" = 'a''b' where "ID" = '1' and "V" IS NULL`,
			"c(1,-,-,-,-) u(1,?,-,?,?→1,?,a'b,?,?)"},
	})
	runLOBCases(t, `CREATE TABLE t (id NUMBER, v VARCHAR2(4000 CHAR))`, []lobCase{
		{"a table without a key need not log it", "DELETE R1", "d(1,?)"},
	})
}

func TestValuesThatTheRedoOmitsOrCannotShow(t *testing.T) {
	runLOBCases(t, `CREATE TABLE t (id NUMBER PRIMARY KEY, b BLOB, j JSON)`, []lobCase{
		{"OSON is a BLOB's value, and not a JSON column's",
			`1 P1 insert into T ("ID","B","J") values ('1',/* JSON */ EMPTY_BLOB(),/* JSON */ EMPTY_BLOB()) | ` +
				`3 R1 update T set "B" = /* JSON */ HEXTORAW('ff4a5a01'), "J" = /* JSON */ HEXTORAW('ff4a5a01') where "ID" = '1'`,
			"c(1,ff4a5a01,!)"},
		{"JSON that is NULL", `1 R1 insert into T ("ID","J") values ('1',NULL)`, "c(1,-,-)"},
		{"JSON in pieces", `1 P1 insert into T ("ID","J") values ('1',NULL) | WRITE P1 J 1 1`, "c(1,-,!)"},
		{"a comment without an end", `1 R1 insert into T ("ID","B") values ('1',/* JSON EMPTY_BLOB())`,
			"stop: its SQL_REDO cannot be read"},
	})
	runLOBCases(t, `CREATE TABLE t (id NUMBER PRIMARY KEY, n NUMBER, f BOOLEAN, v VECTOR)`, []lobCase{
		{"missing from an insert", `1 R1 insert into T ("ID","N") values ('1','2')`, "c(1,2,!,!)"},
		{"missing from an update", "UPDATE R1 N='2'", "u(1,?,?,?→1,2,!,!)"},
		{"an update that sets nothing else", `3 R1 update T set  where "ID" = '1'`, "u(1,?,?,?→1,?,!,!)"},
		{"missing from a delete", "DELETE R1", "d(1,?,?,?)"},
		{"shown", `3 R1 update T set "F" = TRUE, "V" = VECTOR('[1,")"]', 2, FLOAT32) where "ID" = '1' and "F" = FALSE`,
			"u(1,?,0,?→1,?,1,!)"},
		{"an unsupported value", `3 R1 update T set "N" = Unsupported Type, "F" = NULL, "V" = NULL where "ID" = '1'`, "u(1,?,?,?→1,!,-,-)"},
		{"an unsupported key", `1 R1 insert into T ("ID") values (Unsupported Type)`, "stop: column ID: LogMiner cannot show"},
		{"no statement at all", "3 R1", "stop: LogMiner reports a change, but gives no SQL_REDO"},
	})
	runLOBCases(t, `CREATE TABLE t (id NUMBER PRIMARY KEY, x XMLTYPE)`, []lobCase{
		{"an insert of no XML ends in an update without SQL", `1 P1 insert into T ("ID") values ('1') | 3 R1`, "c(1,-)"},
		{"XML that is set in its hidden column", `3 R1 update T set "SYS_NC00003$" = '<a/>' where "ID" = '1'`, "u(1,?→1,!)"},
		{"XML that is written as NULL",
			`68 P1 XML DOC BEGIN:  select "X" from T where "ID" = '1' | 70 P1 XML_REDO := NULL | 71 P1`, "u(1,?→1,-)"},
	})
}

func TestAColumnThatIsLeftOutNeverStopsItsTable(t *testing.T) {
	table := mineTable(t, `CREATE TABLE t (id NUMBER, d DATE, g MDSYS.SDO_GEOMETRY, a CLOB)`)
	for i := range table.Columns[1:] {
		table.Columns[i+1].LeftOut = true
	}
	for _, tt := range []lobCase{
		{"literals",
			`1 R1 insert into T ("ID","D","G") values ('1',TO_DATE('01-JAN-99', 'DD-MON-RR'),"MDSYS"."SDO_GEOMETRY"(1,MDSYS.POINT(')',2)))`,
			"c(1,!,!,-)"},
		{"an old image without it", "DELETE R1", "d(1,?,?,?)"},
		{"pieces of a hidden column", "WRITE P1 SYS_NC00009$ 1 a", "u(1,?,?,?→1,?,!,?)"},
		{"pieces of no row", "10 P1 buf_c := 'a'; dbms_lob.write(loc_c, 1, 1, buf_c);", ""},
	} {
		var got string
		mineRecords(t, database{}, table, slices.Values(lobRecords(tt.redo)), func(c source.Change) { got += mineSpell(c) })
		if got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}
