package ops

import (
	"cmp"
	"slices"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/schema"
)

// A fold is what the DDL and control topics add up to.
type fold struct {
	// sourced holds the tables as the source has them, oldest first.
	sourced []*Table
	byID    map[int64]*Table
	// users holds the id of the last table to use each topic.
	users map[string]int64

	// reports holds the last on each table, by sink.
	reports map[string]map[int64]*event.Report
	// outages holds each task's last word, if that was of an outage.
	outages   []*event.Control
	decisions []Decision
	// ignored holds the statements that operators have had a sink ignore.
	ignored    map[sinkTable][]string
	audits     audits
	unreadable kafka.Unreadable
}

func newFold() *fold {
	return &fold{
		byID: map[int64]*Table{}, users: map[string]int64{}, reports: map[string]map[int64]*event.Report{},
		ignored: map[sinkTable][]string{}, audits: audits{},
	}
}

func (f *fold) takeDDL(e *event.DDL) {
	t := f.byID[e.TableID]
	if t == nil {
		t = &Table{ID: e.TableID}
		f.byID[t.ID], f.sourced = t, append(f.sourced, t)
	}
	if t.Name != e.Name {
		t.names = append(t.names, e.Name)
	}
	t.Name, t.Version, t.Stopped, t.State = e.Name, e.Version, e.Stopped, Stopped
	if e.Kind == event.Other {
		t.State = Streaming
	} else if e.Kind == event.Dropped {
		t.State = Dropped
	} else if e.Encoding != nil {
		t.State, t.Topic, f.users[e.Encoding.Topic] = Streaming, e.Encoding.Topic, t.ID
	}
	t.dropped, t.keyless, t.Snapshot = e.After == nil, e.After != nil && len(e.After.Key) == 0, nil
	if s := e.Snapshot; s != nil && !t.dropped {
		t.Snapshot = &Snapshot{Reason: s.Reason, Sink: s.Sink, id: s.ID}
	}
	t.record(e)
}

func (f *fold) takeControl(c *event.Control, offset int64) {
	showsSink := c.Report != nil || c.Outage != nil || c.Evidence != nil || c.Verification != nil
	if c.Sink != "" && showsSink && f.reports[c.Sink] == nil {
		f.reports[c.Sink] = map[int64]*event.Report{}
	}
	f.audits.take(c, offset)
	switch {
	case c.Report != nil && c.Sink != "":
		f.reports[c.Sink][c.TableID] = c.Report
	case c.Outage != nil:
		f.outages = slices.DeleteFunc(f.outages, func(o *event.Control) bool { return o.By == c.By || isStale(o) })
		if c.Outage.Error != "" {
			f.outages = append(f.outages, c)
		}
	case c.Request != nil, c.Order != nil:
		f.decide(c, offset)
	}
}

// isStale reports whether the task that told of an outage has died since.
func isStale(c *event.Control) bool { return time.Since(c.Time) >= 3*event.OutageRepeat }

// outagesOf returns those of the source, and of one sink.
func (f *fold) outagesOf(sink string) (all []Outage) {
	for _, c := range f.outages {
		switch {
		case isStale(c):
		case c.Sink == "":
			all = append(all, Outage{"source", c.By, *c.Outage})
		case c.Sink == sink:
			all = append(all, Outage{"sink", c.By, *c.Outage})
		}
	}
	return all
}

// tablesOf returns copies of the tables as one sink has them, oldest first, and the last one to use each topic.
func (f *fold) tablesOf(sink string) (tables []*Table, users map[string]*Table) {
	byID, heldNames := map[int64]*Table{}, map[schema.Name]bool{}
	for _, sourced := range f.sourced {
		t := new(*sourced)
		byID[t.ID], tables = t, append(tables, t)
		if t.Snapshot != nil {
			t.Snapshot = new(*t.Snapshot)
			if t.Snapshot.Sink == "" || t.Snapshot.Sink == sink {
				t.State, t.Stopped = Syncing, ""
			}
		}
		r := cmp.Or(f.reports[sink][t.ID], &event.Report{})
		t.Pause, t.answered = r.Pause, r.Answered
		switch {
		case r.Pause != nil:
			t.State, t.HoldsSink = Paused, r.HoldsSink
			for _, name := range t.names {
				heldNames[name] = true
			}
		case r.Detached:
			t.State = Detached
		case (r.Filling || r.Awaiting != 0) && t.State == Streaming:
			t.State = Syncing
		case r.Unmapped && (t.State == Streaming || t.State == Syncing):
			t.State = Unmapped
		}
		f.audits.of(sink, t.ID).describe(t)
	}
	for _, t := range tables {
		if t.State == Streaming && heldNames[t.Name] {
			t.State = Waiting // measure takes this back unless it is behind
		}
	}
	users = map[string]*Table{}
	for topic, id := range f.users {
		users[topic] = byID[id]
	}
	return tables, users
}
