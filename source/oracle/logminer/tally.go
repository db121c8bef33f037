package logminer

import (
	"errors"
	"iter"

	"github.com/redoline/redoline/source"
)

// A tally counts the START and COMMIT rows that narrow passes have shown, in
// one log. They have missed nothing if a whole pass finds no more than that.
//
// Until then a restart goes back to After. So does the reader if a START was
// missed, and nothing is lost. A COMMIT that was missed cannot be passed on, as
// later ones have been. Every table is re-synced then.
type tally struct {
	// It counts the rows above one address, and up to another.
	After   address `json:"after"`
	Through address `json:"through"`
	Starts  int64   `json:"starts"`
	Commits int64   `json:"commits"`
}

var errMissedCommit = errors.New("a commit entered the redo log with an SCN that had been mined already")

func (t tally) isEmpty() bool { return t == tally{} }

// covers reports whether it has counted rows of a log.
func (t tally) covers(sequence uint32) bool { return !t.isEmpty() && t.After.sequence == sequence }

func (t *tally) count(r *record) {
	if !t.After.before(r.at) || t.Through.before(r.at) {
		return
	}
	switch r.op {
	case opStart:
		t.Starts++
	case opCommit:
		t.Commits++
	}
}

// extend adds the tally of the addresses that follow.
func (t *tally) extend(next tally) {
	if t.isEmpty() {
		t.After = next.After
	}
	t.Through = next.Through
	t.Starts += next.Starts
	t.Commits += next.Commits
}

// holdResync has a re-sync of every table follow the thread's commits, as one more.
func (t *thread) holdResync(scn source.SCN) {
	end := record{op: opCommit, xid: noXID, scn: scn}
	t.hold(&commit{record: end, tx: t.buffer.standIn(), missed: true})
}

// missedCommitProblems yields a problem for each table.
func missedCommitProblems(tables source.Catalog, scn source.SCN) iter.Seq2[source.Change, error] {
	return func(yield func(source.Change, error) bool) {
		for t := range tables.Tables() {
			if !yield(source.Change{SCN: scn, Table: t, Problem: source.Incomplete(errMissedCommit)}, nil) {
				return
			}
		}
	}
}
