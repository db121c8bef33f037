package xstream

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

type oneTable struct {
	source.Catalog
	*schema.Table
}

func (o oneTable) Named(schema.Name) *schema.Table { return o.Table }

func (o oneTable) Tables() iter.Seq[*schema.Table] { return slices.Values([]*schema.Table{o.Table}) }

func (oneTable) Stopped(*schema.Table) bool { return false }

func (oneTable) Preview([]source.Found) {}

func TestRecordsBecomeChanges(t *testing.T) {
	type columns = []column
	id := func(n byte) column { return column{name: "ID", code: codeNumber, data: []byte{2, 193, n + 1}} }
	note := func(text string) column {
		return column{name: "NOTE", code: codeText, data: []byte(text), null: text == ""}
	}
	body := func(text string) column {
		return column{name: "BODY", code: codeBytes, flags: inUTF16, chunked: true, data: units(text)}
	}
	with := func(c column, flags uint64, charset uint16) column { c.flags, c.charset = flags, charset; return c }
	insert := func(c ...column) *lcr { return &lcr{command: cmdInsert, new: append(columns{id(1)}, c...)} }
	update := func(c ...column) *lcr { return &lcr{command: cmdUpdate, old: columns{id(1)}, new: c} }
	write := func(offset int64, c column) *lcr {
		return &lcr{command: cmdWrite, new: columns{id(1), c}, lob: c.name, offset: offset}
	}
	trim := func(length int64) *lcr {
		return &lcr{command: cmdTrim, new: columns{id(1)}, lob: "BODY", amount: length}
	}
	erase := func(lob string, offset, amount int64) *lcr {
		return &lcr{command: cmdErase, new: columns{id(1)}, lob: lob, offset: offset, amount: amount}
	}
	empty := with(body(""), emptyLOB, 0)
	scan := column{name: "SCAN", code: codeBytes, chunked: true, data: []byte{0xca, 0xfe}}
	halves := [2]column{body("😀"), body("😀")}
	halves[0].data, halves[1].data = halves[0].data[:2], halves[1].data[2:]

	tests := []struct {
		name    string
		records []*lcr
		want    string
	}{
		{"absent is not NULL", []*lcr{update(note("")), update(body("b"))}, "u [1 ? ? ?] [1 NULL ? ?], u [1 ? ? ?] [1 ? b ?]"},
		{"empty is not NULL", []*lcr{insert(empty)}, "c [] [1 NULL  NULL]"},
		{"a LOB that is only listed", []*lcr{update(note("n"), column{name: "BODY", null: true})}, "u [1 ? ? ?] [1 n ? ?]"},
		{"a LOB set to NULL", []*lcr{update(column{name: "BODY", null: true, flags: updated})}, "u [1 ? ? ?] [1 ? NULL ?]"},
		{"an insert is filled", []*lcr{insert(empty), update(scan), write(1, body("ab")), write(3, body("cd")), trim(3)},
			"c [] [1 NULL abc cafe]"},
		{"a character in two writes", []*lcr{insert(empty), write(1, halves[0]), write(2, halves[1])}, "c [] [1 NULL 😀 NULL]"},
		{"half a character", []*lcr{insert(empty), write(1, halves[0])}, "column BODY: the text is not valid UTF-16"},
		{"offsets count code points", []*lcr{write(1, body("😀")), write(2, body("a")), trim(2)}, "u [1 ? ? ?] [1 ? 😀a ?]"},
		{"unless they count units", []*lcr{insert(empty), write(1, body("😀")), write(3, body("a"))}, "c [] [1 NULL ? NULL] fetch [2]"},
		{"or may count either", []*lcr{insert(body("😀a")), trim(2)}, "c [] [1 NULL ? NULL] fetch [2]"},
		{"gaps and erasures are blank",
			[]*lcr{insert(body("abc"), scan), write(5, body("e")), erase("BODY", 2, 1), write(4, scan), erase("SCAN", 5, 9)},
			"c [] [1 NULL a c e cafe00ca00]"},
		{"rewritten and trimmed", []*lcr{write(1, body("abc")), trim(3)}, "u [1 ? ? ?] [1 ? abc ?]"},
		{"trimmed to nothing", []*lcr{trim(0), write(1, body("a"))}, "u [1 ? ? ?] [1 ? a ?]"},
		{"the end is unknown", []*lcr{write(1, body("abc"))}, "u [1 ? ? ?] [1 ? ? ?] fetch [2]"},
		{"the beginning is unknown", []*lcr{write(2, body("bc")), trim(3), erase("SCAN", 1, 1)}, "u [1 ? ? ?] [1 ? ? ?] fetch [2 3]"},
		{"far past the end", []*lcr{insert(empty), write(1<<32-1, body("a"))}, "c [] [1 NULL ? NULL] fetch [2]"},
		{"another row's LOB", []*lcr{{command: cmdInsert, new: columns{id(2), empty}}, write(1, body("a"))},
			"c [] [2 NULL  NULL], u [1 ? ? ?] [1 ? ? ?] fetch [2]"},
		{"an XML diff", []*lcr{update(with(body("<diff/>"), xmlDiff, 0))}, "u [1 ? ? ?] [1 ? ? ?] fetch [2]"},
		{"another character set", []*lcr{insert(with(body("é"), 0, 178))}, "c [] [1 NULL ? NULL] fetch [2]"},
		{"only the key", []*lcr{{command: cmdInsert, flags: keyOnly, new: columns{id(1)}}}, "c [] [1 ? ? ?] fetch [1 2 3]"},
		{"a sequence", []*lcr{{command: cmdUpdate, flags: sequence}}, ""},
		{"Oracle's own column", []*lcr{insert(column{name: "SYS_NC00005$", null: true})}, "c [] [1 NULL NULL NULL]"},
		{"a strange column", []*lcr{insert(column{name: "ELSE"})},
			`its changes do not match its definition: one names column "ELSE", which it lacked at that point`},
		{"a strange command", []*lcr{{command: cmdControl}}, "the outbound server sent CONTROL INFO in place of a change"},
		{"another type", []*lcr{insert(column{name: "NOTE", code: codeDouble, data: binary.NativeEndian.AppendUint64(nil, 1)})},
			"column NOTE: its value, which comes as type 22 in 8 bytes, cannot be read as VARCHAR2(9)"},
		{"broken text", []*lcr{insert(note("\xff"))}, "column NOTE: the text is not valid UTF-8"},
	}
	statement, err := ddl.Parse("CREATE TABLE t (id NUMBER PRIMARY KEY, note VARCHAR2(9), body CLOB, scan BLOB)", "APP")
	check(t, err)
	table, err := statement.Apply(nil)
	check(t, err)
	changes := func(records ...*lcr) string {
		ahead := append(records, &lcr{command: cmdCommit})
		s := &stream{tables: oneTable{Table: table}, layouts: map[int64]layout{}, queue: queue{ahead: ahead}}
		var lines []string
		for c, err := range s.changes {
			check(t, err)
			lines = append(lines, strings.TrimLeft(describe(c.Change), "T: "))
		}
		return strings.Join(lines, ", ")
	}
	for _, tt := range tests {
		if got := changes(tt.records...); got != tt.want {
			t.Errorf("%s:\ngot  %s\nwant %s", tt.name, got, tt.want)
		}
	}

	huge := insert()
	for range 3 {
		huge.addChunk(column{name: "SCAN", code: codeBytes, data: make([]byte, maxValueBytes/2+1)})
	}
	if got := changes(huge); !strings.Contains(got, "more than a Kafka record takes") || huge.weight() > 1000 {
		t.Errorf("a value that is too large gave %.100s, and %d bytes of it are held", got, huge.weight())
	}
}

