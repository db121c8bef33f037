package oracle

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"strconv"

	goora "github.com/sijms/go-ora/v2"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// Here is what package sqltarget needs to keep the progress: its tables, binds and locks.

func (d *dialect) own(table string) string { return d.Table(schema.Name{Owner: d.user, Table: table}) }

var progressTables = [][2]string{
	{tablesTable, "table_id NUMBER(19), revision NUMBER(19) NOT NULL, state CLOB, PRIMARY KEY (sink, table_id)"},
	{offsetsTable, "topic VARCHAR2(255), part NUMBER(10), next_offset NUMBER(19) NOT NULL, PRIMARY KEY (sink, topic, part)"},
	{journalTable, "table_id NUMBER(19), entry CLOB NOT NULL, PRIMARY KEY (sink, table_id)"},
}

// prepare learns who and where we are, and creates the progress tables that are missing.
func (d *dialect) prepare(ctx context.Context, conn *sql.Conn) error {
	var charset, national int
	const who = "SELECT USER, NLS_CHARSET_ID('CHAR_CS'), NLS_CHARSET_ID('NCHAR_CS') FROM DUAL"
	if err := conn.QueryRowContext(ctx, who).Scan(&d.user, &charset, &national); err != nil {
		return err
	}
	d.charsets = newCharsets(charset, national)
	for _, table := range progressTables {
		found, err := texts(ctx, conn, "SELECT TABLE_NAME FROM ALL_TABLES"+ofTable, d.user, table[0])
		if err == nil && len(found) == 0 {
			err = d.run(ctx, conn, marked(createTable(d.own(table[0]), "sink VARCHAR2(1000), "+table[1])))
		}
		if err != nil && ora.Code(err) != errNameTaken { // by another task, just now
			return err
		}
	}
	// Without the right to lock, every table would pause at its first DDL.
	return d.Unlock(ctx, conn, "")
}

// Mark changes REDOLINE$OFFSETS, and leaves it as it was.
func (d *dialect) Mark(ctx context.Context, conn *sql.Conn) error {
	offsets := d.own(offsetsTable)
	_, err := conn.ExecContext(ctx, "INSERT INTO "+offsets+" (sink, topic, part, next_offset) VALUES (:1, '-', -1, 0)", d.sink)
	if err == nil {
		_, err = conn.ExecContext(ctx, "DELETE FROM "+offsets+" WHERE sink = :1 AND topic = '-' AND part = -1", d.sink)
	}
	return err
}

func (d *dialect) progress() sqltarget.Progress {
	return sqltarget.Progress{
		Owner: d.sink, Tables: d.own(tablesTable), Offsets: d.own(offsetsTable),
		Syntax: sqltarget.Syntax{
			Placeholder: func(n int) string { return ":" + strconv.Itoa(n) },
			LongText:    d.longText,
			ShareLock:   fmt.Sprint("FOR UPDATE WAIT ", lockSeconds),
			IsDuplicate: func(err error) bool { return ora.Code(err) == errDuplicate },
		},
	}
}

func (d *dialect) longText(text string) (operand string, arg any) {
	switch {
	case len(text) <= maxShortLOB:
		return "?", d.encoded(schema.Type{Kind: schema.Clob}, text)
	case d.spoilsLOBs():
		return fmt.Sprintf(clobOfBytes, "?"), goora.Blob{Data: []byte(text)}
	}
	return "?", goora.Clob{String: text, Valid: true}
}

// lockID maps a name into DBMS_LOCK's range. Two tables with one id only take turns.
func lockID(name string) int64 {
	sum := sha256.Sum256([]byte(name))
	return int64(binary.BigEndian.Uint32(sum[:]) >> 2)
}

func (*dialect) Lock(ctx context.Context, conn *sql.Conn, name string, wait bool) (taken bool, err error) {
	const granted, timedOut, deadlocked = 0, 1, 2
	var seconds, status int64
	if wait {
		seconds = lockSeconds
	}
	if err := conn.QueryRowContext(ctx, "SELECT DBMS_LOCK.REQUEST(:1, 6, :2) FROM DUAL", lockID(name), seconds).Scan(&status); err != nil {
		return false, err
	}
	if status != granted && status != timedOut && status != deadlocked {
		return false, fmt.Errorf("lock %s: DBMS_LOCK.REQUEST returned %d", name, status)
	}
	return status == granted, nil
}

// Unlock does not mind a lock that is not held.
func (*dialect) Unlock(ctx context.Context, conn *sql.Conn, name string) error {
	_, err := texts(ctx, conn, "SELECT DBMS_LOCK.RELEASE(:1) FROM DUAL", lockID(name))
	return err
}
