package logminer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

const lobTable = `CREATE TABLE t (id NUMBER PRIMARY KEY, n VARCHAR2(9), a CLOB, b NCLOB)`

// lobRecords reads one transaction. Its rows are separated by " | ", and each is
//
//	[undo] OPERATION (P|R)id [arguments]
//
// where P is a placeholder ROW_ID and R the real one. An operation that is a
// number is followed by its SQL_REDO, in which T stands for the table.
func lobRecords(redo string) (records []record) {
	for row := range strings.SplitSeq(redo+" | 7 P0", " | ") {
		r := record{xid: "0A001B0001000000", object: 1, name: schema.Name{Owner: "S", Table: "T"}, rowID: "AAAAAAAAAAAAAAAAAA"}
		row, r.undo = strings.CutPrefix(strings.TrimSpace(row), "undo ")
		words := append(strings.SplitN(row, " ", 3), "")
		id, args := words[1][1:], strings.Fields(words[2])
		if words[1][0] == 'R' {
			r.rowID = "AAAW9xAAHAAAAFbAA" + id
		}
		where := ` where "ID" = '` + id + `'`
		block := func(call string) string {
			r.status, r.info = statusInvalid, "LOB sql_redo not re-executable"
			return "DECLARE \n loc_c CLOB; \n buf_c VARCHAR2(6174); \nBEGIN\n" +
				" select \"" + args[0] + `" into loc_c from T ` + where + " for update;\n" + call + "\nEND;"
		}
		r.op = operations[words[0]]
		switch words[0] {
		case "INSERT":
			r.sql = `insert into T ("ID","N","A","B") values ('` + id + `',NULL,EMPTY_CLOB(),EMPTY_CLOB())`
		case "UPDATE":
			for i, set := range args {
				args[i] = `"` + strings.NewReplacer("=", `" = `, "empty", "EMPTY_CLOB()").Replace(set)
			}
			r.sql = "update T set " + strings.Join(args, ", ") + where
		case "DELETE":
			r.sql = "delete from T " + where
		case "WRITE":
			call := fmt.Sprintf("buf_c := '%s'; \n dbms_lob.write(loc_c, %d, %s, buf_c);",
				args[2], utf8.RuneCountInString(args[2]), args[1])
			r.op, r.sql = opWrite, block(call)
		case "TRIM":
			r.op, r.sql = opTrim, block("dbms_lob.trim(loc_c, "+args[1]+");")
		case "ERASE":
			r.op, r.sql = opErase, block("e_len := 1; dbms_lob.erase(loc_c, e_len, 1);")
		default:
			code, _ := strconv.Atoi(words[0])
			r.op, r.sql = operation(code), words[2]
		}
		r.sql = strings.ReplaceAll(r.sql, " T ", ` "S"."T" `)
		records = append(records, r)
	}
	return records
}

type lobCase struct{ name, redo, want string }

// spellDoubt is mineSpell, but gives only the key of a row that is to be read from the table.
func spellDoubt(c source.Change) string {
	if !c.Doubted {
		return mineSpell(c)
	}
	return fmt.Sprintf("reread(%s)", slices.Concat(c.Row.Before, c.Row.After)[0].Text)
}

func runLOBCases(t *testing.T, table string, tests []lobCase) {
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var changes []string
			mineRecords(t, database{}, mineTable(t, table), slices.Values(lobRecords(tt.redo)), func(c source.Change) {
				changes = append(changes, spellDoubt(c))
			})
			got := strings.Join(changes, " ")
			if got != tt.want && (!strings.Contains(tt.want, "stop") || !strings.HasPrefix(got, tt.want)) {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
		})
	}
}

