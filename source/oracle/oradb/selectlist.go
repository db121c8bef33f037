package oradb

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// errCutShort is for a LOB that the server marks as JSON, of which the driver reads only 32 KB.
var errCutShort = errors.New("the driver did not give the LOB as it is")

// A selectList reads columns as their canonical texts.
type selectList struct {
	text    string
	columns []schema.Column
	// Where each column is in the result, and for a LOB its length: the driver
	// gives the same for an empty one as for NULL, and may cut one short.
	value, length []int
	// rowID is where the row's ROWID is, if it has a LOB.
	rowID int
}

func newSelectList(columns []schema.Column) (selectList, error) {
	l := selectList{columns: columns, value: make([]int, len(columns)), length: make([]int, len(columns))}
	var items []string
	add := func(item string) int {
		items = append(items, item)
		return len(items) - 1
	}
	long, hasLOB := -1, false
	for i, c := range columns {
		switch item := spelled(c.Type, oracle.Quote(c.Name)); {
		case c.Type.Kind == schema.Other:
			return l, fmt.Errorf("column %s: %w: its type is %s; leave it out with COLSEXCEPT", c.Name, source.ErrValue, c.Type)
		case c.Type.Kind == schema.Long, c.Type.Kind == schema.LongRaw:
			long = i
		case isLOB(c.Type):
			l.length[i] = add("LENGTH(" + item + ")")
			l.value[i] = add(item)
			hasLOB = true
		default:
			l.value[i] = add(item)
		}
	}
	if hasLOB {
		l.rowID = add(spelled(schema.Type{Kind: schema.RowID}, "ROWID"))
	}
	if long >= 0 { // a table has one at most, and it is streamed, so it comes last
		l.value[long] = add(oracle.Quote(columns[long].Name))
	}
	l.text = strings.Join(items, ", ")
	return l, nil
}

// isLOB reports whether a type is selected as a LOB that may be marked as JSON.
func isLOB(t schema.Type) bool {
	return t.Kind == schema.Clob || t.Kind == schema.NClob || t.Kind == schema.Blob || t.Kind == schema.JSON
}

func (l selectList) row(r oracle.Row) (schema.Row, error) {
	row := make(schema.Row, len(l.columns))
	for i, c := range l.columns {
		v, err := l.column(r, i)
		switch {
		case errors.Is(err, orabytes.ErrYearZero): // which has its own remedy
			return nil, fmt.Errorf("column %s: %w: %w", c.Name, source.ErrValue, err)
		case err != nil:
			return nil, fmt.Errorf("column %s: %w: %w; correct the value, or leave the column out with COLSEXCEPT",
				c.Name, source.ErrValue, err)
		}
		row[i] = v
	}
	return row, nil
}

func (l selectList) column(r oracle.Row, i int) (schema.Value, error) {
	t, text := l.columns[i].Type, r[l.value[i]]
	if t.IsText() {
		text = orabytes.JoinSurrogates(text)
	}
	switch {
	case !isLOB(t) && text == "", isLOB(t) && r[l.length[i]] == "":
		return schema.Value{}, nil
	case isLOB(t) && !hasLength(t, text, r.Int(l.length[i])):
		return schema.Value{}, fmt.Errorf("%w: %d bytes for a length of %s", errCutShort, len(text), r[l.length[i]])
	}
	text, err := canonical(t, text)
	return schema.Text(text), err
}

// hasLength reports whether a LOB's content is as long as Oracle says. A CLOB's
// length may count a character beyond U+FFFF once or twice.
func hasLength(t schema.Type, content string, length int64) bool {
	if t.Kind == schema.Blob || t.Kind == schema.JSON {
		return int64(len(content)) == length
	}
	var characters, units int64
	for _, r := range content {
		characters++
		units += int64(utf16.RuneLen(r))
	}
	return length == characters || length == units
}

func (l selectList) key(r oracle.Row) (source.Key, error) {
	row, err := l.row(r)
	var key source.Key
	for _, v := range row {
		key = append(key, v.Text)
	}
	return key, err
}
