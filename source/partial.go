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
	transaction     string
	seen, published map[int64]int64
	// inherited is set if the first release made the cut. It counted the same
	// changes only up to the first that it ordered or judged otherwise.
	inherited bool
	doubted   map[int64]bool
}

// newTally begins a transaction, whose published part may be nil.
func newTally(transaction string, part *event.Partial) tally {
	t := tally{transaction: transaction, seen: map[int64]int64{}}
	if part != nil {
		t.published = part.Changes
		t.inherited = !part.OmitsTransient
		t.doubted = map[int64]bool{}
	}
	return t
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
	part := &event.Partial{Transaction: t.transaction, Changes: maps.Clone(t.seen), OmitsTransient: true}
	for id, published := range t.published {
		if t.seen[id] < published { // its changes come later than they did for the former task
			part.Changes[id] = published
			part.OmitsTransient = !t.inherited
		}
	}
	return part
}
