package snapshot

import (
	"errors"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/scan"
)

// maxOverlayBytes bounds the changes that are kept for a query, when the reader has fallen behind.
const maxOverlayBytes = 64 << 20

var errOvertaken = errors.New("the table changes faster than the log is read")

// An overlay holds the changes that have been published since before a query began.
// Laid over the query's rows, they make each current at its place in the stream.
type overlay struct {
	changes []schema.RowChange
	bytes   int
}

func (o *overlay) add(c schema.RowChange) {
	o.bytes += sizeOf(c.Before) + sizeOf(c.After)
	if o.bytes <= maxOverlayBytes {
		o.changes = append(o.changes, schema.RowChange{Op: c.Op, Before: slices.Clone(c.Before), After: slices.Clone(c.After)})
	}
}

// failure returns why a job that has ended has nothing to publish, or nil.
func (o *overlay) failure(job *scan.Job) error {
	if job.Err() == nil && o.bytes > maxOverlayBytes {
		return errOvertaken
	}
	return job.Err()
}

// fold returns, by scan.KeyText, the values that the changes leave at each key, or
// nil where they leave no row. Those that the query has seen do no harm.
func (o *overlay) fold(key []int) map[string]schema.Row {
	rows := map[string]schema.Row{}
	for _, c := range o.changes {
		var from string
		var earlier schema.Row
		if c.Before != nil {
			from = scan.KeyText(key, c.Before)
			earlier = rows[from]
			rows[from] = nil
		}
		if c.After == nil {
			continue
		}
		to := scan.KeyText(key, c.After)
		rows[to] = c.After
		if earlier != nil && from == to {
			earlier.Overlay(c.After)
			rows[to] = earlier
		}
	}
	return rows
}
