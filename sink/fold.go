package sink

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// A folder reduces a table's changes to one for each row, in as few batches as
// it can. It begins another batch where a change depends on an earlier one that
// it cannot be merged with.
type folder struct {
	table    *schema.Table
	revision int64
	// hasOthers is set if the target has columns that the changes lack. An
	// insert cannot then stand for the delete before it, which empties those.
	hasOthers bool

	// hasVariants is set if keys with different texts may be one key. replaced is
	// then set once the batch has folded an insert and a delete into one change.
	hasVariants, replaced bool

	// matchOn identifies a row by its key, or without one by all the columns
	// that the batch's before images have.
	matchOn rowIdentifier
	// latest maps a row's identity to the place of its last change. Equal rows
	// of a table without a key are chained through earlier.
	latest  map[string]int
	earlier map[int]int
	changes []schema.RowChange
	// expects has, with a key, what the first change of each row expected.
	expects []Expectation
	// contradictions counts the changes that expected otherwise than an earlier one has left their row.
	contradictions Evidence
	done           []Batch

	oldest oldestCommit
}

func newFolder(t *schema.Table, revision int64, hasOthers bool, size int) *folder {
	f := &folder{
		table: t, revision: revision, hasOthers: hasOthers, hasVariants: t.KeyHasVariants(), matchOn: newRowIdentifier(t),
		latest: make(map[string]int, size), changes: make([]schema.RowChange, 0, size), earlier: map[int]int{},
	}
	if len(t.Key) == 0 {
		f.matchOn.columns = knownColumns(make(schema.Row, len(t.Columns)))
	}
	return f
}

func knownColumns(row schema.Row) []int {
	var known []int
	for i, v := range row {
		if v.State != schema.Unknown {
			known = append(known, i)
		}
	}
	return known
}

func (f *folder) add(c schema.RowChange, expects Expectation) {
	if len(f.table.Key) == 0 {
		f.addKeyless(c)
		return
	}
	key := f.matchOn.ofChange(c)
	at, seen := f.latest[key]
	if seen && f.changes[at].Op == schema.Delete && c.Op != schema.Delete && f.hasOthers {
		f.endBatch()
		seen = false
	}
	if !seen {
		f.latest[key] = len(f.changes)
		f.changes = append(f.changes, c)
		f.expects = append(f.expects, expects)
		return
	}

	last := &f.changes[at]
	var found int64
	if last.Op != schema.Delete {
		found = 1
	}
	f.contradictions.Count(c.Op, expects, 1, found)
	if c.Op == schema.Update && last.Op != schema.Delete {
		last.After.Overlay(c.After)
	} else {
		*last = c
		f.replaced = true
	}
}

// addRekey gives a change of key a batch of its own.
func (f *folder) addRekey(c schema.RowChange, expects Expectation) {
	f.endBatch()
	b := Batch{Table: f.table, Revision: f.revision, Changes: []schema.RowChange{c}, Expects: []Expectation{expects}, Rekeys: true}
	f.done = append(f.done, b)
}

// addKeyless follows a row by its values: a change whose before image is an
// earlier one's after image carries on from that.
func (f *folder) addKeyless(c schema.RowChange) {
	if c.Op != schema.Insert {
		first, seen := f.takeBack(c.Before)
		switch {
		case !seen:
		case first == nil && c.After == nil:
			return
		case first == nil:
			c = schema.RowChange{Op: schema.Insert, After: c.After}
		default:
			c.Before = first
		}
	}
	if c.After != nil {
		identity := f.matchOn.of(c.After)
		if at, seen := f.latest[identity]; seen {
			f.earlier[len(f.changes)] = at
		}
		f.latest[identity] = len(f.changes)
	}
	f.changes = append(f.changes, c)
}

// takeBack removes the batch's change that has left a row without a key with some values, if it has one.
// It returns what the row was before that, which is nil if it was inserted.
func (f *folder) takeBack(before schema.Row) (first schema.Row, seen bool) {
	if known := knownColumns(before); !slices.Equal(known, f.matchOn.columns) {
		f.endBatch()
		f.matchOn.columns = known
	}
	identity := f.matchOn.of(before)
	at, seen := f.latest[identity]
	if !seen {
		return nil, false
	}
	if len(f.matchOn.columns) < len(before) {
		f.endBatch() // it may be that row, or another that differs only where we cannot see
		return nil, false
	}
	if next, more := f.earlier[at]; more {
		f.latest[identity] = next
	} else {
		delete(f.latest, identity)
	}
	first = f.changes[at].Before
	f.changes[at] = schema.RowChange{}
	return first, true
}

func (f *folder) endBatch() {
	if f.hasVariants {
		if f.replaced { // which may have been the only change that told two variants apart
			clear(f.expects)
		}
		f.emit(func(c schema.RowChange) bool { return c.Op == schema.Delete })
		f.emit(func(c schema.RowChange) bool { return c.Op != schema.Delete })
	} else {
		takenBack := func(c schema.RowChange) bool { return c.Op == 0 }
		changes := slices.DeleteFunc(f.changes, takenBack)
		if len(changes) > 0 {
			f.done = append(f.done, Batch{Table: f.table, Revision: f.revision, Changes: changes, Expects: f.expects})
		}
	}
	f.changes = nil
	f.expects = nil
	f.replaced = false
	f.latest = map[string]int{}
	f.earlier = map[int]int{}
}

// emit makes a batch of some of the changes to a table with a key.
func (f *folder) emit(wanted func(schema.RowChange) bool) {
	b := Batch{Table: f.table, Revision: f.revision}
	for i, c := range f.changes {
		if wanted(c) {
			b.Changes = append(b.Changes, c)
			b.Expects = append(b.Expects, f.expects[i])
		}
	}
	if len(b.Changes) > 0 {
		f.done = append(f.done, b)
	}
}

func (f *folder) finish() []Batch {
	f.endBatch()
	return f.done
}
