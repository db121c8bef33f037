package logminer

import (
	"encoding/json"
	"math"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
)

// A position of format 1 names each thread's last published commit by its
// address, and stands for the commits that LogMiner shows up to that one.

const liveReaderV1 = "logminer"

type threadPositionV1 struct {
	Thread    int64   `json:"thread"`
	Restart   address `json:"restart"`
	Committed address `json:"committed"`
	// Commits is its rank among the commits at that address, or MaxInt32 for all of them.
	Commits int `json:"commits"`
}

// migrate restates a position of format 1.
func (sk seeker) migrate(text json.RawMessage) (livePosition, error) {
	var old struct {
		livePosition
		Threads []threadPositionV1 `json:"threads"`
		Rewind  *struct {
			To    source.SCN         `json:"to"`
			Marks []threadPositionV1 `json:"marks"`
		} `json:"rewind"`
	}
	err := json.Unmarshal(text, &old)
	p := old.livePosition
	p.Reader = liveReader
	if err == nil {
		p.Threads, err = sk.migrateThreads(old.Threads)
	}
	if err == nil && old.Rewind != nil {
		p.Rewind = &rewinding{To: old.Rewind.To}
		p.Rewind.Marks, err = sk.migrateThreads(old.Rewind.Marks)
	}
	return p, err
}

func (sk seeker) migrateThreads(old []threadPositionV1) ([]threadPosition, error) {
	threads := make([]threadPosition, len(old))
	for i, t := range old {
		// It was a cursor in mid-pass, so rows of open transactions may lie below it.
		threads[i] = threadPosition{Thread: t.Thread, Restart: address{sequence: t.Restart.sequence}}
		threads[i].Through = t.Restart.max(t.Committed)
		if t.Commits == math.MaxInt32 || t.Committed.sequence < t.Restart.sequence {
			continue
		}
		err := sk.conn.skim(sk.now, t.Thread, t.Committed.sequence, func(s *oracle.Session) (err error) {
			threads[i].published, err = sk.commitsUpTo(s, t)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return threads, nil
}

// commitsUpTo reads the log of a thread's last published commit.
func (sk seeker) commitsUpTo(s *oracle.Session, t threadPositionV1) (published, error) {
	query, args := `SELECT RS_ID, SCN, RAWTOHEX(XID) FROM V$LOGMNR_CONTENTS WHERE OPERATION_CODE = 7`, []any(nil)
	if sk.conn.db.PDB != "" {
		query += ` AND SRC_CON_ID = :1`
		args = []any{sk.conn.db.ContainerID}
	}
	done := published{Through: address{sequence: t.Committed.sequence}}
	rank := 0
	err := s.Query(query, args, func(row oracle.Row) error {
		at, err := parseAddress(row[0])
		if err != nil || rank == t.Commits || t.Committed.before(at) {
			return err
		}
		if at == t.Committed {
			rank++
		}
		if r := (record{at: at, scn: source.SCN(row.Int(1)), xid: row[2]}); !r.lacksXID() {
			done.add(&r)
		}
		return nil
	})
	return done, err
}
