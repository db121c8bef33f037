package snapshot

import (
	"cmp"
	"maps"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/source/internal/catalog"
	"github.com/redoline/redoline/source/internal/publish"
	"github.com/redoline/redoline/source/internal/scan"
)

// A progress is a table's entry in the pending checkpoint, from which a restart carries on.
type progress struct {
	table      *catalog.Table
	checkpoint *publish.Checkpoint
}

func progressOf(t *catalog.Table, outbox *publish.Outbox) progress {
	return progress{t, &outbox.Checkpoint}
}

// get returns how far the table's present snapshot has come.
func (p progress) get() event.Progress {
	id := p.table.Snapshot.ID
	if stored := p.checkpoint.Snapshots[p.table.ID()]; stored.Snapshot == id {
		return stored
	}
	return event.Progress{Snapshot: id}
}

// add counts rows that are in the outbox, up to a key. The pace tells how long they have taken.
func (p progress) add(rows int, upTo scan.Key, estimate int64, pace *pace) {
	now := time.Now()
	next := p.get()
	next.Rows += int64(rows)
	next.After = upTo
	next.Estimate = cmp.Or(estimate, next.Estimate)
	next.Elapsed += now.Sub(pace.counted)
	next.Error = ""
	pace.counted = now
	p.own()[p.table.ID()] = next
}

func (p progress) noteFailure(cause error) {
	next := p.get()
	next.Error = cause.Error()
	p.own()[p.table.ID()] = next
}

func (p progress) clear() { delete(p.own(), p.table.ID()) }

// own gives the checkpoint a map of its own, as queued ones share the old.
func (p progress) own() map[int64]event.Progress {
	p.checkpoint.Snapshots = maps.Collect(maps.All(p.checkpoint.Snapshots))
	return p.checkpoint.Snapshots
}
