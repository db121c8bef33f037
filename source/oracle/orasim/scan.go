package orasim

import (
	"io"
	"slices"
	"unicode/utf8"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// A contentScan reads the added logs. It writes SQL_REDO only
// for the records that a query keeps, and skips the others without the lock.
type contentScan struct {
	session *session
	files   []logFile
	next    int  // a record of files[0]
	reached bool // set from the first record at or above STARTSCN on
	end     int64
	keep    func(query.Row) bool
	row     content
	order   sequencer
	due     []*record // to be shown before the next record is looked at

	reuse, dropInChain, dropInArray, endInChain, fail fuse
}

// A fuse counts down the chances that a fault lets pass before it strikes.
// The zero fuse never does. Each query lights few, so a reader gets through.
type fuse int

func (d dice) light(enabled bool, oneIn, within int) fuse {
	if !enabled || !d.oneIn(oneIn) {
		return 0
	}
	return fuse(1 + d.IntN(within))
}

func (f *fuse) blows(count *int) bool {
	*f--
	if *f != 0 {
		return false
	}
	*count++
	return true
}

func (s *session) contents() (query.View, error) {
	db, m := s.db, s.mining
	if !m.started || s.inPDB() {
		return query.View{}, refuse(1306, "dbms_logmnr.start_logmnr() must be invoked before selecting from v$logmnr_contents")
	}
	l := &lens{
		nls: s.nls, dbZone: db.dbZone, online: map[*table]*definition{}, startSCN: m.start,
		noDelimiter:     slices.Contains(m.options, "NO_SQL_DELIMITER"),
		noRowID:         slices.Contains(m.options, "NO_ROWID_IN_STMT"),
		splitCharacters: db.faults.SplitCharacters,
	}
	for _, c := range db.catalogs {
		for _, t := range c.tables {
			l.online[t] = t.def
		}
	}
	scan := &contentScan{
		session: s, files: slices.Clone(m.files), end: m.end, row: content{lens: l},
		reuse:       db.sessionDice.light(db.faults.ReusedLogs, 6, 20),
		dropInChain: db.sessionDice.light(db.faults.DropsInChain, 5, 3),
		dropInArray: db.sessionDice.light(db.faults.DropsInArray, 5, 4),
		endInChain:  db.sessionDice.light(db.faults.ShortResults, 10, 3),
		fail:        db.sessionDice.light(db.faults.ServerErrors, 30, 40),
	}
	s.fetchFuse = db.sessionDice.light(db.faults.DropsInFetch, 6, 60)
	return query.View{
		Columns: contentColumns,
		Costly:  []string{"SQL_REDO", "CSF"},
		Open: func(keep func(query.Row) bool) query.Scan {
			scan.keep = keep
			return scan.read
		},
	}, nil
}

func (c *contentScan) read() (query.Row, error) {
	row := &c.row
	continued := row.rest != ""
	if !continued {
		if err := c.seek(); err != nil {
			return nil, err
		}
		row.rest = row.lens.sqlRedo(row.record, row.naming)
	}
	row.fragment, row.rest = row.lens.cut(row.rest)
	return row, c.serve(continued)
}

// seek moves to the next record that the query may want.
func (c *contentScan) seek() error {
	row := &c.row
	for {
		for len(c.due) == 0 {
			if err := c.advance(); err != nil {
				return err
			}
		}
		row.record = c.due[0]
		c.due = slices.Delete(c.due, 0, 1)
		row.naming = row.lens.resolve(row.record)
		if c.keep(row) {
			return nil
		}
	}
}

// advance takes in the next record of the logs, or goes on to the next log.
func (c *contentScan) advance() error {
	if len(c.files) == 0 {
		return io.EOF
	}
	if records := c.files[0].records; c.next < len(records) {
		r := records[c.next]
		c.next++
		c.reached = c.reached || r.scn >= c.row.lens.startSCN
		c.session.db.traffic.scan(r, c.reached)
		if r.scn >= c.row.lens.startSCN && r.scn <= c.end {
			c.due = c.order.next(c.due, r)
		}
		return nil
	}
	db := c.session.db
	db.mu.Lock()
	defer db.mu.Unlock()
	if err := db.checkIntact(c.files[0]); err != nil {
		return err
	}
	c.files = c.files[1:]
	c.next = 0
	return nil
}

// serve lets faults strike before the row goes out, and counts it if it does.
func (c *contentScan) serve(continued bool) error {
	db, row, file := c.session.db, &c.row, c.files[0]
	db.mu.Lock()
	defer db.mu.Unlock()
	if t := db.threads[file.log.thread-1]; file.online && t.open && !t.stalled && c.reuse.blows(&db.fired.ReusedLogs) {
		for db.checkIntact(file) == nil {
			db.switchLog(t)
		}
	}
	if err := db.checkIntact(file); err != nil {
		return err
	}
	if continued && c.dropInChain.blows(&db.fired.DropsInChain) ||
		!continued && row.inArray && c.dropInArray.blows(&db.fired.DropsInArray) {
		return c.session.drop()
	}
	if continued && c.endInChain.blows(&db.fired.ShortResults) {
		return io.EOF
	}
	if c.fail.blows(new(int)) {
		if err := db.serverError(1); err != nil {
			return err
		}
	}
	db.fired.count(row)
	return nil
}

func (n *Counts) count(row *content) {
	n.RawRows += when(row.naming.raw, 1, 0)
	n.BinnedRows += when(row.naming.state == binned, 1, 0)
	n.PurgedRows += when(row.naming.state == purged, 1, 0)
	if row.rest != "" {
		n.Continuations++
		n.SplitCharacters += when(utf8.RuneStart(row.rest[0]), 0, 1)
	}
}

// checkIntact fails once an online file holds another log than was added.
func (db *DB) checkIntact(file logFile) error {
	if file.online && *db.threads[file.log.thread-1].group(file.log.sequence) != file.log {
		return refuse(310, "archived log contains sequence %d; sequence %d required",
			file.log.sequence+onlineGroups, file.log.sequence)
	}
	return nil
}
