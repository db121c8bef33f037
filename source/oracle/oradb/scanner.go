package oradb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

type scanner struct {
	pdb string
	// The driver holds a whole fetch in memory, so tables with LOBs have
	// sessions of their own, which fetch few rows at a time.
	plain, large pool
	// whole reads a row again whose LOB the driver has cut short.
	whole pool
}

// NewScanner returns a source.Scanner that uses flashback queries.
func NewScanner(connector driver.Connector, pdb string) source.Scanner {
	return &scanner{
		pdb:   pdb,
		plain: pool{connector: connector, container: pdb},
		large: pool{connector: oracle.ForLOBs(connector), container: pdb},
		whole: pool{connector: oracle.ForWholeLOBs(connector), container: pdb},
	}
}

func (sc *scanner) Close() {
	sc.plain.close()
	sc.large.close()
	sc.whole.close()
}

func (sc *scanner) Now(ctx context.Context) (scn source.SCN, err error) {
	err = sc.plain.do(ctx, func(s *oracle.Session) (err error) {
		scn, err = CurrentSCN(s)
		return err
	})
	return scn, withRemedy("reading the current SCN", err)
}

func (sc *scanner) Describe(ctx context.Context, tables filter.Tables) (found []source.Found, scn source.SCN, err error) {
	err = sc.plain.do(ctx, func(s *oracle.Session) error {
		db, err := inspect(s, sc.pdb)
		if err == nil {
			err = db.describeContainer(s)
		}
		if err == nil {
			found, _, scn, err = db.discover(inSession(s), tables.In(db.PDB))
		}
		return err
	})
	return found, scn, withRemedy("reading the catalog", err)
}

func (sc *scanner) Estimate(ctx context.Context, t *schema.Table) (n int64, err error) {
	err = sc.plain.on(ctx, t, func(s *oracle.Session, at location) error {
		rows, err := s.All(`SELECT NUM_ROWS FROM DBA_TABLES WHERE OWNER = :1 AND TABLE_NAME = :2`, at.Owner, at.Table)
		if len(rows) > 0 {
			n = rows[0].Int(0)
		}
		return err
	})
	return n, err
}

func (sc *scanner) Bound(ctx context.Context, t *schema.Table, after source.Key, n int) (bound source.Key, err error) {
	key, err := keyOf(t)
	if err != nil {
		return nil, err
	}
	from, err := key.operands(after)
	if err != nil {
		return nil, err
	}
	err = sc.plain.on(ctx, t, func(s *oracle.Session, at location) error {
		from, err := binds(from).encoded(s)
		if err == nil {
			bound, err = key.nth(s, at, from, max(n, 1))
		}
		return err
	})
	return bound, err
}

// nth walks the key's index as it is now: any key will do for a bound, even one
// that no row has by the time of the scan. It takes one stretch of the index at
// a time, since Oracle would start a single query at the first row that shares
// the leading column, and so make the whole walk quadratic.
func (k key) nth(s *oracle.Session, at location, after []any, n int) (source.Key, error) {
	list, err := newSelectList(k.columns)
	if err != nil {
		return nil, err
	}
	stretches := k.between(after, nil)
	for i, stretch := range stretches {
		var args binds
		rest := " FROM " + quoted(at.Name) + where(args.all(slices.Concat(stretch, k.nullTests("IS NOT NULL"))))
		if i < len(stretches)-1 {
			count, err := s.One(fmt.Sprintf(`SELECT COUNT(*)%s AND ROWNUM <= %d`, rest, n), args...)
			if err != nil {
				return nil, err
			}
			if skipped := int(count.Int(0)); skipped < n {
				n -= skipped
				continue
			}
		}
		rows, err := s.All(fmt.Sprintf(`SELECT /*+ FIRST_ROWS(1) */ %s%s ORDER BY %s OFFSET %d ROWS FETCH NEXT 1 ROWS ONLY`,
			list.text, rest, strings.Join(k.names(), ", "), n-1), args...)
		if err != nil {
			return nil, err
		}
		if len(rows) > 0 {
			return list.key(rows[0])
		}
		n = 1 // some of the counted rows have just gone
	}
	return nil, nil
}

func (sc *scanner) Scan(ctx context.Context, t *schema.Table, scn source.SCN, keys source.Range, visit func(schema.Row) error) error {
	list, err := newSelectList(t.Columns)
	if err != nil {
		return fmt.Errorf("reading %s: %w", t.Name, err)
	}
	args := binds{int64(scn)}
	condition, err := args.inRange(t, keys)
	if err != nil {
		return err
	}
	hint := ""
	if strings.Contains(condition, " OR ") {
		hint = "/*+ USE_CONCAT */ " // a range scan for each stretch
	}
	sessions := &sc.plain
	if slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Type.IsLarge() }) {
		sessions = &sc.large
	}

	var stopped error // the visitor's, which is none of Oracle's whatever it wraps
	err = sessions.on(ctx, t, func(s *oracle.Session, at location) error {
		query := "SELECT " + hint + list.text + " FROM " + quoted(at.Name) + " AS OF SCN :1"
		args, err := args.encoded(s)
		if err != nil {
			return err
		}
		err = s.Query(query+where(condition), args, func(r oracle.Row) error {
			row, err := list.row(r)
			if errors.Is(err, errCutShort) {
				row, err = sc.readAgain(ctx, list, query, scn, r[list.rowID])
			}
			if err != nil {
				return fmt.Errorf("at SCN %d: %w", scn, err)
			}
			stopped = visit(row)
			if stopped != nil {
				return errors.New("stopped")
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
		return at.confirm(s, t)
	})
	if stopped != nil {
		return stopped
	}
	return err
}

// readAgain runs a scan's query for one row, in a session that reads its LOBs whole.
func (sc *scanner) readAgain(ctx context.Context, list selectList, query string, scn source.SCN, rowID string) (row schema.Row, err error) {
	err = sc.whole.do(ctx, func(s *oracle.Session) error {
		r, err := s.One(query+" WHERE ROWID = :2", int64(scn), rowID)
		if err == nil {
			row, err = list.row(r)
		}
		return err
	})
	return row, err
}
