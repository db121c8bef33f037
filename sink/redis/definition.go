package redis

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/redis/internal/redisdb"
)

// marker is a field of each row of a table without a key, as Redis keeps no empty hash.
const marker = "_redoline_row"

// A definition stands in for the catalog that Redis lacks.
type definition struct {
	Format  int      `json:"format"`
	Columns []column `json:"columns"`
	Key     []string `json:"key"`
}

type column struct {
	Name string      `json:"name"`
	Type schema.Type `json:"type"`
}

func fieldName(c schema.Column) string { return strings.ToLower(c.Name) }

func keyFields(t *schema.Table) (names []string) {
	for _, i := range t.KeyIndexes() {
		names = append(names, fieldName(t.Columns[i]))
	}
	return names
}

func define(t *schema.Table) (*definition, error) {
	d := &definition{Format: format, Key: keyFields(t)}
	for _, c := range t.Columns {
		switch name := fieldName(c); {
		case name == marker:
			return nil, refuse("the name %q is Redoline's own; map it to another", c.Name)
		case d.column(name) != nil:
			return nil, refuse("two columns would both be the field %q; map one to another name", name)
		default:
			d.Columns = append(d.Columns, column{name, c.Type})
		}
	}
	return d, nil
}

func (d *definition) column(name string) *column {
	if i := slices.IndexFunc(d.Columns, func(c column) bool { return c.Name == name }); i >= 0 {
		return &d.Columns[i]
	}
	return nil
}

// A row is a hash's fields.
type row map[string]string

// stored returns a value as its field holds it: bytes as they are, and all else as canonical text.
func (c column) stored(text string) (string, error) {
	if !c.Type.IsBinary() {
		return text, nil
	}
	bytes, err := hex.DecodeString(text)
	if err != nil {
		return "", refuse("its value of %q is not of the column's type", c.Name) // the parser's error would quote it
	}
	return string(bytes), nil
}

// keyOf returns the key of a row of a table that has one.
func (d *definition) keyOf(table string, r row) string {
	for _, name := range d.Key {
		if d.column(name).Type.IsBinary() {
			table += ":" + hex.EncodeToString([]byte(r[name]))
		} else {
			table += ":" + redisdb.Escape(r[name])
		}
	}
	return table
}

// digested returns the columns by which a row without a key is looked up: those whose old values are always logged.
func (d *definition) digested() (names []string) {
	for _, c := range d.Columns {
		if !c.Type.IsLarge() {
			names = append(names, c.Name)
		}
	}
	return names
}

// groupOf returns what the key of a row without one begins with. Equal rows
// share it, and a serial follows. Others may share it too, so it proves nothing.
func groupOf(table string, digested []string, r row) string {
	sum := sha256.New()
	for _, name := range digested {
		if value, ok := r[name]; ok {
			fmt.Fprintf(sum, "%d:%s", len(value), value)
		}
	}
	return fmt.Sprintf("%s:%x:", table, sum.Sum(nil)[:8])
}

// A found is what the server has under a table's name.
type found struct {
	// definition is nil if there is no such table, and text is how it is stored.
	*definition
	text string
	// journal is the key of the change that is under way, if there is one.
	journal string
	filled  bool
}

func (t *target) definitionKey(table string) string { return t.keys.About("table", table) }

func (t *target) rowsKey(table string) string { return t.keys.About("rows", table) }

func (t *target) find(ctx context.Context, table string) (found, error) {
	pipe := t.client.Pipeline()
	l := t.lookUp(ctx, pipe, table)
	if _, err := pipe.Exec(ctx); err != nil {
		return found{}, judge(err)
	}
	return l.result()
}

// A lookup is a pipeline's commands that find a table.
type lookup struct {
	key    string
	fields *redis.MapStringStringCmd
	rows   *redis.IntCmd
}

func (t *target) lookUp(ctx context.Context, pipe redis.Pipeliner, table string) lookup {
	key := t.definitionKey(table)
	return lookup{key, pipe.HGetAll(ctx, key), pipe.ZCard(ctx, t.rowsKey(table))}
}

// result is for when the pipeline has run.
func (l lookup) result() (f found, err error) {
	fields, rows := l.fields, l.rows
	if err := cmp.Or(fields.Err(), rows.Err()); err != nil {
		return f, judge(err)
	}
	f = found{text: fields.Val()["definition"], journal: fields.Val()["journal"], filled: rows.Val() > 0}
	if f.text != "" && (json.Unmarshal([]byte(f.text), &f.definition) != nil || !f.sound()) {
		return f, errFormat(l.key)
	}
	return f, nil
}

func (d *definition) sound() bool {
	return d != nil && d.Format == format && !slices.ContainsFunc(d.Key, func(name string) bool { return d.column(name) == nil })
}

// expectTable fences unless a table is still as it was found, and nobody is changing it.
func (t *target) expectTable(c *commit, table string, f found) {
	c.expect(t.definitionKey(table), "definition", f.text)
	c.expect(t.definitionKey(table), "journal", "")
}
