// Package scan reads a database's tables beside the stream, and never holds that up.
//
// Queries run as jobs in the background. What a job has read may be used only
// once the reader has passed the job's high watermark, the SCN at which it
// ended. By then the log has shown any DDL that would make the result wrong.
package scan

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// An SCN is a system change number: the database's logical clock. SCNs tie,
// and do not rise in the order of the log.
type SCN int64

// A Key is the canonical text of each of a table's key columns. The database orders keys.
type Key []string

// A Range is the rows whose key is above After and up to Through, where nil is
// no limit, or else just the row whose key is Only.
type Range struct{ After, Through, Only Key }

// ErrValue is wrapped by a scanner's error about one value, which will not pass.
var ErrValue = errors.New("a value cannot be read exactly")

// A Database is the part of source.Scanner that reads rows.
type Database interface {
	Now(ctx context.Context) (SCN, error)
	Estimate(ctx context.Context, t *schema.Table) (int64, error)
	Bound(ctx context.Context, t *schema.Table, after Key, n int) (Key, error)
	Scan(ctx context.Context, t *schema.Table, scn SCN, keys Range, visit func(schema.Row) error) error
	Close()
}

// UnderRule returns a Database for one table that reads only the columns that the
// table's rule needs, so that no value of another can make it fail. The others
// are Unknown in its rows.
func UnderRule(db Database, rule *filter.Binding) Database { return underRule{db, rule} }

type underRule struct {
	Database
	rule *filter.Binding
}

func (db underRule) Scan(ctx context.Context, t *schema.Table, scn SCN, keys Range, visit func(schema.Row) error) error {
	narrow := *t
	narrow.Key = db.rule.Table.Key
	narrow.Columns = nil
	var places []int
	for i, c := range t.Columns {
		if db.rule.Needs(i) {
			narrow.Columns = append(narrow.Columns, c)
			places = append(places, i)
		}
	}
	if len(places) == len(t.Columns) {
		return db.Database.Scan(ctx, t, scn, keys, visit)
	}
	return db.Database.Scan(ctx, &narrow, scn, keys, func(values schema.Row) error {
		row := UnknownRow(t)
		for i, place := range places {
			row[place] = values[i]
		}
		return visit(row)
	})
}

// One returns the row that has a key at an SCN, or nil.
func One(ctx context.Context, db Database, t *schema.Table, scn SCN, key Key) (found schema.Row, err error) {
	err = db.Scan(ctx, t, scn, Range{Only: key}, func(row schema.Row) error {
		found = row
		return nil
	})
	return found, err
}

// UnknownRow returns a row of a table, of which no value is known.
func UnknownRow(t *schema.Table) schema.Row {
	return slices.Repeat(schema.Row{{State: schema.Unknown}}, len(t.Columns))
}

// KeyOf returns a row's key.
func KeyOf(t *schema.Table, row schema.Row) (key Key) {
	for _, i := range t.KeyIndexes() {
		key = append(key, row[i].Text)
	}
	return key
}

// KeyText returns a text that is equal for rows whose values at those places are.
func KeyText(places []int, row schema.Row) string {
	var text []byte
	for _, i := range places {
		text = strconv.AppendInt(text, int64(len(row[i].Text)), 10)
		text = append(text, ':')
		text = append(text, row[i].Text...)
	}
	return string(text)
}
