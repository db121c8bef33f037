package sinktest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A task uses a target as a sink's task does, and keeps the progress that it should hold.
type task struct {
	*testing.T
	db     *database
	owner  string
	target sink.Target

	revisions map[int64]int64
	offset    int64
}

var partition = sink.Partition{Topic: "redoline.APP.T", Index: 2}

// twin returns another task of the same sink, which knows what this one knows now.
func (k *task) twin() *task {
	other := k.db.open(k.T, k.owner)
	other.revisions, other.offset = maps.Clone(k.revisions), k.offset
	return other
}

// stranger returns a task of another sink.
func (k *task) stranger() *task { return k.db.open(k.T, fmt.Sprint("other/", k.db.next())) }

func (k *task) alter(c sink.Change) error {
	id := cmp.Or(c.After, c.Before).ID
	err := k.target.Alter(k.Context(), c, sink.TableState{ID: id, Revision: k.revisions[id] + 1, Data: "{}"})
	if err == nil {
		k.revisions[id]++
	}
	return err
}

func (k *task) batch(t *schema.Table, changes ...schema.RowChange) sink.Batch {
	b := sink.Batch{Table: t, Revision: k.revisions[t.ID], Changes: changes}
	if k.target.Traits().Log {
		for range changes {
			n := k.db.sequence.Add(1)
			b.Origins = append(b.Origins, sink.Origin{Sequence: n, Source: event.Source{Transaction: fmt.Sprint(n), SCN: n, CommitSCN: n}})
		}
	}
	return b
}

func (k *task) store(batches ...sink.Batch) error {
	err := k.target.Write(k.Context(), batches, []sink.Move{{Partition: partition, From: k.offset, To: k.offset + 1}})
	if err == nil {
		k.offset++
	}
	return err
}

func (k *task) write(t *schema.Table, text string) error {
	return k.store(k.batch(t, changes(text)...))
}

// create makes a table with some rows.
func (k *task) create(columns, text string) *schema.Table {
	k.Helper()
	t := k.define(columns)
	k.must(k.alter(sink.Change{After: t}))
	if text != "" {
		k.must(k.store(k.batch(t, inserts(rows(text))...)))
	}
	return t
}

func (k *task) plan(c sink.Change) []string {
	k.Helper()
	statements, err := k.target.Plan(k.Context(), c)
	k.must(err)
	return statements
}

func (k *task) byHand(c sink.Change) {
	k.Helper()
	if k.db.ByHand == nil {
		k.Fatal("this case needs Harness.ByHand; set it, or give Lacks an entry that matches the case")
	}
	statements := k.plan(c)
	if err := k.db.ByHand(k.Context(), k.db.address, statements...); err != nil {
		k.Fatalf("run %q by hand: %v", statements, err)
	}
}

func (k *task) must(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

func isRefusal(err error) bool {
	r, ok := errors.AsType[*sink.Refusal](err)
	return ok && r.Reason != "" && !r.Busy
}

func (k *task) wantRefusal(err error) {
	k.Helper()
	if !isRefusal(err) {
		k.Fatalf("got the error %v, want a refusal", err)
	}
	k.wantProgress()
}

func (k *task) wantFenced(err error) {
	k.Helper()
	if !errors.Is(err, sink.ErrFenced) {
		k.Fatalf("got the error %v, want ErrFenced", err)
	}
}

func (k *task) load() sink.Progress {
	k.Helper()
	p, err := k.target.Load(k.Context())
	k.must(err)
	return p
}

// wantProgress checks that the target has stored the calls that succeeded, and no others.
func (k *task) wantProgress() {
	k.Helper()
	p, revisions := k.load(), map[int64]int64{}
	for _, s := range p.Tables {
		revisions[s.ID] = s.Revision
	}
	if !maps.Equal(revisions, k.revisions) || p.Offsets[partition] != k.offset {
		k.Fatalf("the target has revisions %v and offset %d, want %v and %d", revisions, p.Offsets[partition], k.revisions, k.offset)
	}
}

func (k *task) wantNone(t *schema.Table) {
	k.Helper()
	if _, _, err := k.db.Read(k.Context(), k.db.address, t); err == nil {
		k.Fatalf("table %s exists", t.Name)
	}
}

func (k *task) want(t *schema.Table, text string) {
	k.Helper()
	k.wantRows(t, rows(text))
}

// wantRows checks that a table has exactly those columns and rows, in any order.
func (k *task) wantRows(t *schema.Table, want []schema.Row) {
	k.Helper()
	columns, got, err := k.db.Read(k.Context(), k.db.address, t)
	k.must(err)
	var places []int
	for _, c := range t.Columns {
		i := slices.Index(columns, c.Name)
		if i < 0 {
			i = slices.IndexFunc(columns, func(name string) bool { return strings.EqualFold(name, c.Name) })
		}
		if i < 0 || len(columns) != len(t.Columns) {
			k.Fatalf("table %s has the columns %q, want %d with %q among them", t.Name, columns, len(t.Columns), c.Name)
		}
		places = append(places, i)
	}
	for r, row := range got {
		got[r] = nil
		for _, i := range places {
			got[r] = append(got[r], row[i])
		}
	}
	if got, want := spell(got), spell(want); !slices.Equal(got, want) {
		k.Fatalf("table %s\n got %.1000s\nwant %.1000s", t.Name, strings.Join(got, "; "), strings.Join(want, "; "))
	}
}
