package postgres

import (
	"fmt"

	"github.com/redoline/redoline/schema"
)

// keyless pairs the nth change that has certain old values with the nth row
// that has them, in one pass over the table.
func (w *writer) keyless(s staged) string {
	stored := "stored AS (" + w.insert() + ")"
	if s.before == nil {
		return "WITH " + stored + " SELECT 0"
	}
	image := func(known bool, value func(int) string) string {
		return "ROW(" + each(len(w.names), ", ", func(i int) string {
			switch {
			case (s.before[i].State != schema.Unknown) != known:
				return ""
			case w.types[i] == typeNumeric:
				return "trim_scale(" + value(i) + ")"
			}
			return value(i)
		}) + `)::text COLLATE "C"`
	}
	old := func(i int) string { return fmt.Sprintf("c%d::%s", len(w.names)+i, w.types[i]) }
	real := func(i int) string { return "t." + w.names[i] }
	const match = "t.tableoid = s.part AND t.ctid = s.place"
	return fmt.Sprintf(`WITH
		changes AS (SELECT *, row_number() OVER (PARTITION BY image) AS n
			FROM (SELECT *, %s AS image FROM %s WHERE op <> '%c') s),
		candidates AS (SELECT part, place, image, row_number() OVER equal AS n, min(rest) OVER equal = max(rest) OVER equal AS alike
			FROM (SELECT t.tableoid AS part, t.ctid AS place, %s AS image, %s AS rest FROM %s t) t
			WHERE image IN (SELECT image FROM changes) WINDOW equal AS (PARTITION BY image)),
		pairs AS MATERIALIZED (SELECT * FROM changes JOIN candidates USING (image, n) WHERE alike),
		deleted AS (%s), updated AS (%s), %s
		SELECT (SELECT count(*) FROM deleted) + (SELECT count(*) FROM updated)`,
		image(true, old), w.stage, stagedStore, image(true, real), image(false, real), w.table,
		w.delete("pairs", match), w.update("pairs", match), stored)
}