func TestAStatementsPiecesBecomeOneChange(t *testing.T) {
	const (
		old     = "u(1,?,?,?→"
		locator = `9 P1 DECLARE loc_c CLOB; BEGIN select "A" into loc_c from T where "ID" = '1' and ROWID = 'x' for update;`
		raw     = `10 P1 select "COL 3" into loc_c from "UNKNOWN"."OBJ# 1" where "COL 1" = HEXTORAW('c102') for update; `
	)
	runLOBCases(t, lobTable, []lobCase{
		{"insert, short values", "INSERT P1 | UPDATE R1 A='x' B=NULL", "c(1,-,x,-)"},
		{"insert, every LOB long", "INSERT P1 | 9 P1 | WRITE P1 A 1 ab | WRITE P1 A 3 c | 9 P1 | WRITE P1 B 1 d", "c(1,-,abc,d)"},
		{"the same, with its ROW_ID on a code 0 row", "INSERT P1 | WRITE P1 A 1 a | WRITE P1 B 1 b | 0 R1", "c(1,-,a,b)"},
		{"insert, one LOB long", "INSERT P1 | 9 P1 | WRITE P1 A 1 abc | UPDATE R1 B=NULL", "c(1,-,abc,-)"},
		{"update to a short value, empty or NULL", "UPDATE R1 A='x' | UPDATE R1 A=empty | UPDATE R1 A=NULL",
			old + "1,?,x,?) " + old + "1,?,,?) " + old + "1,?,-,?)"},
		{"update to a long value", "9 P1 | WRITE P1 A 1 ab | WRITE P1 A 3 c | TRIM P1 A 3", old + "1,?,abc,?)"},
		{"the same in BasicFile storage", "9 P1 | WRITE P1 A 1 abc | 9 P1 | TRIM P1 A 3", old + "1,?,abc,?)"},
		{"the same with another column", "UPDATE P1 N='n' | 9 P1 | WRITE P1 A 1 abc | TRIM P1 A 3", old + "1,n,abc,?)"},
		{"the same with the trim first", "9 P1 | TRIM P1 A 0 | WRITE P1 A 1 abc", old + "1,?,abc,?)"},
		{"update from NULL", "UPDATE P1 A=empty | 9 P1 | WRITE P1 A 1 abc", old + "1,?,abc,?)"},
		{"two rows", "9 P1 | WRITE P1 A 1 a | TRIM P1 A 1 | 9 P2 | WRITE P2 A 1 b | TRIM P2 A 1", old + "1,?,a,?) u(2,?,?,?→2,?,b,?)"},
		{"one row twice", "9 P1 | WRITE P1 A 1 a | TRIM P1 A 1 | 9 P1 | WRITE P1 A 1 b | TRIM P1 A 1",
			old + "1,?,a,?) " + old + "1,?,b,?)"},
		{"amounts count code points", "9 P1 | WRITE P1 A 1 😀é | WRITE P1 A 3 x | TRIM P1 A 3", old + "1,?,😀éx,?)"},
		{"a new key keeps what is to be fetched", "UPDATE P1 ID='2' | 9 P2 | WRITE P2 A 1 a", "d(1,?,?,?) c(2,?,!,?)"},

		{"DBMS_LOB.WRITE", "9 R1 | WRITE R1 A 1 abc", old + "1,?,!,?)"},
		{"DBMS_LOB.WRITEAPPEND, twice", "9 R1 | WRITE R1 A 7 a | 9 R1 | WRITE R1 A 8 b", old + "1,?,!,?)"},
		{"DBMS_LOB.TRIM", "9 R1 | TRIM P1 A 5", old + "1,?,!,?)"},
		{"DBMS_LOB.TRIM to nothing", "9 R1 | TRIM P1 A 0", old + "1,?,,?)"},
		{"DBMS_LOB.ERASE", "9 R1 | ERASE P1 B", old + "1,?,?,!)"},
		{"calls that fill a new row", "INSERT P1 | UPDATE R1 A=empty B='x' | 9 R1 | WRITE R1 A 1 a | 9 R1 | WRITE R1 B 2 y", "c(1,-,a,xy)"},
		{"a gap between pieces", "9 P1 | WRITE P1 A 1 a | WRITE P1 A 3 c | TRIM P1 A 3", old + "1,?,!,?)"},
		{"a value that is longer than its pieces", "9 P1 | TRIM P1 A 4 | WRITE P1 A 1 abc", old + "1,?,!,?)"},
		{"an apostrophe that is not doubled", "INSERT P1 | 9 P1 | WRITE P1 A 1 it's", "c(1,-,!,)"},
		{"two that only the amount gives away", "INSERT P1 | 9 P1 | WRITE P1 A 1 a''b", "c(1,-,!,)"},

		{"a locator on a row of its own",
			locator + " | 10 P1 buf_c := 'a''b'; dbms_lob.write(loc_c, 3, 1, buf_c); | 11 P1 dbms_lob.trim(loc_c, 3);",
			old + "1,?,a'b,?)"},
		{"a locator alone changes nothing", locator, ""},
		{"an erase as code 28", locator + " | 28 P1 dbms_lob.erase(loc_c, e_len, 1);", old + "1,?,!,?)"},
		{"a buffer of UTF-8", "INSERT P1 | " + locator + " | 10 P1 buf_c := HEXTORAW('61c3a9'); dbms_lob.write(loc_c, 2, 1, buf_c);",
			"c(1,-,aé,)"},
		{"a buffer that reads two ways",
			"INSERT P1 | " + locator + " | 10 P1 buf_c := HEXTORAW('c3a9'); dbms_lob.write(loc_c, 1, 1, buf_c);",
			"c(1,-,!,)"},
		{"BasicFile writes before their insert", "10 P1 buf_c := 'ab'; dbms_lob.write(loc_c, 2, 1, buf_c); | INSERT P1", "c(1,-,ab,)"},
		{"the same after a lasting locator",
			locator + " | 10 P1 buf_c := 'a'; dbms_lob.write(loc_c, 1, 1, buf_c); | 11 P1 dbms_lob.trim(loc_c, 1); | " +
				"10 P2 buf_c := 'b'; dbms_lob.write(loc_c, 1, 1, buf_c); | INSERT P2", old + "1,?,!,?) c(2,-,!,)"},
		{"located writes before their insert", "9 P1 | WRITE P1 A 1 a | INSERT P1", "c(1,-,!,)"},
		{"writes that no row follows", "10 P1 buf_c := 'ab'; dbms_lob.write(loc_c, 2, 1, buf_c); | DELETE R2",
			"stop: part of a large value is written"},

		{"mined after a DDL", "INSERT P1 | " + raw + "buf_c := HEXTORAW('0061d83dde00'); dbms_lob.write(loc_c, 2, 1, buf_c);",
			"c(1,-,a😀,)"},
		{"a stored locator is no value",
			`3 R1 update T set "COL 3" = HEXTORAW('00540001020c0000000200000001000000abcdef') where "COL 1" = HEXTORAW('c102')`,
			old + "1,?,!,?)"},
		{"XML in the midst of a LOB", "INSERT P1 | WRITE P1 A 1 a | 70 P1 XML_REDO := HEXTORAW('ff'):1",
			"c(1,-,!,) stop: part of a large value was written"},
		{"a column that is no LOB", "WRITE P1 N 1 a", "stop: column N is written in pieces"},
	})
}

