package sink

import (
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// maxDeviantKeys is how many skipped rows a table's state tells apart.
const maxDeviantKeys = 100

// deviations are the ways in which the target's table may differ from the
// source's because someone chose so. They are no evidence of a fault.
type deviations struct {
	// Filter identifies the WHERE of the source's rule and that of the sink's.
	Filter string `json:"filter,omitempty"`
	// Surplus is set if the table keeps rows that the source has removed with a statement.
	Surplus bool `json:"surplus,omitempty"`

	// AnyRow is set if any row may be missing or left over, and Keys holds
	// checksums of the keys of those that may. Since is when the last was added.
	// Both end when a later verify finds the table equal.
	AnyRow bool      `json:"any_row,omitempty"`
	Keys   []uint32  `json:"keys,omitempty"`
	Since  time.Time `json:"since,omitzero"`
}

func (d *deviations) addAnyRow() {
	d.AnyRow = true
	d.Keys = nil
	d.Since = time.Now().UTC()
}

func (d *deviations) addKey(sum uint32) {
	d.Keys = append(slices.Clip(d.Keys), sum)
	d.Since = time.Now().UTC()
	if len(d.Keys) > maxDeviantKeys {
		d.addAnyRow()
	}
}

// after returns those that outlast a verify which began at that time, and found the table equal.
func (d deviations) after(verified time.Time) deviations {
	if verified.After(d.Since) {
		return deviations{Filter: d.Filter, Surplus: d.Surplus}
	}
	return d
}

// expectation returns what a change that the source has logged should find.
func (d deviations) expectation(c schema.RowChange, key rowIdentifier) Expectation {
	isDeviant := func(row schema.Row) bool { return row != nil && slices.Contains(d.Keys, checksum(key.of(row))) }
	switch {
	case d.AnyRow, len(d.Keys) > 0 && (isDeviant(c.Before) || isDeviant(c.After)):
		return ExpectsNothing
	case d.Surplus && (c.Op == schema.Insert || key.moves(c)):
		return ExpectsNothing
	case c.Op == schema.Insert:
		return ExpectsNoRow
	}
	return ExpectsRow
}

func checksum(key string) uint32 { return crc32.ChecksumIEEE([]byte(key)) }

// deviationsNow returns the deviations that hold for a table's next rows. It needs the projection.
func (t *table) deviationsNow() deviations {
	if t.Deviations == nil || t.Deviations.Filter != t.projection.filter {
		return deviations{AnyRow: true}
	}
	return t.Deviations.after(t.verified)
}

// tracksDeviations is false for a target that keeps changes for no other sink.
func (k *task) tracksDeviations() bool { return !k.logs || k.relays }

func (k *task) filterOf(e *event.DDL) string {
	binding, _ := k.Rules.In(e.Container).Bind(e.After) // a rule that does not fit has its WHERE all the same
	return filterOf(e, binding.Fingerprint())
}

func filterOf(e *event.DDL, sinks string) string {
	return e.After.Storage.Details.Filter + "/" + sinks
}

// nextDeviations returns those of the state s, to which the change c takes a table.
func (k *task) nextDeviations(t *table, c Change, s state) *deviations {
	e := t.current
	advances := s.Version != t.Version && len(t.pending) > 0
	if advances {
		e = t.pending[0].DDL
	}
	if !k.tracksDeviations() || s.Target == nil || e == nil || e.After == nil {
		return s.Deviations
	}
	filter := k.filterOf(e)
	d := deviations{Filter: filter}
	switch {
	case t.Target == nil:
		complete := s.Filling || e.Empty && !t.Unmapped
		if !complete && !k.relays { // the readers of a copy tell that from the event
			d.addAnyRow()
		}
		return &d
	case c.Truncate, s.Emptied != t.Emptied:
		return &d
	case s.Deviations != nil:
		d = s.Deviations.after(t.verified)
	case !k.relays: // the first release kept no record
		d.addAnyRow()
		d.Surplus = k.view(e, s, decision{}).policy.Truncate == Ignore
	}

	if d.Filter != filter || len(d.Keys) > 0 && changesKey(t.Target, s.Target) {
		d.Filter = filter
		d.addAnyRow()
	}
	if advances && k.removesRows(e) && c.Remove == nil && c.Statement == "" && !k.passesThru() {
		d.Surplus = true
	}
	return &d
}

// changesKey reports whether a row's key may have another text under one definition than under the other.
func changesKey(before, after *schema.Table) bool {
	diff := schema.Compare(before, after)
	return diff.KeyChanged || slices.ContainsFunc(diff.Changed, func(c schema.ColumnChange) bool {
		return c.Before.Type != c.After.Type && slices.Contains(after.Key, c.After.ID)
	})
}

// removesRows reports whether rows may go at an event without a delete for each.
func (k *task) removesRows(e *event.DDL) bool {
	if e.Kind == event.Truncated || e.Removed != nil {
		return true
	}
	s := e.Snapshot
	return e.BeginsSnapshot() && s.Empties && !s.Restart && (s.Sink == "" || s.Sink == k.Name)
}

// reviewFilters stores, once, which tables have had their WHERE edited.
func (k *task) reviewFilters(ctx context.Context) error {
	if k.reviewed || !k.tracksDeviations() {
		return nil
	}
	for _, t := range k.tables {
		if t.Target == nil || t.Detached || !t.writable() || t.current.After == nil || len(t.pending) > 0 {
			continue // its next state will tell
		}
		if t.Deviations == nil || t.Deviations.Filter != k.filterOf(t.current) {
			if err := k.store(ctx, t, Change{}, t.state); err != nil {
				return err
			}
		}
	}
	k.reviewed = true
	return nil
}

// noteSkipped stores that the target is to go without a record, whose key may then be wrong.
func (k *task) noteSkipped(ctx context.Context, t *table, r *kgo.Record) error {
	if t.Deviations == nil {
		return nil
	}
	d := t.Deviations.after(t.verified)
	sums := t.projection.checksums(r)
	switch {
	case d.AnyRow:
		return nil
	case sums == nil:
		d.addAnyRow()
	default:
		sums = slices.DeleteFunc(sums, func(sum uint32) bool { return slices.Contains(d.Keys, sum) })
		if len(sums) == 0 {
			return nil
		}
	}
	for _, sum := range sums {
		d.addKey(sum)
	}
	s := t.state
	s.Deviations = &d
	return k.store(ctx, t, Change{}, s)
}

// checksums returns those of the keys that a record changes, or nil if it cannot tell.
func (p *projection) checksums(r *kgo.Record) (sums []uint32) {
	if p == nil || len(p.table.Key) == 0 {
		return nil
	}
	row, err := p.decode(r)
	if err != nil {
		return nil
	}
	if row.Op == event.Read {
		row.Op = schema.Insert
	}
	c, kept, err := p.apply(row.RowChange)
	if err != nil || !kept {
		return nil
	}
	for _, image := range [...]schema.Row{c.Before, c.After} {
		if image != nil {
			sums = append(sums, checksum(p.key.of(image)))
		}
	}
	return slices.Compact(sums)
}
