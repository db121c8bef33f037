package redis

import (
	"fmt"
	"slices"

	"github.com/redoline/redoline/schema"
)

// reshape works out what becomes of the rows of a table that exists.
func (j *job) reshape(before, after *schema.Table) error {
	// Columns that the target has beyond the source's stay, and so does the order, on which digests depend.
	wanted, renamed := j.Now, map[string]string{}
	j.Now = &definition{Format: format, Key: wanted.Key}
	for _, real := range j.Was.Columns {
		i := slices.IndexFunc(before.Columns, func(c schema.Column) bool { return fieldName(c) == real.Name })
		switch {
		case i < 0 && wanted.column(real.Name) != nil:
			return refuse("table %s has a column %q already; take a snapshot", j.From, real.Name)
		case i < 0:
			j.Now.Columns, renamed[real.Name] = append(j.Now.Columns, real), real.Name
		case after.Index(before.Columns[i].ID) < 0:
			j.Drops = append(j.Drops, real.Name)
			j.say("in every %s:*, delete the field %q", j.From, real.Name)
		default:
			now := wanted.Columns[after.Index(before.Columns[i].ID)]
			j.Now.Columns, renamed[real.Name] = append(j.Now.Columns, now), now.Name
		}
	}
	for _, c := range after.Columns {
		e := edit{Field: fieldName(c), NotNull: c.NotNull || slices.Contains(after.Key, c.ID)}
		if i := before.Index(c.ID); i < 0 {
			j.add(e, c)
		} else if err := j.change(e, before.Columns[i], c); err != nil {
			return err
		}
	}

	rename := func(names []string) (now []string) {
		for _, name := range names {
			now = append(now, renamed[name])
		}
		return now
	}
	rekeyed := !slices.Equal(rename(j.Was.Key), j.Now.Key)
	if rekeyed || j.From != j.To {
		j.Moves = true
		j.say("rename every %s:* to %s", j.From, j.pattern())
	}
	// A row's key also changes with the values that it is made of.
	was, now := j.Was.Key, j.Now.Key
	if len(now) == 0 && !rekeyed {
		was, now = j.Was.digested(), slices.DeleteFunc(j.Now.digested(), j.staysNull)
	}
	j.Moves = j.Moves || !slices.Equal(rename(was), now) ||
		slices.ContainsFunc(j.Edits, func(e edit) bool { return e.Pad && slices.Contains(now, e.Field) })
	return nil
}

// staysNull reports whether a column is new, and the rows that are there get no value of it.
func (j *job) staysNull(field string) bool {
	return j.Was.column(field) == nil && !slices.ContainsFunc(j.Edits, func(e edit) bool { return e.Field == field })
}

func (j *job) add(e edit, c schema.Column) {
	j.Now.Columns = append(j.Now.Columns, column{e.Field, c.Type})
	switch c.Initial.State {
	case schema.Known:
		e.Initial = c.Initial
		j.Edits = append(j.Edits, e)
		j.say("in every %s:*, set the field %q to %q", j.From, e.Field, c.Initial.Text)
		return
	case schema.Unknown:
		j.NoRows = fmt.Sprintf("the source gave its rows values of %q that it did not log; take a snapshot", e.Field)
	case schema.Null:
		if e.NotNull {
			j.NoRows = fmt.Sprintf("column %q is NOT NULL, but the table's rows have no value for it; take a snapshot", e.Field)
		}
	}
	j.say("let every %s:* have the field %q", j.From, e.Field)
}

func (j *job) change(e edit, was, c schema.Column) error {
	e.Old = fieldName(was)
	if err := j.Was.holds(j.From, column{e.Old, was.Type}); err != nil {
		return err
	}
	if e.Old != e.Field {
		j.say("in every %s:*, rename the field %q to %q", j.From, e.Old, e.Field)
	}
	switch was.Type.ConversionTo(c.Type) {
	case schema.Padded:
		e.Pad = true
		j.say("in every %s:*, pad the field %q with blanks to a %s", j.From, e.Field, c.Type)
	case schema.Undefined:
		e.NoValues = fmt.Sprintf("what became of the values of %q when it went from %s to %s cannot be worked out, so take a snapshot",
			e.Field, was.Type, c.Type)
		j.say("check that no %s:* has the field %q, and take it for a %s", j.From, e.Field, c.Type)
	case schema.Keep:
		if j.Was.column(e.Old).Type != c.Type {
			j.say("take the field %q of %s:* for a %s", e.Field, j.From, c.Type)
		}
	}
	known := slices.Contains(j.Was.Key, e.Old) || was.NotNull && !slices.Contains(j.Now.Key, e.Field)
	e.NotNull = e.NotNull && !known
	if e.NotNull {
		j.say("check that every %s:* has the field %q", j.From, e.Field)
	}
	if e != (edit{Field: e.Field, Old: e.Field}) {
		j.Edits = append(j.Edits, e)
	}
	return nil
}
