package postgres

import (
	"iter"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
	"github.com/redoline/redoline/source/internal/untangle"
)

// PostgreSQL checks the keys that we take from its catalog at every row. One that
// KEYCOLS names, such as a deferrable primary key, may be held by two rows at once.

// untangled puts the changes of such tables in order. Their Steps then no longer
// rise, so each change gets the Step after which a restart should carry on.
func (s *stream) untangled(numbers *stepNumbers, changes iter.Seq2[source.Change, error]) iter.Seq2[source.Change, error] {
	return func(yield func(source.Change, error) bool) {
		keys := &keyWatch{resumed: s.wire.done > 0, firstTaken: map[int64]int{}}
		for c, err := range untangle.Changes(s.store, keys.watch(changes)) {
			if c.Row.Op == schema.Delete && c.Table.KeyMayCollide() {
				c.Step-- // the changes that have waited for it are yet to come, so a restart must meet it
			}
			numbers.taken = max(numbers.taken, c.Step)
			c.Step = numbers.taken
			if !yield(c, err) {
				return
			}
		}
	}
}

// stepNumbers is the source.Steps of a transaction. All its tables share the wire's count of messages.
type stepNumbers struct {
	wire  *wire
	taken int64
}

// allTables is the key of that count in a checkpoint.
const allTables = 0

func (n *stepNumbers) Skip(part *event.Partial) { n.wire.done = part.Changes[allTables] }

func (n *stepNumbers) Taken() *event.Partial {
	return &event.Partial{Changes: map[int64]int64{allTables: n.taken}, OmitsTransient: true}
}

// A keyWatch has a table re-synced if a row may leave a key that another has taken in
// an earlier part of the transaction. That part is published, so it can no longer wait.
type keyWatch struct {
	// resumed is set if an earlier part was a former task's, of which nothing is known.
	resumed bool
	// part counts the changes of definition, which each end one.
	part int
	// firstTaken holds, by table id, the first part in which a row took a key.
	firstTaken map[int64]int
}

func (w *keyWatch) watch(changes iter.Seq2[source.Change, error]) iter.Seq2[untangle.Change, error] {
	return func(yield func(untangle.Change, error) bool) {
		for c, err := range changes {
			if c.Table == nil {
				w.part++
			}
			collides := c.Row.Op != 0 && c.Table.KeyMayCollide()
			if collides && w.straddles(c) {
				w.part++
				const why = "two of its rows may have held one key at a point where their transaction was divided"
				c = source.Change{Drift: drift.Doubted(c.Table, why)}
			}
			if !yield(untangle.Change{Change: c, Ordered: !collides, ExactLarge: true}, err) {
				return
			}
		}
	}
}

// straddles takes note of a change, and reports whether it puts its table in doubt.
func (w *keyWatch) straddles(c source.Change) bool {
	moves := untangle.MovesKey(c)
	first, taken := w.firstTaken[c.Table.ID]
	if !taken && (moves || c.Row.Op == schema.Insert) {
		w.firstTaken[c.Table.ID] = w.part
	}
	leaves := moves || c.Row.Op == schema.Delete
	return leaves && (w.resumed || taken && first < w.part)
}
