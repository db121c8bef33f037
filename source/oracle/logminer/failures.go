package logminer

import (
	"errors"
	"fmt"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
)

// Most errors are cured by a new session and a new listing, so they are tried
// again without end: outages, a reused log (ORA-00310, 01368), exhausted memory
// (04030, 04036), internal faults (00600, 00604, 01001), a closed PDB (16331) and a lost
// LogMiner session (01306). Those here may never pass. Tries come at doubling intervals.
const (
	maxMissing = 7  // a second or two, and each of the log's copies
	maxRefused = 13 // about a minute
)

var (
	errNotListed = errors.New("the database lists no such log")
	errLost      = errors.New("is missing")
)

// failures counts those of one log since it was last read.
type failures struct{ missing, refused int }

// judge returns the error of an attempt on a log, marked as permanent if it is time to give up.
func (f *failures) judge(err error, thread int64, sequence uint32) error {
	if err == nil || retry.IsPermanent(err) {
		return err
	}
	var remedy string
	switch code := oracle.Code(err); {
	case errors.Is(err, errNotListed), code == 308, code == 1284, code == 1285, code == 1291, code == 1292:
		f.missing++
		if f.missing >= maxMissing {
			return retry.Permanent(errAgedOut(thread, sequence, fmt.Errorf("%w (%w)", errLost, err)))
		}
		return err
	case code == 1327, code == 1333, code == 1371:
		remedy = "start again when no other session builds or locks LogMiner's dictionary"
	case code == 1343:
		remedy = "the log is corrupt, so restore it from a backup"
	case code == 1281, code == 1289: // a race with a log switch can cause these once
		remedy = "please report this"
	case code == 16331:
		return fmt.Errorf("%w; LogMiner needs each pluggable database that wrote to this log, even one that is not captured, "+
			"so open it with ALTER PLUGGABLE DATABASE … OPEN, and mining goes on by itself", err)
	default:
		return err
	}
	f.refused++
	if f.refused >= maxRefused {
		return retry.Permanent(fmt.Errorf("mine redo log %d of thread %d: %w; %s", sequence, thread, err, remedy))
	}
	return err
}

// startOver is the way on when the position is of no more use.
const startOver = "run `redoline bookmark set latest` and take a snapshot of every table"

// errAgedOut takes a cause that wraps errLost.
func errAgedOut(thread int64, sequence uint32, cause error) error {
	return fmt.Errorf("redo log %d of thread %d %w; restore it (RMAN: RESTORE ARCHIVELOG SEQUENCE %d THREAD %d), or %s",
		sequence, thread, cause, sequence, thread, startOver)
}
