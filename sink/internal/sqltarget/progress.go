package sqltarget

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/redoline/redoline/sink"
)

// Progress is one owner's rows in the two tables that hold how far sinks have come:
//
//	         primary key        other columns
//	Tables   sink, table_id     revision, state (long text)
//	Offsets  sink, topic, part  next_offset
//
// Their text must compare exactly. Every write is a compare-and-set, which returns
// sink.ErrFenced if another task has been there first. The caller brings the transaction.
type Progress struct {
	// Owner names whose progress this is.
	Owner string
	// Tables and Offsets are the quoted names of the tables.
	Tables, Offsets string
	// IDColumn, StateColumn and NextColumn, if set, take the place of table_id, state and next_offset.
	IDColumn, StateColumn, NextColumn string
	// StoresZero is set if a partition that is moved back to offset 0 keeps its row.
	StoresZero bool

	Syntax
}

// A Syntax is how the SQL of our own tables differs between databases.
type Syntax struct {
	// Placeholder spells a statement's nth parameter, counted from 1. By default that is ?.
	Placeholder func(n int) string
	// LongText, if set, returns what to bind for text of any length, and the expression that takes it at its ?.
	LongText func(text string) (operand string, arg any)
	// ShareLock ends a SELECT that must keep its rows from changing. FOR UPDATE
	// will do, at the price that tasks write to a table in turn.
	ShareLock string
	// Lists has a Write name many tables or partitions in one statement, which saves round trips.
	Lists bool

	// One of the rest says how an INSERT learns that its key is taken.

	// OnConflict ends the statement, and has it add no row then.
	OnConflict string
	// IsDuplicate knows the statement's error.
	IsDuplicate func(error) bool
	// NoUniqueKeys has a SELECT look first, so transactions must take turns.
	NoUniqueKeys bool
}

// OnConflictDoNothing is the OnConflict of PostgreSQL and SQLite.
const OnConflictDoNothing = " ON CONFLICT DO NOTHING"

// spell puts a table's name for the @ of a statement, and a placeholder for each ?.
func (s Syntax) spell(table, statement string) string {
	if s.Placeholder != nil {
		parts := strings.Split(statement, "?")
		for i := range len(parts) - 1 {
			parts[i] += s.Placeholder(i + 1)
		}
		statement = strings.Join(parts, "")
	}
	return strings.Replace(statement, "@", table, 1)
}

func (s Syntax) longText(text string) (operand string, arg any) {
	if s.LongText == nil {
		return "?", text
	}
	return s.LongText(text)
}

// compareAndSet runs a statement that must find or add one row.
func (s Syntax) compareAndSet(ctx context.Context, q Querier, table, statement string, args ...any) error {
	return s.compareAndSetAll(ctx, q, 1, table, statement, args)
}

func (s Syntax) compareAndSetAll(ctx context.Context, q Querier, rows int, table, statement string, args []any) error {
	result, err := q.ExecContext(ctx, s.spell(table, statement), args...)
	if err != nil && s.IsDuplicate != nil && s.IsDuplicate(err) {
		return sink.ErrFenced
	} else if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n == int64(rows) {
		return err
	}
	return sink.ErrFenced
}

func (p Progress) id() string    { return cmp.Or(p.IDColumn, "table_id") }
func (p Progress) state() string { return cmp.Or(p.StateColumn, "state") }
func (p Progress) next() string  { return cmp.Or(p.NextColumn, "next_offset") }

// Create creates the tables where they are missing, in PostgreSQL or SQLite.
func (p Progress) Create(ctx context.Context, q Querier) error {
	_, err := q.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS `+p.Tables+` (
		sink text NOT NULL, table_id bigint NOT NULL, revision bigint NOT NULL, state text NOT NULL,
		PRIMARY KEY (sink, table_id))`)
	if err != nil {
		return err
	}
	_, err = q.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS `+p.Offsets+` (
		sink text NOT NULL, topic text NOT NULL, part integer NOT NULL, next_offset bigint NOT NULL,
		PRIMARY KEY (sink, topic, part))`)
	return err
}

