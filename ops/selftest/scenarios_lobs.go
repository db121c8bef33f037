package selftest

const lobs = notes + ", doc CLOB, pic BLOB"

// The lengths of large values: one that a row holds, and one that it does not.
const (
	short = 200
	long  = 20_000
)

func shortLOBs(p *player) {
	p.create("{t}", lobs)
	p.exec("INSERT INTO {t} (id, doc, pic) VALUES (1, ?, ?)", p.text(short), p.bytes(short))
	p.exec("INSERT INTO {t} (id, doc, pic) VALUES (2, ?, ?)", p.text(short), p.bytes(short))
	p.exec("INSERT INTO {t} (id, doc, pic) VALUES (3, ?, ?)", p.text(short), p.bytes(short))
	p.fill("{t}", 4, 5)
	p.exec("UPDATE {t} SET note = 'the LOBs stay' WHERE id = 1")
	p.exec("UPDATE {t} SET doc = ? WHERE id = 2", p.text(short))
	p.exec("UPDATE {t} SET doc = NULL, pic = NULL WHERE id = 3")
	p.exec("UPDATE {t} SET pic = ? WHERE id = 4", p.bytes(short))
}

func longLOBs(p *player) {
	p.create("{t}", lobs)
	changeLongLOBs(p)
}

func changeLongLOBs(p *player) {
	p.exec("INSERT INTO {t} (id, doc) VALUES (1, ?)", p.text(5*long))
	p.exec("INSERT INTO {t} (id, pic) VALUES (2, ?)", p.bytes(5*long))
	p.exec("INSERT INTO {t} (id, doc) VALUES (3, ?)", p.text(long))
	p.exec("INSERT INTO {t} (id, doc) VALUES (4, ?)", p.text(long))
	p.exec("INSERT INTO {t} (id, doc) VALUES (5, ?)", p.text(long))
	p.fill("{t}", 6, 6)
	p.exec("UPDATE {t} SET note = 'the LOB stays' WHERE id = 1")
	p.exec("UPDATE {t} SET doc = ? WHERE id = 3", p.text(long/2))
	p.exec("UPDATE {t} SET doc = ? WHERE id = 4", p.text(short))
	p.exec("DELETE FROM {t} WHERE id = 5")
	p.exec("UPDATE {t} SET note = 'was NULL', pic = ? WHERE id = 6", p.bytes(long))
}

func twoLongLOBs(p *player) {
	p.create("{t}", lobs)
	p.exec("INSERT INTO {t} (id, doc, pic) VALUES (1, ?, ?)", p.text(long), p.bytes(long))
	p.exec("BEGIN")
	p.exec("INSERT INTO {t} (id, doc, pic) VALUES (2, ?, ?)", p.text(long), p.bytes(long))
	p.exec("INSERT INTO {t} (id, doc, pic) VALUES (3, ?, ?)", p.text(long), p.bytes(long))
	p.exec("UPDATE {t} SET doc = ?, pic = ? WHERE id = 2", p.text(2*long), p.bytes(long/2))
	p.exec("COMMIT")
}

// movingLOBs gives a row a new key, under which the log does not repeat its large values.
func movingLOBs(p *player) {
	p.create("{t}", lobs)
	p.exec("INSERT INTO {t} (id, doc, pic) VALUES (1, ?, ?)", p.text(long), p.bytes(short))
	p.exec("UPDATE {t} SET id = 2 WHERE id = 1")
}

