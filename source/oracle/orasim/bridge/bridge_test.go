package bridge_test

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"strconv"
	"testing"
	"time"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"

	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/source/oracle/orasim/bridge"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func across(t *testing.T, db driver.Connector) *sql.Conn {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	served := make(chan error)
	go func() { served <- bridge.Serve(db, listener) }()
	pool := sql.OpenDB(bridge.Dial(listener.Addr().String()))
	conn, err := pool.Conn(t.Context())
	check(t, err)
	t.Cleanup(func() {
		check(t, errors.Join(conn.Close(), pool.Close(), listener.Close(), <-served))
	})
	return conn
}

func TestRowsAndErrorsCross(t *testing.T) {
	const inserts = 500
	db := orasim.New(orasim.Options{})
	_, err := db.CreateTable("APP.T", orasim.Spec{Columns: []orasim.Column{{Name: "ID", Type: orasim.Integer}}})
	check(t, err)
	tx := db.Begin()
	for i := range inserts {
		check(t, tx.Insert("APP.T", orasim.Values{"ID": strconv.Itoa(i)}))
	}
	conn, ctx := across(t, db), t.Context()
	var member string
	check(t, conn.QueryRowContext(ctx, "SELECT MEMBER FROM V$LOGFILE WHERE GROUP# = :1", 1).Scan(&member))
	_, err = conn.ExecContext(ctx, "BEGIN DBMS_LOGMNR.ADD_LOGFILE(LOGFILENAME => :1, OPTIONS => DBMS_LOGMNR.NEW); END;", member)
	check(t, err)
	_, err = conn.ExecContext(ctx, "BEGIN DBMS_LOGMNR.START_LOGMNR(OPTIONS => DBMS_LOGMNR.DICT_FROM_ONLINE_CATALOG); END;")
	check(t, err)

	rows, err := conn.QueryContext(ctx, "SELECT XID, TIMESTAMP, INFO FROM V$LOGMNR_CONTENTS WHERE OPERATION_CODE = 1")
	check(t, err)
	defer rows.Close()
	n := 0
	for ; rows.Next(); n++ {
		var xid []byte
		var at time.Time
		var info sql.NullString
		check(t, rows.Scan(&xid, &at, &info))
		if len(xid) != 8 || at.IsZero() || info.Valid {
			t.Fatalf("row %d is %x, %v, %v", n, xid, at, info)
		}
		if n == 250 {
			for range 3 {
				db.SwitchLog()
			}
		}
	}
	oracle, ok := errors.AsType[*network.OracleError](rows.Err())
	if !ok || oracle.ErrCode != 310 || n <= 250 || n >= inserts {
		t.Errorf("got %v after %d rows, want ORA-00310 in mid-fetch", rows.Err(), n)
	}
}

func TestTransactionsAndArraysCross(t *testing.T) {
	db := orasim.New(orasim.Options{})
	check(t, db.Exec("APP", "create table t (id number, doc clob, scan blob)"))
	conn := across(t, db)
	for _, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		tx, err := conn.BeginTx(t.Context(), nil)
		check(t, err)
		result, err := tx.Exec("INSERT INTO APP.T (ID, DOC, SCAN) VALUES (:1, :2, :3)",
			[]string{"1", "2"}, []goora.Clob{{String: "text", Valid: true}, {}}, [][]byte{nil, {0xff}})
		check(t, err)
		if n, err := result.RowsAffected(); n != 2 {
			t.Errorf("got %d rows, %v; want 2", n, err)
		}
		check(t, end(tx))
	}
	if rows := db.Tables()[0].Rows; len(rows) != 2 || *rows[0][1] != "text" || rows[0][2] != nil || *rows[1][2] != "ff" {
		t.Errorf("got %v, want the committed rows", rows)
	}
}
