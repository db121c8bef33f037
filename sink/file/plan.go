package file

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/phrase"
)

// A step is what a change comes to, given the logs as they are.
type step struct {
	// was is nil if the table begins anew, and next is nil if it ends.
	was, next *shape
	// plan says in words what the note will tell.
	plan []string
}

// stepOf works out a change. own is the shape of the log under the table's
// old name, or its first, and other that of the log that a rename leads to.
func stepOf(c sink.Change, owner string, own, other *shape) (s step, err error) {
	table := cmp.Or(c.After, c.Before)
	if table == nil {
		return s, nil
	}
	say := func(format string, args ...any) {
		s.plan = append(s.plan, "note in "+folderOf(table.Name)+": "+fmt.Sprintf(format, args...))
	}
	if c.After == nil {
		if own != nil && own.Sink == owner && own.Table.ID == table.ID {
			s.was = own
			say("drop the table")
		}
		return s, nil
	}
	s.was, err = origin(c, own, other)
	if err != nil {
		return s, err
	}
	s.next = &shape{Sink: owner, Table: c.After}
	if s.was == nil {
		say("begin the table")
		return s, nil
	}
	if s.was.Sink != owner {
		say("take over from the sink %s", s.was.Sink)
	}
	for _, text := range phrase.Diff(s.was.Table, c.After) {
		say("%s", text)
	}
	s.next.Used = s.was.Used && !c.Truncate
	if c.Truncate {
		say("empty the table")
	}
	if c.Remove != nil {
		say("remove the rows of a partition")
	}
	s.next.Indexes = slices.DeleteFunc(slices.Clone(s.was.Indexes), func(x index) bool {
		return slices.ContainsFunc(x.Columns, func(id int) bool { return c.After.Index(id) < 0 })
	})
	if c.Index != nil {
		switch i := slices.IndexFunc(s.next.Indexes, func(x index) bool { return x.Name == c.Index.Name }); {
		case i < 0 && len(c.Index.Columns) > 0:
			s.next.Indexes = append(s.next.Indexes, index{c.Index.Name, c.Index.Columns})
			say("create index %s", c.Index.Name)
		case i >= 0 && len(c.Index.Columns) == 0:
			s.next.Indexes = slices.Delete(s.next.Indexes, i, i+1)
			say("drop index %s", c.Index.Name)
		}
	}
	return s, nil
}

// origin returns the shape that a table goes on from, or nil if it begins anew.
func origin(c sink.Change, own, other *shape) (*shape, error) {
	if err := checkNames(c.After); err != nil {
		return nil, err
	}
	taken := func(by *shape, why string) error {
		return refusal("the log %s is that of %s in the sink %s%s; use another folder, or MAP the table to another name",
			folderOf(by.Table.Name), by.Table.Name, by.Sink, why)
	}
	switch {
	case other != nil:
		return nil, taken(other, "")
	case c.Before == nil && (own == nil || !own.Used || c.Truncate):
		return nil, nil
	case c.Before == nil && !c.Adopt:
		return nil, taken(own, ", and has rows")
	case c.Before == nil && !schema.Compare(own.Table, c.After).Empty():
		return nil, taken(own, ", and has other columns")
	case c.Before == nil:
		return own, nil
	case own == nil && c.Truncate:
		return nil, nil
	case own == nil:
		return nil, errNoLog(c.Before)
	case own.Table.ID != c.Before.ID:
		return nil, taken(own, "")
	}
	for _, column := range c.After.Columns {
		if !c.Truncate && c.Before.Index(column.ID) >= 0 && own.Table.Index(column.ID) < 0 {
			return nil, refusal("the log %s lacks the values of %s; a snapshot of the table brings them",
				folderOf(c.Before.Name), column.Name)
		}
	}
	return own, nil
}
