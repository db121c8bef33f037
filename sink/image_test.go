package sink_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/internal/catalogimage"
	"github.com/redoline/redoline/internal/kafka"
)

// manyEvents are enough for the source to save an image that leaves out what came before them.
var manyEvents = strings.Repeat("TRUNCATE TABLE stage & ", catalogimage.MinSaving+40) + "TRUNCATE TABLE stage\n"

const stagedTables = `CREATE TABLE t (id NUMBER(9) PRIMARY KEY)
	CREATE TABLE stage (id NUMBER(9) PRIMARY KEY)
	`

// rowsOfManyVersions has a row written under each of some versions of t, which differ in nothing else.
const rowsOfManyVersions = `+ t 1
	TRUNCATE TABLE t
	+ t 2
	TRUNCATE TABLE t
	+ t 3
	ALTER TABLE t NOLOGGING
	+ t 4
	ALTER TABLE t LOGGING
	+ t 5
	ALTER TABLE t NOLOGGING
	+ t 6
	`

// publishImage publishes the script so far, and returns an image that leaves out some of table t's events.
func (r *rig) publishImage() catalogimage.Image {
	r.Helper()
	r.publish()
	image, err := catalogimage.Load(r.Context(), kafka.At(r.servers.Brokers), "p")
	r.check(err)
	if image.Omitted[1] == 0 {
		r.Fatalf("the image has %d events, and the omissions %v", len(image.Events), image.Omitted)
	}
	return image
}

func TestASinkGetsTheVersionsThatAnImageLeavesOut(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ before, after string }{
		"new":    {},
		"behind": {before: "= t id:\n"},
		"paused": {before: "= t id:\nask t pause\n? paused\n", after: "= t id:\nask t retry\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			r.play(stagedTables + tt.before + rowsOfManyVersions + manyEvents)
			r.publishImage()
			r.play(tt.after + "= t id: 3, 4, 5, 6")
		})
	}
}

// fetchedEvents counts the records that clients take from the DDL topic.
type fetchedEvents chan struct{}

func (f fetchedEvents) OnFetchRecordUnbuffered(r *kgo.Record, polled bool) {
	if polled && r.Topic == "p.ddl" && !kafka.IsMarker(r) {
		f <- struct{}{}
	}
}

func TestASinkThatHasCaughtUpAndStatusReadOnlyWhatFollowsTheImage(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(stagedTables + rowsOfManyVersions + manyEvents + "= t id: 3, 4, 5, 6\n+ t 7\nALTER TABLE t ADD v NUMBER(9)\n+ t 8 1")
	r.publishImage()
	fetched := make(fetchedEvents, 10_000)
	config, ops := r.config(), r.ops()
	config.Kafka.Client = []kgo.Opt{kgo.WithHooks(fetched)}
	ops.Kafka = config.Kafka
	r.check(r.finish(config, r.open()))
	current, err := ops.Status(t.Context())
	r.check(err)
	if len(fetched) > 20 {
		t.Errorf("they have read %d events", len(fetched))
	}
	r.play("= t id v: 3 -, 4 -, 5 -, 6 -, 7 -, 8 1")

	history, err := current.History(t.Context(), 1)
	if err != nil || len(history) != 7 {
		t.Errorf("the history of t has %d events, want 7: %v", len(history), err)
	}
}

func TestAColumnThatWasHiddenStaysSoThoughTheImageLacksIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play("sink MAP s.t, TARGET s.t, COLMAP (id = id); | MAP s.*, TARGET s.*;\n" + stagedTables)
	for i := range 20 {
		r.play(fmt.Sprintf("ALTER TABLE t ADD c%d NUMBER(9)\nALTER TABLE t DROP COLUMN c%[1]d", i))
	}
	r.play("ALTER TABLE t ADD v NUMBER(9)\nALTER TABLE t DROP COLUMN v\n" + manyEvents + "= t id:")
	if image := r.publishImage(); !image.OmitsColumns {
		t.Fatal("the image has all columns")
	}
	r.play("CREATE TABLE other (id NUMBER(9) PRIMARY KEY, c18 DATE)\n? only a wildcard lists it")
}
