package postgres

import (
	"context"
	"maps"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
)

// settle publishes how the tables differ from a survey that the stream has passed, and begins their next spans.
func (s *stream) settle(ctx context.Context, v *survey) error {
	for _, t := range slices.Collect(s.captured.Tables()) {
		if v.tables[oidOf(t)] != nil {
			continue
		}
		if err := s.drop(t); err != nil {
			return err
		}
	}
	entries, missed := s.at.Entries.next(v.entriesMade, v.entries)
	if missed {
		s.doubtPartitions(v.catalog)
	}
	types := v.types.stamps()
	calm := !s.at.Skipped && maps.Equal(types, s.at.Types)
	stamps, settled := map[uint32]stamp{}, map[*table]*schema.Table{}
	for _, now := range v.inOrder() {
		was := s.at.Tables[now.oid]
		if t := s.table(now.oid); t == nil || !calm || s.settled[now] != t || was != now.stamp {
			if err := s.settleTable(ctx, v, now, t); err != nil {
				return err
			}
		}
		if t := s.table(now.oid); t != nil {
			stamps[now.oid], settled[now] = v.nextStamp(was, now), t
		}
	}
	s.at.surveyed = surveyed{Horizon: v.oldest, Newest: max(s.at.Newest, v.newest), Tables: stamps, Types: types, Entries: entries}
	if v.slot != nil {
		s.wire.from.Slot = slotMark{Restart: v.slot.restart, Confirmed: v.slot.confirmed}
	}
	s.last, s.settled, s.pending = v.catalog, settled, nil
	for _, r := range s.relations {
		r.bound = r.bound && !r.isDoubted() // its doubts were of the span that has ended
	}
	return nil
}

// nextStamp returns the stamp with which a table's next span begins.
func (v *survey) nextStamp(was stamp, now *table) stamp {
	next := now.stamp
	if was.TruncatedBy != 0 && !v.sees(was.TruncatedBy) {
		next.TruncatedBy = was.TruncatedBy
	}
	return next
}

// settleTable does so for one table, whose definition is nil if it is not captured.
func (s *stream) settleTable(ctx context.Context, v *survey, now *table, t *schema.Table) error {
	if t == nil && (now.Member == 0 || !s.tables.Match(now.def.Name)) {
		return nil
	}
	if err := s.vacate(ctx, now.def.Name, now.oid); err != nil {
		return err
	}
	var stop source.Change
	switch {
	case t == nil:
		return s.introduce(now.def, now, v.catalog)
	case s.captured.Stopped(t):
		return s.settleStopped(now, t)
	case now.problem != nil:
		stop = source.Change{Table: t, Problem: now.problem}
	case s.at.Tables[now.oid].File == 0:
		stop = source.Change{Drift: drift.Doubted(t, unknownPast)}
	default:
		return s.settleStreaming(v, now, t)
	}
	if err := s.pass(stop); err != nil {
		return err
	}
	return s.rename(s.table(now.oid), now.def.Name) // by which it will be looked up
}

func (s *stream) settleStreaming(v *survey, now *table, t *schema.Table) error {
	p := s.spanOf(now, v.catalog)
	p.hasOldRows = v.withOldRows[now.oid]
	if p.was.Late {
		if err := s.pass(source.Change{Drift: drift.Overtaken(t)}); err != nil {
			return err
		}
	}
	return s.alter(s.judge(s.table(now.oid), p, v.catalog))
}

func (s *stream) settleStopped(now *table, t *schema.Table) error {
	placed := t.Clone() // the rules go by its name and its ancestors
	placed.Name = now.def.Name
	placed.Storage.Details.Ancestors = now.def.Storage.Details.Ancestors
	if err := s.alter(drift.Altered(t, placed, drift.BySlot)); err != nil {
		return err
	}
	if now.problem == nil {
		if err := s.pass(source.Change{Drift: drift.SetUp(t)}); err != nil {
			return err
		}
	}
	if s.settled != nil || !s.tables.Match(now.def.Name) {
		return nil
	}
	return s.pass(source.Change{Found: now.found()}) // a start is its chance to come back
}
