package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source"
)

// A subject is a table at a moment of the target.
type subject struct {
	*sink.Standing
	events []*event.DDL
	// last is the last of the events, and offsets are the sink's in its topic.
	last    *event.DDL
	offsets map[int32]int64
}

// compare waits until the sink has brought a table to the goal, and fills in its result.
func (v *verifier) compare(ctx context.Context, t *Table, goal *event.Checkpoint, moved time.Time) error {
	v.Progress(Progress{Stage: t.Name.String() + ": waiting for the sink"})
	for reached := int64(-1); ; {
		// The sink's DDL would wait for our transaction, so that ends as soon as any is on its way.
		reading, cancel := context.WithCancelCause(ctx)
		v.history.watch(t.id, func() { cancel(errAltered) })
		var s subject
		var behind bool
		err := v.Target(reading, func(m sink.Moment) (err error) {
			s, err = v.look(m, t)
			if err == nil {
				behind, err = v.judge(t, s, goal)
			}
			if err != nil || behind || t.Result != "" {
				return err
			}
			return v.compareAt(reading, m, t, s)
		})
		if err != nil && errors.Is(context.Cause(reading), errAltered) {
			err = errAltered
		}
		cancel(nil)
		if err != nil || !behind {
			return err
		}

		at := s.Version
		for _, offset := range s.offsets {
			at += offset
		}
		switch {
		case reached >= 0 && at != reached:
			moved = time.Now()
		case time.Since(moved) > v.Wait && (s.Filling || s.Awaiting != 0):
			return retry.Permanent(errSyncing)
		case time.Since(moved) > v.Wait:
			return retry.Permanent(fmt.Errorf("sink %s is behind on it, and has got no further for %s; see that it runs on this target, or give a longer --wait", v.Sink.Name, v.Wait))
		}
		reached = at
		if err := retry.Sleep(ctx, poll); err != nil {
			return err
		}
	}
}

func (v *verifier) look(m sink.Moment, t *Table) (s subject, err error) {
	s.events = v.history.of(t.id)
	s.last = s.events[len(s.events)-1]
	t.Name = s.last.Name
	state, err := m.State(t.id)
	if err != nil {
		return s, fmt.Errorf("read the progress from the target: %w", err)
	}
	s.Standing, err = v.Sink.Standing(state, s.events)
	if err != nil {
		return s, retry.Permanent(err)
	}
	if s.last.Encoding != nil {
		s.offsets, err = m.Offsets(s.last.Encoding.Topic)
	}
	return s, err
}

var errSyncing = errors.New("it is syncing; redoline status shows the progress")

// judge says why a table cannot be compared, now or at all. It sets the Result of one that need not be.
func (v *verifier) judge(t *Table, s subject, goal *event.Checkpoint) (behind bool, err error) {
	switch syncing := s.Filling || s.Awaiting != 0; {
	case s.Pause != nil:
		t.Halted, err = true, fmt.Errorf("it is paused: %s", s.Pause.Reason)
	case s.last.Stopped != "" && s.last.After != nil && !s.Unmapped && !s.Detached:
		t.Halted, err = true, fmt.Errorf("it is stopped: %s", s.last.Stopped)
	case s.Version != s.last.Version:
		return true, nil
	case s.last.After == nil && len(v.Tables) == 0:
		t.Result = dropped
	case s.last.After == nil:
		err = errors.New("it has been dropped")
	case syncing && t.Repair != nil:
		return true, nil
	case syncing:
		err = errSyncing
	case s.Table == nil && len(v.Tables) == 0:
		t.Result = NotReplicated
	case s.Table == nil:
		err = fmt.Errorf("sink %s does not replicate it", v.Sink.Name)
	case slices.Contains(s.Table.KeyIndexes(), -1):
		err = errors.New("the source no longer has a column of the target's key")
	default:
		for i, end := range goal.Ends[s.last.Encoding.Topic] {
			behind = behind || s.offsets[int32(i)] < end
		}
	}
	if err != nil {
		return false, retry.Permanent(err)
	}
	return behind, nil
}

