package source

import (
	"errors"
	"maps"

	"github.com/redoline/redoline/event"
)

var errCutInDoubt = curable{error: errors.New("the first release published a part of a transaction in which " +
	"rows shared a key or may have been rolled back, so it is not known which of its changes are missing")}

// A tally counts a transaction's changes by table id, so that a task can go on
// where a former one has cut the transaction.
type tally struct {
	transaction string
	commit      SCN
	// statements counts the DDL so far, of which a former task has published the first few.
	statements, publishedStatements int
	// indivisible is set after a step that is not counted, and so must not be read twice.
	indivisible bool
	// seen and published count from the last statement.
	seen, published map[int64]int64
	// inherited is set if the first release made the cut. It counted the same
	// changes only up to the first that it ordered or judged otherwise.
	inherited bool
	doubted   map[int64]bool
}

// newTally begins a transaction, whose published part may be nil.
func newTally(tx Transaction, part *event.Partial) tally {
	t := tally{transaction: tx.ID, commit: tx.SCN, seen: map[int64]int64{}}
	if part != nil {
		t.published = part.Changes
		t.publishedStatements = part.Statements
		t.inherited = !part.OmitsTransient
		t.doubted = map[int64]bool{}
	}
	return t
}

// precedesLastStatement reports whether a change is the last published statement, or comes
// before that. The reader has then decoded it by a later definition, so it means nothing.
func (t *tally) precedesLastStatement(c Change) bool {
	if t.statements >= t.publishedStatements {
		return false
	}
	if c.DDL != nil {
		t.statements++
	}
	return true
}

func (t *tally) countStatement() {
	t.statements++
	t.published = nil
	clear(t.seen)
}

// count reports whether a change is published already, or else that its table's published part is in doubt.
func (t *tally) count(c Change) (published bool, problem error) {
	id := c.Table.ID
	beforeCut := t.seen[id] < t.published[id]
	t.seen[id] += 1 + int64(c.Merged)
	differs := c.Reordered || c.Transient || c.Ambiguous || c.Doubted
	if t.inherited && beforeCut && differs && !t.doubted[id] {
		t.doubted[id] = true
		return false, errCutInDoubt
	}
	return t.seen[id] <= t.published[id], nil
}

// partial describes the part that is published once the changes so far are.
func (t *tally) partial() *event.Partial {
	part := &event.Partial{
		Transaction: t.transaction, SCN: int64(t.commit), Statements: t.statements,
		Changes: maps.Clone(t.seen), OmitsTransient: true,
	}
	for id, published := range t.published {
		if t.seen[id] < published { // its changes come later than they did for the former task
			part.Changes[id] = published
			part.OmitsTransient = !t.inherited
		}
	}
	return part
}
