package logminer

import (
	"errors"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// skim calls read with LogMiner started on one log, until that succeeds. If the
// log cannot be had, the error wraps errLost.
func (m *miner) skim(c *oradb.Conn, now status, thread int64, sequence uint32, read func(*oracle.Session) error) error {
	return m.skimRange(c, now, thread, sequence, sequence, read)
}

// skimRange is skim for one pass over consecutive logs. Each has its own count of failures.
func (m *miner) skimRange(c *oradb.Conn, now status, thread int64, first, last uint32, read func(*oracle.Session) error) error {
	failed := make([]failures, last-first+1)
	once := func(s *oracle.Session) error {
		logs, err := listLogs(s, now, thread, first, last)
		if err != nil {
			return err
		}
		var files []string
		var onlineLogs []uint32
		for i := range failed {
			sequence := first + uint32(i)
			if len(logs[sequence].files(m.ArchiveOnly)) == 0 {
				return addError{errNotListed, i}
			}
			file, online := logs[sequence].choose(m.ArchiveOnly, failed[i].missing)
			files = append(files, file)
			if online {
				onlineLogs = append(onlineLogs, sequence)
			}
		}
		if err := new(addedLogs).start(s, files, logs[first].firstSCN); err != nil {
			return err
		}
		err = read(s)
		if err == nil && len(onlineLogs) > 0 {
			_, err = checkOnline(s, thread, onlineLogs[0]) // the oldest is reused first
		}
		return err
	}
	return c.Do("looking through the redo", func(s *oracle.Session) error {
		err := once(s)
		culprit, _ := errors.AsType[addError](err) // or else the first log
		return failed[culprit.file].judge(err, thread, first+uint32(culprit.file))
	})
}
