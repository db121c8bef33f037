package snowflake

// A journal with rows has a row in pendingTable, which holds its MERGE. So any
// task can merge it, whatever it knows of the table.

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// empty takes the rows out of the journals that meet a condition, with or without merging them. It needs the gate.
func (d *dialect) empty(ctx context.Context, conn *sql.Conn, merge bool, condition string, args ...any) error {
	var journals [][2]string
	err := sqltarget.Each(ctx, conn, func(rows *sql.Rows) error {
		var j [2]string
		err := rows.Scan(&j[0], &j[1])
		journals = append(journals, j)
		return err
	}, `SELECT journal, statement FROM `+pendingTable+` WHERE `+condition, args...)
	for _, j := range journals { // one for each table, as Apply merges the last before it begins the next
		if err == nil && merge {
			_, err = conn.ExecContext(ctx, j[1])
			if d.Refusal(err) != nil {
				err = fmt.Errorf("merge the journal %s: %w; put the table back as it was, or take a snapshot", j[0], err)
			}
		}
		if err == nil {
			_, err = conn.ExecContext(ctx, "DELETE FROM "+j[0])
		}
		if err == nil {
			_, err = conn.ExecContext(ctx, `DELETE FROM `+pendingTable+` WHERE journal = ?`, j[0])
		}
	}
	return err
}

func discardsRows(c sink.Change) bool { return c.Truncate || c.Before != nil && c.After == nil }

// mergeTable merges a table's journal, and that of any other sink for the table of a name.
func (t *target) mergeTable(ctx context.Context, table int64, name string) error {
	conn, err := t.steps.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return t.inTurn(ctx, conn, func() error {
		return t.empty(ctx, conn, true, `(sink = ? AND table_id = ? OR name = ?)`, t.owner, table, name)
	})
}

// mergeBefore brings a table up to date for a change, or for an operator who is to make that by hand.
// A merge that is refused stands in the way neither of a pause, nor of a change that discards the rows.
// It is due again at once, so that a table which is resumed too early does not seem to stream until the schedule.
func (t *target) mergeBefore(ctx context.Context, c sink.Change, table int64) error {
	var name string
	if c.After != nil {
		name = t.Table(c.After.Name)
	}
	err := t.mergeTable(ctx, table, name)
	switch refusal := t.Refusal(err); {
	case refusal == nil:
		return err
	case c.After == nil || discardsRows(c):
		t.due = t.now()
		return nil
	default:
		return refusal
	}
}

// Flush merges the other tables before it reports those that are refused, which are tried again when the next merge is due.
func (t *target) Flush(ctx context.Context, all bool) error {
	if !all && t.now().Before(t.due) {
		return nil
	}
	tables, err := column[int64](ctx, t.steps.DB, `SELECT DISTINCT table_id FROM `+pendingTable+` WHERE sink = ?`, t.owner)
	if err != nil {
		return err
	}
	refused := sink.Unflushed{}
	for _, table := range tables {
		err = t.mergeTable(ctx, table, "")
		if refusal := t.Refusal(err); refusal != nil {
			refused[table] = refusal
		} else if err != nil {
			return err
		}
	}
	t.due = t.nextMerge(t.now())
	if len(refused) > 0 {
		return refused
	}
	return nil
}

// dropJournals drops a table's empty journals from before a state, to which nothing
// can be written any more. Those that it fails to drop go with the next state.
func (t *target) dropJournals(ctx context.Context, state sink.TableState) {
	stem := t.journalStem(state.ID)
	names, _ := column[string](ctx, t.steps.DB,
		`SELECT table_name FROM information_schema.tables WHERE table_schema = 'REDOLINE' AND table_name LIKE ?`+
			` AND NOT EXISTS (SELECT 1 FROM `+pendingTable+` WHERE sink = ? AND table_id = ?)`, stem+"%", t.owner, state.ID)
	for _, name := range names {
		rest, ours := strings.CutPrefix(name, stem)
		text, _, _ := strings.Cut(rest, "_")
		if revision, err := strconv.ParseInt(text, 10, 64); ours && err == nil && revision < state.Revision {
			_, _ = t.steps.DB.ExecContext(ctx, "DROP TABLE IF EXISTS "+home+"."+sqltarget.Quote(name))
		}
	}
}

func column[T any](ctx context.Context, db *sql.DB, query string, args ...any) (values []T, err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	err = sqltarget.Each(ctx, conn, func(rows *sql.Rows) error {
		values = append(values, *new(T))
		return rows.Scan(&values[len(values)-1])
	}, query, args...)
	return values, err
}
