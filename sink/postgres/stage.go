package postgres

import (
	"fmt"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A statement's changes are staged in arrays, which it reads as the rows of the query named
// staged. Such a row has an op, a sink.Expectation, a mask of its unknown columns if it has any,
// and values in the columns c0, c1, …: the new ones, or a deleted key. Without a key the old values follow.
const (
	stagedStore  = 's' // insert the row, or with a key replace it
	stagedUpdate = 'u' // change the known columns of a row that must be there
	stagedDelete = 'd'
)

// stagedHead is how many arrays stand before those of the values.
const stagedHead = 3

// maxStagedBytes keeps a statement's values far below the gigabyte that the server takes in one message.
var maxStagedBytes = 64 << 20

// plainTypes are those whose arrays are read as such, and whose values are equal if their texts are.
var plainTypes = []string{
	"smallint", "integer", "bigint", typeNumeric, "real", "double precision", "boolean",
	typeText, typeVarchar, "bpchar", typeBytea, "uuid", "date", typeTimestamp, typeTimestampTZ,
}

// stagedWidth returns how many values a staged row has.
func (w *writer) stagedWidth() int {
	if len(w.key) == 0 {
		return 2 * len(w.names)
	}
	return len(w.names)
}

// withStaged begins a statement. In a select list, unnest streams its arrays side by side, where in FROM it would store each first.
func (w *writer) withStaged() string {
	values := each(w.stagedWidth(), ", ", func(i int) string {
		element := w.types[i%len(w.types)]
		if !slices.Contains(plainTypes, element) {
			element = typeText
		}
		return fmt.Sprintf("unnest($%d::%s[]) AS c%d", stagedHead+i+1, element, i)
	})
	const head = `unnest($1::"char"[]) AS op, unnest($2::"char"[]) AS expects, unnest($3::text[]) AS mask`
	return "WITH staged AS (SELECT " + head + ", " + values + "), "
}

// staged is the changes that one statement applies.
type staged struct {
	arrays         []array
	changes, bytes int

	stores, deletes tally
	updates         int64
	// before is any before image, for the columns that all of them know. nullBefore marks those that are NULL in one.
	before     schema.Row
	nullBefore []bool
}

// A tally counts changes by their expectation.
type tally [len(sink.Expectations)]int64

func (s *staged) args() [][]byte {
	args := make([][]byte, len(s.arrays))
	for i := range s.arrays {
		args[i] = s.arrays[i].literal()
	}
	return args
}

// stage takes a batch's changes from a place on, until it has enough for one statement.
func (w *writer) stage(b sink.Batch, from int) (*staged, error) {
	s := &staged{arrays: make([]array, stagedHead+w.stagedWidth())}
	for i := from; i < len(b.Changes) && s.bytes < maxStagedBytes; i++ {
		if err := w.stageChange(s, b.Changes[i], b.Expectation(i)); err != nil {
			return nil, err
		}
		s.changes++
	}
	return s, nil
}

func isPartial(row schema.Row) bool { return slices.Contains(row, schema.Value{State: schema.Unknown}) }

func (w *writer) stageChange(s *staged, c schema.RowChange, expects sink.Expectation) error {
	keyed, partial := len(w.key) > 0, isPartial(c.After)
	op, row := stagedStore, c.After
	switch {
	case c.Op == schema.Delete:
		op, row = stagedDelete, make(schema.Row, len(w.names))
		for _, i := range w.key {
			row[i] = c.Before[i]
		}
		s.deletes[expects]++
	case partial, !keyed && c.Op == schema.Update:
		op = stagedUpdate
		s.updates++
	default:
		s.stores[expects]++
	}
	var mask []byte
	if partial {
		for _, v := range row {
			mask = append(mask, '0'+byte(v.State))
		}
	}
	s.arrays[0].add(string(op))
	s.arrays[1].add(string(rune('0' + expects)))
	s.arrays[2].add(string(mask))
	if err := w.stageRow(s, stagedHead, row); err != nil || keyed {
		return err
	}
	s.noteBefore(c.Before)
	return w.stageRow(s, stagedHead+len(w.names), c.Before)
}

func (s *staged) noteBefore(before schema.Row) {
	if before == nil {
		return
	}
	if s.before == nil {
		s.before, s.nullBefore = before, make([]bool, len(before))
	}
	for i, v := range before {
		s.nullBefore[i] = s.nullBefore[i] || v.State != schema.Known
	}
}

// stageRow adds a row's values to the arrays from a place on. Those of a nil row are all NULL.
func (w *writer) stageRow(s *staged, first int, row schema.Row) error {
	const overhead = 8 // of an element in the server's array
	for i := range w.names {
		s.bytes += overhead
		if row == nil || row[i].State != schema.Known {
			s.arrays[first+i].addNull()
			continue
		}
		text, err := w.spell(i, row[i].Text)
		if err != nil {
			return err
		}
		s.arrays[first+i].add(text)
		s.bytes += len(text)
	}
	return nil
}
