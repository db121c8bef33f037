package sink_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/sink"
)

// wantEvidence checks the counts by which status shows tables as suspect, as "table updates deletes inserts".
func (r *rig) wantEvidence(want string) {
	r.Helper()
	r.catchUp()
	status, err := r.ops().Status(r.Context())
	r.check(err)
	var got []string
	for _, t := range status.Tables {
		if s := t.Suspect; s != nil {
			got = append(got, fmt.Sprint(t.Name.Table, " ", s.Updates, s.Deletes, s.Inserts))
		}
	}
	if strings.Join(got, "; ") != want {
		r.Fatalf("after %q the evidence is %q, want %q\n%s", r.step, got, want, status)
	}
}

// proveEqual writes what verify would on finding the first table equal.
func (r *rig) proveEqual() {
	r.catchUp()
	client, err := kgo.NewClient(kgo.SeedBrokers(r.servers.Brokers...))
	r.check(err)
	defer client.Close()
	now := time.Now()
	control := event.Control{Time: now, Sink: "sink", Verification: &event.Verification{Began: now, Equal: []int64{1}}}
	record, err := control.Record("p")
	r.check(err)
	r.check(client.ProduceSync(r.Context(), record).FirstErr())
}

const threeRows = `CREATE TABLE t (id NUMBER(9) PRIMARY KEY, v NUMBER(9))
	+ t 1 0 & + t 2 0 & + t 3 0
	`

func TestChangesThatMissTheirRowsMakeATableSuspect(t *testing.T) {
	for _, kind := range targetKinds {
		for _, transactional := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/transactional=%t", kind, transactional), func(t *testing.T) {
				t.Parallel()
				r := newRig(t, kind)
				r.tune = func(c *sink.Config) { c.Transactional = transactional }
				r.play(threeRows + `- t 3 0 & + t 3 1 & ~ t 3 1 > 3 0 & + t 9 0 & - t 9 0
					hand DELETE FROM {t} WHERE id < 3
					hand INSERT INTO {t} VALUES (4, 0)
					~ t 1 0 > 1 1 & ~ t 1 1 > 1 2 & - t 2 0 & ~ t 3 0 > 3 0 & + t 4 1 & - t 4 1
					= t id v: 1 2, 3 0`)
				r.wantEvidence("T 1 1 1")
			})
		}
	}
}

func TestWhatSomeoneChoseIsNoEvidence(t *testing.T) {
	const refusing = threeRows + `hand CREATE UNIQUE INDEX one ON {t} (v) WHERE v = 7
		~ t 3 0 > 3 7
		`
	// Each ends with a fault of the target's, which counts only where the choice cannot explain it.
	const fault = `
		hand DELETE FROM {t} WHERE id = 1
		~ t 1 0 > 1 5`
	for _, tt := range []struct {
		name, steps, want string
		tune              func(*sink.Config)
	}{
		{name: "a skipped row", want: "T 1 0 0", steps: refusing + "+ t 4 7\nask t skip-row\n~ t 4 7 > 4 0" + fault},
		{
			name: "a dead letter", want: "T 1 0 0", steps: refusing + "+ t 4 7\n- t 4 7\n+ t 5 7\n= t id v: 1 0, 2 0, 3 7\n- t 5 7" + fault,
			tune: func(c *sink.Config) { c.DeadLetters = true },
		},
		{name: "an ignored TRUNCATE", want: "T 1 0 0",
			steps: threeRows + "policy truncate=ignore\nTRUNCATE TABLE t\n+ t 1 0 & + t 2 1" + fault},
		{name: "the sink's edited WHERE",
			steps: "sink MAP s.t, TARGET s.t, WHERE (id > 2);\n" + threeRows + "sink MAP s.t, TARGET s.t;\n- t 2 0"},
		{name: "the source's edited WHERE", steps: "source TABLE s.t, WHERE (id > 2);\n" + threeRows + "source TABLE s.t;\n- t 2 0"},
		{
			name:  "a WHERE that is edited and put back",
			steps: threeRows + "sink MAP s.t, TARGET s.t, WHERE (id > 2);\n- t 2 0\nsink MAP s.t, TARGET s.t;\n+ t 2 0",
		},
		{
			name: "an edited WHERE, once the table is emptied", want: "T 1 0 0",
			steps: threeRows + "sink MAP s.t, TARGET s.t, WHERE (v < 9);\nTRUNCATE TABLE t\n+ t 1 0" + fault,
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			r.tune = tt.tune
			r.play(tt.steps)
			r.wantEvidence(tt.want)
		})
	}
}