func TestAnUndoReversesAStatementsPieces(t *testing.T) {
	const (
		old  = "u(1,?,?,?→"
		long = "9 P1 | WRITE P1 A 1 long | TRIM P1 A 4 | "
	)
	runLOBCases(t, lobTable, []lobCase{
		{"a long value over a short one", "UPDATE R1 A='x' | " + long + "undo UPDATE R1 A='x'", old + "1,?,x,?)"},
		{"a long value over a long one", long + "9 P1 | WRITE P1 A 1 b | TRIM P1 A 1 | undo UPDATE R1 A=empty", old + "1,?,long,?)"},
		{"a short value over a long one", long + "UPDATE R1 A='x' | undo UPDATE R1 A=empty", old + "1,?,long,?)"},
		{"a column and a long value", "UPDATE R1 B='x' | UPDATE P1 N='n' | " + long + "undo UPDATE R1 N=NULL A=empty", old + "1,?,?,x)"},
		{"a long value over NULL", "UPDATE R1 N='n' | UPDATE P1 A=empty | 9 P1 | WRITE P1 A 1 a | undo UPDATE R1 A=NULL", old + "1,n,?,?)"},
		{"the SET list names another LOB", long + "undo UPDATE R1 B=empty", ""},
		{"an insert of long values",
			"INSERT P1 | 9 P1 | WRITE P1 A 1 a | 9 P1 | WRITE P1 B 1 b | undo DELETE R1 | INSERT P2 | UPDATE R2 A='x'", "c(2,-,x,)"},
		{"a failed insert", "UPDATE R2 N='n' | INSERT P1 | 9 P1 | WRITE P1 A 1 a | UPDATE R1 B=NULL | undo DELETE R1",
			"u(2,?,?,?→2,n,?,?)"},
		{"the second of two inserts", "INSERT P1 | WRITE P1 A 1 a | INSERT P2 | WRITE P2 A 1 b | undo DELETE R2", "c(1,-,a,)"},
		{"an insert with its early writes", "10 P1 buf_c := 'ab'; dbms_lob.write(loc_c, 2, 1, buf_c); | INSERT P1 | undo DELETE R1", ""},
		{"two rows", long + "9 P2 | WRITE P2 A 1 b | TRIM P2 A 1 | undo UPDATE R2 A=empty | undo UPDATE R1 A='x'", ""},
		{"an update of a new row", "INSERT P1 | UPDATE R1 A='x' | " + long + "undo UPDATE R1 A='x'", "c(1,-,x,)"},
		{"early, with the ROW_ID from a code 0 row", "undo DELETE R1 | INSERT P1 | WRITE P1 A 1 a | WRITE P1 B 1 b | 0 R1", ""},
		{"a call", "9 R1 | WRITE R1 A 5 a | undo UPDATE R1 A=empty", ""},
		{"the second of two calls", "9 R1 | WRITE R1 A 5 a | 9 R1 | WRITE R1 A 6 b | undo UPDATE R1 A=empty", "reread(1)"},
		{"pieces that may be two calls", "UPDATE R1 A=empty | 9 R1 | WRITE R1 A 1 a | WRITE R1 A 2 b | undo UPDATE R1 A=empty",
			"reread(1)"},
		{"two LOBs, of one statement or two", long + "9 P1 | WRITE P1 B 1 b | TRIM P1 B 1 | undo UPDATE R1 B=empty", "reread(1)"},
		{"the same, and the statement before", "9 P2 | WRITE P2 A 1 c | TRIM P2 A 1 | " + long +
			"9 P1 | WRITE P1 B 1 b | TRIM P1 B 1 | undo UPDATE R1 B=empty | undo UPDATE R2 A=empty", ""},
	})
}

