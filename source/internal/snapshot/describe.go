package snapshot

import (
	"context"
	"time"

	"github.com/redoline/redoline/source/internal/catalog"
	"github.com/redoline/redoline/source/internal/scan"
)

// A Description is a table as the database's catalog has it at an SCN. It holds
// once the reader has passed that SCN without meeting a statement on the table.
type Description struct {
	SCN scan.SCN
	// Apply then publishes the table as it was found.
	Apply func(context.Context, *catalog.Table) error
}

// A lookup is the job that gets a Description.
type lookup struct {
	job *scan.Job
	// version is the table's when it began.
	version int64
	found   Description
}

// describe looks up a table that is stopped or doubted, and publishes it as it is now.
func (c *tableCopy) describe(ctx context.Context, w Watermark) error {
	l := c.lookup
	switch {
	case l == nil:
		c.startLookup(ctx)
		return nil
	case !l.job.Ready(w.SCN):
		return nil
	case l.job.Err() != nil:
		return c.fail(ctx, l.job.Err())
	}
	c.discard()
	c.doubted = false
	if l.version != c.table.Def.Version {
		return nil
	}
	return l.found.Apply(ctx, c.table)
}

func (c *tableCopy) startLookup(ctx context.Context) {
	if time.Now().Before(c.pace.notBefore) || c.budget.lookups >= maxLookups {
		return
	}
	pool, describe, name := c.config.Pool, c.config.Database.Describe, c.table.Def.Name
	l := &lookup{version: c.table.Def.Version}
	l.job = pool.Start(ctx, func(ctx context.Context) (scan.SCN, error) {
		err := pool.Query(ctx, func() (err error) {
			l.found, err = describe(ctx, name)
			return err
		})
		return l.found.SCN, err
	})
	c.lookup = l
	c.budget.lookups++
}
