package sqltarget

import (
	"context"
	"database/sql"

	"github.com/redoline/redoline/sink"
)

// A Locator is a StepDialect in whose database the place of the progress depends on the sink's URL.
type Locator interface {
	// ProgressTables returns the quoted name of every table like a Progress's Tables that the user can see.
	ProgressTables(ctx context.Context, conn *sql.Conn) ([]string, error)
}

// LoadElsewhere is that of sink.Traits. It passes over the tables that the user may not read. The dialect must be a Locator.
func (t *Stepwise) LoadElsewhere(ctx context.Context) (map[string][]sink.TableState, error) {
	places := map[string][]sink.TableState{}
	err := t.connect(ctx, func(s session) error {
		tables, err := t.dialect.Traits().Locator.ProgressTables(ctx, s.conn)
		if err != nil {
			return err
		}
		for _, table := range tables {
			if table == t.Progress.Tables {
				continue
			}
			elsewhere := t.Progress
			elsewhere.Tables = table
			places[table], err = elsewhere.states(ctx, s.conn)
			if err != nil && t.dialect.Refusal(err) == nil {
				return err
			}
		}
		return nil
	})
	return places, err
}
