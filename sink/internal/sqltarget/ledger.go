package sqltarget

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/redoline/redoline/sink"
)

// Here a Stepwise reads and writes its own tables, in SQL that any database takes.

// spell puts a table's name for the @ of a statement, and the dialect's placeholder for each ?.
func (s session) spell(table, statement string) string {
	parts := strings.Split(statement, "?")
	for i := range len(parts) - 1 {
		parts[i] += s.Dialect.Placeholder(i + 1)
	}
	return strings.Replace(strings.Join(parts, ""), "@", table, 1)
}

// set runs a statement that must find or add one row, or else another task has been there first.
func (s session) set(table, statement string, args ...any) error {
	err := compareAndSet(s.ctx, s.conn, s.spell(table, statement), args...)
	if err != nil && s.Dialect.Duplicate(err) {
		return sink.ErrFenced
	}
	return err
}

// progress reads the tables first, so that the offsets are never older than they are.
func (s session) progress() (sink.Progress, error) {
	states, err := s.states(s.Tables)
	p := sink.Progress{Tables: states, Offsets: map[sink.Partition]int64{}}
	if err != nil {
		return p, err
	}
	return p, Each(s.ctx, s.conn, func(rows *sql.Rows) error {
		var m sink.Move
		err := rows.Scan(&m.Topic, &m.Index, &m.To)
		p.Offsets[m.Partition] = m.To
		return err
	}, s.spell(s.Offsets, `SELECT topic, part, next_offset FROM @ WHERE sink = ?`), s.Sink)
}

func (s session) states(table string) (all []sink.TableState, err error) {
	err = Each(s.ctx, s.conn, func(rows *sql.Rows) error {
		var state sink.TableState
		var data sql.NullString // Oracle's empty text is NULL
		err := rows.Scan(&state.ID, &state.Revision, &data)
		state.Data = data.String
		all = append(all, state)
		return err
	}, s.spell(table, `SELECT table_id, revision, state FROM @ WHERE sink = ?`), s.Sink)
	return all, err
}

// checkRevision returns ErrFenced unless the table has that revision, which is 0 before its first state.
func (s session) checkRevision(id, revision int64, lock string) error {
	var stored int64
	query := s.spell(s.Tables, strings.TrimSpace(`SELECT revision FROM @ WHERE sink = ? AND table_id = ? `+lock))
	if err := s.conn.QueryRowContext(s.ctx, query, s.Sink, id).Scan(&stored); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if stored != revision {
		return sink.ErrFenced
	}
	return nil
}

func (s session) updateLock() string {
	if _, ok := s.Dialect.(Exclusive); ok {
		return ""
	}
	return "FOR UPDATE"
}

// vacant returns ErrFenced if a row is there whose key an Exclusive's database would take twice.
func (s session) vacant(table, condition string, args ...any) error {
	if _, ok := s.Dialect.(Exclusive); !ok {
		return nil
	}
	return Each(s.ctx, s.conn, func(*sql.Rows) error { return sink.ErrFenced },
		s.spell(table, `SELECT 1 FROM @ WHERE sink = ? AND `+condition), append([]any{s.Sink}, args...)...)
}

func (s session) storeState(next sink.TableState) error {
	operand, data := s.Dialect.LongText(next.Data)
	if next.Revision == 1 {
		if err := s.vacant(s.Tables, `table_id = ?`, next.ID); err != nil {
			return err
		}
		return s.set(s.Tables, `INSERT INTO @ (sink, table_id, revision, state) VALUES (?, ?, ?, `+operand+`)`, s.Sink, next.ID, next.Revision, data)
	}
	return s.set(s.Tables, `UPDATE @ SET revision = ?, state = `+operand+` WHERE sink = ? AND table_id = ? AND revision = ?`,
		next.Revision, data, s.Sink, next.ID, next.Revision-1)
}

func (s session) move(moves []sink.Move) (err error) {
	for _, m := range moves {
		if m.From == 0 {
			if err := s.vacant(s.Offsets, `topic = ? AND part = ?`, m.Topic, int64(m.Index)); err != nil {
				return err
			}
			err = s.set(s.Offsets, `INSERT INTO @ (sink, topic, part, next_offset) VALUES (?, ?, ?, ?)`, s.Sink, m.Topic, int64(m.Index), m.To)
		} else if m.To == 0 {
			err = s.set(s.Offsets, `DELETE FROM @ WHERE sink = ? AND topic = ? AND part = ? AND next_offset = ?`, s.Sink, m.Topic, int64(m.Index), m.From)
		} else {
			err = s.set(s.Offsets, `UPDATE @ SET next_offset = ? WHERE sink = ? AND topic = ? AND part = ? AND next_offset = ?`,
				m.To, s.Sink, m.Topic, int64(m.Index), m.From)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// entries returns the sink's entries, narrowed by more of a WHERE clause.
func (s session) entries(more string, args ...any) (all []*entry, err error) {
	err = Each(s.ctx, s.conn, func(rows *sql.Rows) error {
		var text string
		if err := rows.Scan(&text); err != nil {
			return err
		}
		e := &entry{}
		if json.Unmarshal([]byte(text), e) != nil || e.Format != entryFormat || e.Done < 0 || e.Done >= len(e.Steps) {
			return fmt.Errorf("an entry of %s is not in format %d; upgrade Redoline", s.Journal, entryFormat)
		}
		all = append(all, e)
		return nil
	}, s.spell(s.Journal, `SELECT entry FROM @ WHERE sink = ?`+more), append([]any{s.Sink}, args...)...)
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
	operand, data := s.Dialect.LongText(string(text))
	err = s.set(s.Journal, `UPDATE @ SET entry = `+operand+` WHERE sink = ? AND table_id = ?`, data, s.Sink, e.Next.ID)
	if errors.Is(err, sink.ErrFenced) {
		err = s.set(s.Journal, `INSERT INTO @ (sink, table_id, entry) VALUES (?, ?, `+operand+`)`, s.Sink, e.Next.ID, data)
	}
	return err
}

func (s session) forget(e *entry) error {
	_, err := s.conn.ExecContext(s.ctx, s.spell(s.Journal, `DELETE FROM @ WHERE sink = ? AND table_id = ?`), s.Sink, e.Next.ID)
	return err
}