// compareAt compares the target at a moment with the source at a cut after it.
func (v *verifier) compareAt(ctx context.Context, m sink.Moment, t *Table, s subject) error {
	whole := cmp.Or(s.last.Whole, s.last.After)
	binding, err := v.SourceRules.In(s.last.Container).Bind(whole)
	if err != nil || !schema.Compare(s.last.After, binding.Table).Empty() {
		return retry.Permanent(errors.New("the source has other rules for it; set REDOLINE_SOURCE_RULES as for the source"))
	}
	rows, err := m.Table(s.Table)
	if err != nil {
		return err
	}
	scanner, cut := v.Scanner, v.cut
	if p, ok := scanner.(source.Pinner); ok {
		scanner, err = p.Pin(ctx)
		if err != nil {
			return err
		}
		defer scanner.Close()
		cut = func(ctx context.Context) (int64, *event.Checkpoint, error) { return v.pinnedCut(ctx, scanner) }
	}
	scn, checkpoint, err := cut(ctx)
	if err != nil {
		return err
	}
	even := evener(s, rows)
	inFlight, err := v.inFlight(ctx, s, scn, checkpoint, even)
	if err != nil {
		return err
	}
	keptByHand, err := v.keptByHand(ctx, s)
	if err != nil {
		return err
	}

	c := comparison{table: s.Table, keeps: s.Keeps || keptByHand}
	c.estimate, _ = v.Scanner.Estimate(ctx, whole) // without it there are fewer buckets
	c.progress = func(stage string, rows int64) { v.Progress(Progress{t.Name.String() + ": " + stage, rows, c.estimate}) }
	c.source = func(ctx context.Context, visit func(schema.Row)) error {
		return source.UnderRule(scanner, binding).Scan(ctx, whole, source.SCN(scn), source.Range{}, func(row schema.Row) error {
			change, kept, err := binding.Row(schema.RowChange{Op: schema.Insert, After: row})
			if kept {
				change, kept, err = s.Project(change)
			}
			if kept {
				visit(even(change.After))
			}
			return err
		})
	}
	c.target = func(ctx context.Context, visit func(schema.Row, int)) error {
		pass, finish := inFlight.apply(visit)
		if err := rows.Scan(func(row schema.Row) error { pass(even(row)); return ctx.Err() }); err != nil {
			return fmt.Errorf("read the target: %w", err)
		}
		finish()
		return nil
	}
	t.SCN, t.version, t.byKey, t.deletes = scn, s.Version, s.repairsByKey(), s.takesDeletes()
	began := time.Now()
	err = c.run(ctx, t)
	t.reading += time.Since(began)
	until, late := v.now(ctx)
	t.until = until
	return cmp.Or(err, late)
}

// keptByHand reports whether an operator has had the sink keep rows that a statement has removed.
func (v *verifier) keptByHand(ctx context.Context, s subject) (bool, error) {
	removals := map[string]bool{}
	for _, e := range s.events {
		removes := e.Kind == event.Truncated || e.Removed != nil || e.BeginsSnapshot() && e.Snapshot.Empties
		if removes && e.Version > s.Emptied && e.Statement != "" {
			removals[e.Statement] = true
		}
	}
	if len(removals) == 0 {
		return false, nil
	}
	ignored, err := v.follower.Ignored(ctx, s.last.TableID)
	return slices.ContainsFunc(ignored, func(statement string) bool { return removals[statement] }), err
}

// inFlight reads the changes that the target lacks of the source at an SCN.
func (v *verifier) inFlight(ctx context.Context, s subject, scn int64, c *event.Checkpoint, even func(schema.Row) schema.Row) (*flight, error) {
	f, topic := &flight{key: s.Table.KeyIndexes()}, s.last.Encoding.Topic
	return f, v.read(ctx, topic, s.offsets, c.Ends[topic], func(r *kgo.Record) error {
		h, err := event.ReadHeader(r)
		if err == nil && (h.Table != s.last.TableID || h.Version != s.Version) {
			return errAltered
		}
		var row event.Row
		if err == nil {
			row, err = s.Decode(r)
		}
		if err == nil && (row.Op == event.Tombstone || row.Op == event.Truncate || row.Source.Snapshot || row.Source.CommitSCN > scn) {
			return nil
		}
		kept := false
		if row.Op == event.Read {
			row.Op = schema.Insert
		}
		if err == nil {
			row.RowChange, kept, err = s.Project(row.RowChange)
		}
		if err != nil {
			return fmt.Errorf("%s, partition %d, offset %d: %w", r.Topic, r.Partition, r.Offset, err)
		} else if !kept {
			return nil
		}
		return f.add(even(row.Before), even(row.After))
	})
}

// evener returns a function that takes from a row, in place, what a right target may lack:
// an offset from UTC where it keeps the instant alone, the zeros at the end of a number
// where it keeps no scale, and the blanks of a retype that it has ignored.
func evener(s subject, rows sink.Rows) func(schema.Row) schema.Row {
	padded := s.padded()
	return func(row schema.Row) schema.Row {
		if row == nil {
			return nil
		}
		s.TrimScale(row, rows.Scaled)
		for _, i := range padded {
			row[i].Text = strings.TrimRight(row[i].Text, " ")
		}
		for _, i := range rows.Instants {
			if text, err := (schema.Type{Kind: schema.TimestampLTZ}).Parse(row[i].Text); err == nil {
				row[i].Text = text
			}
		}
		return row
	}
}

// padded returns the places of the columns that have been padded in the source alone.
func (s subject) padded() (places []int) {
	for i, c := range s.Table.Columns {
		if c.Type != s.Sources[i] && slices.ContainsFunc(s.events, func(e *event.DDL) bool { return pads(e, c.ID) }) {
			places = append(places, i)
		}
	}
	return places
}

func pads(e *event.DDL, column int) bool {
	if e.Before == nil || e.After == nil {
		return false
	}
	i, j := e.Before.Index(column), e.After.Index(column)
	return i >= 0 && j >= 0 && e.Before.Columns[i].Type.ConversionTo(e.After.Columns[j].Type) == schema.Padded
}
