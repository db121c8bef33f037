package logminer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
)

// Neither the SCN nor the address rises from one row of V$LOGMNR_CONTENTS to
// the next. We rely on this much:
//
//  1. Within one pass, a transaction's rows come in the order in which to apply
//     them, and before its COMMIT.
//  2. A pass that began before a transaction's first row, and shows its COMMIT,
//     shows it whole.
//  3. A pass that ran to its end has shown all up to its greatest address, but
//     for the unfinished last statement of each open transaction.
//
// So the cursor moves only when a pass has run to its end, and the next pass
// asks for what lies above it, and for each open transaction's tail. A commit
// leaves as soon as it is read. If its pass is then cut, the next one reads it
// again, and knows it by its identity.

// A pass is one query of V$LOGMNR_CONTENTS for a thread.
type pass struct {
	windows  *windowReader
	thread   *thread
	greatest address
	// isPublished knows the commits of earlier passes.
	isPublished func(*record) bool
	// isOld is set during a rewind, and knows the commits from before it.
	isOld func(*record) bool
	// unattributed holds the changes without an XID, if there are any.
	unattributed *transaction

	// narrow is set if it begins inside the thread's log.
	narrow bool
	// needsStarts is set if rows of a transaction that it meets may lie where it does not look.
	needsStarts bool
	// tally counts the new rows in a narrow pass, and the unchecked ones in a whole pass.
	tally tally
}

// beginPass takes back what a pass that was cut has left, and the tails that this one will read again.
func (w *windowReader) beginPass(t *thread, firstLog uint32, narrow bool) *pass {
	t.midPass = true
	for tx := range t.buffer.all() {
		if tx.isNew {
			t.buffer.drop(tx)
		} else {
			tx.beginPass(firstLog)
		}
	}
	p := &pass{windows: w, thread: t, greatest: t.cursor, isPublished: t.safe.lookup(), narrow: narrow}
	switch {
	case narrow:
		p.tally = tally{After: t.cursor, Through: address{sequence: t.next() + 1}}
		p.needsStarts = true
	case t.unchecked.covers(t.next()):
		p.tally = tally{After: t.unchecked.After, Through: t.unchecked.Through}
		p.needsStarts = t.unchecked.After.before(t.cursor)
	}
	if rewind := w.merge.base.Rewind; rewind != nil {
		p.isOld = rewind.mark(t.number).lookup()
	}
	return p
}

// maxTailTerms bounds the condition that the server tests on each row.
const maxTailTerms = 32

// condition selects the rows above the cursor, and the tails. The newest tails
// share one term. A ROLLBACK is always selected, as it may have no address.
func (p *pass) condition(bind binder) string {
	var open []*transaction
	for tx := range p.thread.buffer.all() {
		if !tx.stale {
			open = append(open, tx)
		}
	}
	slices.SortFunc(open, func(a, b *transaction) int { return cmp.Compare(a.tail.scn, b.tail.scn) })
	condition := `TRIM(RS_ID) > ` + bind(p.thread.cursor.String()) + ` OR OPERATION_CODE = 36`
	if p.checks() {
		condition += ` OR OPERATION_CODE IN (6, 7) AND TRIM(RS_ID) > ` + bind(p.tally.After.String())
	}
	for i, tx := range open {
		if i == maxTailTerms {
			return condition + ` OR SCN >= ` + bind(int64(tx.tail.scn))
		}
		condition += ` OR ` + tailCondition(tx, bind)
	}
	return condition
}

// checks reports whether it counts again what narrow passes have read.
func (p *pass) checks() bool { return !p.narrow && !p.tally.isEmpty() }

// tailCondition goes by slot, as the rest of an XID may be unresolved.
func tailCondition(tx *transaction, bind binder) string {
	return `SCN >= ` + bind(int64(tx.tail.scn)) + ` AND RAWTOHEX(XID) LIKE ` + bind(tx.slot.id+"%")
}

func (p *pass) read(s *oracle.Session) error {
	if err := p.windows.conn.readContents(s, &p.windows.merge.now, p.condition, p.take); err != nil {
		return fmt.Errorf("read log %d of thread %d: %w", p.thread.next(), p.thread.number, err)
	}
	missedStart := p.checks() && p.tally.Starts > p.thread.unchecked.Starts
	if p.needsStarts && (missedStart || p.thread.hasTransactionWithoutStart()) {
		return p.retreat()
	}
	return nil
}

// retreat has the next pass begin earlier than this one, which is to be cut with the error.
func (p *pass) retreat() error {
	if p.narrow {
		p.thread.floors.retreat()
	} else {
		p.thread.restart()
	}
	return errBeganTooLate
}

func (p *pass) take(r *record) error {
	t := p.thread
	if r.at.sequence > t.next() {
		return errReused
	}
	p.greatest = p.greatest.max(r.at)
	p.tally.count(r)
	isNew := t.cursor.before(r.at) || r.op == opRollback && r.at == address{}
	if r.lacksXID() {
		if isNew {
			p.takeUnattributed(r)
		}
		return nil
	}
	found := t.buffer.find(r)
	inTail := found != nil && !found.stale && r.scn >= found.tail.scn
	if !isNew && !inTail {
		return nil
	}
	if isNew && !r.time.IsZero() {
		p.windows.mined = r.time
	}
	tx, committed := t.buffer.route(found, r)
	switch {
	case r.op == opCommit:
		return p.takeCommit(r, committed)
	case tx == nil:
		return nil
	case found == nil:
		tx.startReading(r, t.cursor)
	}
	tx.observe(r)
	return retry.Permanent(tx.keep(*r, &t.buffer.scratch))
}

// wants reports whether a commit is still to be passed on. A rewind leaves the new ones for later.
func (p *pass) wants(r *record) bool {
	return !p.isPublished(r) && (p.isOld == nil || p.isOld(r) || r.scn <= p.windows.merge.base.Since)
}

// takeCommit takes a COMMIT with its transaction, which may be nil.
func (p *pass) takeCommit(r *record, tx *transaction) error {
	t := p.thread
	wanted, hasStart := p.wants(r), tx != nil && tx.hasStart
	if !wanted || p.needsStarts && !hasStart {
		if tx != nil {
			tx.discard()
		}
		if wanted {
			return p.retreat()
		}
		return nil
	}
	t.hold(&commit{record: *r, tx: tx, lastLog: t.next()})
	if err := p.windows.onCommit(); err != nil {
		return err
	}
	if len(t.held) >= p.windows.maxHeld {
		return errFull
	}
	return nil
}

// end moves the cursor, once the pass has run to its end and its log is known to have been intact.
func (p *pass) end() {
	t := p.thread
	for tx := range t.buffer.all() {
		tx.endPass()
	}
	p.holdUnattributed()
	p.settleTally()
	if t.cursor != p.greatest {
		p.windows.merge.progress++
	}
	t.cursor = p.greatest
	t.midPass = false
}

// settleTally adds what a narrow pass has read to the unchecked rows, or has a whole pass clear them.
func (p *pass) settleTally() {
	t := p.thread
	if p.narrow && t.cursor != p.greatest {
		p.tally.Through = p.greatest
		t.unchecked.extend(p.tally)
	}
	if !p.checks() {
		return
	}
	if missed := p.tally.Commits - t.unchecked.Commits; missed > 0 {
		p.windows.conn.Log.Error("commits were missed, so every table is re-synced, and all passes are whole; please report this",
			"commits", missed, "thread", t.number, "sequence", t.next())
		p.windows.wholeOnly = true
		t.holdResync(p.windows.merge.now.scn)
	}
	t.unchecked = tally{}
}
