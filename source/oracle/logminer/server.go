package logminer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/oradb"
)

const timeMask = `'YYYY-MM-DD HH24:MI:SS'`

// A status is the state of one incarnation at one moment.
type status struct {
	identity
	// successor is set if the incarnation is over. Its threads are all closed then.
	successor *identity
	// scn was read before the threads, so one that they lack has no commit up to it.
	scn     source.SCN
	threads []threadStatus
	// zone is the host's, in which LogMiner gives times.
	zone *time.Location
}

type threadStatus struct {
	number   int64
	open     bool
	sequence uint32 // of its newest log
	// checkpoint is where a closed thread's redo ends.
	checkpoint source.SCN
	// written is an SCN up to which all its commits are in its logs.
	written source.SCN
}

func (now *status) thread(number int64) *threadStatus {
	if i := slices.IndexFunc(now.threads, func(t threadStatus) bool { return t.number == number }); i >= 0 {
		return &now.threads[i]
	}
	return nil
}

func (now *status) openThreads() (count int) {
	for _, t := range now.threads {
		if t.open {
			count++
		}
	}
	return count
}

// readStatus returns that of an incarnation, or for a zero one of the present.
// It also checks that the database can still be mined.
func readStatus(s *oracle.Session, srv oradb.Database, of identity) (status, error) {
	row, err := s.One(`SELECT DBID, RESETLOGS_CHANGE#, TO_CHAR(RESETLOGS_TIME, ` + timeMask + `), LOG_MODE, SUPPLEMENTAL_LOG_DATA_MIN, ` +
		`TO_CHAR(SYSTIMESTAMP, 'TZH:TZM'), CURRENT_SCN, DATABASE_ROLE, OPEN_MODE FROM V$DATABASE`)
	if err != nil {
		return status{}, err
	}
	now := status{identity: identity{row.Int(0), source.SCN(row.Int(1)), row[2], srv.PDB}, scn: source.SCN(row.Int(6))}
	now.zone, err = oradb.ParseZone(row[5])
	switch {
	case err != nil:
	case of != identity{} && (of.DBID != now.DBID || of.PDB != now.PDB):
		err = fmt.Errorf("the checkpoint belongs to %s, but the source is %s; point REDOLINE_SOURCE at the former, or %s",
			of, now.identity, startOver)
	case row[7] != "PRIMARY" || row[8] != "READ WRITE":
		return status{}, fmt.Errorf("the database is a %s that is %s; "+
			"REDOLINE_SOURCE should name a service that follows the open primary", row[7], row[8])
	case row[3] != "ARCHIVELOG":
		err = errors.New("the database overwrites its redo; restart it mounted and run ALTER DATABASE ARCHIVELOG")
	case row[4] == "NO":
		err = errors.New("the database's redo lacks what LogMiner needs; run ALTER DATABASE ADD SUPPLEMENTAL LOG DATA")
	case of != identity{} && of != now.identity:
		return now.ancestor(s, of)
	default:
		return now, now.readThreads(s)
	}
	return status{}, retry.Permanent(err)
}

// readThreads leaves out a private thread, unless an instance has opened it.
func (now *status) readThreads(s *oracle.Session) error {
	rows, err := s.All(`SELECT THREAD#, STATUS, SEQUENCE#, CHECKPOINT_CHANGE#, LAST_REDO_SCN FROM V$THREAD ` +
		`WHERE ENABLED <> 'PRIVATE' OR STATUS = 'OPEN' ORDER BY THREAD#`)
	for _, r := range rows {
		t := threadStatus{number: r.Int(0), open: r[1] == "OPEN", sequence: uint32(r.Int(2)), checkpoint: source.SCN(r.Int(3))}
		t.written = t.checkpoint
		if t.open {
			t.written = min(source.SCN(r.Int(4))-1, now.scn)
		}
		now.threads = append(now.threads, t)
	}
	return err
}

// addFormer returns work that adds a thread of which only archived logs are left.
func (now *status) addFormer(number int64) func(*oracle.Session) error {
	return func(s *oracle.Session) error {
		logs, err := listLogs(s, *now, number, 1, lastSequence)
		if err != nil {
			return err
		}
		t := threadStatus{number: number}
		for sequence, l := range logs {
			if sequence > t.sequence && !now.abandons(l.firstSCN) {
				t.sequence, t.checkpoint = sequence, l.nextSCN-1
				if l.current {
					t.checkpoint = now.scn
				}
			}
		}
		now.threads = append(now.threads, t)
		return nil
	}
}
