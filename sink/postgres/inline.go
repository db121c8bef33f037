package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// maxInline is the largest batch that goes with its statement, in one round trip.
// A transaction of many small batches would otherwise wait three times for each,
// and scan all the rows that earlier ones have left dead in the staging table.
var maxInline = 100

var copyUnescaper = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r")

// inline applies a staged batch from arrays, one for each column of the staging table.
func (w writer) inline(ctx context.Context, conn *pgx.Conn, s staged) (counts []int64, err error) {
	var columns [][]*string
	for line := range strings.Lines(string(s.data)) {
		fields := strings.Split(line[:len(line)-1], "\t")
		if columns == nil {
			columns = make([][]*string, len(fields))
		}
		for i, field := range fields {
			var value *string
			if field != `\N` {
				value = new(copyUnescaper.Replace(field))
			}
			columns[i] = append(columns[i], value)
		}
	}
	args := make([]any, len(columns))
	for i := range columns {
		args[i] = columns[i]
	}
	w.stage = "staged"
	statement := fmt.Sprintf("WITH staged (op, expects, mask, %s) AS (SELECT * FROM unnest(%s)),%s",
		each(len(args)-3, ", ", func(i int) string { return fmt.Sprint("c", i) }),
		each(len(args), ", ", func(i int) string { return fmt.Sprintf("$%d::text[]", i+1) }),
		strings.TrimPrefix(w.statement(s), "WITH"))
	return queryCounts(ctx, conn, statement, args...)
}