// Load reads the states first, so that the offsets are never older than they are.
func (p Progress) Load(ctx context.Context, q Querier) (sink.Progress, error) {
	states, err := p.states(ctx, q)
	if err != nil {
		return sink.Progress{}, err
	}
	offsets := map[sink.Partition]int64{}
	err = Each(ctx, q, func(rows *sql.Rows) error {
		var partition sink.Partition
		var next int64
		err := rows.Scan(&partition.Topic, &partition.Index, &next)
		offsets[partition] = next
		return err
	}, p.spell(p.Offsets, `SELECT topic, part, `+p.next()+` FROM @ WHERE sink = ?`), p.Owner)
	return sink.Progress{Tables: states, Offsets: offsets}, err
}

func (p Progress) states(ctx context.Context, q Querier) (all []sink.TableState, err error) {
	err = Each(ctx, q, func(rows *sql.Rows) error {
		var state sink.TableState
		var data sql.NullString // Oracle's empty text is NULL
		err := rows.Scan(&state.ID, &state.Revision, &data)
		state.Data = data.String
		all = append(all, state)
		return err
	}, p.spell(p.Tables, `SELECT `+p.id()+`, revision, `+p.state()+` FROM @ WHERE sink = ?`), p.Owner)
	return all, err
}

// stateOf returns a table's state, whose Revision is 0 if there is none.
func (p Progress) stateOf(ctx context.Context, q Querier, id int64) (sink.TableState, error) {
	state := sink.TableState{ID: id}
	err := Each(ctx, q, func(rows *sql.Rows) error {
		var data sql.NullString
		err := rows.Scan(&state.Revision, &data)
		state.Data = data.String
		return err
	}, p.spell(p.Tables, `SELECT revision, `+p.state()+` FROM @ WHERE sink = ? AND `+p.id()+` = ?`), p.Owner, id)
	return state, err
}

func (p Progress) offsetsOf(ctx context.Context, q Querier, topic string) (map[int32]int64, error) {
	offsets := map[int32]int64{}
	return offsets, Each(ctx, q, func(rows *sql.Rows) error {
		var partition int32
		var next int64
		err := rows.Scan(&partition, &next)
		offsets[partition] = next
		return err
	}, p.spell(p.Offsets, `SELECT part, `+p.next()+` FROM @ WHERE sink = ? AND topic = ?`), p.Owner, topic)
}

// Sum adds up all revisions and offsets.
func (p Progress) Sum(ctx context.Context, q Querier) (total int64, err error) {
	for _, query := range []string{
		p.spell(p.Tables, `SELECT SUM(revision) FROM @ WHERE sink = ?`),
		p.spell(p.Offsets, `SELECT SUM(`+p.next()+`) FROM @ WHERE sink = ?`),
	} {
		var part sql.NullInt64
		if err := q.QueryRowContext(ctx, query, p.Owner).Scan(&part); err != nil {
			return 0, err
		}
		total += part.Int64
	}
	return total, nil
}

// HoldRevisions checks that each batch names its table's revision, and keeps those so until the commit.
func (p Progress) HoldRevisions(ctx context.Context, q Querier, batches []sink.Batch) error {
	wanted := RevisionsOf(batches)
	if p.Lists {
		return p.holdListed(ctx, q, wanted)
	}
	for _, w := range wanted {
		if err := p.checkRevision(ctx, q, w.ID, w.Revision, p.ShareLock); err != nil {
			return err
		}
	}
	return nil
}

// checkRevision returns ErrFenced unless the table has that revision, which is 0 before its first state. lock ends the query.
func (p Progress) checkRevision(ctx context.Context, q Querier, id, revision int64, lock string) error {
	var stored int64
	query := p.spell(p.Tables, strings.TrimSpace(`SELECT revision FROM @ WHERE sink = ? AND `+p.id()+` = ? `+lock))
	if err := q.QueryRowContext(ctx, query, p.Owner, id).Scan(&stored); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if stored != revision {
		return sink.ErrFenced
	}
	return nil
}

