package selftest

import (
	"fmt"
	"sync"
)

// rowScenarios are those on rows and transactions that every database plays.
var rowScenarios = []scenario{
	{"changes", changes},
	{"keyless-table", keylessTable},
	{"savepoints", savepoints},
	{"interleaved-sessions", interleavedSessions},
	{"concurrent-sessions", concurrentSessions},
	{"moving-keys", movingKeys},
	{"colliding-keys", collidingKeys},
	{"short-lobs", shortLOBs},
	{"long-lobs", longLOBs},
	{"two-long-lobs", twoLongLOBs},
	{"moving-lobs", movingLOBs},
	{"undone-lobs", undoneLOBs},
	{"snapshot", snapshot},
	{"restart", restart},
}

// notes are the columns of most tables.
const notes = "id NUMBER(9) PRIMARY KEY, note VARCHAR2(40)"

// fill inserts the rows from one id to another into a table of notes.
func (w *writer) fill(table string, first, last int) {
	for id := first; id <= last; id++ {
		w.exec(fmt.Sprintf("INSERT INTO %s (id, note) VALUES (%d, 'row %[2]d')", table, id))
	}
}

func changes(p *player) {
	p.create("{t}", notes)
	p.exec("BEGIN")
	p.fill("{t}", 1, 60)
	p.do(`COMMIT
		UPDATE {t} SET note = 'changed' WHERE id = 1
		UPDATE {t} SET note = NULL WHERE id = 2
		DELETE FROM {t} WHERE id = 3
		UPDATE {t} SET note = 'one of many' WHERE id > 20
		DELETE FROM {t} WHERE id > 30
		BEGIN
		DELETE FROM {t} WHERE id = 4
		INSERT INTO {t} (id, note) VALUES (4, 'back again')
		INSERT INTO {t} (id, note) VALUES (99, 'short-lived')
		DELETE FROM {t} WHERE id = 99
		COMMIT
		BEGIN
		INSERT INTO {t} (id, note) VALUES (98, 'rolled back')
		DELETE FROM {t} WHERE id < 10
		ROLLBACK`)
}

func keylessTable(p *player) {
	p.create("{t}", "id NUMBER(9), note VARCHAR2(40)")
	for range 2 {
		p.fill("{t}", 1, 4)
	}
	p.do(`INSERT INTO {t} (id, note) VALUES (5, NULL)
		UPDATE {t} SET note = 'twins' WHERE id = 1
		DELETE FROM {t} WHERE id = 2
		UPDATE {t} SET id = 6 WHERE note IS NULL`)
}

func savepoints(p *player) {
	p.create("{t}", notes)
	p.fill("{t}", 1, 9)
	p.do(`BEGIN
		UPDATE {t} SET note = 'kept' WHERE id = 1
		SAVEPOINT first_point
		INSERT INTO {t} (id, note) VALUES (10, 'undone')
		UPDATE {t} SET note = 'undone' WHERE id < 3
		SAVEPOINT second_point
		DELETE FROM {t} WHERE id > 3
		ROLLBACK TO SAVEPOINT second_point
		UPDATE {t} SET id = 11 WHERE id = 3
		ROLLBACK TO SAVEPOINT first_point`)
	p.awaitSource() // it reads the undo while the transaction is open
	p.do(`INSERT INTO {t} (id, note) VALUES (12, 'kept')
		COMMIT
		BEGIN
		SAVEPOINT first_point
		DELETE FROM {t} WHERE id = 5
		ROLLBACK TO SAVEPOINT first_point
		UPDATE {t} SET note = 'kept after all was undone' WHERE id = 6
		COMMIT`)
}

func interleavedSessions(p *player) {
	p.create("{t}", notes)
	early, abandoned := p.connect(), p.connect()
	early.exec("BEGIN")
	early.fill("{t}", 1, 3)
	abandoned.exec("BEGIN")
	abandoned.fill("{t}", 11, 13)
	p.fill("{t}", 21, 23)
	p.compare() // neither open transaction may show
	early.exec("UPDATE {t} SET note = 'begun first, committed last' WHERE id = 21")
	abandoned.exec("ROLLBACK")
	p.fill("{t}", 11, 11)
	early.exec("COMMIT")
}

