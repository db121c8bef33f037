package sink

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A Standing is what a sink has made of a table, for comparing it with the source's.
type Standing struct {
	event.Report
	// Version is that of the table's last event that has taken effect.
	// Emptied is that at which the target's table was last made or emptied.
	Version, Emptied int64
	// Table has the columns that both sides have, as the target has them, and
	// Sources the type of each in the source. They are nil unless rows are being written.
	Table   *schema.Table
	Sources []schema.Type
	// Keeps is set if the rules or the policy keep rows that the source has removed with a statement.
	Keeps bool

	projection *projection
}

// Standing reads a table's stored state. events are all of that table, oldest first.
func (c Config) Standing(stored TableState, events []*event.DDL) (*Standing, error) {
	k, t := newTask(c, nil), &table{id: stored.ID}
	if stored.Revision == 0 {
		return &Standing{}, nil
	}
	if err := json.Unmarshal([]byte(stored.Data), &t.state); err != nil || t.Format != stateFormat {
		return nil, fmt.Errorf("the target's state of table %d is not in format %d; upgrade Redoline", stored.ID, stateFormat)
	}
	k.stream = events[0].Stream
	if err := k.checkStream(t.Stream); err != nil {
		return nil, err
	}
	s := &Standing{Report: t.report(), Version: t.Version, Emptied: t.Emptied}
	at := slices.IndexFunc(events, func(e *event.DDL) bool { return e.Version == t.Version })
	if at < 0 || events[at].Encoding == nil || t.Target == nil || t.Detached || t.Pause != nil || t.Awaiting != 0 {
		return s, nil
	}
	t.current = events[at]
	if k.rulesDiffer(t, t.state) {
		return nil, errors.New("the sink has other rules for it; set REDOLINE_SINK_RULES as for the sink")
	}
	p, err := k.newProjection(t.current, t.Target)
	if err != nil {
		return nil, err
	}
	p.trimmed = nil // only the target's Rows tell where the scale counts
	s.projection, s.Table = p, p.table
	for _, i := range p.from {
		s.Sources = append(s.Sources, p.binding.Table.Columns[i].Type)
	}
	s.Keeps = slices.ContainsFunc(events[1:at+1], func(e *event.DDL) bool {
		removes := e.Kind == event.Truncated || e.Removed != nil || e.BeginsSnapshot() && e.Snapshot.Empties && e.Snapshot.Sink == ""
		return removes && e.Version > t.Emptied && k.view(e, t.state, decision{}).policy.Truncate == Ignore
	})
	return s, nil
}

// Decode reads a record of the table's Version.
func (s *Standing) Decode(r *kgo.Record) (event.Row, error) { return s.projection.decode(r) }

// Project takes a change, as the source publishes it, to the columns of Table,
// in place. It reports whether the sink's rules leave any of it.
func (s *Standing) Project(c schema.RowChange) (_ schema.RowChange, kept bool, err error) {
	c, kept, err = s.projection.binding.Row(c)
	if kept {
		c.Before, c.After = s.projection.project(c.Before), s.projection.project(c.After)
	}
	return c, kept, err
}