func TestATableIsWatchedAgainOnceItIsProvedEqual(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(threeRows + "= t id v: 1 0, 2 0, 3 0")
	target := r.open()
	defer target.Close()
	bookmark, err := sink.ReadBookmark(t.Context(), target)
	r.check(err)
	r.play("- t 3 0\n= t id v: 1 0, 2 0")
	stream, _, err := r.ops().Position(t.Context())
	r.check(err)
	r.check(bookmark.Set(t.Context(), target, stream))
	r.play("+ t 4 0") // after the delete, which comes again
	r.wantEvidence("")

	r.proveEqual()
	r.play("hand DELETE FROM {t} WHERE id = 1\n- t 1 0")
	r.wantEvidence("T 0 1 0")
}

// A forgetful target loses its answer to each commit of rows.
type forgetful struct {
	sink.Target
	committed func()
}

func (forgetful) Traits() sink.Traits { return sink.Traits{} }

func (c forgetful) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	err := c.Target.Write(ctx, batches, moves)
	if err == nil && len(batches) > 0 {
		c.committed()
		return errors.New("the answer to the commit is lost")
	}
	return err
}

func TestEvidenceIsStoredBeforeItsRowsAre(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(threeRows + "hand DELETE FROM {t} WHERE id = 1\n~ t 1 0 > 1 1 & - t 2 0")
	r.publish()
	var atCommit string
	r.check(r.apply(forgetful{r.open(), func() { atCommit = r.status() }}))
	if !strings.Contains(atCommit, "suspect") {
		t.Errorf("at the commit, the status is\n%s", atCommit)
	}
	r.wantEvidence("T 1 0 0") // the delete is not tried again
}

func TestEvidenceIsNotReportedForEachBatch(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.tune = func(c *sink.Config) { c.Transactional = true }
	r.play(threeRows + "hand DELETE FROM {t}\n- t 1 0 & ~ t 2 0 > 2 1 & - t 3 0 & ~ t 4 0 > 4 1")
	r.wantEvidence("T 2 2 0")
	reports := 0
	cluster := kafka.Cluster{Brokers: r.servers.Brokers}
	r.check(cluster.Controls(t.Context(), "p", func(c *event.Control, _ int64) {
		if c.Evidence != nil {
			reports++
		}
	}))
	const most = 2 // the first evidence, and the rest when the task ends
	if reports > most {
		t.Errorf("the control topic has %d reports of evidence, want %d at most", reports, most)
	}
}

// missingRow is an update that cannot be stored without a row, which the target has lost.
const missingRow = threeRows + `hand DELETE FROM {t} WHERE id < 3
	~ t 1 ? > 1 ?
	`

func TestARefusalForWantOfARowIsEvidence(t *testing.T) {
	for _, tt := range []struct {
		name, steps string
		tune        func(*sink.Config)
	}{
		{name: "a pause", steps: missingRow + "? paused since"},
		{name: "transaction mode", steps: missingRow + "? paused since", tune: func(c *sink.Config) { c.Transactional = true }},
		{name: "a dead letter", steps: missingRow + "~ t 1 ? > 1 ?\n= t id v: 3 0", tune: func(c *sink.Config) { c.DeadLetters = true }},
		{name: "REPERROR", steps: "sink MAP s.t, TARGET s.t, REPERROR (1403, IGNORE);\n" + missingRow + "= t id v: 3 0"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			r.tune = tt.tune
			r.play(tt.steps)
			r.wantEvidence("T 1 0 0")
		})
	}
}

// askForRepair writes what verify --repair would on finding the first table paused.
func (r *rig) askForRepair() {
	r.catchUp()
	status, err := r.ops().Status(r.Context())
	r.check(err)
	t := status.Tables[0]
	request := &event.Request{Action: event.ActionRepair, Pause: t.Pause.ID}
	_, err = r.ops().Cluster().WriteControls(r.Context(), "p", event.Control{Sink: "sink", TableID: t.ID, Table: t.Name, Request: request})
	r.check(err)
}

func TestARepairPassesOverMissingRowsUntilTheTableIsProvedEqual(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(missingRow)
	r.askForRepair()
	r.play("~ t 2 ? > 2 ? & ~ t 3 0 > 3 1\n= t id v: 3 1")
	r.wantEvidence("T 3 0 0") // the first was tried twice
	r.proveEqual()
	r.play("~ t 2 ? > 2 ?\n? paused since")
}

func TestARepairDoesNotOverruleAnAbend(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play("sink MAP s.t, TARGET s.t, REPERROR (1403, ABEND);\n" + missingRow)
	r.askForRepair()
	r.play("? paused since")
}
