package testcontainers

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A stalling reader gives only so many changes of a transaction, and then waits to be stopped.
type stalling struct {
	*logminer.Live
	changes int
}

func (s stalling) Read(ctx context.Context, from json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	return s.Live.Read(ctx, from, tables, func(tx source.Transaction) error {
		all, left := tx.Changes, s.changes
		if all == nil {
			return publish(tx)
		}
		tx.Changes = func(yield func(source.Change, error) bool) {
			all(func(c source.Change, err error) bool {
				left--
				if left < 0 {
					<-ctx.Done()
					err = ctx.Err()
				}
				return yield(c, err)
			})
		}
		return publish(tx)
	})
}

func TestASnapshotEndsThoughAHalfPublishedTransactionIsNoLongerCaptured(t *testing.T) {
	t.Parallel()
	const rows = 1300 // more than one Kafka transaction takes
	s := newSimScene(t)
	s.create("BULK.HUGE", orasim.AllColumns)
	s.insert("APP.T", 1)
	s.Tables = "APP.*,BULK.*"
	s.tune = func(p *pipeline.Pipeline) { p.Reader = stalling{p.Reader.(*logminer.Live), rows - 1} }
	stop := s.start(t, s.db)
	s.awaitSynced()
	s.commit(func(tx *orasim.Tx) (err error) {
		for id := 0; id < rows && err == nil; id++ {
			err = tx.Insert("BULK.HUGE", orasim.Values{"ID": strconv.Itoa(id), "V": strings.Repeat("x", 4000)})
		}
		return err
	})
	s.awaitPartial(true)
	stop()

	s.byHand("DELETE FROM app_t")
	s.Tables, s.tune = "APP.*", nil
	s.start(t, s.db)
	s.order(control.Order{Action: event.ActionSnapshot, Tables: []string{"APP.T"}})
	s.awaitCopy("T")
	s.awaitPartial(false)
}

// awaitPartial waits until the last checkpoint is, or is not, in the midst of a transaction.
func (s *simScene) awaitPartial(want bool) {
	s.Helper()
	simAwait(s.T, func() error {
		c, err := kafka.At(s.ops.Brokers).LastCheckpoint(s.Context(), s.Prefix)
		if err == nil && (c.Partial != nil) != want {
			err = fmt.Errorf("the checkpoint's partial is %+v", c.Partial)
		}
		return err
	})
}