func concurrentSessions(p *player) {
	const sessions, transactions = 4, 25
	p.create("{t}", "id NUMBER(9) PRIMARY KEY, note VARCHAR2(40), hits NUMBER(9), doc CLOB")
	p.exec("INSERT INTO {t} (id, hits) VALUES (0, 0)")
	var running sync.WaitGroup
	for session := range sessions {
		w := p.connect()
		doc := p.text(5000)
		running.Go(func() {
			for i := range transactions {
				id := 1000*(session+1) + 10*i
				w.exec("BEGIN")
				w.fill("{t}", id, id+2)
				w.exec(fmt.Sprintf("DELETE FROM {t} WHERE id = %d", id+1))
				if i%5 == 0 {
					w.exec(fmt.Sprintf("INSERT INTO {t} (id, doc) VALUES (%d, ?)", id+3), doc)
				}
				if i%4 == 3 {
					w.exec("ROLLBACK")
				} else {
					w.exec("COMMIT")
				}
				w.exec("UPDATE {t} SET hits = hits + 1 WHERE id = 0")
			}
		})
	}
	running.Wait()
}

func movingKeys(p *player) {
	p.create("{t}", notes)
	p.fill("{t}", 1, 6)
	p.do(`UPDATE {t} SET id = 10 WHERE id = 1
		UPDATE {t} SET id = id + 100 WHERE id > 4
		BEGIN
		UPDATE {t} SET id = 0 WHERE id = 2
		UPDATE {t} SET id = 2 WHERE id = 3
		UPDATE {t} SET id = 3 WHERE id = 0
		COMMIT`)
}

// collidingKeys lets two rows have one key for a while.
func collidingKeys(p *player) {
	p.create("{t}", "id NUMBER(9) PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, note VARCHAR2(40)")
	p.fill("{t}", 1, 6)
	p.do(`UPDATE {t} SET id = id + 1
		BEGIN
		INSERT INTO {t} (id, note) VALUES (2, 'newcomer')
		DELETE FROM {t} WHERE note = 'newcomer'
		COMMIT
		BEGIN
		INSERT INTO {t} (id, note) VALUES (3, 'successor')
		DELETE FROM {t} WHERE note = 'row 2'
		COMMIT
		BEGIN
		UPDATE {t} SET id = 5 WHERE note = 'row 3'
		UPDATE {t} SET id = 6 WHERE note = 'row 3'
		UPDATE {t} SET id = 20 WHERE note = 'row 3'
		COMMIT`)
}

// snapshot changes a table that had rows before it was captured, while those are read.
func snapshot(p *player) {
	const rows = 5 * chunkRows / 2
	p.endCapture()
	p.create("{t}", notes)
	p.create("{keyless}", "id NUMBER(9), note VARCHAR2(40)")
	p.exec("BEGIN")
	p.fill("{t}", 1, rows)
	p.fill("{keyless}", 1, 5)
	p.exec("COMMIT")
	p.startCapture()
	for id := 1; id < rows; id += 10 {
		p.exec(fmt.Sprintf("UPDATE {t} SET note = 'changed meanwhile' WHERE id = %d", id))
		p.exec(fmt.Sprintf("DELETE FROM {t} WHERE id = %d", rows-id))
		p.fill("{keyless}", id, id)
	}
}

// restart has no key, so that a change that comes twice shows.
func restart(p *player) {
	p.create("{t}", "id NUMBER(9), note VARCHAR2(40)")
	spanning := p.connect()
	spanning.exec("BEGIN")
	spanning.fill("{t}", 1, 3)
	p.fill("{t}", 11, 13)
	p.awaitSource()
	p.stopSource()
	p.fill("{t}", 21, 23)
	spanning.fill("{t}", 4, 6)
	p.startSource()
	spanning.exec("COMMIT")
	p.fill("{t}", 31, 33)
}