func undoneLOBs(p *player) {
	p.create("{t}", lobs)
	undone := func(statement string, values ...any) {
		p.exec("SAVEPOINT before_undone")
		p.exec(statement, values...)
		p.exec("ROLLBACK TO SAVEPOINT before_undone")
	}
	p.exec("INSERT INTO {t} (id, doc, pic) VALUES (1, ?, ?)", p.text(long), p.bytes(long))
	p.exec("INSERT INTO {t} (id, doc) VALUES (2, ?)", p.text(short))
	p.exec("BEGIN")
	p.exec("UPDATE {t} SET doc = ? WHERE id = 1", p.text(long))
	undone("UPDATE {t} SET doc = ?, pic = ? WHERE id = 1", p.text(long), p.bytes(long))
	p.exec("UPDATE {t} SET note = 'kept' WHERE id = 2")
	undone("UPDATE {t} SET doc = ? WHERE id = 2", p.text(short))
	p.exec("INSERT INTO {t} (id, doc, pic) VALUES (3, ?, ?)", p.text(long), p.bytes(long))
	undone("UPDATE {t} SET pic = ? WHERE id = 3", p.bytes(long))
	undone("INSERT INTO {t} (id, doc, pic) VALUES (4, ?, ?)", p.text(long), p.bytes(long))
	undone("DELETE FROM {t} WHERE id = 1")
	p.exec("COMMIT")
}

// The rest are Oracle's alone.

func basicFileLOBs(p *player) {
	p.define(definition{name: "{t}", columns: lobs, storage: "LOB (doc, pic) STORE AS BASICFILE"})
	changeLongLOBs(p)
}

func emptyLOBs(p *player) {
	p.create("{t}", lobs+", ndoc NCLOB")
	p.exec("INSERT INTO {t} (id, doc, pic, ndoc) VALUES (1, EMPTY_CLOB(), EMPTY_BLOB(), EMPTY_CLOB())")
	p.exec(`INSERT INTO {t} (id, doc, ndoc) VALUES (2, 'full', UNISTR('snow \2603'))`)
	p.exec("UPDATE {t} SET doc = EMPTY_CLOB() WHERE id = 2")
}

func partialLOBWrites(p *player) {
	call := func(id, call string) {
		p.exec("DECLARE l CLOB; BEGIN SELECT doc INTO l FROM {t} WHERE id = " + id + " FOR UPDATE; DBMS_LOB." + call + "; END;")
	}
	p.create("{t}", lobs)
	p.exec("INSERT INTO {t} (id, doc) VALUES (1, ?)", p.text(long))
	p.exec("INSERT INTO {t} (id, doc) VALUES (2, ?)", p.text(long))
	p.exec("BEGIN")
	call("1", "WRITEAPPEND(l, 7, 'the end')")
	call("1", "WRITE(l, 10, 5000, 'the middle')")
	call("2", "TRIM(l, 9000)")
	p.exec("INSERT INTO {t} (id, doc) VALUES (3, EMPTY_CLOB())")
	call("3", "WRITEAPPEND(l, 9, 'all of it')")
	p.exec("SAVEPOINT before_undone")
	call("3", "WRITEAPPEND(l, 6, 'undone')")
	p.exec("ROLLBACK TO SAVEPOINT before_undone")
	p.exec("COMMIT")
}

func extendedStrings(p *player) {
	p.create("{t}", "id NUMBER(9) PRIMARY KEY, big VARCHAR2(32767), doc CLOB")
	p.do(`INSERT INTO {t} (id, big) VALUES (1, RPAD('long ', 20000, '0123456789'))
		INSERT INTO {t} (id, big) VALUES (2, RPAD('quoted ', 9000, 'it''s '))
		INSERT INTO {t} (id, big) VALUES (3, 'short')
		INSERT INTO {t} (id, big) VALUES (4, RPAD('kept ', 9000, 'abc'))
		UPDATE {t} SET big = RPAD('longer ', 32000, 'xyz') WHERE id = 3
		BEGIN`)
	p.exec("UPDATE {t} SET doc = ? WHERE id = 4", p.text(long))
	p.do(`SAVEPOINT before_undone
		UPDATE {t} SET big = RPAD('undone ', 9000, 'def') WHERE id = 4
		ROLLBACK TO SAVEPOINT before_undone
		COMMIT`)
}
