package source

import (
	"context"

	"github.com/redoline/redoline/event"
)

// A huge transaction is published in parts. Each part's checkpoint says where it was cut.

// numberedRow publishes a row of a reader that numbers its steps.
func (f *feed) numberedRow(ctx context.Context, c Change) error {
	if err := f.rowChange(ctx, c); err != nil || f.chunk.bytes < chunkBytes {
		return err
	}
	f.mark.Partial = &event.Partial{Transaction: f.tx.ID, SCN: int64(f.tx.SCN), Changes: map[int64]int64{0: c.Step}, OmitsTransient: true}
	return f.enqueue(ctx)
}

// countedRow publishes a row of any other reader, unless a former task has.
func (f *feed) countedRow(ctx context.Context, c Change, counts *tally) (err error) {
	f.watchPresumedKey(c)
	published, problem := counts.count(c)
	switch {
	case problem != nil:
		err = f.stop(ctx, c.Table, c.SCN, problem)
	case published:
		return nil
	default:
		err = f.rowChange(ctx, c)
	}
	if err != nil || counts.indivisible || f.chunk.bytes < chunkBytes {
		return err
	}
	f.mark.Partial = counts.partial()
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
