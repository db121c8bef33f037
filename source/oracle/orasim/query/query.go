// Package query evaluates a SELECT or a change on one view, with Oracle's NULL
// logic and error codes. It knows no view and no function: a Catalog supplies both.
//
// A value is nil, an int64, uint64 or Number, a string, a []byte, an Opaque or a
// time.Time, which has no zone if it is labelled UTC. An empty string is NULL.
// Binds count by their place in the text, whatever their names, so a
// placeholder that occurs twice takes two arguments.
package query

import (
	"database/sql/driver"
	"fmt"
	"io"

	"github.com/sijms/go-ora/v2/network"
)

// A Catalog resolves the names in a statement.
type Catalog interface {
	// View returns what the FROM clause names.
	View(from From) (View, error)
	// Function returns a function or pseudocolumn, or false if there is none.
	Function(name string) (Function, bool)
}

// From is a FROM clause. Owner is empty and AsOf nil where it has none.
type From struct {
	Owner, Name string
	AsOf        any
	// Paged is set if the statement has a FETCH clause.
	Paged bool
}

// A Function takes between Min and Max arguments. One that takes none is
// written without parentheses.
type Function struct {
	Min, Max int
	Call     func(args []any) (any, error)
}

// A View is a source of rows.
type View struct {
	Columns []string
	// Costly names the columns that keep, below, never reads.
	Costly []string
	// Open starts a scan, which may skip any row for which keep is false.
	Open func(keep func(Row) bool) Scan

	// The rest is set only for a table.

	// Narrow tells Open that only rows with these values are wanted.
	Narrow func(equal map[string]any)
	// Seek may be set instead. It tells Open that only rows within one of the
	// boxes are wanted, and reports whether they will come in that order.
	Seek func(boxes []Box, order []string) (sorted bool)
	// Lock keeps other transactions from changing a row.
	Lock func(Row) error
	// Write makes all the edits, or none.
	Write func([]Edit) error
}

// A Scan returns the next row, or io.EOF. A row lasts until the next call.
type Scan func() (Row, error)

// A Row has a value for each column of its view.
type Row interface{ Value(column int) any }

// Tuple is a Row held in memory.
type Tuple []any

// Value implements Row.
func (t Tuple) Value(column int) any { return t[column] }

// Fixed returns a view of rows held in memory.
func Fixed(columns []string, rows []Tuple) View {
	return View{Columns: columns, Open: func(func(Row) bool) Scan {
		rest := rows
		return func() (Row, error) {
			if len(rest) == 0 {
				return nil, io.EOF
			}
			row := rest[0]
			rest = rest[1:]
			return row, nil
		}
	}}
}

// Run starts a SELECT. Unless it sorts or aggregates, it reads the view only
// as far as its rows are fetched.
func Run(text string, args []driver.NamedValue, catalog Catalog) (driver.Rows, error) {
	tokens, err := tokenize(text, false)
	if err == nil {
		err = bind(tokens, args)
	}
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens, catalog: catalog}
	plan := p.statement()
	if p.err != nil {
		return nil, p.err
	}
	if plan.forUpdate {
		if err := plan.each(func(f *frame) { f.check(plan.view.Lock(f.row)) }); err != nil {
			return nil, err
		}
	}
	return plan.start(), nil
}

// Errorf returns the error that go-ora gives for that ORA- code.
func Errorf(code int, format string, args ...any) error {
	err := network.NewOracleError(code)
	err.ErrMsg = fmt.Sprintf("ORA-%05d: ", code) + fmt.Sprintf(format, args...)
	return err
}
