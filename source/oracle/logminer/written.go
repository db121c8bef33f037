package logminer

import (
	"slices"
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
)

// CURRENT_SCN runs ahead of what LGWR has written, so a log that is read to its
// end is complete only below the thread's LAST_REDO_SCN. That may stand still
// on an idle instance. But LGWR writes what it has every three seconds, so an
// older reading of the clock is safe too, unless a session waits for the log.

// settleTime is the age at which a reading is safe.
const settleTime = 4 * time.Second

// A writerWatch remembers recent readings of the clock, oldest first.
type writerWatch struct{ readings []reading }

type reading struct {
	scn source.SCN
	at  time.Time
}

// settle raises the written SCN of the idle threads.
func (w *writerWatch) settle(s *oracle.Session, now *status) error {
	if now.successor != nil {
		w.readings = nil
		return nil
	}
	w.readings = append(w.readings, reading{now.scn, time.Now()})
	for len(w.readings) > 1 && time.Since(w.readings[1].at) >= settleTime {
		w.readings = w.readings[1:]
	}
	old := w.readings[0]
	behind := func(t threadStatus) bool { return t.open && t.written < old.scn }
	if time.Since(old.at) < settleTime || !slices.ContainsFunc(now.threads, behind) {
		return nil
	}
	instances, err := s.All(`SELECT INST_ID, THREAD# FROM GV$INSTANCE`)
	if err != nil {
		return err
	}
	stalled, err := s.All(`SELECT INST_ID FROM GV$SESSION WHERE STATE = 'WAITING' AND ` +
		`(EVENT IN ('log file sync', 'log file parallel write', 'log buffer space') OR EVENT LIKE 'log file switch%')`)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		t := now.thread(instance.Int(1))
		if t != nil && behind(*t) && !slices.ContainsFunc(stalled, func(r oracle.Row) bool { return r[0] == instance[0] }) {
			t.written = min(old.scn, now.scn)
		}
	}
	return nil
}

// awaitWritten waits until every commit so far is in a log, but no longer than its patience unless that is 0.
func (c *miningConn) awaitWritten(patience time.Duration) (now status, written bool, err error) {
	var writers writerWatch
	var first source.SCN
	for began := time.Now(); patience == 0 || time.Since(began) < patience; {
		err := c.Do("looking at the database", func(s *oracle.Session) (err error) {
			now, err = readStatus(s, *c.db, identity{})
			if err != nil {
				return err
			}
			return writers.settle(s, &now)
		})
		if err != nil {
			return now, false, err
		}
		if first == 0 {
			first = now.scn
		} else if !slices.ContainsFunc(now.threads, func(t threadStatus) bool { return t.open && t.written < first }) {
			return now, true, nil
		} else if err := c.pause(); err != nil {
			return now, false, err
		}
	}
	return now, false, nil
}
