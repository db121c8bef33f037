package upgrade

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
)

// Each fault is one that a wrong migration would make.
func TestAWrongUpgradeIsNoticed(t *testing.T) {
	miscount := func(by int64) func(*pipeline) {
		return func(p *pipeline) {
			p.editCheckpoint(func(c *event.Checkpoint) {
				for table := range c.Partial.Changes {
					c.Partial.Changes[table] += by
				}
			})
		}
	}
	tests := []struct {
		name        string
		plant       func(*pipeline)
		want        error
		targetRight bool
	}{
		{"a loss", miscount(+1), errLost, false},
		{"a repeat", miscount(-1), errSurplus, false},
		{"a re-sync", func(p *pipeline) { p.operate("snapshot", customers) }, errResynced, true},
	}
	forEachRelease(t, func(t *testing.T, with programs) {
		for _, tt := range tests {
			t.Run(tt.name, func(t *testing.T) {
				t.Parallel()
				p := startShop(t, with)
				midHugeTransaction(p)
				p.stopRelease((*process).stop)
				tt.plant(p)
				p.startSource()
				p.settle()
				p.settle() // an order is taken only after the huge transaction

				if err := p.checkTopics(); !errors.Is(err, tt.want) {
					t.Errorf("the check of the topics says %v, want %v", err, tt.want)
				}
				if err := p.shop.db.compare(t.Context(), p.targets[0]); (err == nil) != tt.targetRight {
					t.Errorf("the comparison of the target says %v", err)
				}
			})
		}
	})
}

// editCheckpoint writes a changed copy of the last one into the data folder. No task may be running.
func (p *pipeline) editCheckpoint(edit func(*event.Checkpoint)) {
	release := p.openDataFolder()
	defer release()
	checkpoint := p.checkpoint()
	edit(checkpoint)
	record, err := checkpoint.Record(p.prefix)
	must(p.t, err)
	client, err := kgo.NewClient(kgo.SeedBrokers(p.brokers...))
	must(p.t, err)
	defer client.Close()
	must(p.t, client.ProduceSync(p.t.Context(), record).FirstErr())
}
