package testcontainers

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// expire deletes all that a topic holds, as retention would.
func (s *simScene) expire(topic string) {
	client, err := kafka.At(s.ops.Brokers).Client()
	s.must(nil, err)
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(s.Context(), topic)
	s.must(nil, err)
	s.must(kadm.NewClient(client).DeleteRecords(s.Context(), ends.Offsets()))
}

func TestALateSinkStartsAtTodaysDefinition(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	stop := s.start(t, s.db)
	s.fill("APP.T", 9)
	s.fill("APP.OTHER", 9)
	s.awaitSynced()
	s.must(s.db.AddColumn("APP.T", orasim.Column{Name: "W", Type: orasim.AnyNumber}))
	s.insert("APP.T", 10)
	s.awaitCopy()
	stop()
	s.expire("redoline.APP.T")

	// It would pause at the added column, if it went through the history.
	s.Target, s.ops.Sink = simTarget(t, "sqlite"), "late"
	s.tune = func(p *pipeline.Pipeline) { p.Sink.Name, p.Sink.Policy.AddColumn = "late", sink.Pause }
	s.start(t, s.db)
	s.awaitCopy()
	if last := s.history()[len(s.history())-2]; last.Name.Table != "T" || last.Snapshot == nil || last.Snapshot.Sink != "late" {
		t.Errorf("the last snapshot is %+v, of %s; want one of T for the late sink", last.Snapshot, last.Name)
	}
}

func TestASnapshotMakesUpForRowsLostToRetention(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	stop := s.start(t, s.db)
	s.fill("APP.T", 9)
	s.awaitCopy()
	s.must(control.Send(t.Context(), s.ops, control.Request{Table: "T", Action: event.ActionPause}))
	s.commit(func(tx *orasim.Tx) error { _, err := tx.Delete("APP.T", orasim.Values{"ID": "2"}); return err })
	s.must(s.db.RenameColumn("APP.T", "V", "W"))
	s.update("3", orasim.Values{"W": "y"})
	s.awaitThrough()
	stop()
	s.expire("redoline.APP.T")

	s.start(t, s.db)
	s.must(control.Send(t.Context(), s.ops, control.Request{Table: "T"}))
	s.awaitStatus("no longer has offset", "--snapshot")
	s.must(control.Send(t.Context(), s.ops, control.Request{Table: "T", Action: event.ActionSnapshot}))
	s.awaitCopy()
	s.awaitSynced()
}
