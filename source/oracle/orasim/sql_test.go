package orasim

import (
	"fmt"
	"testing"
	"time"
)

func fixedClock() time.Time { return time.Date(2026, 3, 9, 14, 5, 7, 0, time.UTC) }

func TestSelect(t *testing.T) {
	db := items(t, Options{CDB: true, Now: fixedClock, HostOffset: -210 * time.Minute})
	db.SwitchLog()
	c := connect(t, db)
	c.expect(`SELECT SYS_CONTEXT('USERENV', 'CON_NAME'), TO_CHAR(SYSTIMESTAMP, 'TZH:TZM'), DBTIMEZONE, TO_CHAR(SYSDATE),
		TO_CHAR(SYS_EXTRACT_UTC(SYSTIMESTAMP), 'HH24:MI') FROM dual`, "CDB$ROOT|-03:30|+00:00|09-MAR-26|14:05")
	c.expect(`SELECT l.SEQUENCE#, STATUS s FROM V$LOG l WHERE STATUS <> 'UNUSED' ORDER BY 1 DESC`, "2|CURRENT", "1|INACTIVE")
	c.expect(`SELECT NEXT_CHANGE# FROM V$LOG WHERE NEXT_CHANGE# > '9000000'`, "18446744073709551615")
	c.expect(`SELECT COUNT(*), MIN(SEQUENCE#), MAX(SEQUENCE#) FROM V$ARCHIVED_LOG WHERE DEST_ID = 1`, "4|1|3")
	c.expect(`SELECT MIN(START_SCN), COUNT(*) FROM V$TRANSACTION`, "NULL|0")
	c.expect(`SELECT NAME FROM V$CONTAINERS WHERE NAME LIKE 'PDB_' AND ROWNUM = 1`, "PDB1")
	c.expect(`SELECT GROUP# FROM V$LOGFILE WHERE NOT (STATUS = 'INVALID') OR GROUP# NOT IN (1, NULL) OR TYPE > ''`)
	c.expect(`SELECT TABLE_NAME FROM ALL_TABLES`)
	check(t, c.exec(`ALTER SESSION SET CONTAINER = "PDB1"`))
	c.expect(`SELECT TABLE_NAME FROM DBA_TABLES WHERE IOT_TYPE IS NULL`, "ITEM")
}

func TestStatementsThatOracleRefuses(t *testing.T) {
	c := connect(t, items(t, Options{CDB: true}).Service(FirstPDB))
	for text, code := range map[string]int{
		"SELECT CURRENT_SCN, SCN FROM V$DATABASE":      904,
		"SELECT 1 FROM V$LOG WHERE NAME IS NULL":       904,
		"SELECT 1 FROM V$LOG ORDER BY NAME":            904,
		"SELECT 1 FROM V$LOGS":                         942,
		`SELECT 1 FROM "APP"."item"`:                   942,
		"SELECT 1 FROM DUAL;":                          933,
		"SELECT GROUP#, COUNT(*) FROM V$LOG":           937,
		"SELECT 1 FROM DUAL WHERE 1 = :1":              1008,
		"SELECT TO_CHAR(DUMMY, 'TM9') FROM DUAL":       1722,
		"SELECT 1 FROM DUAL WHERE DUMMY = 1":           1722,
		"SELECT SCN FROM V$LOGMNR_CONTENTS":            1306,
		"SELECT 1 FROM APP.ITEM AS OF SCN 1":           1466,
		"SELECT 1 FROM APP.ITEM AS OF SCN 99999999999": 8181,
	} {
		if _, err := c.query(text); oraCode(err) != code {
			t.Errorf("%s: got %v, want ORA-%05d", text, err, code)
		}
	}
	if err := c.exec(addLog, memberNames(0)[0]); oraCode(err) != 65040 {
		t.Errorf("adding a log in a PDB: got %v, want ORA-65040", err)
	}
}

func TestAsOfSeesTheRowsOfThatTime(t *testing.T) {
	db := items(t, Options{Faults: Faults{Ties: true}})
	before := db.SCN()
	commitRows(t, db, Values{"ID": "1"}, Values{"ID": "2"})
	c := connect(t, db)
	c.expect(fmt.Sprintf(`SELECT 1 FROM "APP"."ITEM" AS OF SCN %d WHERE ROWNUM = 1`, before))
	c.expect(fmt.Sprintf(`SELECT 1 FROM "APP"."ITEM" AS OF SCN %d WHERE ROWNUM = 1`, db.SCN()), "1")
}