func TestDocuments(t *testing.T) {
	const (
		insert = `1 R1 insert into T ("ID") values ('1') | `
		begin  = `68 P1 XML DOC BEGIN:  select "X" from T where "ID" = '1' | `
	)
	runLOBCases(t, `CREATE TABLE t (id NUMBER PRIMARY KEY, x XMLTYPE, s VARCHAR2(9000), n VARCHAR2(9))`, []lobCase{
		{"XML follows its insert", insert + begin + "70 P1 XML_REDO := '<a><b>1</b></a>'\n amount: 15 | 71 P1", "c(1,<a><b>1</b></a>,-,-)"},
		{"in hex, cut inside a character",
			begin + "70 P1 XML_REDO := HEXTORAW('3c61c3'):3 | 70 P1 XML_REDO := HEXTORAW('a92f3e):3 | 71 P1",
			"u(1,?,?,?→1,<aé/>,?,?)"},
		{"bound, and in plain text",
			`68 P1 update T a set a."X" = XMLType(:1) where a."ID" = '1' | 70 P1 <a>it's | 70 P1 </a> | 71 P1`,
			"u(1,?,?,?→1,<a>it's</a>,?,?)"},
		{"the amount shows apostrophes doubled", insert + begin + "70 P1 XML_REDO := '<a b=''''/>':9 | 71 P1", "c(1,<a b=''/>,-,-)"},
		{"or not", insert + begin + "70 P1 XML_REDO := '<a b=''/>':9 | 71 P1", "c(1,<a b=''/>,-,-)"},
		{"or there is none", insert + begin + "70 P1 XML_REDO := '<a b=''/>' | 71 P1", "c(1,!,-,-)"},
		{"binary XML", insert + begin + "70 P1 XML_REDO := HEXTORAW('9f01639e00'):5 | 71 P1", "c(1,!,-,-)"},
		{"no end", insert + begin + "70 P1 XML_REDO := '<a/>'", "c(1,!,-,-)"},
		{"no beginning", "70 P1 XML_REDO := '<a/>'", "stop: part of a large value was written"},
		{"undone",
			insert + "3 R1 update T set \"N\" = 'n' where \"ID\" = '1' | " +
				begin + "70 P1 XML_REDO := '<a/>' | 71 P1 | undo UPDATE R1 X=NULL",
			"c(1,-,-,-) u(1,?,?,?→1,?,?,n)"},

		{"a lone apostrophe in an insert", `1 R1 insert into T ("ID","S","N") values ('1','it's, 'a', b','n')`, "c(1,-,!,n)"},
		{"in an update", `3 R1 update T set "S" = 'it's' where "ID" = '1' and "N" = 'n'`, "u(1,?,?,n→1,?,!,n)"},
		{"a pair, which may be two", `3 R1 update T set "S" = 'it''s' where "ID" = '1'`, "u(1,?,?,?→1,?,!,?)"},
		{"a statement that reads two ways", `3 R1 update T set "S" = 'it's', "N" = 'n' where "ID" = '1'`,
			"stop: its SQL_REDO cannot be read"},
	})
	runLOBCases(t, `CREATE TABLE t (id NUMBER PRIMARY KEY, l LONG)`, []lobCase{
		{"a short LONG", `1 R1 insert into T ("ID","L") values ('1','x')`, "c(1,x)"},
		{"LONG data after its row", `1 R1 insert into T ("ID","L") values ('1','x') | 24 R1 ? | 1 R2 insert into T ("ID") values ('2')`,
			"c(1,!) c(2,-)"},
		{"LONG data before its row", `24 R1 ? | 1 R1 insert into T ("ID") values ('1')`, "c(1,!)"},
	})
}

