package xstream

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestValuesThatTheServerDoesNotSpellOut(t *testing.T) {
	type columns = []column
	id := column{name: "ID", code: codeNumber, data: []byte{2, 193, 2}}
	truth := func(n uint32) column {
		return column{name: "V", code: codeBoolean, data: binary.NativeEndian.AppendUint32(nil, n)}
	}
	chunk := func(data string) column { return column{name: "V", code: codeBytes, chunked: true, data: []byte(data)} }
	text := func(data string) column { return column{name: "V", code: codeText, data: []byte(data)} }
	date := func(year int16) column {
		return column{name: "V", code: codeDate, data: append(binary.NativeEndian.AppendUint16(nil, uint16(year)), 3, 4, 0, 0, 0)}
	}
	insert := func(c ...column) *lcr { return &lcr{command: cmdInsert, new: append(columns{id}, c...)} }
	update := func(old, now column) *lcr { return &lcr{command: cmdUpdate, old: columns{id, old}, new: columns{now}} }
	write := func(c column) *lcr { return &lcr{command: cmdWrite, new: columns{id, c}, lob: "V", offset: 1} }
	empty := column{name: "V", chunked: true, flags: emptyLOB}
	half := column{name: "V", chunked: true, flags: inUTF16, data: units("😀")[:2]}

	const fetched = "c [] [1 ?] fetch [1]"
	yearZero := "column V: " + orabytes.ErrYearZero.Error()
	tests := []struct {
		typ     string
		leftOut bool
		records []*lcr
		want    string
	}{
		{"BOOLEAN", false, []*lcr{update(truth(0), truth(1))}, "u [1 0] [1 1]"},
		{"BOOLEAN", false, []*lcr{insert(truth(257))}, fetched},
		{"BOOLEAN", false, []*lcr{insert()}, fetched},
		{"BOOLEAN", false, []*lcr{{command: cmdUpdate, old: columns{id}}}, "u [1 ?] [1 ?] fetch [1]"},
		{"JSON", false, []*lcr{insert(text(`{"a":1}`))}, `c [] [1 {"a":1}]`},
		{"JSON", false, []*lcr{insert(chunk("\xffJZ\x01"))}, fetched},
		{"JSON", false, []*lcr{insert(empty)}, fetched},
		{"JSON", false, []*lcr{insert(empty), write(chunk("\xffJZ\x01"))}, fetched},
		{"JSON", false, []*lcr{insert(column{name: "V", null: true})}, "c [] [1 NULL]"},
		{"VECTOR", false, []*lcr{insert(column{name: "V", code: 127, data: make([]byte, 8)})}, fetched},
		{"DATE", false, []*lcr{insert(date(-1))}, "c [] [1 0000-03-04T00:00:00]"},
		{"DATE", false, []*lcr{insert(date(0))}, yearZero},
		{"TIMESTAMP", false, []*lcr{insert(column{name: "V", code: codeTimestamp, fields: []int32{0, 3, 4, 0, 0, 0, 0, 0, 0}})}, yearZero},
		{"DATE", false, []*lcr{update(date(0), date(2000))}, "u [1 ?] [1 2000-03-04T00:00:00]"},
		{"DATE", true, []*lcr{insert(date(0))}, fetched},
		{"VARCHAR2(9)", true, []*lcr{update(text("\xff"), text("\xfe"))}, "u [1 ?] [1 ?] fetch [1]"},
		{"CLOB", true, []*lcr{insert(empty), write(half)}, fetched},
		{"BFILE", true, []*lcr{insert(column{name: "V", code: 114, data: make([]byte, 8)})}, fetched},
	}
	for _, tt := range tests {
		statement, err := ddl.Parse("CREATE TABLE t (id NUMBER PRIMARY KEY, v "+tt.typ+")", "APP")
		check(t, err)
		table, err := statement.Apply(nil)
		check(t, err)
		table.Columns[1].LeftOut = tt.leftOut
		ahead := append(tt.records, &lcr{command: cmdCommit})
		s := &stream{tables: oneTable{Table: table}, layouts: map[int64]layout{}, queue: queue{ahead: ahead}}
		var lines []string
		for c, err := range s.changes {
			check(t, err)
			lines = append(lines, strings.TrimLeft(describe(c.Change), "T: "))
		}
		if got := strings.Join(lines, ", "); got != tt.want {
			t.Errorf("%s, left out %v:\ngot  %s\nwant %s", tt.typ, tt.leftOut, got, tt.want)
		}
	}
}

func TestTheNewTypesFromTheSimulator(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	check(t, w.db.Exec("APP", "create table n (id number primary key, b boolean, j json, v vector, supplemental log data (all) columns)"))
	c := w.started()
	check(t, w.db.Exec("APP", "insert into n (id, b, j, v) values (1, TRUE, '{}', '[1]')"))
	check(t, w.db.Exec("APP", "update n set b = FALSE, j = NULL"))
	got := c.read().String()
	for _, want := range []string{"N c [] [1 1 ? ?] fetch [2 3]", "N u [1 1 ? ?] [1 0 NULL ?]"} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, which lacks %s", got, want)
		}
	}
}
