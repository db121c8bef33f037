package sink_test

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/sink"
)

// plant adds a spoilt copy of table T's first record to its topic, and returns its offset.
func (r *rig) plant(spoil func(*kgo.Record)) int64 {
	client := r.client()
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{"p.S.T": {0: kgo.NewOffset().At(0)}})
	fetches := client.PollRecords(r.Context(), 1)
	r.check(fetches.Err())
	first := fetches.Records()[0]
	spoilt := &kgo.Record{Topic: first.Topic, Value: first.Value, Headers: first.Headers}
	spoil(spoilt)
	r.check(client.ProduceSync(r.Context(), spoilt).FirstErr())
	return spoilt.Offset
}

func header(name, value string) func(*kgo.Record) {
	return func(r *kgo.Record) {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: "redoline." + name, Value: []byte(value)})
	}
}

func TestASpoiltRecordPausesItsTableAtItsOffset(t *testing.T) {
	for name, spoil := range map[string]func(*kgo.Record){
		"cut short":                  func(r *kgo.Record) { r.Value = r.Value[:len(r.Value)/2] },
		"a length of a terabyte":     func(r *kgo.Record) { r.Value = append(r.Value[:5], "\x00\x02\x00\x80\x80\x80\x80\x80\x40"...) },
		"another's tombstone":        func(r *kgo.Record) { r.Value, r.Headers = nil, nil },
		"a later format":             header("format", "99"),
		"another table's id":         header("table", "2"),
		"another table's version":    header("version", "2"),
		"a version that never comes": header("version", "999"),
		"all from another prefix": func(r *kgo.Record) {
			for _, name := range []string{"table", "version", "sequence"} {
				header(name, "999")(r)
			}
		},
	} {
		for _, transactional := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/transactional=%v", name, transactional), func(t *testing.T) {
				t.Parallel()
				r := newRig(t, "sqlite")
				r.tune = func(c *sink.Config) { c.Transactional = transactional }
				r.play(strings.TrimSuffix(twoTables, "= t n: 1"))
				r.publish()
				offset := r.plant(spoil)

				r.play(fmt.Sprintf("+ t 2\n+ other 1\n? S.T is paused .* p.S.T, partition 0, offset %d is refused", offset))
				if !transactional {
					r.play("= t n: 1\n= other n: 1")
				}
				r.play("ask t skip-row\n= t n: 1, 2\n= other n: 1")
			})
		}
	}
}

// A task that is not told to finish must come to doubt the record by itself.
func TestARunningTaskGivesUpOnAVersionThatNeverComes(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(strings.TrimSuffix(twoTables, "= t n: 1"))
	r.publish()
	want := fmt.Sprintf("p.S.T, partition 0, offset %d is refused", r.plant(header("version", "999")))
	r.play("+ t 2\n+ other 1")
	r.publish()
	r.startTask(r.config(), r.open())
	r.until(func() string {
		return map[bool]string{false: "the table is not paused"}[strings.Contains(r.status(), want)]
	})
	r.untilHolds("t", "n: 1")
	r.untilHolds("other", "n: 1")
}

// An intake counts the bytes of a topic that tasks have taken from their clients.
type intake struct {
	topic string
	bytes atomic.Int64
}

func (in *intake) OnFetchRecordUnbuffered(r *kgo.Record, polled bool) {
	if polled && r.Topic == in.topic {
		in.bytes.Add(int64(len(r.Value)))
	}
}

// REDOLINE_TEST_TABLES sets the number of busy tables.
func TestAPausedTableHoldsUpNoOtherAndStaysOnKafka(t *testing.T) {
	t.Parallel()
	tables, err := strconv.Atoi(cmp.Or(os.Getenv("REDOLINE_TEST_TABLES"), "100"))
	if err != nil {
		t.Fatal(err)
	}
	const rounds, bigRows, rowBytes = 3, 160, 100_000
	// A task stops fetching a partition after 256 KiB, but a fetch brings at least one batch.
	const limit = 3 * (256<<10 + 3<<20)
	r := newRig(t, "postgres")
	r.play("CREATE TABLE big (id NUMBER(9) PRIMARY KEY, v CLOB)\nask big pause\n? S.BIG is paused")
	taken := &intake{topic: "p.S.BIG"}
	c := r.config()
	c.Kafka.Client = []kgo.Opt{kgo.WithHooks(taken)}
	r.startTask(c, r.open())
	r.startTask(c, r.open())
	r.untilShared(2)

	for i := range tables {
		r.play(fmt.Sprintf("CREATE TABLE t%d (id NUMBER(9) PRIMARY KEY)", i))
	}
	r.publish()
	r.untilHolds(fmt.Sprint("t", tables-1), "id:")
	for round := range rounds {
		for i := range bigRows {
			var text strings.Builder
			for text.Len() < rowBytes {
				text.WriteString(rand.Text()) // which does not compress
			}
			r.script = append(r.script, fmt.Sprint("+ big ", round*bigRows+i, " ", text.String()))
		}
		for i := range tables {
			r.play(fmt.Sprintf("+ t%d %d", i, round))
		}
	}
	r.publish()
	for i := range tables {
		r.untilHolds(fmt.Sprint("t", i), "id: 0, 1, 2")
	}
	t.Logf("beside %d busy tables, the tasks took %d of the paused one's %d bytes", tables, taken.bytes.Load(), rounds*bigRows*rowBytes)
	if n := taken.bytes.Load(); n == 0 || n > limit {
		t.Errorf("the tasks took %d bytes of the paused table, want some, and %d at most", n, limit)
	}

	r.settled = true // the running tasks do the work
	r.play("ask big retry")
	r.until(func() string {
		var n int
		r.check(r.replica.QueryRow("SELECT count(*) FROM s.big").Scan(&n))
		return map[bool]string{true: fmt.Sprint("the resumed table has ", n, " rows")}[n != rounds*bigRows]
	})
}
