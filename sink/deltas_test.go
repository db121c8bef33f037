package sink_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source"
)

// A fed is a reader that reads on in each longer script that it is sent.
type fed struct {
	script
	longer <-chan script
}

func (f fed) Read(ctx context.Context, position json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	for s := range f.longer {
		if err := s.Read(ctx, position, tables, publish); err != nil {
			return err
		}
		position = json.RawMessage(strconv.Itoa(len(s)))
	}
	return nil
}

// feed plays steps of the script into a running source, and waits until that has published them.
func (r *rig) feed(longer chan<- script, steps string) {
	r.play(steps)
	r.published = len(r.script)
	longer <- r.script
	r.until(func() string {
		c, err := kafka.At(r.servers.Brokers).LastCheckpoint(r.Context(), "p")
		if err != nil || c == nil || string(c.Position) != strconv.Itoa(r.published) {
			return fmt.Sprint("the steps are not published: ", err)
		}
		return ""
	})
}

func (r *rig) endsInDelta(prefix event.Prefix) (isDelta bool) {
	cluster := kafka.At(r.servers.Brokers)
	end, err := cluster.End(r.Context(), prefix.Checkpoint())
	r.check(err)
	r.check(cluster.Read(r.Context(), func(record *kgo.Record) error {
		_, err := event.ReadCheckpoint(record)
		isDelta = err != nil
		return nil
	}, kafka.Between(prefix.Checkpoint(), 0, end)))
	return isDelta
}

var longName = strings.Repeat("x", 100)

// manyTables returns steps after which checkpoints are too large to be written whole each time.
func manyTables() (steps string) {
	for i := range 40 {
		steps += fmt.Sprintf("CREATE TABLE %s%d (id NUMBER(9) PRIMARY KEY)\n+ %[1]s%[2]d 1\n", longName, i)
	}
	return steps
}

func TestTransactionModeStartsBetweenTwoImages(t *testing.T) {
	for _, whole := range []bool{false, true} {
		t.Run(fmt.Sprint("whole checkpoints ", whole), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			r.tune = func(c *sink.Config) { c.Transactional = true }
			longer, ended := make(chan script), make(chan error, 1)
			c := source.Config{
				Brokers: r.servers.Brokers, RegistryURL: r.servers.RegistryURL, Prefix: "p", Partitions: 3, Log: r.log,
				WholeCheckpoints: whole,
			}
			go func() { ended <- source.Run(t.Context(), c, fed{longer: longer}) }()
			r.feed(longer, manyTables()+keyedPair)
			r.feed(longer, "+ a 2")
			r.play("= a id: 1, 2")
			r.feed(longer, "+ b 2 2")
			r.feed(longer, "+ a 3\nALTER TABLE a ADD v NUMBER(9)")
			r.play("= a id v: 1 -, 2 -, 3 -\n= b id v: 1 1, 2 2")
			if !r.endsInDelta("p") { // an image may just have been due
				r.feed(longer, "+ "+longName+"0 2")
			}
			if r.endsInDelta("p") == whole {
				t.Error("the last checkpoint is of the other kind")
			}

			close(longer)
			r.check(<-ended)
			if r.endsInDelta("p") {
				t.Error("the source has stopped without a checkpoint that the first release can read")
			}
			r.play("+ b 3 3\n= b id v: 1 1, 2 2, 3 3")
		})
	}
}
