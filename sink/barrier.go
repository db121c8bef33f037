package sink

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

// A barrier puts DDL events between the right rows. It has three rules.
//
//  1. A row waits until the target has its table's version (see keyMode.tableOf).
//  2. A DDL event waits until the target's offsets have reached those that it
//     cites. Those are the ends of rows, so an idle partition holds nothing up.
//  3. It also waits for earlier events on its table, and on any name that it
//     touches. That orders A→TMP, B→A, TMP→B, and a drop before a re-create.
//
// A Verbatim target runs statements that involve other objects, and a Relay
// hands them on, which adds a fourth.
//
//  4. An event waits for earlier rows and events of whatever its text mentions,
//     and for earlier events that mention its object. Any word may be a mention.
//
// Every task reads every event, and whichever first finds the way clear
// applies it. The table's revision lets just one of them succeed.
type barrier struct {
	progress *progress
	// keepsStatements is set where the fourth rule holds.
	keepsStatements bool

	// waiting holds the events that had not taken effect at the last look, and version is that of the last to join them.
	waiting []waitingEvent
	version int64
}

type waitingEvent struct {
	*event.DDL
	// mentions is set only where the fourth rule holds.
	mentions map[string]bool
}

// events visits those that have not taken effect, in order, and says of each whether its way is clear.
// One that the visitor applies no longer holds up those that follow.
func (b *barrier) events() iter.Seq2[*event.DDL, bool] {
	return func(yield func(*event.DDL, bool) bool) {
		b.refresh()
		held := holds{map[schema.Name]bool{}, map[string]bool{}, map[string]bool{}}
		for _, e := range b.waiting {
			isNext := b.progress.tables.Get(e.TableID).Pending[0].DDL == e.DDL
			isClear := isNext && !held.blocks(e) && b.drained(e)
			if !yield(e.DDL, isClear) {
				return
			}
			if !b.inEffect(e) {
				held.add(e)
			}
		}
	}
}

func (b *barrier) refresh() {
	b.waiting = slices.DeleteFunc(b.waiting, b.inEffect)
	for _, e := range b.progress.tables.Pending() {
		if e.Version <= b.version {
			continue
		}
		w := waitingEvent{DDL: e.DDL}
		if b.keepsStatements && !e.Excluded {
			w.mentions = sqltoken.Names(e.Statement)
			w.mentions[cmp.Or(e.Name.Owner, e.CurrentSchema)] = true
		}
		b.waiting = append(b.waiting, w)
		b.version = e.Version
	}
}

func (b *barrier) inEffect(e waitingEvent) bool {
	return e.Version <= b.progress.tables.Get(e.TableID).Version()
}

// drained reports whether the target has all the rows that come before an event.
func (b *barrier) drained(e waitingEvent) bool {
	if b.progress.behind(e.Topic, e.Offsets) {
		return false
	}
	behind := func(rows event.Rows) bool { return b.progress.behind(rows.Topic, rows.Offsets) }
	return !b.keepsStatements || !slices.ContainsFunc(e.Depends, behind)
}

// holds are what the events that wait keep from later ones.
type holds struct {
	names             map[schema.Name]bool
	objects, mentions map[string]bool
}

// formerName returns the table's name before the event.
func (e waitingEvent) formerName() schema.Name {
	if e.Before != nil {
		return e.Before.Name
	}
	return e.Name
}

// objects returns the bare names of what the event changes.
func (e waitingEvent) objects() []string {
	if e.Kind == event.Other {
		return []string{e.Object.Table}
	}
	return []string{e.Object.Table, e.Name.Table, e.formerName().Table}
}

func (h holds) add(e waitingEvent) {
	h.names[e.formerName()] = true
	h.names[e.Name] = true
	for _, name := range e.objects() {
		h.objects[name] = true
	}
	maps.Copy(h.mentions, e.mentions)
}

func (h holds) blocks(e waitingEvent) bool {
	for name := range e.mentions {
		if h.objects[name] && name != "" {
			return true
		}
	}
	isMentioned := func(name string) bool { return h.mentions[name] && name != "" }
	return h.names[e.formerName()] || h.names[e.Name] || slices.ContainsFunc(e.objects(), isMentioned)
}
