package sink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
)

const stateFormat = 1

// A state is the Data of a TableState.
type state struct {
	Format int    `json:"format"`
	Stream string `json:"stream"`
	// Version is that of the table's last DDL event that has taken effect.
	Version int64 `json:"version"`
	// Target is the table as the target holds it, or nil if it holds none.
	Target *schema.Table `json:"target"`
	// Mapped is what the rules made of the source's table at that event. Target
	// differs from it where changes were ignored.
	Mapped *schema.Table `json:"mapped,omitempty"`
	// Unmapped is set once rows may have been passed over, as no MAP listed the table.
	Unmapped bool `json:"unmapped,omitempty"`
	// Indexes holds, for each index that the source has renamed, its first name, which it keeps in the target.
	Indexes map[string]string `json:"indexes,omitempty"`
	// Dropped is set while the source has no such table.
	Dropped bool `json:"dropped,omitempty"`
	// Detached is set once the table is no longer replicated. Closed is the
	// name under which no later table is either.
	Detached bool         `json:"detached,omitempty"`
	Closed   *schema.Name `json:"closed,omitempty"`
	// Awaiting is set while the table needs a snapshot that has not begun, and Filling until one has ended.
	Awaiting int64 `json:"awaiting,omitempty"`
	Filling  bool  `json:"filling,omitempty"`
	// AwaitsAfter is the last version that had been given out when the wait began.
	AwaitsAfter int64 `json:"awaits_after,omitempty"`
	// Emptied is the version at which the target's table was last made or emptied.
	Emptied int64 `json:"emptied,omitempty"`
	// Overwrite is set if an operator has asked for a snapshot into a table that this sink has not made.
	Overwrite bool `json:"overwrite,omitempty"`
	// Deviations is replaced, never modified.
	Deviations *deviations `json:"deviations,omitempty"`

	Pause *event.Pause `json:"pause,omitempty"`
	// Skip is the ID of the pause whose row an operator has chosen to skip.
	Skip string `json:"skip,omitempty"`
	// Answered is the control topic's offset after the last request dealt with.
	Answered int64 `json:"answered,omitempty"`
}

func (s state) report() event.Report {
	r := event.Report{Pause: s.Pause, Detached: s.Detached, Unmapped: s.Unmapped, Awaiting: s.Awaiting, Filling: s.Filling, Answered: s.Answered}
	if s.Filling {
		r.EmptiedAt = s.Emptied
	}
	return r
}

// A table is a source table, as this task knows it.
type table struct {
	id       int64
	revision int64
	state

	// current is the event of state.Version, once it has been read.
	current *event.DDL
	// pending are the later events, oldest first.
	pending    []*pending
	projection *projection

	requests []request
	reported event.Report // the last one on the control topic at the start, or else this task's last
	// busyUntil spares the other tables the wait for this one's locks.
	busyUntil time.Time
	// retries counts how often the next event has been refused.
	retries int
	// replaying is set while dead letters are applied.
	replaying bool
	// verified is when the last verify began that found the table equal.
	verified time.Time
}

// name returns the source's name of the table.
func (t *table) name() schema.Name {
	switch {
	case t.current != nil:
		return t.current.Name
	case len(t.pending) > 0:
		return t.pending[0].Name
	}
	return schema.Name{}
}

// last returns the table's last event that has been read, or nil.
func (t *table) last() *event.DDL {
	if len(t.pending) > 0 {
		return t.pending[len(t.pending)-1].DDL
	}
	return t.current
}

// set takes on a stored state, and moves past the events that it covers.
func (k *task) set(t *table, revision int64, s state) {
	k.revisions++
	if s.Pause == nil {
		delete(k.paused, t.id)
	} else {
		k.paused[t.id] = true
	}
	if s.Emptied != t.Emptied { // which ends what was reported
		delete(k.suspicions, t)
	}
	t.revision, t.state, t.projection = revision, s, nil
	for len(t.pending) > 0 && t.pending[0].Version <= s.Version {
		t.current, t.pending, t.retries, t.busyUntil = t.pending[0].DDL, t.pending[1:], 0, time.Time{}
	}
}

func (k *task) table(id int64) *table {
	if k.tables[id] == nil {
		k.tables[id] = &table{id: id}
	}
	return k.tables[id]
}

var errRewound = errors.New("the target has lost progress that it had stored, as after a restore or a failover")

// reload catches up with what other tasks have stored.
func (k *task) reload(ctx context.Context) error {
	progress, err := k.target.Load(ctx)
	if err != nil {
		return fmt.Errorf("read the progress from the target: %w", err)
	}
	revisions := map[int64]int64{}
	for _, stored := range progress.Tables {
		t := k.table(stored.ID)
		revisions[t.id] = stored.Revision
		if stored.Revision <= t.revision {
			continue
		}
		var s state
		if err := json.Unmarshal([]byte(stored.Data), &s); err != nil || s.Format != stateFormat {
			return retry.Permanent(fmt.Errorf("the target's state of table %d is not in format %d; upgrade Redoline", stored.ID, stateFormat))
		}
		if err := k.checkStream(s.Stream); err != nil {
			return err
		}
		k.set(t, stored.Revision, s)
	}
	for _, t := range k.tables {
		if revisions[t.id] < t.revision {
			return errRewound
		}
	}
	for p, offset := range k.offsets {
		if progress.Offsets[p] < offset {
			return errRewound
		}
	}
	k.offsets, k.loaded = progress.Offsets, time.Now()
	for p, q := range k.queues {
		q.discardBefore(k.offsets[p])
	}
	return nil
}

// checkStream makes sure that the target's progress and the topics belong together.
func (k *task) checkStream(stream string) error {
	if k.stream != "" && stream != k.stream {
		return retry.Permanent(fmt.Errorf("the target was filled from other topics than those now under the prefix %s, "+
			"as happens when REDOLINE_DATA_DIR is deleted or the source starts afresh; use an empty target", k.Prefix))
	}
	k.stream = stream
	return nil
}

// store makes a change to a table, and gives it its next state.
func (k *task) store(ctx context.Context, t *table, c Change, s state) error {
	s.Format, s.Stream = stateFormat, k.stream
	s.Deviations = k.nextDeviations(t, c, s)
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := k.target.Alter(ctx, c, TableState{ID: t.id, Revision: t.revision + 1, Data: string(data)}); err != nil {
		return err
	}
	before := t.report()
	k.set(t, t.revision+1, s)
	k.progressed = true
	if !reflect.DeepEqual(before, t.report()) { // another task may have reported since this one last did
		return k.sendReport(ctx, t)
	}
	return k.report(ctx, t)
}

// held reports whether a pause holds up every table.
func (k *task) held() bool { return k.pausesAll() && len(k.paused) > 0 }

func (c Config) pausesAll() bool { return c.PauseSink || c.Transactional }

// find returns a table other than t that meets the condition, or nil.
func (k *task) find(t *table, condition func(*table) bool) *table {
	var all []*table
	for _, other := range k.tables {
		if other != t && condition(other) {
			all = append(all, other)
		}
	}
	if len(all) == 0 {
		return nil
	}
	return slices.MaxFunc(all, func(a, b *table) int { return int(a.id - b.id) })
}
