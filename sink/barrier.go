package sink

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle/sqltoken"
	"github.com/redoline/redoline/schema"
)

// The DDL barrier has three rules.
//
//  1. A row waits until the target has its table's version (see nextRows).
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

// A pending is a DDL event that may not have taken effect.
type pending struct {
	*event.DDL
	record *kgo.Record
	// mentions is set only where the fourth rule holds.
	mentions map[string]bool
}

func (k *task) keepsStatements() bool { return k.verbatim || k.relays }

func (k *task) takeDDL(r *kgo.Record) error {
	e, err := event.ReadDDL(r)
	if err != nil {
		return err
	}
	if err := k.checkStream(e.Stream); err != nil {
		return err
	}
	k.noteHidden(e)
	t := k.table(e.TableID)
	k.version = e.Version
	if e.Version > t.Version {
		p := &pending{DDL: e, record: r}
		if k.keepsStatements() && !e.Excluded {
			p.mentions = sqltoken.Names(e.Statement)
			p.mentions[cmp.Or(e.Name.Owner, e.CurrentSchema)] = true
		}
		t.pending, k.pending = append(t.pending, p), append(k.pending, p)
	} else {
		t.current = e
	}
	if e.Version >= t.Version {
		k.wantTopic(e)
	}
	return nil
}

// applyDDL applies each event whose way is clear.
func (k *task) applyDDL(ctx context.Context) error {
	k.pending = slices.DeleteFunc(k.pending, func(e *pending) bool { return e.Version <= k.tables[e.TableID].Version })
	held := holds{map[schema.Name]bool{}, map[string]bool{}, map[string]bool{}}
	for _, e := range k.pending {
		t := k.tables[e.TableID]
		if err := k.excuseDrift(ctx, t, e); err != nil {
			return err
		}
		if t.pending[0] == e && t.Pause == nil && !k.held() && time.Now().After(t.busyUntil) && !held.blocks(e) && k.drained(e) {
			if err := k.alter(ctx, t, t.state, decision{}); err != nil {
				return err
			}
		}
		if t.Version < e.Version {
			held.add(e)
		}
	}
	return nil
}

// excuseDrift ends a pause for drift once an echo shows that the target's table
// was changed by its own users, as in a two-way pair, and that the source has followed.
func (k *task) excuseDrift(ctx context.Context, t *table, e *pending) error {
	if kind, _ := t.pauseKind(); kind != pauseDrift || !k.verbatim || !isEcho(e.DDL) {
		return nil
	}
	k.Log.Info("the source has followed the change that was made in the target; going on", "table", t.name())
	s := t.state
	s.Pause = nil
	return k.store(ctx, t, Change{}, s)
}

// holds are what the events that wait keep from later ones.
type holds struct {
	names             map[schema.Name]bool
	objects, mentions map[string]bool
}

// formerName returns the table's name before the event.
func (e *pending) formerName() schema.Name {
	if e.Before != nil {
		return e.Before.Name
	}
	return e.Name
}

// objects returns the bare names of what the event changes.
func (e *pending) objects() []string {
	if e.Kind == event.Other {
		return []string{e.Object.Table}
	}
	return []string{e.Object.Table, e.Name.Table, e.formerName().Table}
}

func (h holds) add(e *pending) {
	h.names[e.formerName()], h.names[e.Name] = true, true
	for _, name := range e.objects() {
		h.objects[name] = true
	}
	maps.Copy(h.mentions, e.mentions)
}

func (h holds) blocks(e *pending) bool {
	for name := range e.mentions {
		if h.objects[name] && name != "" {
			return true
		}
	}
	return h.names[e.formerName()] || h.names[e.Name] ||
		slices.ContainsFunc(e.objects(), func(name string) bool { return h.mentions[name] && name != "" })
}

// drained reports whether the target has all the rows that come before an event.
func (k *task) drained(e *pending) bool {
	behind := func(rows event.Rows) bool {
		for i, offset := range rows.Offsets {
			if k.offsets[Partition{rows.Topic, int32(i)}] < offset {
				return true
			}
		}
		return false
	}
	return !behind(event.Rows{Topic: e.Topic, Offsets: e.Offsets}) && (!k.keepsStatements() || !slices.ContainsFunc(e.Depends, behind))
}