func TestAValuePastTheLimitIsFetched(t *testing.T) {
	const mib = 1 << 20
	for pieces, want := range map[int]int{3: 3 * mib, maxLargeBytes/mib + 1: 0} {
		records := lobRecords("INSERT P1 | WRITE P1 A 1 " + strings.Repeat("x", mib))
		var got source.Change
		mineRecords(t, database{}, mineTable(t, lobTable), func(yield func(record) bool) {
			yield(records[0])
			for i := range pieces {
				r := records[1]
				r.sql = strings.Replace(r.sql, ", 1, buf_c", fmt.Sprintf(", %d, buf_c", 1+i*mib), 1)
				yield(r)
			}
			yield(records[2])
		}, func(c source.Change) { got = c })
		if len(got.Row.After[2].Text) != want || slices.Contains(got.Fetch, 2) != (want == 0) {
			t.Errorf("%d MiB gave %d bytes and Fetch %v", pieces, len(got.Row.After[2].Text), got.Fetch)
		}
	}
}

// FuzzPieces checks that no redo makes the assembler fail, or pass on a value that is not canonical.
func FuzzPieces(f *testing.F) {
	for _, r := range lobRecords(`WRITE P1 A 1 é | TRIM P1 A 1 | ERASE P1 A | 68 P1 XML DOC BEGIN:  select "X" from T where "ID" = '1' | ` +
		`70 P1 XML_REDO := HEXTORAW('3c612f3e'):4 | 91 P1 Stmt := 'update "S"."T" set "S" = :1 where "ID" = ''1'''; | ` +
		`10 P1 buf_b := HEXTORAW('00ff'); dbms_lob.write(loc_b, 2, 1, buf_b); | ` +
		`3 R1 update T set "S" = 'it's', "A" = 'x' where "ID" = '1'`) {
		f.Add([]byte{0, byte(r.op), byte(r.op), 71, 3 + 128}, r.sql, r.sql)
		f.Add([]byte{68, byte(r.op), 0, 93}, `XML DOC BEGIN: select "X" from "S"."T" where "ID" = '1'`, r.sql)
	}
	table := mineTable(f,
		`CREATE TABLE t (id NUMBER PRIMARY KEY, n VARCHAR2(9), a CLOB, b NCLOB, c BLOB, x XMLTYPE, s VARCHAR2(9000), l LONG)`)
	ends := lobRecords("INSERT P1")
	f.Fuzz(func(t *testing.T, codes []byte, even, odd string) {
		var records []record
		for i, code := range codes[:min(len(codes), 12)] {
			r := ends[0]
			if op := operation(code & 127); op.changesRows() {
				r.op, r.sql, r.undo = op, []string{even, odd}[i%2], code > 127
			}
			if i%3 == 2 {
				r.rowID = "AAAW9xAAHAAAAFbAA1"
			}
			records = append(records, r)
		}
		mineRecords(t, database{}, table, slices.Values(append(records, ends[1])), func(c source.Change) {
			for i, v := range c.Row.After {
				text, err := table.Columns[i].Type.Parse(v.Text)
				if v.State == schema.Known && (err != nil || text != v.Text) || v.State != schema.Unknown && slices.Contains(c.Fetch, i) {
					t.Errorf("column %d is %+v (%v), and Fetch is %v", i, v, err, c.Fetch)
				}
			}
		})
	})
}
