package upgrade

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

func TestDeltasFollowAReleasesLargeCheckpoint(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		p := newEmbeddedPipeline(t, with, newOracleSource(t, 1, 1), sqliteTarget(t))
		p.settings = p.settings.with(settings{"CONSISTENCY": "transaction"}) // which has the sink read checkpoints
		var tables []string
		for i := range 85 {
			tables = append(tables, fmt.Sprint(strings.Repeat("X", 28), i))
			must(t, p.shop.db.createTable(tables[i], keyed))
		}
		p.start()
		p.settle()
		addRows := func() {
			tx := p.shop.begin()
			for _, table := range tables {
				tx.insert(table, nil)
			}
			tx.commit()
		}
		addRows()
		p.settle()

		p.upgrade((*process).stop)
		p.await("a delta", func() error {
			p.catchUp()
			return p.endsInDelta()
		})
		p.source.process.kill()
		addRows()
		p.startSource()
		p.verify()
	})
}

// endsInDelta returns nil if the last checkpoint cannot be read by itself.
func (p *pipeline) endsInDelta() error {
	cluster, topic := kafka.At(p.brokers), p.prefix.Checkpoint()
	end, err := cluster.End(p.t.Context(), topic)
	if err != nil {
		return err
	}
	var last *kgo.Record
	err = cluster.Read(p.t.Context(), func(r *kgo.Record) error {
		last = r
		return nil
	}, kafka.Between(topic, 0, end))
	if err != nil {
		return err
	}
	if _, err := event.ReadCheckpoint(last); err == nil {
		return errors.New("the last checkpoint is whole")
	}
	return nil
}
