// Package steps numbers the changes of a transaction, for readers whose log does not.
//
// Each table's rows are numbered by themselves, from the last statement on. A number then
// means the same after a restart, even if other tables are captured or stopped by then.
package steps

import (
	"errors"
	"iter"
	"maps"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/source"
)

var errSplitInDoubt = source.Unclear(errors.New("the first release published a part of a transaction in which " +
	"rows shared a key or may have been rolled back, so it is not known which of its changes are missing"))

// ByTable returns a publish function that gives each transaction its Steps.
func ByTable(publish func(source.Transaction) error) func(source.Transaction) error {
	return func(tx source.Transaction) error {
		if tx.Changes != nil {
			c := &counter{seen: map[int64]int64{}}
			tx.Steps = c
			tx.Changes = c.number(tx.Changes)
		}
		return publish(tx)
	}
}

// A counter is the source.Steps of one transaction.
type counter struct {
	// statements counts the DDL so far, of which a former task has published the first few.
	statements, publishedStatements int
	// seen and published count each table's changes since the last statement.
	seen, published map[int64]int64
	// indivisible is set after a change that has no number, and so must not be read twice.
	indivisible bool
	// firstRelease is set if that release made the split. It counted the same
	// changes only up to the first that it ordered or judged otherwise.
	firstRelease bool
	doubted      map[int64]bool
}

func (n *counter) Skip(part *event.Partial) {
	n.published = part.Changes
	n.publishedStatements = part.Statements
	n.firstRelease = !part.OmitsTransient
	n.doubted = map[int64]bool{}
}

func (n *counter) Taken() *event.Partial {
	if n.indivisible {
		return nil
	}
	part := &event.Partial{Statements: n.statements, Changes: maps.Clone(n.seen), OmitsTransient: true}
	for id, published := range n.published {
		if n.seen[id] < published { // its changes come later than they did for the former task
			part.Changes[id] = published
			part.OmitsTransient = !n.firstRelease
		}
	}
	return part
}

func (n *counter) number(changes iter.Seq2[source.Change, error]) iter.Seq2[source.Change, error] {
	return func(yield func(source.Change, error) bool) {
		for c, err := range changes {
			if err == nil && n.statements < n.publishedStatements {
				// Up to the last published statement, the reader decodes by a later definition, so the changes mean nothing.
				if c.DDL != nil {
					n.statements++
				}
				continue
			}
			if err == nil {
				c = n.count(c)
			}
			if !yield(c, err) {
				return
			}
		}
	}
}

func (n *counter) count(c source.Change) source.Change {
	switch {
	case c.Drift != nil:
		n.indivisible = true
	case c.Found != nil:
		n.indivisible = n.indivisible || !c.Found.PassedOver
	case c.DDL != nil:
		n.statements++
		n.published = nil
		clear(n.seen)
	case c.Problem == nil:
		return n.countRow(c)
	}
	return c
}

// countRow marks a row that is published already. It returns a Problem instead if the table's published part is in doubt.
func (n *counter) countRow(c source.Change) source.Change {
	id := c.Table.ID
	beforeSplit := n.seen[id] < n.published[id]
	n.seen[id] += 1 + int64(c.Merged)
	differs := c.Reordered || c.Transient || c.Ambiguous || c.Doubted
	if n.firstRelease && beforeSplit && differs && !n.doubted[id] {
		n.doubted[id] = true
		return source.Change{SCN: c.SCN, Table: c.Table, Problem: errSplitInDoubt}
	}
	c.Published = n.seen[id] <= n.published[id]
	return c
}
