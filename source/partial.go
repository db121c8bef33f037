package source

import (
	"context"

	"github.com/redoline/redoline/event"
)

// A huge transaction is published in parts. Each part's checkpoint says where it was cut.

// step publishes a row, unless a former task has, and splits the transaction after it if the chunk is full.
func (f *feed) step(ctx context.Context, c Change) error {
	if err := f.interpreter.Row(ctx, c); err != nil || c.Published {
		return err
	}
	if err := f.untangled(ctx, c); err != nil {
		return err
	}
	if f.chunk.bytes < chunkBytes || f.tx.Steps == nil {
		return nil
	}
	part := f.tx.Steps.Taken()
	if part == nil {
		return nil
	}
	part.Transaction = f.tx.ID
	part.SCN = int64(f.tx.SCN)
	f.mark.Partial = part
	return f.enqueue(ctx)
}

// takeCut returns the part of the transaction in hand that a former task has published, or nil.
func (f *feed) takeCut() *event.Partial {
	part := f.skip
	if part == nil || f.tx.Again || part.Transaction != f.tx.ID || part.SCN != 0 && part.SCN != int64(f.tx.SCN) {
		return nil
	}
	f.skip = nil
	f.tx.unsure = true // the former task may have read a row of it from the table
	return part
}

// forgetPassedCut ends the wait for a cut transaction that the reader has passed
// without a word, as it does once none of that transaction's tables is captured.
func (f *feed) forgetPassedCut(ctx context.Context) {
	if f.skip != nil && !f.tx.Again && f.hasPassedCut(ctx) {
		f.skip = nil
	}
}

func (f *feed) hasPassedCut(ctx context.Context) bool {
	switch {
	case f.Scanner == nil: // a file has one order, in which it would have come first
		return f.tx.ID != ""
	case f.tx.Through == 0:
		return false
	case f.skip.SCN != 0:
		return f.tx.Through >= SCN(f.skip.SCN)
	}
	if f.cutBefore == 0 {
		f.cutBefore, _ = f.Scanner.Now(ctx) // after a failure, the next transaction asks again
	}
	return f.cutBefore != 0 && f.tx.Through >= f.cutBefore
}
