package logminer

import (
	"errors"

	"github.com/redoline/redoline/internal/oracle"
)

// skim calls read with LogMiner started on one log, until that succeeds. If the
// log cannot be had, the error wraps errLost.
func (c *miningConn) skim(now status, thread int64, sequence uint32, read func(*oracle.Session) error) error {
	return c.skimRange(now, thread, sequence, sequence, read)
}

// skimRange is skim for one pass over consecutive logs. Each has its own count of failures.
func (c *miningConn) skimRange(now status, thread int64, first, last uint32, read func(*oracle.Session) error) error {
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
			if len(logs[sequence].files(c.archiveOnly)) == 0 {
				return addError{errNotListed, i}
			}
			file, online := logs[sequence].choose(c.archiveOnly, failed[i].missing)
			files = append(files, file)
			if online {
				onlineLogs = append(onlineLogs, sequence)
			}
		}
		from := logs[first].firstSCN
		if err := new(addedLogs).start(s, files, from, from); err != nil {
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
