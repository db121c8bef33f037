package kafka

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newBroker starts one with topics of one partition.
func newBroker(t *testing.T, topics ...string) Cluster {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topics...))
	must(t, err)
	t.Cleanup(broker.Close)
	return At(broker.ListenAddrs())
}

// newFencedWriter returns the holder of the one transactional id that these tests use.
func newFencedWriter(t *testing.T, c Cluster) *Writer {
	w, err := c.NewWriter("writer")
	must(t, err)
	t.Cleanup(w.Close)
	must(t, w.Fence(t.Context()))
	return w
}

// words returns a record for each word of a text.
func words(topic, text string) (records []*kgo.Record) {
	for word := range strings.FieldsSeq(text) {
		records = append(records, &kgo.Record{Topic: topic, Value: []byte(word)})
	}
	return records
}

func commit(t *testing.T, w *Writer, records []*kgo.Record) {
	t.Helper()
	must(t, w.Begin(t.Context(), nil))
	must(t, w.Commit(t.Context(), records))
	must(t, w.AwaitVisible(t.Context()))
}

// A transcript is the values of the records that it has visited.
type transcript []string

func (s *transcript) visit(r *kgo.Record) error {
	*s = append(*s, string(r.Value))
	return nil
}

func (s *transcript) String() string { return strings.Join(*s, " ") }

func TestARangeHasOnlyItsCommittedRecords(t *testing.T) {
	c := newBroker(t, "t")
	first := newFencedWriter(t, c)
	commit(t, first, words("t", "a b"))                      // offsets 0 and 1, and a marker
	must(t, first.Begin(t.Context(), words("t", "aborted"))) // 3, and a marker
	commit(t, newFencedWriter(t, c), words("t", "c d"))      // 5 and 6, and a marker
	tests := []struct {
		name      string
		from, end int64
		want      string
	}{
		{"all", 0, 8, "a b c d"},
		{"up to a row", 0, 2, "a b"},
		{"inside transactions", 1, 6, "b c"},
		{"up to an aborted row", 0, 4, "a b"},
		{"only what is passed over", 2, 5, ""},
		{"empty", 8, 8, ""},
	}
	for _, tt := range tests {
		var got transcript
		err := c.Read(t.Context(), got.visit, Between("t", tt.from, tt.end))
		if err != nil || got.String() != tt.want {
			t.Errorf("%s: got %q, %v; want %q", tt.name, got.String(), err, tt.want)
		}
	}
}

func TestAReaderCatchesUpToTheEndOfATransaction(t *testing.T) {
	c := newBroker(t, "t")
	w := newFencedWriter(t, c)
	reader, err := c.NewReader(kgo.FetchMaxPartitionBytes(1)) // one batch at a time
	must(t, err)
	defer reader.Close()
	reader.Add(From("t", 0))

	must(t, w.Begin(t.Context(), words("t", "a")))
	must(t, w.Commit(t.Context(), words("t", "b")))
	var got transcript
	must(t, reader.CatchUp(t.Context(), "t", 1, got.visit))
	if got.String() != "a b" || reader.Next("t") != 3 {
		t.Errorf("read %q up to offset %d, want the transaction and its marker", got.String(), reader.Next("t"))
	}

	commit(t, w, words("t", "c"))
	must(t, reader.CatchUp(t.Context(), "t", 5, got.visit))
	if got.String() != "a b c" {
		t.Errorf("read %q, want each record once", got.String())
	}
}

func TestWhatEndsARead(t *testing.T) {
	c := newBroker(t, "t")
	commit(t, newFencedWriter(t, c), words("t", "a b"))
	var got transcript

	err := c.Read(t.Context(), got.visit, From("t", 99))
	if !errors.Is(err, kerr.OffsetOutOfRange) || retry.IsPermanent(err) || !strings.HasPrefix(err.Error(), "read t: ") {
		t.Errorf("a missing offset gave %v", err)
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	err = c.Read(ended, got.visit, From("t", 3))
	if !errors.Is(err, context.Canceled) || !strings.HasPrefix(err.Error(), "read t: ") {
		t.Errorf("an ended context gave %v", err)
	}

	visits, refusal := 0, errors.New("refused")
	refuse := func(*kgo.Record) error {
		visits++
		return refusal
	}
	err = c.Read(t.Context(), refuse, From("t", 0))
	if !errors.Is(err, refusal) || visits != 1 {
		t.Errorf("a visitor's error gave %v after %d visits", err, visits)
	}
}

func TestABadRecordIsPermanentButOnTheControlTopic(t *testing.T) {
	const p = event.Prefix("p")
	c := newBroker(t, p.DDL(), p.Checkpoint(), p.Control())
	w := newFencedWriter(t, c)
	commit(t, w, words(p.DDL(), "junk"))
	commit(t, w, words(p.Checkpoint(), "junk"))
	commit(t, w, words(p.Control(), `junk {"format":1,"by":"ada"}`))

	if _, err := c.History(t.Context(), p); !retry.IsPermanent(err) {
		t.Errorf("the DDL topic gave %v", err)
	}
	if _, err := c.LastCheckpoint(t.Context(), p); !retry.IsPermanent(err) {
		t.Errorf("the checkpoint topic gave %v", err)
	}
	var by string
	err := c.Controls(t.Context(), p, func(control *event.Control, _ int64) { by += control.By })
	if err != nil || by != "ada" {
		t.Errorf("the control topic gave %q, %v", by, err)
	}
}
