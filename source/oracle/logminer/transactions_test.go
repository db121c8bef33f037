package logminer

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// mineCatalog holds one table, whose object id is 1.
type mineCatalog struct{ table *schema.Table }

func (c mineCatalog) Named(schema.Name) *schema.Table { return c.table }
func (c mineCatalog) Object(int64) *schema.Table      { return c.table }
func (c mineCatalog) Tables() iter.Seq[*schema.Table] { return slices.Values([]*schema.Table{c.table}) }
func (mineCatalog) Stopped(*schema.Table) bool        { return false }

func (mineCatalog) Preview([]source.Found) {}

func mineTable(t testing.TB, definition string) (table *schema.Table) {
	for statement := range strings.SplitSeq(definition, ";") {
		s, err := ddl.Parse(statement, "S")
		if err == nil {
			table, err = s.Apply(table)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return table
}

// mineRecords feeds records to a buffer that spills at once, and visits the changes that they commit.
func mineRecords(t testing.TB, db database, table *schema.Table, records iter.Seq[record], visit func(source.Change)) {
	d := newDecoder(mineCatalog{table}, filter.Tables{}, nil)
	d.db, d.dictionary = db, &replay{Replay: &Replay{}, decoder: d}
	b := buffer{store: newStore(t.TempDir(), 200)}
	defer b.store.close()
	for r := range records {
		tx, err := b.add(&r)
		if err != nil {
			t.Fatal(err)
		}
		if tx == nil {
			continue
		}
		for c, err := range d.changes(tx) {
			if err != nil {
				t.Fatal(err)
			}
			visit(c)
		}
		tx.discard()
	}
	if b.open.Len() == 0 && b.store.spilled() != 0 {
		t.Errorf("%d bytes are left on disk", b.store.spilled())
	}
}

func mineAndSpell(t testing.TB, db database, definition string, records []record) string {
	var out []string
	mineRecords(t, db, mineTable(t, definition), slices.Values(records), func(c source.Change) { out = append(out, mineSpell(c)) })
	return strings.Join(out, " ")
}

// mineScript spells what lines of the form "XID [undo] [@ROWID] statement" commit.
func mineScript(t *testing.T, definition, script string) string {
	var records []record
	for i, line := range strings.Split(strings.TrimSpace(script), "\n") {
		xid, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		r := record{scn: source.SCN(i + 1), object: 1, xid: map[string]string{
			"a": "0A001B0001000000", "a2": "0A001B0002000000", "a?": "0A001B00FFFFFFFF", "b": "0B00020001000000",
		}[strings.TrimSuffix(xid, "/pdb2")]}
		if strings.HasSuffix(xid, "/pdb2") {
			r.container = 2
		}
		rest, r.undo = strings.CutPrefix(rest, "undo ")
		if strings.HasPrefix(rest, "@") {
			r.rowID, rest, _ = strings.Cut(rest, " ")
		}
		verb, _, _ := strings.Cut(rest, " ")
		r.op, r.sql = operations[strings.ToUpper(verb)], strings.ReplaceAll(rest, " T", ` "S"."T"`)
		records = append(records, r)
	}
	return mineAndSpell(t, database{}, definition, records)
}

// mineSpell writes NULL as -, an unknown value as ?, and one to be fetched as !.
func mineSpell(c source.Change) string {
	if c.Problem != nil {
		return "stop: " + c.Problem.Error()
	}
	var images []string
	for image, row := range []schema.Row{c.Row.Before, c.Row.After} {
		var values []string
		for _, v := range row {
			values = append(values, map[schema.State]string{schema.Null: "-", schema.Known: v.Text, schema.Unknown: "?"}[v.State])
		}
		for _, i := range c.Fetch {
			if image == 1 && values[i] == "?" {
				values[i] = "!"
			}
		}
		if row != nil {
			images = append(images, strings.Join(values, ","))
		}
	}
	return fmt.Sprintf("%c(%s)", c.Row.Op, strings.Join(images, "→"))
}

func TestTransactions(t *testing.T) {
	const (
		keyed   = `CREATE TABLE t (id NUMBER PRIMARY KEY, v VARCHAR2(9))`
		withLOB = `CREATE TABLE t (id NUMBER PRIMARY KEY, v CLOB)`
	)
	tests := []struct{ name, table, redo, want string }{
		{"interleaved, in commit order", keyed, `
			a insert into T("ID") values ('1')
			b insert into T("ID") values ('2')
			b commit
			a commit`, "c(2,-) c(1,-)"},
		{"rolled back, or still open", keyed, `
			a insert into T("ID") values ('1')
			b insert into T("ID") values ('2')
			a rollback
			a commit`, ""},
		{"one XID in two containers", keyed, `
			a insert into T("ID") values ('1')
			a/pdb2 rollback
			a commit`, "c(1,-)"},
		{"a savepoint undoes the newest change to the row", keyed, `
			a @r1 insert into T("ID","V") values ('1','x')
			a @r1 update T set "V" = 'y' where "ID" = '1' and "V" = 'x'
			a @r2 delete from T where "ID" = '2' and "V" IS NULL
			a @r1 update T set "V" = 'z' where "ID" = '1' and "V" = 'y'
			a undo @r1 update T set "V" = 'y'
			a? undo @r2 insert into T("ID","V") values ('2',NULL)
			a commit`, "c(1,x) u(1,x→1,y)"},
		{"an undo before its change", keyed, `
			a undo @r1 delete from T where ROWID = 'r1'
			a @r1 insert into T("ID") values ('1')
			a commit`, ""},
		{"an undo before its change, whose ROW_ID is used again", keyed, `
			a undo @r1 delete from T where ROWID = 'r1'
			a @r1 insert into T("ID") values ('1')
			a @r1 insert into T("ID") values ('2')
			a commit`, "c(2,-)"},
		{"an array is undone in any order", keyed, `
			a @r1 insert into T("ID") values ('1')
			a @r2 insert into T("ID") values ('2')
			a @r3 insert into T("ID") values ('3')
			a undo @r2 delete from T where ROWID = 'r2'
			a commit`, "c(1,-) c(3,-)"},
		{"an undo of nothing stops the table", keyed, `
			a undo @r1 delete from T where ROWID = 'r1'
			a commit`, "stop: a partial rollback reverses"},
		{"a partial XID means the slot's latest transaction", keyed, `
			a insert into T("ID") values ('1')
			a? rollback
			a2 insert into T("ID") values ('2')
			a2 commit
			a commit`, "c(2,-)"},
		{"a ROLLBACK with a partial XID may be a savepoint's", keyed, `
			a @r1 insert into T("ID") values ('1')
			a @r2 insert into T("ID") values ('2')
			a? undo @r2 delete from T where ROWID = 'r2'
			a? rollback
			a commit`, "c(1,-)"},
		{"a partial XID is completed by its commit", keyed, `
			a? insert into T("ID") values ('1')
			a commit`, "c(1,-)"},
		{"a short LOB joins its insert", withLOB, `
			a insert into T("ID","V") values ('1',EMPTY_CLOB())
			a @r1 update T set "V" = 'text' where "ID" = '1'
			a @r2 update T set "V" = 'other' where "ID" = '2'
			a commit`, "c(1,text) u(2,?→2,other)"},
		{"one undo reverses both steps of a LOB's insert", withLOB, `
			a insert into T("ID","V") values ('1',EMPTY_CLOB())
			a @r1 update T set "V" = 'text' where "ID" = '1'
			a undo @r1 delete from T where ROWID = 'r1'
			a commit`, ""},
		{"a piece of no row stops the table", withLOB, `
			a lob_write dbms_lob.write(loc_c, 5, 1, buf_c)
			a commit`, "stop: part of a large value is written, but the redo does not say of which row"},
		{"id = id + 1 frees each key before it is taken", keyed, `
			a @r1 update T set "ID" = '2' where "ID" = '1' and "V" = 'x'
			a @r2 update T set "ID" = '3' where "ID" = '2' and "V" = 'x'
			a commit`, "d(1,x) d(2,x) c(2,x) c(3,x)"},
		{"one row that moves twice", keyed, `
			a @r1 update T set "ID" = '2' where "ID" = '1' and "V" = 'x'
			a @r1 update T set "ID" = '3' where "ID" = '2' and "V" = 'x'
			a commit`, "d(1,x) c(2,x) d(2,x) c(3,x)"},
		{"a deferred key, without ROW_IDs", keyed, `
			a insert into T("ID","V") values ('1','new')
			a delete from T where "ID" = '1' and "V" = 'old'
			a commit`, "d(1,old) c(1,new)"},
		{"raw bytes go by slot, past an unused column",
			`CREATE TABLE t (id NUMBER PRIMARY KEY, u DATE, v VARCHAR2(9)); ALTER TABLE t SET UNUSED (u)`, `
			a insert into T("COL 1","COL 2","COL 3") values (HEXTORAW('c12b'),NULL,HEXTORAW('6e7574'))
			a commit`, "c(42,nut)"},
		{"a slot that the definition lacks", keyed, `
			a insert into T("COL 1","COL 3") values (HEXTORAW('c12b'),NULL)
			a commit`, `stop: its changes do not match its definition: one names column "COL 3"`},
		{"bytes of another type in a slot", `CREATE TABLE t (id NUMBER PRIMARY KEY, d DATE)`, `
			a insert into T("COL 1","COL 2") values (HEXTORAW('c12b'),HEXTORAW('6e7574'))
			a commit`, "stop: its changes do not match its definition: column D"},
		{"an old row's NULL is not its column's default", keyed + `; ALTER TABLE t ADD (m NUMBER DEFAULT 7 NOT NULL, n NUMBER DEFAULT 8)`, `
			a update T set "V" = 'y' where "ID" = '1' and "V" = 'x' and "M" IS NULL and "N" IS NULL
			a commit`, "u(1,x,7,?→1,y,7,?)"},
		{"no key, and too little logged", `CREATE TABLE t (id NUMBER, v VARCHAR2(9))`, `
			a update T set "V" = 'y' where "V" = 'x' and ROWID = 'r1'
			a commit`,
			"stop: it has no key, and a change lacks the old value of ID; run ALTER TABLE S.T ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS"},
		{"an apostrophe that LogMiner did not double", keyed, `
			a insert into T("ID","V") values ('1','it's')
			a commit`, "stop: its SQL_REDO cannot be read"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := mineScript(t, tt.table, tt.redo)
			if got != tt.want && (!strings.HasPrefix(tt.want, "stop") || !strings.HasPrefix(got, tt.want)) {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
		})
	}
}
