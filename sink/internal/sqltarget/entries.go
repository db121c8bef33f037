package sqltarget

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/redoline/redoline/sink"
)

// Here a session reads and writes the journal's table.

// entries returns the sink's entries, narrowed by more of a WHERE clause.
func (s session) entries(more string, args ...any) (all []*entry, err error) {
	err = Each(s.ctx, s.conn, func(rows *sql.Rows) error {
		var text string
		if err := rows.Scan(&text); err != nil {
			return err
		}
		e := &entry{}
		if json.Unmarshal([]byte(text), e) != nil || e.Format != entryFormat || e.Done < 0 || e.Done >= len(e.Steps) {
			return fmt.Errorf("an entry of %s is not in format %d; upgrade Redoline", s.journalTable, entryFormat)
		}
		all = append(all, e)
		return nil
	}, s.Progress.spell(s.journalTable, `SELECT entry FROM @ WHERE sink = ?`+more), append([]any{s.Progress.Owner}, args...)...)
	return all, err
}

// entry returns a table's entry, or nil.
func (s session) entry(id int64) (*entry, error) {
	all, err := s.entries(` AND table_id = ?`, id)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	return all[0], nil
}

// note stores an entry. It needs the table's lock.
func (s session) note(e *entry) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	operand, data := s.Progress.longText(string(text))
	update := `UPDATE @ SET entry = ` + operand + ` WHERE sink = ? AND table_id = ?`
	err = s.Progress.compareAndSet(s.ctx, s.conn, s.journalTable, update, data, s.Progress.Owner, e.Next.ID)
	if !errors.Is(err, sink.ErrFenced) {
		return err
	}
	insert := `INSERT INTO @ (sink, table_id, entry) VALUES (?, ?, ` + operand + `)`
	return s.Progress.compareAndSet(s.ctx, s.conn, s.journalTable, insert, s.Progress.Owner, e.Next.ID, data)
}

// forget removes an entry.
func (s session) forget(e *entry) error {
	remove := s.Progress.spell(s.journalTable, `DELETE FROM @ WHERE sink = ? AND table_id = ?`)
	_, err := s.conn.ExecContext(s.ctx, remove, s.Progress.Owner, e.Next.ID)
	return err
}
