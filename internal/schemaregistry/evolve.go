package schemaregistry

import (
	"slices"
	"strconv"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A subjectHistory records, for each field name that a subject has ever had,
// the types that it has held. A name is only ever given to a type that can
// read all of those, which keeps the subject BACKWARD_TRANSITIVE.
type subjectHistory map[string][]string

func (h subjectHistory) add(fields []avroField) {
	for _, f := range fields {
		if !slices.Contains(h[f.Name], f.Holds) {
			h[f.Name] = append(h[f.Name], f.Holds)
		}
	}
}

func (h subjectHistory) admits(name string, holds schema.Type) bool {
	for _, past := range h[name] {
		// Of Avro's promotions, only float to double keeps a value and its meaning.
		promoted := past == string(schema.BinaryFloat) && holds.Kind == schema.BinaryDouble
		if past != holds.String() && !promoted {
			return false
		}
	}
	return true
}

// allocate gives each column a field. previous are the fields that the table
// had on this subject: a column keeps one that still suits it, and its others
// stay as superseded.
func (h subjectHistory) allocate(columns []schema.Column, previous []event.Field) []event.Field {
	fields := make([]event.Field, len(columns))
	taken := map[string]bool{}
	for _, f := range previous {
		taken[f.Name] = true
	}
	var superseded []event.Field
	for i, c := range columns {
		field := event.Field{Column: c.ID, Holds: event.Widest(c.Type)}
		for _, f := range previous {
			switch {
			case f.Column != c.ID:
			case field.Name == "" && h.admits(f.Name, field.Holds):
				field.Name = f.Name
			default:
				f.Superseded = true
				superseded = append(superseded, f)
			}
		}
		if field.Name == "" {
			field.Name = h.freeName(event.Escape(c.Name), field.Holds, taken)
			taken[field.Name] = true
		}
		fields[i] = field
	}
	return append(fields, superseded...)
}

// freeName returns the first of base, base__2, base__3 and so on that is not taken, and admits a type.
func (h subjectHistory) freeName(base string, holds schema.Type, taken map[string]bool) string {
	name := base
	for n := 2; taken[name] || !h.admits(name, holds); n++ {
		name = base + "__" + strconv.Itoa(n)
	}
	return name
}

// valueFields allocates the fields of a table's rows. before and was describe
// the table's last version on this subject, and are nil if it had none.
func (h subjectHistory) valueFields(t, before *schema.Table, was *event.Encoding) []event.Field {
	var kept []event.Field
	if was != nil {
		kept = slices.DeleteFunc(slices.Clone(was.Value), func(f event.Field) bool {
			i := t.Index(f.Column)
			return i < 0 || t.Columns[i].Name != before.Columns[before.Index(f.Column)].Name
		})
	}
	return h.allocate(t.Columns, kept)
}

// keyFields allocates the fields of a table's key. They keep their names when
// a column is renamed, so that a row's key keeps its bytes and its partition.
func (h subjectHistory) keyFields(t *schema.Table, was *event.Encoding) []event.Field {
	var columns []schema.Column
	for _, i := range t.KeyIndexes() {
		columns = append(columns, t.Columns[i])
	}
	var kept []event.Field
	if was != nil {
		kept = slices.DeleteFunc(slices.Clone(was.Key), func(f event.Field) bool { return !slices.Contains(t.Key, f.Column) })
	}
	return h.allocate(columns, kept)[:len(columns)]
}
