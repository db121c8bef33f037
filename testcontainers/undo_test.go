package testcontainers

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/ops/tail"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// define creates a table that logs all its columns.
func (s *simScene) define(name, columns string) {
	s.Helper()
	s.must(nil, s.db.Exec("APP", "create table "+name+" ("+columns+")"))
	s.must(s.db.SetLogging("APP."+name, orasim.AllColumns))
}

// published returns a table's row events, as redoline tail prints them.
func (s *simScene) published(table string) string {
	s.Helper()
	var lines bytes.Buffer
	s.must(nil, tail.Write(s.Context(), s.ops, &lines, tail.Options{Tables: []string{table}}))
	return lines.String()
}

func updateWhere(tx *orasim.Tx, table string, id int, set orasim.Values) error {
	_, err := tx.Update(table, set, orasim.Values{"ID": strconv.Itoa(id)})
	return err
}

// One statement that sets two long values looks like two that set one each.
func TestARollbackOfUnknownExtentHasItsRowReadAgain(t *testing.T) {
	t.Parallel()
	kept, undone := strings.Repeat("kept ", 1000), strings.Repeat("undone ", 1000)
	for key, resyncs := range map[string]bool{"primary key": false, "": true} {
		t.Run("key="+key, func(t *testing.T) {
			s := newSimScene(t)
			defer s.checkNoEvidence(s.ops.Brokers)
			s.define("D", "id number "+key+", a clob, e varchar2(8000)")
			s.start(t, s.db)
			s.awaitSynced()
			s.commit(func(tx *orasim.Tx) error {
				return errors.Join(
					tx.Insert("APP.D", orasim.Values{"ID": "1", "A": "a"}),
					tx.Insert("APP.D", orasim.Values{"ID": "2", "A": "a"}),
				)
			})
			s.commit(func(tx *orasim.Tx) error {
				return errors.Join(
					tx.Savepoint("S"), updateWhere(tx, "APP.D", 1, orasim.Values{"A": undone, "E": undone}), tx.RollbackTo("S"),
					updateWhere(tx, "APP.D", 2, orasim.Values{"A": kept}),
					tx.Savepoint("S"), updateWhere(tx, "APP.D", 2, orasim.Values{"E": undone}), tx.RollbackTo("S"))
			})
			s.awaitCopy("D")
			if strings.Contains(s.published("D"), "undone") {
				t.Error("a value that was rolled back is on the topic")
			}
			if got := s.snapshots(); strings.Contains(got, "D") != resyncs {
				t.Errorf("the snapshots were of %q", got)
			}
		})
	}
}

func TestUndoRowsThatComeAsUnsupported(t *testing.T) {
	t.Parallel()
	const rows = 60
	s := newSimScene(t)
	defer s.checkNoEvidence(s.ops.Brokers)
	s.start(t, s.db)
	s.awaitSynced()
	s.fill("APP.T", rows)
	s.db.SetFaults(orasim.Faults{UnsupportedUndo: true})
	s.db.AllowFetches()
	s.commit(func(tx *orasim.Tx) (err error) {
		for id := 1; id <= rows; id++ {
			own := orasim.Values{"ID": strconv.Itoa(id)}
			err = errors.Join(err, tx.Savepoint("S"))
			switch id % 4 {
			case 0:
				err = errors.Join(err, tx.Insert("APP.T", orasim.Values{"ID": strconv.Itoa(-id), "V": "undone"}))
			case 1:
				err = errors.Join(err, updateWhere(tx, "APP.T", id, orasim.Values{"V": "undone"}))
			case 2:
				err = errors.Join(err, updateWhere(tx, "APP.T", id, orasim.Values{"ID": strconv.Itoa(-id), "V": "undone"}))
			default:
				_, failure := tx.Delete("APP.T", own)
				err = errors.Join(err, failure)
			}
			err = errors.Join(err, tx.RollbackTo("S"))
			if id%3 == 0 {
				_, failure := tx.Delete("APP.T", own)
				err = errors.Join(err, failure)
			} else if id%5 == 0 {
				err = errors.Join(err, updateWhere(tx, "APP.T", id, orasim.Values{"V": "kept"}))
			}
		}
		return err
	})
	s.awaitCopy("T")
	if fired := s.db.Fired().UnsupportedUndo; fired < 4 {
		t.Errorf("just %d undo rows came as UNSUPPORTED", fired)
	}
	if strings.Contains(s.published("T"), "undone") || s.snapshots() != "" {
		t.Errorf("a value that was rolled back is on the topic, or there were snapshots: %q", s.snapshots())
	}
}

