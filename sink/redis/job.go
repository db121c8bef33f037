package redis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/redis/internal/redisdb"
)

// A job is what a change has to do. It is stored in the journal.
type job struct {
	Format int `json:"format"`
	// Progress is the key in which Next is to be stored.
	Progress string          `json:"progress"`
	Next     sink.TableState `json:"next"`

	// From and To are the table's names, and Was and Now its definitions, or nil for no table.
	From string      `json:"from"`
	To   string      `json:"to"`
	Was  *definition `json:"was"`
	Now  *definition `json:"now"`

	// Clear deletes every row, and leaves nothing else to do.
	Clear bool `json:"clear"`
	// NoRows, if set, is the reason to refuse the change if the table has any.
	NoRows string `json:"no_rows"`
	// Remove is rows to delete.
	Remove *span `json:"remove"`
	// Drops names old fields, and Edits says where the others come from and what they must be.
	Drops []string `json:"drops"`
	Edits []edit   `json:"edits"`
	// Moves is set if rows may get other keys.
	Moves bool `json:"moves"`

	// words is the plan that an operator is shown.
	words []string
}

// An edit concerns one field of every row.
type edit struct {
	Field string `json:"field"`
	// Old is its name until now. Without one, it gets Initial.
	Old     string       `json:"old"`
	Initial schema.Value `json:"initial"`
	Pad     bool         `json:"pad"`
	NotNull bool         `json:"not_null"`
	// NoValues, if set, is the reason to refuse the change unless the field is NULL.
	NoValues string `json:"no_values"`
}

func (j *job) say(format string, args ...any) {
	j.words = append(j.words, fmt.Sprintf(format, args...))
}

func errNoTable(table string) error {
	return refuse("table %s does not exist; take a snapshot", table)
}

// holds refuses a column that the table lacks, or has with a narrower type.
func (d *definition) holds(table string, c column) error {
	switch real := d.column(c.Name); {
	case real == nil:
		return refuse("table %s has no column %q; take a snapshot", table, c.Name)
	case c.Type.ConversionTo(real.Type) != schema.Keep:
		return refuse("column %q of %s is a %s, and not a %s; take a snapshot", c.Name, table, real.Type, c.Type)
	}
	return nil
}

// names returns a table's names before and after a change, which has at least one of the two.
func names(keys redisdb.Keys, c sink.Change) (from, to string) {
	return keys.Table(cmp.Or(c.Before, c.After).Name), keys.Table(cmp.Or(c.After, c.Before).Name)
}

// concernsRows reports whether a change is to a table. Redis has no indexes.
func concernsRows(c sink.Change) bool { return (c.Before != nil || c.After != nil) && c.Index == nil }

// newJob works out a change from what lies under the table's old and new names.
func newJob(keys redisdb.Keys, c sink.Change, old, taken found) (j *job, err error) {
	j = &job{Format: format, Was: old.definition, Clear: c.Truncate || c.After == nil}
	j.From, j.To = names(keys, c)
	if j.Clear && (old.definition != nil || old.filled) {
		j.say("delete every %s:*", j.From)
	}
	if c.After == nil {
		return j, nil
	}
	j.Now, err = define(c.After)
	if err != nil {
		return nil, err
	}
	if j.From != j.To && (taken.definition != nil || taken.filled) {
		return nil, refuse("table %s exists already; map this one to another name", j.To)
	}

	switch adopts := c.Adopt && old.definition != nil && old.filled; {
	case j.Clear, c.Before == nil && !adopts:
		if !j.Clear {
			j.NoRows = fmt.Sprintf("table %s has rows already, which may not be the source's; "+
				"replace them by a snapshot, or use another prefix", j.To)
		}
		if j.Was == nil || j.From != j.To || !j.Was.equal(j.Now) {
			j.say("keep the rows at %s, with the fields %s", j.pattern(), j.Now.fields())
		}
	case old.definition == nil:
		return nil, errNoTable(j.From)
	default:
		if err := j.reshape(cmp.Or(c.Before, c.After), c.After); err != nil {
			return nil, err
		}
		if err := j.remove(c); err != nil {
			return nil, err
		}
	}
	if j.NoRows != "" && old.filled {
		return nil, refuse("%s", j.NoRows)
	}
	return j, nil
}

func (d *definition) equal(other *definition) bool {
	return slices.Equal(d.Columns, other.Columns) && slices.Equal(d.Key, other.Key)
}

func (d *definition) fields() string {
	var all []string
	for _, c := range d.Columns {
		all = append(all, fmt.Sprintf("%q", c.Name))
	}
	return strings.Join(all, ", ")
}

// pattern shows what the keys will be like.
func (j *job) pattern() string {
	if len(j.Now.Key) == 0 {
		return j.To + ":<digest>:<serial>"
	}
	return j.To + ":<" + strings.Join(j.Now.Key, ">:<") + ">"
}
