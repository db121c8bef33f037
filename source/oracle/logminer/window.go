package logminer

import (
	"errors"
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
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

// A windowReader reads the windows of a merge's threads, in one session.
type windowReader struct {
	conn  *miningConn
	merge *merge
	// onCommit is called when a thread has got one more to hold.
	onCommit func() error
	// maxHeld is how many commits of one thread may wait for the others.
	maxHeld int

	// oldestOpen is an SCN before which, by GV$TRANSACTION, no transaction began that
	// was open after the last look, or has begun since. While it is 0, passes are whole.
	oldestOpen source.SCN
	// wholeOnly is set once narrow passes have missed a commit.
	wholeOnly bool

	added addedLogs
	// count is that of the session's windows.
	count int
	// mined is the database's time of the last record that was read.
	mined time.Time
}

// windowsPerSession recycles the mining session, whose memory on the server only grows.
const windowsPerSession = 2000

// recycle ends the session once it has read enough windows.
func (w *windowReader) recycle() {
	if w.count >= windowsPerSession {
		w.count = 0
		w.conn.Close()
	}
}

// read reads a thread's next window, and reports whether the thread has no more to give just now.
func (w *windowReader) read(s *oracle.Session, t *thread) (caughtUp bool, err error) {
	if len(t.held) > 0 {
		return false, nil
	}
	t.advance()
	if !t.open && (t.atEnd || t.next() > t.sequence) {
		t.atEnd = true
		t.passed = w.merge.now.scn
		return true, nil
	}
	t.atEnd = false
	if w.oldestOpen == 0 || w.wholeOnly || t.floors.haveExpired() {
		t.floors = floors{}
	}
	caughtUp, err = w.readNextLog(s, t)
	if errors.Is(err, errBeganTooLate) {
		return false, nil
	}
	if err != nil {
		t.floors = floors{}
	}
	if errors.Is(err, errFull) {
		return false, nil
	} else if err != nil {
		t.logs = nil
		return false, t.failures.judge(err, t.number, t.next())
	}
	t.failures = failures{}
	return caughtUp, nil
}

func (w *windowReader) readNextLog(s *oracle.Session, t *thread) (caughtUp bool, err error) {
	if w.conn.archiveOnly && t.open && t.next() >= t.sequence {
		return true, nil
	}
	logs := t.logs
	if logs == nil || t.next() != t.sequence {
		logs, err = listLogs(s, w.merge.now, t.number, t.next()-1, t.next())
		if err != nil {
			return false, err
		}
	}
	t.logs = nil
	log := logs[t.next()]
	if log != nil {
		t.passed = max(t.passed, min(log.firstSCN-1, w.merge.now.scn))
	}
	// Oracle goes on switching a closed thread's logs, but they are empty.
	switch empty, gone := !t.open && t.passed >= t.checkpoint, len(log.files(false)) == 0; {
	case gone && empty:
		t.leaveLog()
		return false, nil
	case gone:
		return false, errNotListed
	case w.conn.archiveOnly && log.archived == 0:
		if empty {
			t.passed = w.merge.now.scn
		}
		return true, nil
	}
	return w.readLog(s, t, logs)
}

func (w *windowReader) readLog(s *oracle.Session, t *thread, logs redoLogs) (caughtUp bool, err error) {
	log, previous := logs[t.next()], logs[t.next()-1]
	file, online := log.choose(w.conn.archiveOnly, t.failures.missing)
	files, firstLog := []string{file}, t.next()
	// The log that cannot be opened may be the previous one, which the last tries do without.
	if t.hasTailIn(firstLog-1) && len(previous.files(w.conn.archiveOnly)) > 0 && t.failures.missing < maxMissing/2 {
		previousFile, _ := previous.choose(w.conn.archiveOnly, t.failures.missing)
		files = []string{previousFile, file}
		firstLog--
	}
	w.count++
	from := t.startSCN(logs[firstLog], log)
	if err := w.added.start(s, files, logs[firstLog].firstSCN, from); err != nil {
		return false, err
	}
	pass := w.beginPass(t, firstLog, from > log.firstSCN)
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
		t.passed = max(t.passed, min(log.nextSCN-1, w.merge.now.scn))
		t.leaveLog()
	case current:
		t.passed = max(t.passed, t.written)
		t.floors.add(min(w.oldestOpen, t.passed+1))
		t.logs = logs
		t.atEnd = true
		if !t.open {
			t.passed = w.merge.now.scn
		}
	}
	return t.atEnd, nil
}