// addEqualRows gives the table K two rows with the same old image. A row that is
// older than a column with a default logs NULL for it, and so does a row that holds NULL.
func (s *simScene) addEqualRows() {
	s.must(s.db.AddColumn("APP.K", orasim.Column{Name: "E", Type: orasim.Varchar2(3), Default: "d"}))
	s.commit(func(tx *orasim.Tx) error {
		return errors.Join(tx.Insert("APP.K", orasim.Values{"A": "1"}), tx.Insert("APP.K", orasim.Values{"A": "1", "E": ""}))
	})
	s.awaitCopy("K")
}

func (s *simScene) deleteAnEqualRow() {
	s.commit(func(tx *orasim.Tx) error {
		_, err := tx.Delete("APP.K", orasim.Values{"E": ""})
		return err
	})
}

func TestEqualRowsThatTheRedoCannotTellApart(t *testing.T) {
	t.Parallel()
	for _, policy := range []sink.Choice{sink.Follow, sink.Pause} {
		t.Run(string(policy), func(t *testing.T) {
			s := newSimScene(t)
			defer s.checkNoEvidence(s.ops.Brokers)
			s.tune = func(p *pipeline.Pipeline) { p.Sink.Policy.Truncate = policy }
			s.define("K", "a number")
			s.start(t, s.db)
			s.awaitSynced()
			s.addEqualRows()
			s.deleteAnEqualRow()
			if policy == sink.Pause {
				s.awaitStatus("APP.K is paused", "--snapshot")
				return
			}
			s.awaitCopy("K")
		})
	}
}

// A snapshot brings the rows that are there, and removes none that the stream has sent since it began.
func TestADoubtedDeleteIsPublishedWhileASnapshotIsDue(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	defer s.checkNoEvidence(s.ops.Brokers)
	s.script("p: | partition by range (id) (partition low values less than (10), partition high values less than (maxvalue))")
	s.script("create table x (id number(9) primary key, v number(9) not null, supplemental log data (all) columns)")
	stop := s.start(t, s.db)
	s.awaitSynced()
	stop()
	s.must(s.db.ExchangePartition("APP.P", "LOW", "APP.X"))
	s.script("insert into p (id, v) values (20, 20)")
	s.db.SetFaults(orasim.Faults{UnsupportedUndo: true})
	s.db.AllowFetches()
	s.commit(func(tx *orasim.Tx) error {
		_, err := tx.Delete("APP.P", orasim.Values{"ID": "20"})
		for err == nil && s.db.Fired().UnsupportedUndo == 0 {
			err = errors.Join(tx.Savepoint("S"), updateWhere(tx, "APP.P", 11, orasim.Values{"V": "0"}), tx.RollbackTo("S"))
		}
		return err
	})
	s.start(t, s.db)
	s.awaitSynced()
	s.awaitCopy("P")
}

// The rows of a partition that has gone since cannot be traced, and a retype may rest on them.
func TestARetypeAfterRowsOfAnUnknownSegmentStartsAResync(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	defer s.checkNoEvidence(s.ops.Brokers)
	s.script("create table p (id number(9) primary key, v number(9), supplemental log data (all) columns) " +
		"partition by range (id) (partition low values less than (10), partition high values less than (maxvalue))")
	s.script("insert into p (id, v) values (1, 1); insert into p (id, v) values (11, null)")
	stop := s.start(t, s.db)
	s.awaitSynced()
	s.awaitCopy("P")
	stop()
	s.script("alter table p split partition low at (5) into (partition a, partition b) update indexes; " +
		"update p set v = null where id = 1;" +
		"alter table p modify v date; alter table p drop partition a update indexes")
	s.start(t, s.db)
	s.awaitSynced()
	s.awaitCopy("P")
}

// No re-sync can come for a table that has been dropped since.
func TestEqualRowsOfADroppedTableDoNotHoldUpItsDrop(t *testing.T) {
	t.Parallel()
	for policy, want := range map[sink.Choice]string{
		sink.Drop:   "dropped",
		sink.Wait:   "APP.K was dropped before it was complete",
		sink.Detach: "APP.K is paused",
	} {
		t.Run(string(policy), func(t *testing.T) {
			s := newSimScene(t)
			s.tune = func(p *pipeline.Pipeline) { p.Sink.Policy.DropTable = policy }
			s.define("K", "a number")
			s.start(t, s.db)
			s.awaitSynced()
			s.addEqualRows()
			s.must(control.Send(t.Context(), s.ops, control.Request{Table: "K", Action: event.ActionPause, By: "test"}))
			s.awaitStatus("APP.K is paused")
			s.deleteAnEqualRow()
			s.script("drop table k")
			s.awaitThrough()
			s.must(control.Send(t.Context(), s.ops, control.Request{Table: "K", Action: event.ActionRetry, By: "test"}))
			if policy == sink.Detach {
				s.awaitStatus(want, "--skip-row")
				return
			}
			s.awaitStatus(want)
			if policy == sink.Wait {
				s.script("flashback table k to before drop")
			} else {
				s.define("K", "b number")
			}
			s.awaitCopy("K")
		})
	}
}
