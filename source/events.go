package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/internal/terminal"
	"github.com/redoline/redoline/schema"
)

// emit completes a DDL event on table t, which is nil for a new one, and adds
// it to the chunk. The caller sets Kind, After (to a copy of its own) and the
// statement, and passes a problem to stop the table. It sets Snapshot to begin one.
func (f *feed) emit(ctx context.Context, t *table, scn SCN, d *event.DDL, problem error) error {
	f.stamp(d, scn)
	if t == nil {
		t = &table{}
		d.TableID = d.Version // a table's id is the version that it began with
	} else {
		d.TableID, d.Name, d.Before, d.Topic, d.Stopped = t.def.ID, t.def.Name, t.shape, t.topic, t.stopped
	}
	if d.Stopped != "" {
		d.StopCause = t.stopCause
	}
	problem = f.cure(t, d, problem)
	if d.After != nil {
		d.After.ID, d.After.Version, d.Name = d.TableID, d.Version, d.After.Name
		misfit := f.narrow(t, d)
		if misfit != nil && d.Kind == event.Defined && problem == nil && causeOf(misfit) != event.CauseUndecided {
			return retry.Permanent(misfit) // nothing is lost yet, so the rules can still be put right
		}
		problem = cmp.Or(problem, misfit, CheckTypes(d.After))
	}

	if d.After != nil && d.Stopped == "" && problem == nil {
		var err error
		d.Encoding, err = f.evolve(ctx, t, d.After)
		switch {
		case errors.Is(err, event.ErrSchemaRefused):
			problem = fmt.Errorf("%w; another producer has used that subject", err)
		case errors.Is(err, kerr.InvalidTopicException):
			problem = fmt.Errorf("its topic's name is too long for Kafka, or differs from another only in dots and underscores (%w)", err)
		case errors.Is(err, errTopicLost):
			problem = err
		case err != nil:
			return err
		}
	}
	if problem != nil && d.Stopped == "" {
		d.Stopped = f.stopMessage(d.Name, f.scnOr(scn), problem)
		d.StopCause = causeOf(problem)
		if _, passing := errors.AsType[curable](problem); passing && d.Snapshot != nil {
			f.Log.Info(d.Stopped)
		} else {
			d.Snapshot, t.snapshot = nil, nil
			f.Log.Error(d.Stopped)
		}
	}
	f.planSnapshot(t, d)
	if d.Snapshot != nil && d.Snapshot.Cause == "" {
		d.Snapshot.Cause = event.CauseOther
	}
	f.tables.record(d)
	if d.BeginsSnapshot() && !d.Snapshot.Restart {
		f.tables.byID[d.TableID].sentNothing = true
	}
	return nil
}

// stamp gives an event its place in the stream, and in the chunk.
func (f *feed) stamp(d *event.DDL, scn SCN) {
	f.mark.Version++
	f.mark.Sequence++
	d.Stream, d.Version, d.Sequence = f.mark.Stream, f.mark.Version, f.mark.Sequence
	d.SCN, d.User, d.Container = int64(f.scnOr(scn)), f.tx.User, f.container
	d.Backfills = f.Scanner != nil
	if !f.tx.Time.IsZero() {
		d.Millis = f.tx.Time.UnixMilli()
	}
	if d.Operation == "" {
		d.ObjectType = "TABLE"
	}
	f.chunk.items = append(f.chunk.items, item{ddl: d})
}

// CheckTypes names the first column, of those that the rules publish, whose
// values have no form in an event or a target.
func CheckTypes(published *schema.Table) error {
	for _, c := range published.Columns {
		if c.Type.Kind == schema.Other {
			return fmt.Errorf("column %s has type %s, which Redoline cannot carry; leave it out with COLSEXCEPT", c.Name, c.Type)
		}
	}
	return nil
}

// evolve prepares the topic and schemas of a table's next version.
func (f *feed) evolve(ctx context.Context, t *table, after *schema.Table) (*event.Encoding, error) {
	topic, err := f.publisher.topic(ctx, f.Prefix.Table(after.Name))
	if err != nil {
		return nil, err
	}
	var e *event.Encoding
	err = inPlace(ctx, f.Config, "using the schema registry", event.ErrSchemaRefused, func() (err error) {
		e, err = f.registry.Evolve(ctx, after, t.shape, t.encoding)
		return err
	})
	if err != nil {
		return nil, err
	}
	e.Partitions = event.PartitionsFor(after, topic.Partitions)
	return e, nil
}

// stop publishes that a table's rows end here. def may hold just a name.
func (f *feed) stop(ctx context.Context, def *schema.Table, scn SCN, problem error) error {
	t := f.tables.byID[def.ID]
	if t == nil {
		t = f.tables.byName[def.Name]
	}
	if t != nil {
		if t.stopped != "" || t.dropped {
			return nil
		}
		losesOneChange := errors.Is(problem, ErrOlder) || errors.Is(problem, errBehindObject)
		if losesOneChange && f.awaitsEveryRow(t) {
			return nil
		}
		def = t.def
		if errors.Is(problem, ErrMismatch) {
			if slices.Equal(t.doubted, def.Columns) { // or it would be re-synced at every change
				problem = errors.New(problem.Error() + ", and a re-sync has found the same definition")
			}
			t.doubted = def.Columns
		}
	}
	return f.emit(ctx, t, scn, &event.DDL{Kind: event.Stopped, After: def.Clone()}, problem)
}

// stopMessage completes the cause of a stop with its place, and the way back.
func (f *feed) stopMessage(name schema.Name, scn SCN, cause error) string {
	remedy := "Then bring it back with redoline snapshot " + terminal.ShellWord(name.String())
	switch _, passing := errors.AsType[curable](cause); {
	case errors.Is(cause, errTopicLost):
		remedy = "To replicate the table again, capture it under another REDOLINE_PREFIX"
	case f.Scanner == nil && errors.Is(cause, ErrHasRows):
		remedy = "This source takes no snapshots: load the rows into the targets, then restart with REDOLINE_SNAPSHOT=never"
	case f.Scanner == nil:
		remedy = "This source takes no snapshots: to replicate the table again, start afresh with a new REDOLINE_PREFIX"
	case passing:
		remedy = "It will be re-synced by itself"
	case causeOf(cause) == event.CauseUndecided:
		remedy = "It then gets a snapshot by itself"
	}
	return fmt.Sprintf("%s stopped at SCN %d: %v. %s.", name, scn, cause, remedy)
}
