package logminer

import (
	"fmt"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source"
)

// A failover or a point-in-time recovery ends with RESETLOGS: the database
// gives up its redo from some SCN on, and starts every thread at sequence 1.
// If nothing from there on was published, we read the old incarnation's logs
// up to that branch, and then the new one's.

// An identity is one incarnation of one database. Redo addresses mean nothing in another.
type identity struct {
	DBID          int64      `json:"dbid"`
	Resetlogs     source.SCN `json:"resetlogs"`
	ResetlogsTime string     `json:"resetlogs_time"`
	PDB           string     `json:"pdb,omitempty"`
}

func (i identity) String() string {
	text := fmt.Sprintf("DBID %d, RESETLOGS at SCN %d", i.DBID, i.Resetlogs)
	if i.PDB != "" {
		text += ", PDB " + i.PDB
	}
	return text
}

// branchSlack is how many SCNs RESETLOGS itself may use up after the last redo.
const branchSlack = 8

// abandons reports whether the redo of an SCN is no part of the database's history.
func (now *status) abandons(scn source.SCN) bool {
	return now.successor != nil && scn >= now.successor.Resetlogs
}

// ancestor returns the status of an earlier incarnation.
func (now *status) ancestor(s *oracle.Session, of identity) (status, error) {
	children, err := s.All(`SELECT RESETLOGS_CHANGE#, TO_CHAR(RESETLOGS_TIME, `+timeMask+`), `+
		`TO_CHAR(PRIOR_RESETLOGS_TIME, `+timeMask+`) `+
		`FROM V$DATABASE_INCARNATION WHERE STATUS <> 'ORPHAN' AND PRIOR_RESETLOGS_CHANGE# = :1`, int64(of.Resetlogs))
	if err != nil {
		return status{}, err
	}
	old := status{identity: of, zone: now.zone}
	for _, r := range children {
		if r[2] == of.ResetlogsTime {
			old.successor = &identity{of.DBID, source.SCN(r.Int(0)), r[1], of.PDB}
			old.scn = old.successor.Resetlogs - 1
		}
	}
	if old.successor == nil {
		return status{}, retry.Permanent(fmt.Errorf("the checkpoint belongs to %s, from which the source, %s, does not descend; %s",
			of, now.identity, startOver))
	}
	threads, err := s.All(`SELECT THREAD# FROM V$ARCHIVED_LOG WHERE RESETLOGS_CHANGE# = :1 ORDER BY THREAD#`, int64(of.Resetlogs))
	for _, r := range threads {
		if err == nil && old.thread(r.Int(0)) == nil {
			err = old.addFormer(r.Int(0))(s)
		}
	}
	return old, err
}

// checkBranch fails unless the position lies before the end of its incarnation, and logs lead there.
func (m *merge) checkBranch(now status) error {
	branch := now.successor.Resetlogs
	if reached := max(m.base.Since, m.base.Highest); reached >= branch {
		return retry.Permanent(fmt.Errorf("the checkpoint belongs to %s and has reached SCN %d, "+
			"but the database has given up its redo from SCN %d on, "+
			"so the topics hold changes that it has lost; %s", now.identity, reached, branch, startOver))
	}
	var end source.SCN
	for _, t := range now.threads {
		end = max(end, t.checkpoint)
	}
	if end+branchSlack < branch {
		return retry.Permanent(fmt.Errorf("the database lists no archived logs of %s from SCN %d up to the RESETLOGS at SCN %d; "+
			"restore them (RMAN: CATALOG ARCHIVELOG), or %s", now.identity, max(end+1, now.Resetlogs), branch, startOver))
	}
	return nil
}

// enter moves on to the next incarnation. The transactions still open were rolled back by its recovery.
func (m *merge) enter(next identity) {
	m.log.Info("following the database into its next incarnation", "resetlogs", next.Resetlogs)
	p := m.position()
	p.identity = next
	p.Threads = nil
	m.load(p)
	m.now = status{identity: next, zone: m.now.zone}
}
