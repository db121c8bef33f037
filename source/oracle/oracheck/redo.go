package oracheck

import (
	"fmt"
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/report"
)

// wantedHours is how long archived logs should be kept, and so how long a source may be down.
const wantedHours = 24

// checkDatabase reports whether the database archives its redo.
func (c *checker) checkDatabase(s *oracle.Session) bool {
	row, err := s.One(`SELECT LOG_MODE, SUPPLEMENTAL_LOG_DATA_MIN, FORCE_LOGGING, DATABASE_ROLE, OPEN_MODE FROM V$DATABASE`)
	if c.failed("database", err) {
		return false
	}
	if row[3] != "PRIMARY" || row[4] != "READ WRITE" {
		c.Add(report.Failed, "database",
			fmt.Sprintf("it is a %s that is %s; REDOLINE_SOURCE should name a service that follows the open primary", row[3], row[4]))
	}
	switch {
	case row[0] == "ARCHIVELOG":
		c.Add(report.OK, "ARCHIVELOG", "on")
	case c.rds:
		c.Add(report.Failed, "ARCHIVELOG", "the database overwrites its redo; turn on automated backups: "+
			"aws rds modify-db-instance --db-instance-identifier NAME --backup-retention-period 1 --apply-immediately", c.keepLogs()...)
	default:
		c.Add(report.Failed, "ARCHIVELOG", "the database overwrites its redo; changing that takes a restart", c.archiveLog()...)
	}
	if row[1] == "NO" {
		c.Add(report.Failed, "minimal logging", "off, so the redo cannot be mined", c.minimalLogging())
	} else {
		c.Add(report.OK, "minimal logging", "on")
	}
	c.forced = row[2] == "YES"
	if c.forced {
		c.Add(report.OK, "FORCE LOGGING", "on")
	} else {
		c.Add(report.Warning, "FORCE LOGGING", "off, so an unlogged load costs a snapshot of every table in its tablespace",
			c.forceLogging())
	}
	return row[0] == "ARCHIVELOG"
}

func (s site) archiveLog() []report.Statement {
	all := []report.Statement{
		s.inRoot("-- This restarts the database."), s.inRoot("SHUTDOWN IMMEDIATE"), s.inRoot("STARTUP MOUNT"),
		s.inRoot("ALTER DATABASE ARCHIVELOG;"), s.inRoot("ALTER DATABASE OPEN;"),
	}
	if s.cdb {
		all = append(all, s.inRoot("ALTER PLUGGABLE DATABASE ALL OPEN;"))
	}
	return all
}

func (s site) minimalLogging() report.Statement {
	if s.rds {
		return s.inRoot("EXEC rdsadmin.rdsadmin_util.alter_supplemental_logging(p_action => 'ADD')")
	}
	return s.inRoot("ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;")
}

func (s site) forceLogging() report.Statement {
	if s.rds {
		return s.inRoot("EXEC rdsadmin.rdsadmin_util.force_logging(p_enable => true)")
	}
	return s.inRoot("ALTER DATABASE FORCE LOGGING;")
}

// keepLogs returns nothing outside RDS, where whatever deletes the logs is the DBA's own.
func (s site) keepLogs() []report.Statement {
	if !s.rds {
		return nil
	}
	return []report.Statement{
		s.inRoot("EXEC rdsadmin.rdsadmin_util.set_configuration('archivelog retention hours', '%d')", wantedHours), s.inRoot("COMMIT;"),
	}
}

// An archive is the unbroken run of logs that leads up to a thread's current one.
type archive struct {
	since  time.Time
	newest string // a file
	// whole is set if it begins with the thread's first log.
	whole bool
}

const timeMask = `'YYYY-MM-DD HH24:MI:SS'`

func (c *checker) checkLogs(mayMine bool) {
	const name = "archived logs"
	clock, err := c.root.One(`SELECT TO_CHAR(SYSDATE, ` + timeMask + `), RESETLOGS_CHANGE# FROM V$DATABASE`)
	if c.failed(name, err) {
		return
	}
	current, err := c.root.All(`SELECT THREAD#, SEQUENCE#, GROUP#, TO_CHAR(FIRST_TIME, ` + timeMask + `) ` +
		`FROM V$LOG WHERE STATUS = 'CURRENT' ORDER BY THREAD#`)
	if c.failed(name, err) {
		return
	}
	now, _ := time.Parse(time.DateTime, clock[0])
	shortest := archive{}
	var files []string
	for _, log := range current {
		a, err := c.readArchive(log, clock.Int(1))
		if c.failed(name, err) {
			return
		}
		if a.since.After(shortest.since) {
			shortest = a
		}
		members, err := c.root.All(`SELECT MEMBER FROM V$LOGFILE WHERE GROUP# = :1 AND STATUS IS NULL`, log.Int(2))
		if c.failed(name, err) {
			return
		}
		if a.newest != "" {
			files = append(files, a.newest)
		}
		if len(members) > 0 && !c.ArchiveOnly {
			files = append(files, members[0][0])
		}
	}
	c.judgeRetention(now.Sub(shortest.since), shortest.whole)
	if mayMine {
		c.tryMining(files)
	}
}

