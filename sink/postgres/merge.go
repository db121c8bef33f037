package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
)

// Each statement here applies a whole staged batch, and returns how many of the
// rows that had to be found were. No two of its parts touch one row.

// value returns a staged row's new value of a column.
func (w *writer) value(i int) string { return fmt.Sprintf("s.c%d::%s", i, w.types[i]) }

func (w *writer) insert() string {
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s s WHERE op = '%c'",
		w.table, strings.Join(w.names, ", "), each(len(w.names), ", ", w.value), w.stage, stagedStore)
}

func (w *writer) update(from, match string) string {
	assignments := each(len(w.names), ", ", func(i int) string {
		return fmt.Sprintf("%s = CASE substr(s.mask, %d, 1) WHEN '%d' THEN t.%[1]s ELSE %[4]s END", w.names[i], i+1, schema.Unknown, w.value(i))
	})
	return fmt.Sprintf("UPDATE %s t SET %s FROM %s s WHERE s.op = '%c' AND %s RETURNING 1", w.table, assignments, from, stagedUpdate, match)
}

func (w *writer) delete(from, match string) string {
	return fmt.Sprintf("DELETE FROM %s t USING %s s WHERE s.op = '%c' AND %s RETURNING 1", w.table, from, stagedDelete, match)
}

func (w *writer) keyed(s staged) string {
	match := each(len(w.key), " AND ", func(k int) string { return "t." + w.names[w.key[k]] + " = " + w.value(w.key[k]) })
	parts, found := []string{}, "0"
	if s.deletes > 0 {
		parts = append(parts, "deleted AS ("+w.delete(w.stage, match)+")")
	}
	if s.updates > 0 {
		parts, found = append(parts, "updated AS ("+w.update(w.stage, match)+")"), "count(*) FROM updated"
	}
	if s.stores > 0 || len(parts) == 0 {
		action := "NOTHING"
		if len(w.key) < len(w.names) {
			action = "UPDATE SET " + each(len(w.names), ", ", func(i int) string {
				if slices.Contains(w.key, i) {
					return ""
				}
				return w.names[i] + " = excluded." + w.names[i]
			})
		}
		key := each(len(w.key), ", ", func(k int) string { return w.names[w.key[k]] })
		parts = append(parts, fmt.Sprintf("stored AS (%s ON CONFLICT (%s) DO %s)", w.insert(), key, action))
	}
	return "WITH " + strings.Join(parts, ", ") + " SELECT " + found
}
