package snapshot

import (
	"context"
	"time"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/catalog"
	"github.com/redoline/redoline/source/internal/life"
	"github.com/redoline/redoline/source/internal/scan"
)

// A tableReader reads a table's rows, and publishes them. It is good for one layout of the table.
type tableReader interface {
	// advance publishes what the watermark allows, and reads on.
	advance(context.Context, Watermark) (outcome, error)
	observe(commit scan.SCN, change schema.RowChange, taken bool) error
	// isReading reports whether it has rows that are not published, or a query for them.
	isReading() bool
	close()
}

// An outcome is what has come of a step. Its zero value says to carry on.
type outcome struct {
	// done is true if the last row is in the outbox.
	done bool
	// problem stops the table, and failure has it read again.
	problem, failure error
	// scn is where the table is done or stopped.
	scn scan.SCN
}

func stopped(scn scan.SCN, problem error) outcome { return outcome{problem: problem, scn: scn} }

// A tableCopy is the work on one table's snapshot. It outlasts its tries.
type tableCopy struct {
	config *Config
	budget *budget
	table  *catalog.Table
	// layout is the table's, which reader and lookup are good for. At most one of them is set.
	layout int64
	reader tableReader
	lookup *lookup

	pace pace
	// doubted is true while failures suggest that the definition is no longer the database's.
	doubted bool
}

// A pace is what one try at a table leaves for the next.
type pace struct {
	// chunkRows is how many rows fit a chunk, once some have been seen. rowBytes is the
	// memory that one takes, and rowsLeft a generous guess at how many are yet to be read.
	chunkRows, rowBytes, rowsLeft int
	// failures counts the tries since the last that published rows for good.
	failures  int
	notBefore time.Time
	// counted is when the progress was last brought up to date.
	counted time.Time
}

func newTableCopy(c *Config, b *budget, t *catalog.Table) *tableCopy {
	return &tableCopy{config: c, budget: b, table: t, layout: t.Layout}
}

func (c *tableCopy) discard() {
	if c.reader != nil {
		c.reader.close()
		c.reader = nil
	}
	if c.lookup != nil {
		c.lookup.job.Cancel()
		c.lookup = nil
		c.budget.lookups--
	}
}

func (c *tableCopy) advance(ctx context.Context, w Watermark) error {
	t := c.table
	if c.layout != t.Layout {
		c.discard()
		c.layout = t.Layout
	}
	if t.Phase == life.Recovering || c.doubted {
		return c.describe(ctx, w)
	}
	if c.reader == nil {
		if err := c.startReader(ctx); err != nil || c.reader == nil {
			return err
		}
	}
	result, err := c.reader.advance(ctx, w)
	switch {
	case err != nil:
		return err
	case result.failure != nil:
		return c.fail(ctx, result.failure)
	case result.problem != nil:
		return c.config.Journal.Apply(ctx, t, result.scn, life.Doubt{Problem: result.problem})
	case result.done:
		return c.finish(ctx, result.scn)
	}
	return nil
}

// startReader sets the reader, unless the table has to wait.
func (c *tableCopy) startReader(ctx context.Context) error {
	t := c.table
	if t.HasKey() {
		c.reader = &keyedScan{config: c.config, budget: c.budget, table: t, pace: &c.pace}
		return nil
	}
	if time.Now().Before(c.pace.notBefore) || !c.budget.hasMemory() {
		return nil
	}
	if c.progress().get().Rows > 0 { // without a key, nothing tells which rows those were
		err := c.config.Journal.Apply(ctx, t, 0, life.SnapshotInterrupted{})
		if err != nil || !t.Streams() {
			return err
		}
		c.layout = t.Layout
	}
	c.reader = startKeylessScan(ctx, c.config, c.budget, t, &c.pace)
	return nil
}

func (c *tableCopy) progress() progress { return progressOf(c.table, c.config.Outbox) }

func (c *tableCopy) finish(ctx context.Context, scn scan.SCN) error {
	c.config.Log.Info("a snapshot is done", "table", c.table.Def.Name, "rows", c.progress().get().Rows)
	c.discard()
	c.progress().clear()
	return c.config.Journal.Apply(ctx, c.table, scn, life.SnapshotDone{})
}

var afterFailure = retry.Backoff{First: 20 * time.Millisecond, Longest: 15 * time.Second}

// failuresBeforeDoubt is how many in a row it takes to tell the operator, and
// to look at the definition. DDL and overwritten undo cause fewer.
const failuresBeforeDoubt = 4

// fail has the snapshot try again later, or stops the table if that is of no use.
func (c *tableCopy) fail(ctx context.Context, cause error) error {
	c.discard()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if scan.IsPermanent(cause) {
		return c.config.Journal.Apply(ctx, c.table, 0, life.SnapshotFailed{Cause: cause})
	}
	c.pace.notBefore = time.Now().Add(afterFailure.Delay(c.pace.failures))
	c.pace.failures++
	if c.pace.failures >= failuresBeforeDoubt {
		c.config.Log.Warn("a snapshot failed; trying again", "table", c.table.Def.Name, "error", cause)
		c.doubted = c.pace.failures%failuresBeforeDoubt == 0
		c.progress().noteFailure(cause)
	}
	return nil
}
