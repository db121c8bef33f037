package sqltarget

import (
	"context"
	"database/sql"

	"github.com/redoline/redoline/sink"
)

// As is that of sink.Traits.
func (t *Target) As(owner string) sink.Target {
	other := *t
	other.Sink = owner
	return &other
}

// As is that of sink.Traits.
func (t *Stepwise) As(owner string) sink.Target {
	other := *t
	other.Sink = owner
	return &other
}

// Sum is that of sink.Traits.
func (t *Target) Sum(ctx context.Context) (int64, error) {
	return sum(ctx, t.DB, t.Tables, t.Offsets, "$1", t.Sink)
}

// Sum is that of sink.Traits.
func (t *Stepwise) Sum(ctx context.Context) (int64, error) {
	return sum(ctx, t.DB, t.Tables, t.Offsets, t.Dialect.Placeholder(1), t.Sink)
}

func sum(ctx context.Context, db *sql.DB, tables, offsets, placeholder, owner string) (total int64, err error) {
	for _, query := range []string{`SELECT SUM(revision) FROM ` + tables, `SELECT SUM(next_offset) FROM ` + offsets} {
		var part sql.NullInt64
		if err := db.QueryRowContext(ctx, query+` WHERE sink = `+placeholder, owner).Scan(&part); err != nil {
			return 0, err
		}
		total += part.Int64
	}
	return total, nil
}

// A Locator is a StepDialect in whose database the place of the progress depends on the sink's URL.
type Locator interface {
	// ProgressTables returns the quoted name of every table like a Stepwise's Tables that the user can see.
	ProgressTables(ctx context.Context, conn *sql.Conn) ([]string, error)
}

// LoadElsewhere is that of sink.Traits. It passes over the tables that the user may not read.
func (t *Stepwise) LoadElsewhere(ctx context.Context) (map[string][]sink.TableState, error) {
	locator, ok := t.Dialect.(Locator)
	if !ok {
		return nil, nil
	}
	places := map[string][]sink.TableState{}
	err := t.connect(ctx, func(s session) error {
		tables, err := locator.ProgressTables(ctx, s.conn)
		if err != nil {
			return err
		}
		for _, table := range tables {
			if table == t.Tables {
				continue
			}
			places[table], err = s.states(table)
			if err != nil && t.Dialect.Refusal(err) == nil {
				return err
			}
		}
		return nil
	})
	return places, err
}
