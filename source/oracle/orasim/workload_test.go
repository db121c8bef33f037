package orasim

import (
	"database/sql"
	"database/sql/driver"
	"encoding/csv"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func play(t *testing.T, opts Options, seed int64, steps int) *DB {
	t.Helper()
	db := New(opts)
	w, err := Workload(db, seed)
	check(t, err)
	for step := range steps {
		if err := w.Step(); err != nil {
			t.Fatalf("seed %d, step %d: %v", seed, step, err)
		}
	}
	check(t, w.Finish())
	return db
}

func export(t *testing.T, db *DB) string {
	t.Helper()
	var b strings.Builder
	check(t, db.ExportCSV(&b))
	return b.String()
}

func TestSeedDecidesEverything(t *testing.T) {
	opts := Options{Seed: 1, CDB: true, Faults: AllFaults(), Now: fixedClock}
	db := play(t, opts, 1, 600)
	if export(t, db) != export(t, play(t, opts, 1, 600)) {
		t.Error("one seed gave two redo streams")
	}
	if export(t, db) == export(t, play(t, opts, 2, 600)) {
		t.Error("two seeds gave one redo stream")
	}
	if !reflect.DeepEqual(db.Tables(), play(t, Options{CDB: true}, 1, 600).Tables()) {
		t.Error("faults changed the tables")
	}
}

// Every rule is checked on the redo itself, with the definition of its time.
func TestWorkloadStaysReplicable(t *testing.T) {
	for seed := range int64(8) {
		db := play(t, Options{Seed: seed, CDB: seed%2 == 0, Faults: AllFaults()}, seed, 2000)
		for _, log := range db.logs {
			for _, r := range log.records {
				if r.scn < log.first || log.next != 0 && r.scn >= log.next {
					t.Fatalf("seed %d: SCN %d is outside log %d", seed, r.scn, log.sequence)
				}
				if r.table == nil {
					continue
				}
				setsKey := r.op == opUpdate && slices.ContainsFunc(r.set, func(f field) bool { return r.def.isKey(r.def.columns[f.slot]) })
				if r.op == opUnsupported || (setsKey || r.def.identity() == nil) && !r.def.imagesAreWhole() {
					t.Fatalf("seed %d: the %s of %s at SCN %d cannot be replicated", seed, operationNames[r.op], r.def.name, r.scn)
				}
			}
		}
	}
}

func TestWorkloadRunsEveryKindOfDDL(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(export(t, play(t, Options{}, 3, 2000)))).ReadAll()
	check(t, err)
	gaps := regexp.MustCompile(`(\s|/\*.*?\*/|-- don.*)+`)
	var statements string
	for _, row := range rows {
		if row[slices.Index(exportColumns, "OPERATION")] == "DDL" {
			statements += strings.ToUpper(gaps.ReplaceAllString(row[len(row)-1], " "))
		}
	}
	for _, kind := range []string{
		"CREATE TABLE", " ADD (", "DEFAULT", "DROP COLUMN", "SET UNUSED", "DROP UNUSED", "MODIFY", "RENAME COLUMN", "SWAP_TMP",
		"DROP PRIMARY KEY", "TRUNCATE", "PURGE", "FLASHBACK", "ADD PARTITION", "MOVE", "COMMENT ON", "CREATE INDEX",
	} {
		if !strings.Contains(statements, kind) {
			t.Errorf("no statement has %q", kind)
		}
	}
}

// mineOnce reads all the redo, and fails the test on an error that no fault explains.
func mineOnce(t *testing.T, pool *sql.DB, db *DB) {
	conn, err := pool.Conn(t.Context())
	if err == nil {
		defer conn.Close()
		c := client{t, conn}
		if err = c.mineAll(db); err == nil {
			_, err = c.query("SELECT SCN, SQL_REDO FROM V$LOGMNR_CONTENTS WHERE TRIM(RS_ID) > :1 OR OPERATION_CODE = 36", "0x")
		}
	}
	if !errors.Is(err, driver.ErrBadConn) {
		// A log that is overwritten after it was listed may be added twice.
		check(t, unlessRefused(err, append([]int{310, 3113, 1289, 1284}, slices.Collect(maps.Keys(serverErrors))...)...))
	}
}

func TestEveryFaultFiresUnderAMiner(t *testing.T) {
	db := New(Options{Seed: 5, CDB: true, Faults: AllFaults()})
	w, err := Workload(db, 5)
	check(t, err)
	w.AllowFetches()
	pool := sql.OpenDB(db)
	defer pool.Close()
	for step := range 1500 {
		check(t, w.Step())
		if step%8 == 0 {
			mineOnce(t, pool, db)
			_, _ = ids(t, db.Service(FirstPDB), `SELECT 1 FROM APP."`+db.Tables()[0].Name+`" AS OF SCN :1`, db.SCN())
		}
	}
	fired := db.Fired()
	for field, count := range reflect.ValueOf(fired.PerFault).Fields() {
		if count.Int() == 0 {
			t.Errorf("%s never fired", field.Name)
		}
	}
	if min(fired.RawRows, fired.BinnedRows, fired.PurgedRows, fired.Continuations) == 0 {
		t.Errorf("a hazard was never met: %+v", fired)
	}
}

func TestMiningBesideAWorkloadLeavesItsResultAlone(t *testing.T) {
	const seed, steps = 6, 500
	db := New(Options{Faults: AllFaults()})
	w, err := Workload(db, seed)
	check(t, err)
	done := make(chan error, 1)
	go func() {
		var err error
		for range steps {
			err = errors.Join(err, w.Step())
		}
		done <- errors.Join(err, w.Finish())
	}()
	pool := sql.OpenDB(db)
	defer pool.Close()
	for len(done) == 0 {
		mineOnce(t, pool, db)
	}
	check(t, <-done)
	if !reflect.DeepEqual(db.Tables(), play(t, Options{}, seed, steps).Tables()) {
		t.Error("the tables differ from those of an undisturbed run")
	}
}
