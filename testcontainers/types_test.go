package testcontainers

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/verify"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

const inYearZero = orasim.YearZero + "-03-04T00:00:00"

// put commits a new row of APP.T.
func (s *simScene) put(row orasim.Values) {
	s.Helper()
	s.commit(func(tx *orasim.Tx) error { return tx.Insert("APP.T", row) })
}

// set commits an update of a row of APP.T.
func (s *simScene) set(id string, values orasim.Values) {
	s.Helper()
	s.commit(func(tx *orasim.Tx) error {
		_, err := tx.Update("APP.T", values, orasim.Values{"ID": id})
		return err
	})
}

// wantUndisturbed checks that no table was stopped or re-synced, and that verify finds all equal.
func (s *verifyScene) wantUndisturbed() {
	s.Helper()
	if report := s.settle(); report.Has(verify.Differs) {
		s.Errorf("verify says:\n%s", report)
	}
	for _, e := range s.history() {
		if e.Stopped != "" || e.BeginsSnapshot() && e.Kind != event.Defined {
			s.Errorf("%s was disturbed: %s %+v", e.Name, e.Stopped, e.Snapshot)
		}
	}
}

func TestBooleansJSONAndVectorsArrive(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"sqlite", "postgres", "mysql", "oracle"} {
		t.Run(kind, func(t *testing.T) {
			s := newVerifyScene(t, kind)
			s.sql("create table t (id number(9) primary key, n number(9), b boolean, j json, v vector(2, float32))",
				`insert into t (id, b, j, v) values (1, TRUE, '{"a": [1]}', '[1.5, -2]')`, "insert into t (id) values (2)")
			s.start(t, s.db)
			s.awaitSynced()
			s.db.SetFaults(orasim.Faults{LOBPlaceholders: true})
			s.sql(`insert into t (id, b, j, v) values (3, FALSE, '"Жук"', '[0, 1e-7]')`, "insert into t (id, b) values (4, TRUE)",
				"update t set b = FALSE where id = 1", "update t set n = 1, b = TRUE where id = 3", "update t set id = 5 where id = 4",
				`update t set j = '[]', v = '[3, 4]' where id = 2`, "update t set j = NULL where id = 1")
			s.settle()
			s.sql("alter table t add (added boolean default true not null)")
			s.wantUndisturbed()
			if s.oracle == nil {
				s.awaitCopy()
			}
		})
	}
}

func TestOnlyAnUnsupportedRowStopsATable(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.must(s.db.AddColumn("APP.T", orasim.Column{Name: "B", Type: orasim.Boolean.Unsupported()}))
	s.put(orasim.Values{"ID": "1", "B": "1"})
	s.start(t, s.db)
	s.awaitSynced()
	s.awaitCopy()
	s.put(orasim.Values{"ID": "2"})
	s.insert("APP.OTHER", 1)
	s.awaitStatus("UNSUPPORTED")
	s.awaitCopy("OTHER")
}

func TestAColumnThatIsLeftOutNeverStopsItsTable(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"primary key", ""} {
		t.Run("key="+key, func(t *testing.T) {
			s := newVerifyScene(t, "sqlite")
			s.setRules(filter.Source, "TABLE app.t, COLS (id, n);")
			s.sql("create table t (id number(9) " + key + ", n number(9), d date, b boolean, j json, f bfile)")
			hard := func(id string) orasim.Values {
				return orasim.Values{"ID": id, "D": inYearZero, "B": "1", "J": "{}", "F": "DIR/a.pdf"}
			}
			s.put(hard("1"))
			s.start(t, s.db)
			s.awaitSynced()
			s.put(hard("2"))
			s.put(hard("3"))
			s.set("1", hard("4"))
			s.sql("update t set n = 7 where id = 2", "delete from t where id = 3")
			s.settle()
			s.sql("alter table t add (g bfile)", "insert into t (id) values (5)")
			s.wantUndisturbed()
			s.verify(false, "APP.T equal at SCN #: 3 rows")
		})
	}
}

func TestAWhereReadsAColumnThatIsLeftOutAndMissingFromTheRedo(t *testing.T) {
	t.Parallel()
	s := newVerifyScene(t, "sqlite")
	s.setRules(filter.Source, "TABLE app.t, COLS (id), WHERE (b = TRUE);")
	s.sql("create table t (id number(9) primary key, b boolean)",
		"insert into t (id, b) values (1, TRUE)", "insert into t (id, b) values (2, FALSE)")
	s.start(t, s.db)
	s.awaitSynced()
	s.sql("insert into t (id, b) values (3, TRUE)", "insert into t (id, b) values (4, FALSE)")
	s.wantUndisturbed()
	if rows := s.count("T", event.Read) + s.count("T", schema.Insert); rows != 2 {
		t.Errorf("%d rows were published, want 2", rows)
	}
}

