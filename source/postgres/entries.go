package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A partition that is published through its parent can be given an entry of its own, with a row
// filter. Once that is removed, the catalog keeps no trace of it. Only the server's statistics
// do, which count the entries that were ever made in any publication of the database.

const unseenEntry = "a publication has had a table for a while, which may have been this partition with a row filter"

// An entryCount holds those statistics against the entries that the surveys have seen.
type entryCount struct {
	// Made is the server's count. It lags, and begins anew after a crash.
	Made int64 `json:"made"`
	// Seen is the count that the surveys account for, and Newest the highest id among their entries.
	Seen   int64  `json:"seen"`
	Newest uint32 `json:"newest"`
}

// countEntries must come before readEntries, or it may count one that is just too new for that.
func (d *database) countEntries(ctx context.Context) (made int64, err error) {
	err = d.pool.QueryRow(ctx, `SELECT pg_stat_get_tuples_inserted('pg_publication_rel'::regclass)`).Scan(&made)
	return made, err
}

// readEntries returns the ids of all publications' entries for tables.
func readEntries(ctx context.Context, tx pgx.Tx) ([]uint32, error) {
	rows, _ := tx.Query(ctx, `SELECT oid FROM pg_publication_rel`)
	return pgx.CollectRows(rows, pgx.RowTo[uint32])
}

// next returns the count as of a survey, and whether an entry has come and gone since. c is nil before the first.
func (c *entryCount) next(made int64, entries []uint32) (_ *entryCount, missed bool) {
	next := &entryCount{Made: made, Seen: made, Newest: slices.Max(append(entries, 0))}
	if c == nil || made < c.Made {
		return next, false
	}
	seen := c.Seen
	for _, id := range entries {
		if id > c.Newest {
			seen++
		}
	}
	next.Seen = max(seen, made)
	next.Newest = max(next.Newest, c.Newest)
	return next, made > seen
}

// doubtPartitions has those re-synced that an entry of their own could have filtered.
func (st *settler) doubtPartitions(c *catalog) {
	for oid, t := range c.tables {
		if t.byAncestor && st.captured.table(oid) != nil {
			st.surveyed.resyncLater(oid, unseenEntry)
		}
	}
}
