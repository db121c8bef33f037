package logminer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
)

// A seeker finds the places in one incarnation's logs from which to read.
type seeker struct {
	conn *miningConn
	now  status
}

// threadsAt returns the beginning of the log that holds the oldest open transaction's SCN, in each thread.
func (sk seeker) threadsAt(scn source.SCN) (threads []threadPosition, err error) {
	for _, t := range sk.now.threads {
		logs, err := sk.conn.allLogs(sk.now, t.number)
		if err != nil {
			return nil, err
		}
		sequence, found := logs.holding(t, scn)
		if !found || logs[sequence] != nil && len(logs[sequence].copies) == 0 {
			return nil, errOpenTooLong(scn, t.number, sequence)
		}
		threads = append(threads, threadPosition{Thread: t.number, Restart: address{sequence: sequence}})
	}
	return threads, nil
}

func errOpenTooLong(since source.SCN, thread int64, sequence uint32) error {
	return fmt.Errorf("a transaction has been open since SCN %d, and redo log %d of thread %d is gone; "+
		"end that transaction, or restore the archived logs", since, sequence, thread)
}

// beforeLastLogs returns the SCN that precedes each open thread's last two logs up to an SCN.
func (sk seeker) beforeLastLogs(to source.SCN) (source.SCN, error) {
	first := to
	for _, t := range sk.now.threads {
		logs, err := sk.conn.allLogs(sk.now, t.number)
		if err != nil {
			return 0, err
		}
		sequence, _ := logs.holding(t, to)
		for _, l := range []*redoLog{logs[sequence], logs[sequence-1]} {
			if t.open && len(l.files(false)) > 0 {
				first = min(first, l.firstSCN)
			}
		}
	}
	return first - 1, nil
}

// Oracle does not remember which transactions were open at an SCN in the past.
// So we go through the logs backwards, reading only START and COMMIT rows,
// until every later commit has its beginning.

// reach returns the cursors from which the transactions that committed after an
// SCN are read whole. For 0 it also chooses that SCN, as low as the logs allow.
// The cursors are no later than the SCN open, if that is set, and than those of keep.
func (sk seeker) reach(after, open source.SCN, keep []threadPosition) (since source.SCN, threads []threadPosition, err error) {
	since = max(after, sk.now.Resetlogs-1)
	if after != 0 && after < since {
		return 0, nil, fmt.Errorf("SCN %d is from before the RESETLOGS at SCN %d; choose a later one", after, sk.now.Resetlogs)
	}
	open = cmp.Or(open, math.MaxInt64)
	var lack error
	for _, t := range sk.now.threads {
		w := walk{after: after, need: min(after+1, open), keep: lastSequence, headless: map[slot]source.SCN{}}
		for _, k := range keep {
			if k.Thread == t.number {
				w.keep = k.Restart.sequence
			}
		}
		if err := sk.walkBack(t, &w); err != nil {
			return 0, nil, err
		}
		switch {
		case w.first > w.keep:
			return 0, nil, errAgedOut(t.number, w.first-1, errLost)
		case w.floor > open:
			return 0, nil, errOpenTooLong(open, t.number, w.first-1)
		case w.floor-1 > since:
			since = w.floor - 1
			lack = fmt.Errorf("redo log %d of thread %d is missing", w.first-1, t.number)
		}
		for _, scn := range w.headless {
			if scn > since {
				since = scn
				lack = fmt.Errorf("the transaction that committed at SCN %d began in or before redo log %d of thread %d, "+
					"which is missing", scn, w.first-1, t.number)
			}
		}
		threads = append(threads, threadPosition{Thread: t.number, Restart: address{sequence: w.first}})
	}
	if after != 0 && lack != nil {
		return 0, nil, fmt.Errorf("the logs do not reach back to SCN %d: %w; restore it, or choose SCN %d or a later one",
			after, lack, since)
	}
	return since, threads, nil
}

// A walk goes back through one thread's logs.
type walk struct {
	// It looks for the beginnings of the commits after one SCN, and goes at least
	// as far as another, and as a sequence.
	after, need source.SCN
	keep        uint32

	// The logs from first on are all there, and hold all the redo from the SCN floor on.
	first uint32
	floor source.SCN
	// headless holds the SCN of each commit whose START is older still.
	headless map[slot]source.SCN
}

func (sk seeker) walkBack(t threadStatus, w *walk) error {
	logs, err := sk.conn.allLogs(sk.now, t.number)
	if err != nil {
		return err
	}
	w.first, w.floor = t.sequence+1, math.MaxInt64
	if last := logs[t.sequence]; !t.open && (last == nil || !last.current) {
		w.floor = t.checkpoint + 1
	}
	for w.first > 1 {
		log := logs[w.first-1]
		if log != nil && !log.current {
			w.floor = min(w.floor, log.nextSCN)
		}
		if log == nil || len(log.copies) == 0 || w.floor <= w.need && w.first <= w.keep && len(w.headless) == 0 {
			return nil
		}
		if !sk.conn.archiveOnly || log.archived > 0 {
			if err := sk.pairCommits(t.number, w); errors.Is(err, errLost) {
				return nil
			} else if err != nil {
				return err
			}
		}
		w.first--
		w.floor = min(w.floor, log.firstSCN)
	}
	w.floor, w.headless = 0, nil // nothing began before the first log
	return nil
}

// pairCommits reads the log before the walk's first. It goes by slot, which
// has one transaction at a time, since the rest of an XID may be unresolved.
func (sk seeker) pairCommits(thread int64, w *walk) error {
	// An empty transaction's COMMIT may have neither a thread nor a START.
	query := `SELECT OPERATION_CODE, SCN, RAWTOHEX(XID), SRC_CON_ID FROM V$LOGMNR_CONTENTS ` +
		`WHERE (OPERATION_CODE = 6 OR OPERATION_CODE = 7 AND THREAD# <> 0 AND SCN > :1)`
	args := []any{int64(w.after)}
	if sk.conn.db.PDB != "" {
		query += ` AND SRC_CON_ID = :2`
		args = append(args, sk.conn.db.ContainerID)
	}
	var begun map[slot]bool
	var headless map[slot]source.SCN
	err := sk.conn.skim(sk.now, thread, w.first-1, func(s *oracle.Session) error {
		begun, headless = map[slot]bool{}, map[slot]source.SCN{}
		return s.Query(query, args, func(row oracle.Row) error {
			r := record{op: operation(row.Int(0)), scn: source.SCN(row.Int(1)), xid: row[2], container: row.Int(3)}
			if key := slotOf(&r); r.op != opCommit {
				begun[key] = true
			} else if !begun[key] && !sk.now.abandons(r.scn) {
				headless[key] = r.scn
			}
			return nil
		})
	})
	if err == nil {
		maps.DeleteFunc(w.headless, func(key slot, _ source.SCN) bool { return begun[key] })
		maps.Copy(w.headless, headless)
	}
	return err
}