func TestATableWithAColumnThatCannotBeCarriedComesBackWithoutIt(t *testing.T) {
	t.Parallel()
	s := newVerifyScene(t, "sqlite")
	s.sql("create table t (id number(9) primary key)", "insert into t (id) values (1)")
	stop := s.start(t, s.db)
	s.awaitSynced()
	s.sql("alter table t add (f bfile)", "insert into t (id) values (2)")
	s.awaitStatus("column F has type BFILE, which Redoline cannot carry; leave it out with COLSEXCEPT")
	stop()
	s.setRules(filter.Source, "TABLE app.t, COLSEXCEPT (f);")
	s.start(t, s.db)
	s.order(control.Order{Action: event.ActionSnapshot, Tables: []string{"t"}})
	s.awaitSynced()
	s.verify(false, "APP.T equal at SCN #: 2 rows")
}

func TestTheYearZeroStopsItsTableUntilItIsCorrected(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"snapshot", "literal", "raw bytes"} {
		t.Run(path, func(t *testing.T) {
			s := newSimScene(t)
			s.must(s.db.AddColumn("APP.T", orasim.Column{Name: "D", Type: orasim.Date}))
			s.put(orasim.Values{"ID": "1", "D": "0000-03-04T00:00:00"}) // 1 BC
			stop := func() {}
			if path != "snapshot" {
				stop = s.start(t, s.db)
				s.awaitSynced()
			}
			stop()
			s.put(orasim.Values{"ID": "2", "D": inYearZero})
			if path == "raw bytes" {
				s.must(s.db.AddColumn("APP.T", orasim.Column{Name: "N", Type: orasim.AnyNumber}))
			}
			s.start(t, s.db)
			s.awaitStatus("column D", "the date is in the year 0000")
			s.set("2", orasim.Values{"D": "2000-03-04T00:00:00"})
			s.order(control.Order{Action: event.ActionSnapshot, Tables: []string{"t"}})
			s.awaitSynced()
			s.awaitCopy()
		})
	}
}

func TestADateInTheYearZeroCanBeCorrectedWhileItsTableStreams(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.must(s.db.AddColumn("APP.T", orasim.Column{Name: "D", Type: orasim.Date}))
	s.put(orasim.Values{"ID": "1", "D": inYearZero})
	s.byHand(`CREATE TABLE app_t (id PRIMARY KEY, v TEXT, d TEXT); INSERT INTO app_t VALUES (1, NULL, '0000-03-04T00:00:00')`)
	s.SkipSnapshot = true
	s.start(t, s.db)
	s.awaitSynced()
	s.set("1", orasim.Values{"D": "2000-03-04T00:00:00"})
	s.awaitCopy()
}

// A formerReader gives BOOLEAN and VECTOR columns the types that the first release stored for them.
type formerReader struct{ source.Reader }

func (r formerReader) Read(ctx context.Context, from json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	return r.Reader.Read(ctx, from, tables, func(tx source.Transaction) error {
		if changes := tx.Changes; changes != nil {
			tx.Changes = func(yield func(source.Change, error) bool) {
				changes(func(c source.Change, err error) bool { return yield(withFormerTypes(c), err) })
			}
		}
		return publish(tx)
	})
}

func withFormerTypes(c source.Change) source.Change {
	retype := func(t *schema.Table) {
		for i, column := range t.Columns {
			if slices.Contains([]schema.Kind{schema.Boolean, schema.Vector}, column.Type.Kind) {
				t.Columns[i].Type = schema.Type{Kind: schema.Other, Name: string(column.Type.Kind)}
				t.Columns[i].Initial.State = schema.Null
			}
		}
	}
	if c.Found != nil {
		retype(c.Found.Table)
	}
	if c.DDL != nil {
		refine := c.DDL.Refine
		c.DDL.Refine = func(t *schema.Table) (bool, error) {
			retype(t)
			return refine(t)
		}
	}
	return c
}

func TestATableThatTheFirstReleaseStoppedForItsTypesComesBack(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			s := newVerifyScene(t, kind)
			s.sql("create table found (id number(9) primary key, b boolean)", "insert into found (id, b) values (1, TRUE)",
				"create table altered (id number(9) primary key)", "insert into altered (id) values (1)")
			tune := s.tune
			s.tune = func(p *pipeline.Pipeline) {
				tune(p)
				p.Reader = formerReader{p.Reader}
			}
			stop := s.start(t, s.db)
			s.awaitStatus("APP.ALTERED  streaming", "type BOOLEAN")
			s.sql("alter table altered add (v vector, b boolean)", "insert into altered (id, v, b) values (2, '[1]', FALSE)")
			s.awaitStatus("type VECTOR")
			stop()

			s.tune = tune
			s.start(t, s.db)
			s.awaitSynced()
			s.sql("insert into found (id, b) values (2, FALSE)", "update altered set b = TRUE where id = 1")
			s.awaitCopy()
			if kind == "postgres" {
				s.must(nil, replica.Exec(t.Context(), s.Target, "SELECT 1 FROM app.found f, app.altered a WHERE f.b AND a.b"))
			}
		})
	}
}
