package source

import (
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/catalogimage"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/source/internal/publish"
)

// longHistory has enough events for an image, some of which later statements need.
func longHistory() script {
	texts := []string{
		createT, "TRUNCATE TABLE t", "CREATE INDEX plain ON t (id, 1)", "TRUNCATE TABLE t",
		"CREATE INDEX former ON t (id, 2)", "ALTER INDEX former RENAME TO renamed", "TRUNCATE TABLE t", "ALTER TABLE t ADD w NUMBER",
	}
	return statements(append(texts, slices.Repeat([]string{"TRUNCATE TABLE t"}, catalogimage.MinSaving+40)...)...)
}

func mustRun(t *testing.T, c Config, s script) {
	t.Helper()
	if err := Run(t.Context(), c, s); err != nil {
		t.Fatal(err)
	}
}

func loadState(t *testing.T, c Config) *storedState {
	publisher, err := publish.Open(t.Context(), publish.Config{Cluster: c.cluster(), Prefix: c.Prefix, Log: c.Log})
	if err != nil {
		t.Fatal(err)
	}
	defer publisher.Close()
	stored, err := load(t.Context(), c, publisher.Topics)
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func TestAStartFromAnImagePublishesWhatOneFromTheWholeHistoryDoes(t *testing.T) {
	later := append(longHistory(), statements("DROP INDEX plain", "DROP INDEX renamed", "ALTER TABLE t DROP COLUMN w")...)
	var log strings.Builder
	var histories [2][]*event.DDL
	for i, hasImage := range []bool{true, false} {
		c := newConfig(t)
		if !hasImage { // as the first release leaves them, and with no right to add one
			c.Log = slog.New(slog.NewTextHandler(&log, nil))
			mustRun(t, c, statements(createT))
			c.Kafka.AwaitTopics = true
		}
		mustRun(t, c, longHistory())
		if read := len(loadState(t, c).history); hasImage != (read < 30) {
			t.Errorf("with an image: %t; a start takes %d events", hasImage, read)
		}
		mustRun(t, c, later)
		histories[i], _, _ = published(t, c)
		for _, e := range histories[i] {
			e.Stream = ""
		}
	}
	if !reflect.DeepEqual(histories[0], histories[1]) {
		t.Error("the histories differ")
	}
	for _, e := range histories[0][len(later)-3:] {
		if e.TableID != 1 {
			t.Errorf("%s is not an event of the table", e.Statement)
		}
	}
	if !strings.Contains(log.String(), "--topic p.catalog") {
		t.Errorf("the log does not say how to create the images' topic:\n%s", &log)
	}
}

func TestARewindGetsTheWholeHistory(t *testing.T) {
	c := newConfig(t)
	mustRun(t, c, longHistory())
	order := event.Control{Order: &event.Order{Action: event.ActionRewind, Tables: []int64{1}}}
	if _, err := kafka.At(c.Brokers).WriteControls(t.Context(), c.Prefix, order); err != nil {
		t.Fatal(err)
	}
	if got, want := len(loadState(t, c).history), len(longHistory()); got != want {
		t.Errorf("once it is ordered, a start takes %d events, want %d", got, want)
	}
	underWay := storedState{checkpoint: event.Checkpoint{Rewind: &event.Rewind{}}}
	if !underWay.rewinds() {
		t.Error("a rewind that is under way is not noticed")
	}
}
