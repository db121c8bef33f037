package mysqltarget

import (
	"database/sql"
	"fmt"
	"sync/atomic"
)

// An upsert's count of affected rows is the same for a row that it inserts and
// one that it leaves as it was. So it counts the rows that it finds in the
// session's LAST_INSERT_ID, which the server sends back with its answer.

// counterStart is above the ids that AUTO_INCREMENT gives out.
const counterStart = 1 << 62

// counters numbers the upserts.
var counters atomic.Int64

// A counter is the value from which one upsert counts. It is above any that an earlier one has left in the session.
type counter int64

func newCounter() counter { return counter(counterStart + counters.Add(1)*(maxRows+1)) }

// counting returns a condition on a row's columns that also counts the rows which meet it.
// The count depends on those columns, or the server would take it for a constant.
func (c counter) counting(condition string) string {
	return fmt.Sprintf("%[1]s AND LAST_INSERT_ID(GREATEST(LAST_INSERT_ID(), %[2]d) + (%[1]s))", condition, c)
}

// found returns how many of its rows an upsert has found. If it has also drawn an id
// for a column of the target's own, only those that it has changed can be told.
func (c counter) found(result sql.Result, rows int64) (int64, error) {
	last, err := result.LastInsertId()
	if n := last - int64(c); err != nil || n > 0 && n <= rows {
		return n, err
	}
	affected, err := result.RowsAffected()
	return max(affected-rows, 0), err
}
