package oracle_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/oracle"
)

const mark = "/* REDOLINE_DDL_REPLICATION */ "

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// codeOf returns the code of a refusal, or else describes the error.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[*sink.Refusal](err); ok {
		return "refused " + refusal.Code
	} else if err != nil {
		return err.Error()
	}
	return "done"
}

// A task uses a target on one table, whose id is 1.
type task struct {
	sink.Target
	t                *testing.T
	table            *schema.Table
	revision, offset int64
}

func start(t *testing.T, connector driver.Connector) *task {
	t.Helper()
	target, err := oracle.Open(t.Context(), connector, "sink")
	check(t, err)
	t.Cleanup(func() { check(t, target.Close()) })
	return &task{Target: target, t: t}
}

// change returns what some statements, parted by semicolons, do to the table. With
// "verbatim " in front it carries the statement, and with "object " nothing else.
func (k *task) change(text string) sink.Change {
	k.t.Helper()
	if statement, ok := strings.CutPrefix(text, "object "); ok {
		return sink.Change{Statement: statement, Owner: "APP"}
	}
	c := sink.Change{Before: k.table, After: k.table}
	if statement, ok := strings.CutPrefix(text, "verbatim "); ok {
		text, c.Statement, c.Owner = statement, statement, "APP"
	}
	for part := range strings.SplitSeq(strings.TrimSuffix(text, ";"), "; ") {
		switch verb, rest, _ := strings.Cut(part, " "); verb {
		case "index":
			c.Index = &sink.Index{Name: "I"}
			for name := range strings.FieldsSeq(rest) {
				c.Index.Columns = append(c.Index.Columns, k.table.Columns[k.table.IndexOfName(name)].ID)
			}
		case "owner":
			c.After = c.After.Clone()
			c.After.Name.Owner = rest
		case "truncate":
			c.Truncate = true
		case "drop":
			c.After = nil
		default:
			statement, err := ddl.Parse(part, "APP")
			check(k.t, err)
			c.After, err = statement.Apply(c.After)
			check(k.t, err)
			c.After.ID = 1
		}
	}
	return c
}

func (k *task) alter(c sink.Change) error {
	err := k.Alter(k.t.Context(), c, sink.TableState{ID: 1, Revision: k.revision + 1, Data: "{}"})
	if err == nil {
		k.revision++
		if c.Before != nil || c.After != nil {
			k.table = c.After
		}
	}
	return err
}

func (k *task) follow(texts ...string) {
	k.t.Helper()
	for _, text := range texts {
		check(k.t, k.alter(k.change(text)))
	}
}

// batch reads changes such as "+1|a", "-1|a" and "1|a>1|b", where ? is unknown.
func (k *task) batch(changes ...string) []sink.Batch {
	row := func(text string) (row schema.Row) {
		for field := range strings.SplitSeq(text, "|") {
			v, special := map[string]schema.Value{"NULL": {}, "?": {State: schema.Unknown}}[field]
			if !special {
				v = schema.Text(field)
			}
			row = append(row, v)
		}
		return row
	}
	b := sink.Batch{Table: k.table, Revision: k.revision}
	for _, text := range changes {
		c := schema.RowChange{Op: schema.Insert, After: row(text[1:])}
		if before, after, ok := strings.Cut(text, ">"); ok {
			c = schema.RowChange{Op: schema.Update, Before: row(before), After: row(after)}
		} else if text[0] == '-' {
			c = schema.RowChange{Op: schema.Delete, Before: c.After}
		}
		b.Changes = append(b.Changes, c)
	}
	return []sink.Batch{b}
}

func (k *task) write(changes ...string) error {
	move := sink.Move{Partition: sink.Partition{Topic: "t"}, From: k.offset, To: k.offset + 1}
	err := k.Write(k.t.Context(), k.batch(changes...), []sink.Move{move})
	if err == nil {
		k.offset++
	}
	return err
}

// A tap is a connector that shows each round trip to a hook, which runs it by calling call.
type tap struct {
	driver.Connector
	hook func(text string, args []driver.NamedValue, call func() error) error
}

type simulatedConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
}

type tappedConn struct {
	simulatedConn
	*tap
	tx driver.Tx
}

func (t *tap) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := t.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &tappedConn{simulatedConn: conn.(simulatedConn), tap: t}, nil
}

func (t *tap) pass(text string, args []driver.NamedValue, call func() error) error {
	if t.hook == nil {
		return call()
	}
	return t.hook(text, args, call)
}

func (c *tappedConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (result driver.Result, err error) {
	err = c.pass(text, args, func() error {
		result, err = c.simulatedConn.ExecContext(ctx, text, args)
		return err
	})
	return result, err
}

func (c *tappedConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (rows driver.Rows, err error) {
	err = c.pass(text, args, func() error {
		rows, err = c.simulatedConn.QueryContext(ctx, text, args)
		return err
	})
	return rows, err
}

func (c *tappedConn) Begin() (_ driver.Tx, err error) {
	c.tx, err = c.simulatedConn.Begin() //nolint:staticcheck // the simulator has no other
	return c, err
}

func (c *tappedConn) Commit() error   { return c.pass("COMMIT", nil, c.tx.Commit) }
func (c *tappedConn) Rollback() error { return c.pass("ROLLBACK", nil, c.tx.Rollback) }