// readArchive takes a thread's current log.
func (c *checker) readArchive(current oracle.Row, resetlogs int64) (a archive, err error) {
	rows, err := c.root.All(`SELECT SEQUENCE#, TO_CHAR(FIRST_TIME, `+timeMask+`), NAME `+
		`FROM V$ARCHIVED_LOG WHERE THREAD# = :1 AND RESETLOGS_CHANGE# = :2 `+
		`AND STATUS = 'A' AND NAME IS NOT NULL AND STANDBY_DEST = 'NO' ORDER BY SEQUENCE#`, current.Int(0), resetlogs)
	if err != nil {
		return a, err
	}
	online, err := c.root.All(`SELECT SEQUENCE#, TO_CHAR(FIRST_TIME, `+timeMask+`) `+
		`FROM V$LOG WHERE THREAD# = :1 AND ARCHIVED = 'NO'`, current.Int(0))
	began := map[int64]string{current.Int(1): current[3]}
	for _, r := range online { // the archiver may be a little behind
		began[r.Int(0)] = r[1]
	}
	for _, r := range rows {
		began[r.Int(0)], a.newest = r[1], r[2]
	}
	first := current.Int(1)
	for began[first-1] != "" {
		first--
	}
	a.since, _ = time.Parse(time.DateTime, began[first])
	a.whole = first == 1
	return a, err
}

func (c *checker) judgeRetention(kept time.Duration, whole bool) {
	const name = "archived logs"
	reach := "they reach back " + report.Count(int(kept.Hours()), "hour")
	if kept < time.Hour {
		reach = "they reach back less than an hour"
	}
	if c.rds {
		setting, err := c.root.All(`SELECT VALUE FROM RDSADMIN.RDS_CONFIGURATION WHERE NAME = 'archivelog retention hours'`)
		if !denied(err) && c.failed(name, err) {
			return
		}
		if len(setting) > 0 {
			hours := int(setting[0].Int(0))
			if detail := "RDS keeps them for " + report.Count(hours, "hour"); hours < wantedHours {
				detail += fmt.Sprintf("; keep %d, so that a source can be down for a day", wantedHours)
				c.Add(report.Failed, name, detail, c.keepLogs()...)
			} else {
				c.Add(report.OK, name, detail)
			}
			return
		}
	}
	advice := fmt.Sprintf("keep %d hours, so that a source can be down for a day", wantedHours)
	if !c.rds {
		advice += " (in RMAN, delete only with COMPLETED BEFORE 'SYSDATE-1')"
	}
	switch {
	case kept >= wantedHours*time.Hour:
		c.Add(report.OK, name, reach)
	case whole && !c.rds:
		c.Add(report.OK, name, fmt.Sprintf("none has been deleted yet; keep them for %d hours", wantedHours))
	default:
		c.Add(report.Warning, name, reach+"; "+advice, c.keepLogs()...)
	}
}

// tryMining reads a row of each file, which only a real session shows to be possible.
func (c *checker) tryMining(files []string) {
	const name = "LogMiner"
	for _, file := range files {
		err := c.root.Exec(`BEGIN SYS.DBMS_LOGMNR.ADD_LOGFILE(LOGFILENAME => :1, OPTIONS => SYS.DBMS_LOGMNR.NEW); END;`, file)
		if err == nil {
			err = c.root.Exec(`BEGIN SYS.DBMS_LOGMNR.START_LOGMNR(OPTIONS => SYS.DBMS_LOGMNR.DICT_FROM_ONLINE_CATALOG); END;`)
		}
		if err == nil {
			_, err = c.root.All(`SELECT SCN FROM V$LOGMNR_CONTENTS WHERE ROWNUM = 1`)
		}
		if err != nil {
			c.failed(name, fmt.Errorf("mine %s: %w; every thread's logs must be readable from this instance", file, err))
			return
		}
	}
	if files == nil {
		c.Add(report.Warning, name, "no log has been archived yet, so none was tried")
	} else {
		c.Add(report.OK, name, "it has opened "+report.Count(len(files), "log"))
	}
}