func TestURLs(t *testing.T) {
	const login = "oracle+xstream://u:top-secret@"
	tests := []struct{ url, want string }{
		{login + "db/ORCL?server=out&pdb=sales",
			"OUT SALES (ADDRESS=(PROTOCOL=TCP)(HOST=db)(PORT=1521))(CONNECT_DATA=(SERVER=DEDICATED)(SERVICE_NAME=ORCL)))"},
		{login + "db:2484/ORCL?server=out&ssl=true", "OUT  (ADDRESS=(PROTOCOL=TCPS)(HOST=db)(PORT=2484))"},
		{login + "db/ORCL?server=out&connect=ALIAS", "OUT  ALIAS"},
		{login + "db/ORCL", "the option server must name"},
		{login + "db/ORCL?server=a'b", "the option server must name"},
		{login + "db/a)(b?server=out", "it needs a plain host and service name"},
		{login + "db:port/ORCL?server=out", "it is not of the form"},
		{"oracle+xstream://u:top-secret#@db/ORCL?server=out", "it is not of the form"},
	}
	for _, tt := range tests {
		a, err := parseAddress(tt.url)
		got := a.server + " " + a.pdb + " " + strings.TrimPrefix(a.connect, "(DESCRIPTION=(ENABLE=BROKEN)(CONNECT_TIMEOUT=60)")
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, tt.want) || strings.Contains(got, "top-secret") {
			t.Errorf("%s:\ngot  %s\nwant %s", tt.url, got, tt.want)
		}
	}
}
