package logminer

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
)

// A redoLog is one sequence of a thread. It holds the SCNs from firstSCN up to, but not, nextSCN.
type redoLog struct {
	firstSCN, nextSCN source.SCN
	began             time.Time
	// current is set while the database still writes to it.
	current bool
	// copies are the files that hold it, if any still does. Archived ones come
	// first, since the database reuses the others.
	copies   []string
	archived int
}

// redoLogs are logs of one thread, by sequence.
type redoLogs map[uint32]*redoLog

const lastSequence = math.MaxUint32

// files returns the copies that may be read. A nil log has none.
func (l *redoLog) files(archiveOnly bool) []string {
	switch {
	case l == nil:
		return nil
	case archiveOnly:
		return l.copies[:l.archived]
	}
	return l.copies
}

// choose takes the copies in turn.
func (l *redoLog) choose(archiveOnly bool, attempt int) (file string, online bool) {
	i := attempt % len(l.files(archiveOnly))
	return l.copies[i], i >= l.archived
}

// listLogs returns the logs of a range of sequences that the database has or remembers.
// It reads the online ones first: a log that leaves those is archived by then.
func listLogs(s *oracle.Session, now status, thread int64, from, to uint32) (_ redoLogs, err error) {
	const columns = `SELECT SEQUENCE#, FIRST_CHANGE#, NEXT_CHANGE#, TO_CHAR(FIRST_TIME, ` + timeMask + `), STATUS, `
	const inRange = ` WHERE THREAD# = :1 AND SEQUENCE# >= :2 AND SEQUENCE# <= :3`
	args := []any{thread, int64(from), int64(to)}
	var groups, members []oracle.Row
	if now.successor == nil {
		groups, err = s.All(columns+`GROUP# FROM V$LOG`+inRange+` AND STATUS <> 'UNUSED' AND FIRST_CHANGE# >= :4`,
			append(args, int64(now.Resetlogs))...)
	}
	if len(groups) > 0 {
		members, err = s.All(`SELECT GROUP#, MEMBER FROM V$LOGFILE WHERE STATUS IS NULL OR STATUS = 'STALE' ORDER BY MEMBER`)
	}
	if err != nil {
		return nil, err
	}
	archives, err := s.All(columns+`NAME, TO_CHAR(RESETLOGS_TIME, `+timeMask+`) FROM V$ARCHIVED_LOG`+inRange+
		` AND RESETLOGS_CHANGE# = :4 AND ARCHIVED = 'YES' AND STANDBY_DEST = 'NO' ORDER BY DEST_ID`, append(args, int64(now.Resetlogs))...)
	if err != nil {
		return nil, err
	}

	logs, times := redoLogs{}, timeReader{zone: now.zone}
	logOf := func(r oracle.Row) *redoLog {
		sequence := uint32(r.Int(0))
		if logs[sequence] == nil {
			logs[sequence] = &redoLog{
				firstSCN: source.SCN(r.Int(1)), nextSCN: source.SCN(r.Int(2)),
				began: times.read(r[3]), current: r[4] == "CURRENT",
			}
		}
		return logs[sequence]
	}
	for _, r := range archives {
		if r[6] != now.ResetlogsTime {
			continue
		}
		if l := logOf(r); r[4] == "A" && r[5] != "" {
			l.copies = append(l.copies, r[5])
			l.archived++
		}
	}
	for _, group := range groups {
		for _, member := range members {
			if member[0] == group[5] {
				l := logOf(group)
				l.copies = append(l.copies, member[1])
			}
		}
	}
	return logs, nil
}

// checkOnline fails if an online log has been reused.
func checkOnline(s *oracle.Session, thread int64, sequence uint32) (current bool, err error) {
	rows, err := s.All(`SELECT STATUS FROM V$LOG WHERE THREAD# = :1 AND SEQUENCE# = :2`, thread, int64(sequence))
	if err == nil && len(rows) == 0 {
		err = errReused
	}
	return err == nil && rows[0][0] == "CURRENT", err
}

// holding returns the first of all a thread's logs that has redo from an SCN
// on. If that is not found, the sequence is of a log that the database has forgotten.
func (logs redoLogs) holding(t threadStatus, scn source.SCN) (sequence uint32, found bool) {
	if last := logs[t.sequence]; !t.open && (t.sequence == 0 || t.checkpoint < scn && (last == nil || !last.current)) {
		return t.sequence + 1, true
	}
	for _, sequence := range slices.Sorted(maps.Keys(logs)) {
		switch l := logs[sequence]; {
		case !l.current && l.nextSCN <= scn:
		case l.firstSCN <= scn || sequence == 1 || logs[sequence-1] != nil:
			return sequence, true
		default:
			return sequence - 1, false
		}
	}
	if logs[t.sequence] != nil {
		return t.sequence + 1, true
	}
	return max(t.sequence, 1), false
}

// awaitArchiver reports whether the newest logs are still only online.
func (logs redoLogs) awaitArchiver() bool {
	for _, l := range logs {
		if l.archived == 0 && len(l.copies) > 0 {
			return true
		}
	}
	return false
}