func TestLogMinerErrors(t *testing.T) {
	db := New(Options{})
	start := db.SCN()
	for range 4 {
		db.SwitchLog()
	}
	check(t, db.DeleteArchivedLog(2, true))
	c := connect(t, db)
	archived := func(sequence int) string { return fmt.Sprintf("/oradata/archive/1_%d_%d.arc", sequence, start) }
	c.expect(fmt.Sprintf("SELECT STATUS FROM V$ARCHIVED_LOG WHERE NAME = '%s'", archived(2)), "A")
	for i, step := range []struct {
		err  error
		code int
	}{
		{c.exec(endMining), 1307},
		{c.exec(startMining, start), 1292},
		{c.exec(addLog, archived(1)), 0},
		{c.exec(addLog, archived(1)), 1289},
		{c.exec(addLog, archived(2)), 1284},
		{c.exec(addLog, memberNames(0)[0]), 0},
		{c.exec(startMining, start-1), 1291},
		{c.exec(startMining, fmt.Sprint(start)), 0}, // logs 2 and 3 are missing
		{errOf(c.query("SELECT SQL_TEXT FROM V$LOGMNR_CONTENTS")), 904},
	} {
		if oraCode(step.err) != step.code || step.code == 0 && step.err != nil {
			t.Errorf("step %d: got %v, want code %d", i, step.err, step.code)
		}
	}
	db.SwitchLog()
	db.SwitchLog()
	if _, err := c.query("SELECT SCN FROM V$LOGMNR_CONTENTS"); oraCode(err) != 310 {
		t.Errorf("mining an overwritten log: got %v, want ORA-00310", err)
	}
}

func TestOldRedoReadsByTodaysCatalog(t *testing.T) {
	const changes = "SELECT TABLE_NAME, STATUS, SQL_REDO FROM V$LOGMNR_CONTENTS WHERE OPERATION_CODE IN (1, 2, 3)"
	db := items(t, Options{Faults: Faults{MissingDefaults: true}})
	commitRows(t, db, Values{"ID": "42", "NAME": "nut"})
	check(t, errOf(db.RenameTable("APP.ITEM", "PART")))
	c := connect(t, db)
	check(t, c.mineAll(db))
	c.expect(changes, `PART|0|insert into "APP"."PART"("ID","NAME") values ('42','nut')`)

	check(t, errOf(db.SetUnused("APP.PART", "NAME")))
	check(t, errOf(db.AddColumn("APP.PART", Column{Name: "N", Type: Integer, Default: "7"})))
	c.expect("SELECT COLUMN_ID, SEGMENT_COLUMN_ID, HIDDEN_COLUMN, DATA_TYPE, DATA_DEFAULT FROM ALL_TAB_COLS",
		"1|1|NO|NUMBER|NULL", "NULL|2|YES|VARCHAR2|NULL", "NULL|3|YES|RAW|NULL", "2|4|NO|NUMBER|7")
	tx := db.Begin()
	check(t, errOf(tx.Update("APP.PART", Values{"N": "1"}, nil)))
	check(t, tx.Commit())
	check(t, errOf(db.DropTable("APP.PART", true)))
	check(t, c.mineAll(db))
	c.expect(changes,
		`OBJ# 73001|2|insert into "UNKNOWN"."OBJ# 73001"("COL 1","COL 2") values (HEXTORAW('c12b'),HEXTORAW('6e7574'))`,
		`OBJ# 73001|2|update "UNKNOWN"."OBJ# 73001" set "COL 4" = HEXTORAW('c102') where "COL 1" = HEXTORAW('c12b')`+
			` and "COL 2" = HEXTORAW('6e7574') and "COL 3" IS NULL and "COL 4" IS NULL`)
	c.expect("SELECT TABLE_NAME, DATA_OBJ#, SQL_REDO FROM V$LOGMNR_CONTENTS WHERE SQL_REDO LIKE '%RENAME%'",
		"ITEM|73001|ALTER TABLE APP.ITEM RENAME TO PART")
}

func TestOneUndoRowReversesAnInsertOfLOBs(t *testing.T) {
	db := New(Options{Faults: Faults{LOBPlaceholders: true}})
	check(t, errOf(db.CreateTable("APP.DOC", Spec{Columns: []Column{{Name: "AT", Type: Date}, {Name: "BODY", Type: CLOB}}})))
	tx := db.Begin()
	check(t, tx.Savepoint("S"))
	check(t, tx.Insert("APP.DOC", Values{"AT": "1999-12-31T23:00:00", "BODY": "hi"}))
	check(t, tx.RollbackTo("S"))
	c := connect(t, db)
	check(t, c.mineAll(db))
	c.expect("SELECT ROLLBACK, ROW_ID, SQL_REDO FROM V$LOGMNR_CONTENTS WHERE OPERATION_CODE IN (1, 2, 3)",
		`0|AAAAAAAAAAAAAAAAAA|insert into "APP"."DOC"("AT","BODY") values (TO_DATE('31-DEC-99', 'DD-MON-RR'),EMPTY_CLOB())`,
		`0|AAAR0pAAMAAAACCAAB|update "APP"."DOC" set "BODY" = 'hi' where "AT" = TO_DATE('31-DEC-99', 'DD-MON-RR')`,
		`1|AAAR0pAAMAAAACCAAB|delete from "APP"."DOC" where ROWID = 'AAAR0pAAMAAAACCAAB'`)
}
