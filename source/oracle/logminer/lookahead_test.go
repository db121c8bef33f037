package logminer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestTheCatalogDescribesAStatementOnlyIfNoLaterOneHasChangedTheTable(t *testing.T) {
	const addColumn = "ALTER TABLE U ADD (B NUMBER)"
	tests := []struct {
		name string
		// later follows the CREATE TABLE, which instance 1 has run. Its own statements run on instance 2.
		later func(r *liveRig, run func(string))
		want  string
	}{
		{"nothing follows", func(*liveRig, func(string)) {}, "1 columns, key []"},
		{"a row", func(_ *liveRig, run func(string)) { run("") }, "1 columns, key []"},
		{"a comment", func(_ *liveRig, run func(string)) { run("COMMENT ON TABLE U IS 'x'") }, "1 columns, key []"},
		{"a primary key", func(_ *liveRig, run func(string)) { run("ALTER TABLE U ADD PRIMARY KEY (A)") }, "1 columns, key []"},
		{"another table's column", func(_ *liveRig, run func(string)) { run("ALTER TABLE T ADD (B NUMBER)") }, "1 columns, key []"},
		{"a column", func(_ *liveRig, run func(string)) { run(addColumn) }, "unknown"},
		{"a column, some logs later", func(r *liveRig, run func(string)) {
			r.retire()
			run(addColumn)
			r.retire()
		}, "unknown"},
		{"a column, on an instance that has stopped since", func(r *liveRig, run func(string)) {
			run(addColumn)
			r.ok(r.db.Instance(1).Start(), r.db.Instance(2).Crash())
		}, "unknown"},
		{"a column that is not in a log yet", func(r *liveRig, run func(string)) {
			r.onDDL = func(*source.DDL) {
				r.ok(r.db.Instance(2).Stall(true))
				run(addColumn)
				time.AfterFunc(5*time.Second, func() { _ = r.db.Instance(2).Stall(false) })
			}
		}, "unknown"},
		{"a drop", func(_ *liveRig, run func(string)) { run("DROP TABLE U PURGE") }, "unknown"},
		{"too many logs", func(r *liveRig, _ func(string)) {
			for range maxLookahead + 1 {
				r.db.SwitchLog()
			}
		}, "unknown"},
		{"a missing log", func(r *liveRig, _ func(string)) {
			r.db.SwitchLog()
			r.db.SwitchLog()
			r.ok(r.db.DeleteArchivedLog(r.retire(), true))
		}, "unknown"},
	}
	for i, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			withLiveRig(t, orasim.Options{Seed: int64(i), Threads: 2, CDB: i%2 == 0, Faults: orasim.AllFaults()}, func(r *liveRig) {
				r.catchUp()
				r.ok(r.db.Instance(2).Stop(), r.db.Exec("APP", "CREATE TABLE U (A NUMBER)"))
				r.ok(r.db.Instance(2).Start(), r.db.Instance(1).Stop())
				tt.later(r, func(statement string) {
					if tx := r.db.Begin(); statement == "" {
						r.ok(tx.Insert("APP.U", orasim.Values{"A": "1"}), tx.Commit())
					} else {
						r.ok(r.db.Exec("APP", statement))
					}
				})
				if got := describeAtCreate(r); got != tt.want {
					r.Errorf("got %q, want %q", got, tt.want)
				}
			})
		})
	}
}

// describeAtCreate reads up to CREATE TABLE U, and returns what the reader's catalog says of the table then.
func describeAtCreate(r *liveRig) string {
	got, meanwhile := "", r.onDDL
	r.onDDL = func(d *source.DDL) {
		if !strings.HasPrefix(d.Text, "CREATE TABLE U") {
			return
		}
		if meanwhile != nil {
			meanwhile(d)
		}
		found, err := d.Describe()
		got = "unknown"
		if found != nil {
			got = fmt.Sprintf("%d columns, key %v", len(found.Table.Columns), found.Table.Key)
		}
		r.ok(err)
	}
	r.ok(r.read(func(source.Transaction) bool { return got != "" }))
	return got
}
