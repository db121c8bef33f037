// Package targettest shortens the tests of what is peculiar to one SQL target.
package targettest

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A Table is APP.T in a target.
type Table struct {
	*testing.T
	Address  string
	Target   sink.Target
	Def      *schema.Table
	Revision int64
}

// Open opens a target in which APP.T is yet to be created.
func Open(t *testing.T, address string, open func(ctx context.Context, address, owner string) (sink.Target, error)) *Table {
	t.Helper()
	target, err := open(t.Context(), address, "test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = target.Close() })
	return &Table{T: t, Address: address, Target: target}
}

// Through returns the table as a task has it that uses another address of the same database.
func (t *Table) Through(address string, open func(ctx context.Context, address, owner string) (sink.Target, error)) *Table {
	t.Helper()
	other := *t
	other.Target = Open(t.T, address, open).Target
	return &other
}

// Adopt takes on a table that the target has, for the source's of that statement.
func (t *Table) Adopt(create string) error {
	c := t.Change(create)
	c.Adopt = true
	return t.Alter(c)
}

// Change returns the one change that some of Oracle's statements make together.
func (t *Table) Change(statements ...string) sink.Change {
	t.Helper()
	c := sink.Change{Before: t.Def, After: t.Def}
	for _, text := range statements {
		s, err := ddl.Parse(text, "APP")
		t.Must(err)
		c.After, err = s.Apply(c.After)
		t.Must(err)
		c.After.ID, c.Truncate = 1, c.Truncate || s.Effect == ddl.Truncate
		if s.Effect == ddl.Drop {
			c.After = nil
		}
	}
	return c
}

// Alter makes a change.
func (t *Table) Alter(c sink.Change) error {
	err := t.Target.Alter(t.Context(), c, sink.TableState{ID: 1, Revision: t.Revision + 1})
	if err == nil {
		t.Def, t.Revision = cmp.Or(c.After, t.Def), t.Revision+1
	}
	return err
}

// Follow makes the change of some statements.
func (t *Table) Follow(statements ...string) error { return t.Alter(t.Change(statements...)) }

// Insert stores a row.
func (t *Table) Insert(values ...string) error {
	return t.write(schema.RowChange{Op: schema.Insert, After: row(values)})
}

// Delete removes a row.
func (t *Table) Delete(values ...string) error {
	return t.write(schema.RowChange{Op: schema.Delete, Before: row(values)})
}

func row(values []string) (r schema.Row) {
	for _, text := range values {
		r = append(r, schema.Text(text))
	}
	return r
}

func (t *Table) write(c schema.RowChange) error {
	return t.Target.Write(t.Context(), []sink.Batch{{Table: t.Def, Revision: t.Revision, Changes: []schema.RowChange{c}}}, nil)
}

// ByHand runs statements in the target's own dialect.
func (t *Table) ByHand(statements ...string) {
	t.Helper()
	t.Must(replica.Exec(t.Context(), t.Address, statements...))
}

// Hold runs a statement in a transaction that lasts until release is called.
func (t *Table) Hold(statement string) (release func()) {
	t.Helper()
	db, err := replica.Open(t.Address)
	t.Must(err)
	t.Cleanup(func() { _ = db.Close() })
	tx, err := db.BeginTx(t.Context(), nil)
	t.Must(err)
	_, err = tx.ExecContext(t.Context(), statement)
	t.Must(err)
	return func() { t.Must(tx.Rollback()) }
}

// Want checks the one value that a query gives.
func (t *Table) Want(query, want string) {
	t.Helper()
	db, err := replica.Open(t.Address)
	t.Must(err)
	defer db.Close()
	var got string
	t.Must(db.QueryRowContext(t.Context(), query).Scan(&got))
	if got != want {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

// Must ends the test on an error.
func (t *Table) Must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Unfit checks that an error refuses the whole table, for a reason with those words.
func (t *Table) Unfit(err error, words string) {
	t.Helper()
	t.Refused(err, words)
	if _, ok := errors.AsType[sink.Unfit](err); !ok {
		t.Fatalf("the refusal %q blames a row, and not the table", err)
	}
}

// Refused checks that an error is a refusal whose reason has those words.
func (t *Table) Refused(err error, words string) sink.Refusal {
	t.Helper()
	r, ok := errors.AsType[*sink.Refusal](err)
	if !ok || !strings.Contains(r.Reason, words) {
		t.Fatalf("got the error %v, want a refusal with %q", err, words)
	}
	return *r
}