// StoreState stores a table's next state.
func (p Progress) StoreState(ctx context.Context, q Querier, next sink.TableState) error {
	operand, data := p.longText(next.Data)
	if next.Revision != 1 {
		update := `UPDATE @ SET revision = ?, ` + p.state() + ` = ` + operand + ` WHERE sink = ? AND ` + p.id() + ` = ? AND revision = ?`
		return p.compareAndSet(ctx, q, p.Tables, update, next.Revision, data, p.Owner, next.ID, next.Revision-1)
	}
	if err := p.checkVacant(ctx, q, p.Tables, p.id()+` = ?`, next.ID); err != nil {
		return err
	}
	insert := `INSERT INTO @ (sink, ` + p.id() + `, revision, ` + p.state() + `) VALUES (?, ?, ?, ` + operand + `)` + p.OnConflict
	return p.compareAndSet(ctx, q, p.Tables, insert, p.Owner, next.ID, next.Revision, data)
}

// Move moves the offsets.
func (p Progress) Move(ctx context.Context, q Querier, moves []sink.Move) error {
	if p.Lists {
		return p.moveListed(ctx, q, moves)
	}
	return p.moveEach(ctx, q, moves)
}

func (p Progress) moveEach(ctx context.Context, q Querier, moves []sink.Move) error {
	for _, m := range moves {
		if err := p.moveOne(ctx, q, m); err != nil {
			return err
		}
	}
	return nil
}

func (p Progress) moveOne(ctx context.Context, q Querier, m sink.Move) error {
	switch {
	case m.From == 0 && p.StoresZero:
		if err := p.updateOffset(ctx, q, m); !errors.Is(err, sink.ErrFenced) {
			return err
		}
		return p.insertOffset(ctx, q, m)
	case m.From == 0:
		return p.insertOffset(ctx, q, m)
	case m.To == 0 && !p.StoresZero:
		return p.deleteOffset(ctx, q, m)
	}
	return p.updateOffset(ctx, q, m)
}

func (p Progress) insertOffset(ctx context.Context, q Querier, m sink.Move) error {
	if err := p.checkVacant(ctx, q, p.Offsets, `topic = ? AND part = ?`, m.Topic, int64(m.Index)); err != nil {
		return err
	}
	insert := `INSERT INTO @ (sink, topic, part, ` + p.next() + `) VALUES (?, ?, ?, ?)` + p.OnConflict
	return p.compareAndSet(ctx, q, p.Offsets, insert, p.Owner, m.Topic, int64(m.Index), m.To)
}

func (p Progress) updateOffset(ctx context.Context, q Querier, m sink.Move) error {
	update := `UPDATE @ SET ` + p.next() + ` = ? WHERE sink = ? AND topic = ? AND part = ? AND ` + p.next() + ` = ?`
	return p.compareAndSet(ctx, q, p.Offsets, update, m.To, p.Owner, m.Topic, int64(m.Index), m.From)
}

func (p Progress) deleteOffset(ctx context.Context, q Querier, m sink.Move) error {
	remove := `DELETE FROM @ WHERE sink = ? AND topic = ? AND part = ? AND ` + p.next() + ` = ?`
	return p.compareAndSet(ctx, q, p.Offsets, remove, p.Owner, m.Topic, int64(m.Index), m.From)
}

// checkVacant returns ErrFenced if a row is there whose key the database would take twice.
func (p Progress) checkVacant(ctx context.Context, q Querier, table, condition string, args ...any) error {
	if !p.NoUniqueKeys {
		return nil
	}
	query := p.spell(table, `SELECT 1 FROM @ WHERE sink = ? AND `+condition)
	return Each(ctx, q, func(*sql.Rows) error { return sink.ErrFenced }, query, append([]any{p.Owner}, args...)...)
}
