//go:build live && xstream

package xstream

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// liveValues has a value of each type, and its canonical text.
var liveValues = []struct{ typ, literal, want string }{
	{"CHAR(5)", "'ab'", "ab   "},
	{"NCHAR(2)", `UNISTR('\00E1')`, "á "},
	{"VARCHAR2(20)", "'it''s'", "it's"},
	{"NVARCHAR2(20)", `UNISTR('\2603')`, "☃"},
	{"NUMBER", "-1234567890123456789.0123456789", "-1234567890123456789.0123456789"},
	{"FLOAT", "3.14159", "3.14159"},
	{"BINARY_FLOAT", "1.5f", "1.5"},
	{"BINARY_DOUBLE", "-2.25d", "-2.25"},
	{"DATE", "DATE '-0001-12-31'", "0000-12-31T00:00:00"},
	{"TIMESTAMP(9)", "TIMESTAMP '2026-03-29 01:30:00.123456789'", "2026-03-29T01:30:00.123456789"},
	{"TIMESTAMP WITH TIME ZONE", "TIMESTAMP '2026-03-29 01:30:00.5 -03:30'", "2026-03-29T01:30:00.5-03:30"},
	{"TIMESTAMP WITH TIME ZONE", "TIMESTAMP '2026-07-01 12:00:00 Europe/Berlin'", "2026-07-01T12:00:00+02:00"},
	{"TIMESTAMP WITH LOCAL TIME ZONE", "TIMESTAMP '2026-10-25 04:30:00.25 +02:00'", "2026-10-25T02:30:00.25Z"},
	{"INTERVAL YEAR(4) TO MONTH", "INTERVAL '-12-3' YEAR TO MONTH", "-P12Y3M"},
	{"INTERVAL DAY(5) TO SECOND(6)", "INTERVAL '-5 04:03:02.5' DAY TO SECOND", "-P5DT4H3M2.5S"},
	{"RAW(9)", "HEXTORAW('00FF')", "00ff"},
	{"CLOB", "TO_CLOB(RPAD('x', 4000, 'x')) || RPAD('y', 4000, 'y')", strings.Repeat("x", 4000) + strings.Repeat("y", 4000)},
	{"CLOB", "EMPTY_CLOB()", ""},
	{"CLOB", "NULL", "NULL"},
	{"NCLOB", `UNISTR('\D83D\DE00')`, "😀"},
	{"BLOB", "HEXTORAW('CAFE')", "cafe"},
}

func TestLiveTypesDDLRestartAndRewind(t *testing.T) {
	url, owner := os.Getenv("REDOLINE_TEST_XSTREAM_URL"), strings.ToUpper(os.Getenv("REDOLINE_TEST_XSTREAM_SCHEMA"))
	if url == "" || owner == "" {
		t.Skip("set REDOLINE_TEST_XSTREAM_URL and REDOLINE_TEST_XSTREAM_SCHEMA, as docs/xstream.md shows")
	}
	name := "REDOLINE_" + rand.Text()[:8]
	table := oracle.Quote(owner) + "." + name
	tables, err := filter.ParseTables(owner + "." + name)
	check(t, err)
	w := &world{T: t, tables: tables, log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	r, err := New(Config{URL: url, Tables: tables, SpillDir: t.TempDir(), Log: w.log})
	check(t, err)
	connector, pdb := r.Database()
	session, err := oracle.Open(context.WithoutCancel(t.Context()), connector, pdb) // the clean-up needs it
	check(t, err)
	t.Cleanup(session.Close)

	c := newClient(t, w, r)
	// read runs statements, and then a Read of its own up to the present.
	read := func(statements ...string) history {
		t.Helper()
		for _, statement := range statements {
			check(t, session.Exec(statement))
		}
		now, err := oradb.CurrentSCN(session)
		check(t, err)
		h, err := c.until(func(tx passed) bool { return tx.Through >= now })
		check(t, err)
		return h
	}
	want := func(h history, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(h.String(), part) {
				t.Fatalf("got %s\nwant %s", h, part)
			}
		}
	}
	read()

	var columns, literals, values string
	for i, v := range liveValues {
		columns, literals, values = columns+fmt.Sprintf(", c%d %s", i, v.typ), literals+", "+v.literal, values+" "+v.want
	}
	create := "CREATE TABLE " + table + " (id NUMBER PRIMARY KEY" + columns + ", SUPPLEMENTAL LOG DATA (ALL) COLUMNS)"
	check(t, session.Exec(create))
	t.Cleanup(func() { check(t, session.Exec("DROP TABLE "+table+" PURGE")) })
	want(read("INSERT INTO "+table+" VALUES (1"+literals+")"), create, " c [] [1"+values+"]")

	h := read("DECLARE l CLOB; BEGIN SELECT c16 INTO l FROM " + table + " FOR UPDATE; DBMS_LOB.WRITEAPPEND(l, 1, 'z'); COMMIT; END;")
	want(h, "fetch [17]")
	if strings.Contains(h.String(), " c [] ") {
		t.Errorf("a restart repeated the insert: %s", h)
	}
	appended := h[slices.IndexFunc(h, func(tx passed) bool { return tx.String() != "" })].SCN
	want(read("ALTER TABLE "+table+" ADD (note VARCHAR2(9))", "UPDATE "+table+" SET note = 'new'"), "ADD (note", " new]")
	want(read("DELETE FROM "+table), " d [1 ab ")

	// Without the right to move the server, or past its checkpoint, this says so.
	check(t, c.rewind(appended))
	want(read(), "again "+name+" d [1 ab ")
}
