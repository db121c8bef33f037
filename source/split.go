package source

import (
	"context"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/source/internal/publish"
)

// A split publishes a huge transaction in parts. Each part's checkpoint says
// where it ends, so that the next task can carry on from there.
type split struct {
	outbox  *publish.Outbox
	scanner Scanner
	// published is the part of a coming transaction that a former task has published.
	published *event.Partial
	// committedBy is an SCN from after that transaction's commit, if the part does not tell its own.
	committedBy SCN
}

func newSplit(outbox *publish.Outbox, scanner Scanner) *split {
	s := &split{outbox: outbox, scanner: scanner}
	if part := outbox.Checkpoint.Partial; part != nil && part.Transaction != "" {
		s.published = part
	}
	return s
}

// resume has the reader leave out what a former task has published of a transaction, and reports whether there is any.
func (s *split) resume(tx Transaction) bool {
	part := s.published
	if part == nil || tx.Again || part.Transaction != tx.ID {
		return false
	}
	if part.SCN != 0 && part.SCN != int64(tx.SCN) { // an id may be used again
		return false
	}
	s.published = nil
	if tx.Steps != nil {
		tx.Steps.Skip(part)
	}
	return true
}

// flushIfFull splits a transaction after the row in hand, if the outbox is full and the reader can resume there.
func (s *split) flushIfFull(ctx context.Context, tx *Transaction) error {
	if !s.outbox.IsFull() || tx.Steps == nil {
		return nil
	}
	part := tx.Steps.Taken()
	if part == nil {
		return nil
	}
	part.Transaction, part.SCN = tx.ID, int64(tx.SCN)
	s.outbox.Checkpoint.Partial = part
	return s.outbox.Flush(ctx)
}

// end follows a whole transaction. It gives up waiting for a split one that the reader has
// passed without a word, as it does once none of that transaction's tables is captured.
func (s *split) end(ctx context.Context, tx Transaction) {
	if s.published != nil && !tx.Again && s.isPassed(ctx, tx) {
		s.published = nil
	}
	s.outbox.Checkpoint.Partial = s.published
}

func (s *split) isPassed(ctx context.Context, tx Transaction) bool {
	switch {
	case s.scanner == nil: // a file has one order, in which it would have come first
		return tx.ID != ""
	case tx.Through == 0:
		return false
	case s.published.SCN != 0:
		return tx.Through >= SCN(s.published.SCN)
	}
	if s.committedBy == 0 {
		s.committedBy, _ = s.scanner.Now(ctx) // after a failure, the next transaction asks again
	}
	return s.committedBy != 0 && tx.Through >= s.committedBy
}

// forget gives up the split transaction, as the reader will not come to it.
func (s *split) forget() {
	s.published = nil
	s.outbox.Checkpoint.Partial = nil
}
