package orasim

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"testing"
)

const (
	addLog      = "BEGIN DBMS_LOGMNR.ADD_LOGFILE(LOGFILENAME => :1, OPTIONS => DBMS_LOGMNR.ADDFILE); END;"
	startMining = "BEGIN SYS.DBMS_LOGMNR.START_LOGMNR(STARTSCN => :1, OPTIONS => DBMS_LOGMNR.DICT_FROM_ONLINE_CATALOG" +
		" + DBMS_LOGMNR.NO_SQL_DELIMITER + DBMS_LOGMNR.NO_ROWID_IN_STMT); END;"
	endMining = "BEGIN DBMS_LOGMNR.END_LOGMNR; END;"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// items returns a database with the empty table APP.ITEM.
func items(t *testing.T, opts Options) *DB {
	t.Helper()
	db := New(opts)
	check(t, errOf(db.CreateTable("APP.ITEM", Spec{
		Columns: []Column{{Name: "ID", Type: Number(9, 0)}, {Name: "NAME", Type: Varchar2(10)}},
		Keys:    []Key{{Columns: []string{"ID"}}},
	})))
	return db
}

func commitRows(t *testing.T, db *DB, rows ...Values) {
	t.Helper()
	tx := db.Begin()
	for _, values := range rows {
		check(t, tx.Insert("APP.ITEM", values))
	}
	check(t, tx.Commit())
}

type client struct {
	t    *testing.T
	conn *sql.Conn
}

func connect(t *testing.T, connector driver.Connector) client {
	t.Helper()
	pool := sql.OpenDB(connector)
	t.Cleanup(func() { _ = pool.Close() })
	conn, err := pool.Conn(t.Context())
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return client{t, conn}
}

func (c client) exec(text string, args ...any) error {
	return errOf(c.conn.ExecContext(c.t.Context(), text, args...))
}

// query returns each row as its values joined by |.
func (c client) query(text string, args ...any) ([]string, error) {
	rows, err := c.conn.QueryContext(c.t.Context(), text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	var lines []string
	for rows.Next() {
		values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		check(c.t, rows.Scan(targets...))
		texts := make([]string, len(values))
		for i, v := range values {
			texts[i] = when(v.Valid, v.String, "NULL")
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	return lines, rows.Err()
}

func (c client) expect(text string, want ...string) {
	c.t.Helper()
	got, err := c.query(text)
	check(c.t, err)
	if g, w := strings.Join(got, "\n"), strings.Join(want, "\n"); g != w {
		c.t.Errorf("%s\ngot:\n%s\nwant:\n%s", text, g, w)
	}
}

// mineAll starts LogMiner on every log of the present incarnation.
func (c client) mineAll(db *DB) error {
	db.mu.Lock()
	var names []string
	for _, log := range db.logs {
		if log.incarnation == db.incarnation {
			names = append(names, when(log.archived, log.archiveName(), memberNames((log.sequence - 1) % onlineGroups)[1]))
		}
	}
	db.mu.Unlock()
	for i, name := range names {
		if err := c.exec(when(i == 0, strings.Replace(addLog, "ADDFILE", "NEW", 1), addLog), name); err != nil {
			return err
		}
	}
	return c.exec(startMining, 0)
}

func rowsOf(db *DB) string {
	var lines []string
	for _, row := range db.Tables()[0].Rows {
		var texts []string
		for _, text := range row {
			if text == nil {
				text = new("NULL")
			}
			texts = append(texts, *text)
		}
		lines = append(lines, fmt.Sprint(texts))
	}
	return strings.Join(lines, "")
}
