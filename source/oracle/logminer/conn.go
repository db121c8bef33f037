package logminer

import (
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// A miningConn is a connection that can run LogMiner, and look at the logs. It keeps no place in them.
type miningConn struct {
	*oradb.Conn
	db *oradb.Database
	// owners are those whose rows are selected, or none for all.
	owners      []string
	archiveOnly bool
	poll        time.Duration
}

// another returns a second connection, for work while the first is in mid-query. The caller closes it.
func (c *miningConn) another() *miningConn {
	other := *c
	other.Conn = &oradb.Conn{Ctx: c.Ctx, Connector: c.Connector, Log: c.Log, Container: c.db.Root}
	return &other
}

func (c *miningConn) pause() error { return retry.Sleep(c.Ctx, c.poll) }

// status returns that of an incarnation, or for a zero one of the present.
func (c *miningConn) status(of identity) (now status, err error) {
	err = c.Do("looking at the database", func(s *oracle.Session) (err error) {
		now, err = readStatus(s, *c.db, of)
		return err
	})
	return now, err
}

func (c *miningConn) allLogs(now status, thread int64) (logs redoLogs, err error) {
	err = c.Do("listing the redo logs", func(s *oracle.Session) (err error) {
		logs, err = listLogs(s, now, thread, 1, lastSequence)
		return err
	})
	return logs, err
}

// awaitArchived waits for the logs that are current in a status.
func (c *miningConn) awaitArchived(now status) error {
	for _, t := range now.threads {
		for told := false; t.open; told = true {
			var logs redoLogs
			err := c.Do("listing the redo logs", func(s *oracle.Session) (err error) {
				logs, err = listLogs(s, now, t.number, 1, t.sequence)
				return err
			})
			if err != nil {
				return err
			}
			if !logs.awaitArchiver() {
				break
			}
			if !told {
				c.Log.Info("waiting for the current log to be archived; ALTER SYSTEM ARCHIVE LOG CURRENT does that",
					"thread", t.number, "sequence", t.sequence)
			}
			if err := c.pause(); err != nil {
				return err
			}
		}
	}
	return nil
}
