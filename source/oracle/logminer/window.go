package logminer

import (
	"errors"

	"github.com/redoline/redoline/internal/oracle"
)

// A window is one pass of LogMiner over a thread's next log, from the cursor to
// wherever that log ends. Taking logs one by one is the gap check: with the
// online catalog, LogMiner says nothing of a log missing between two others.
//
// A window has no upper SCN. Redo from a private strand enters the log late
// with its old SCNs, so a bound could let the cursor pass a record it held back.

var (
	errReused = errors.New("the online log was reused while it was read")
	errFull   = errors.New("the thread holds as many commits as it may")
)

// window reads one, and reports whether the thread has no more to give just now.
func (m *miner) window(s *oracle.Session, t *thread) (caughtUp bool, err error) {
	if len(t.held) > 0 {
		return false, nil
	}
	t.advance()
	if !t.open && (t.atEnd || t.next() > t.sequence) {
		t.atEnd, t.passed = true, m.now.scn
		return true, nil
	}
	t.atEnd = false
	caughtUp, err = m.readNextLog(s, t)
	if errors.Is(err, errFull) {
		return false, nil
	} else if err != nil {
		t.logs = nil
		return false, t.failures.judge(err, t.number, t.next())
	}
	t.failures = failures{}
	return caughtUp, nil
}

func (m *miner) readNextLog(s *oracle.Session, t *thread) (caughtUp bool, err error) {
	if m.ArchiveOnly && t.open && t.next() >= t.sequence {
		return true, nil
	}
	logs := t.logs
	if logs == nil || t.next() != t.sequence {
		logs, err = listLogs(s, m.now, t.number, t.next()-1, t.next())
		if err != nil {
			return false, err
		}
	}
	t.logs = nil
	log := logs[t.next()]
	if log != nil {
		t.passed = max(t.passed, min(log.firstSCN-1, m.now.scn))
	}
	// Oracle goes on switching a closed thread's logs, but they are empty.
	switch empty, gone := !t.open && t.passed >= t.checkpoint, len(log.files(false)) == 0; {
	case gone && empty:
		t.leaveLog()
		return false, nil
	case gone:
		return false, errNotListed
	case m.ArchiveOnly && log.archived == 0:
		if empty {
			t.passed = m.now.scn
		}
		return true, nil
	}
	return m.readLog(s, t, logs)
}

func (m *miner) readLog(s *oracle.Session, t *thread, logs redoLogs) (caughtUp bool, err error) {
	log, previous := logs[t.next()], logs[t.next()-1]
	file, online := log.choose(m.ArchiveOnly, t.failures.missing)
	files, firstLog := []string{file}, t.next()
	// The log that cannot be opened may be the previous one, which the last tries do without.
	if t.hasTailIn(firstLog-1) && len(previous.files(m.ArchiveOnly)) > 0 && t.failures.missing < maxMissing/2 {
		previousFile, _ := previous.choose(m.ArchiveOnly, t.failures.missing)
		files = []string{previousFile, file}
		firstLog--
	}
	m.windows++
	if err := m.added.start(s, files, logs[firstLog].firstSCN); err != nil {
		return false, err
	}
	pass := m.beginPass(t, firstLog)
	if err := pass.read(s); err != nil {
		return false, err
	}
	current := false
	if online {
		current, err = checkOnline(s, t.number, t.next())
		if err != nil {
			return false, err
		}
	}
	pass.end()

	switch {
	case !log.current:
		t.passed = max(t.passed, min(log.nextSCN-1, m.now.scn))
		t.leaveLog()
	case current:
		t.passed, t.logs, t.atEnd = max(t.passed, t.written), logs, true
		if !t.open {
			t.passed = m.now.scn
		}
	}
	return t.atEnd, nil
}
