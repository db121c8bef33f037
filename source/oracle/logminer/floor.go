package logminer

import (
	"errors"
	"time"

	"github.com/redoline/redoline/source"
)

// A whole pass begins with its log, however little of that is new. A narrow pass
// begins at a floor: an SCN that all redo still to come is expected to reach.
// That is a guess, since redo can enter the log late with its old SCNs. So:
//
//   - A narrow pass begins before the START of every transaction in the buffer.
//   - It is cut if it meets another transaction without its START. The next one
//     begins at an earlier floor, or is whole.
//   - What narrow passes have read is unchecked until a whole pass has counted it
//     again, when the log is full or the floors have expired. See tally.

var errBeganTooLate = errors.New("a pass began after the start of a transaction")

// maxFloors is how many of a thread's floors are remembered.
const maxFloors = 32

// floorsLifetime is the longest time from one whole pass to the next, and so how long a missed commit goes unnoticed.
const floorsLifetime = 10 * time.Second

// floors are those that a thread's last passes have left, oldest first.
type floors struct {
	scns []source.SCN
	// retreats counts the passes that have been cut since the last one was added.
	retreats int
	// since is when the first was added, which a whole pass has left.
	since time.Time
}

func (f *floors) haveExpired() bool { return time.Since(f.since) >= floorsLifetime }

// last returns 0 if there is none.
func (f *floors) last() source.SCN {
	if len(f.scns) == 0 {
		return 0
	}
	return f.scns[len(f.scns)-1]
}

func (f *floors) add(scn source.SCN) {
	f.retreats = 0
	if len(f.scns) == 0 {
		f.since = time.Now()
	}
	if scn != f.last() {
		f.scns = append(f.scns, scn)
	}
	if len(f.scns) > maxFloors {
		f.scns = f.scns[1:]
	}
}

// retreat gives up the last floors, four times as many each time.
func (f *floors) retreat() {
	count := 2 << (2 * f.retreats)
	f.scns = f.scns[:max(len(f.scns)-count, 0)]
	f.retreats++
}

// startSCN returns where the next pass over a log begins. first is that log, or the one before if the pass has both.
func (t *thread) startSCN(first, log *redoLog) source.SCN {
	start := log.firstSCN
	if log.current && t.open {
		start = max(start, t.floors.last())
	}
	for tx := range t.buffer.all() {
		switch {
		case tx.isNew: // the pass drops it
		case tx.hasStart:
			start = min(start, tx.origin.scn)
		default:
			return first.firstSCN
		}
	}
	return max(start, first.firstSCN)
}

// hasTransactionWithoutStart reports whether the START of an open transaction has not been read.
func (t *thread) hasTransactionWithoutStart() bool {
	for tx := range t.buffer.all() {
		if !tx.hasStart {
			return true
		}
	}
	return false
}
