package source

import (
	"context"
	"errors"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// An audit compares the definitions with the database's catalog, for changes
// that left no statement in the log and have been followed by no row.
type audit struct {
	job
	began time.Time
	found []Found
}

var errAppeared = curable{coded{event.CauseAppeared, "it has come into the catalog without a statement in the log"}, true}

// audit starts one when it is due, and takes in its result.
func (f *feed) audit(ctx context.Context, through SCN) error {
	a := f.lastAudit
	switch {
	case a == nil: // the reader has compared them at its start
		f.lastAudit = &audit{began: time.Now()}
	case a.done == nil && f.DriftCheck > 0 && time.Since(a.began) > f.DriftCheck:
		tables := f.Tables
		f.copier.run(ctx, &a.job, f.mark.Version, func(ctx context.Context) error {
			return f.copier.query(ctx, func() (err error) {
				a.found, a.until, err = f.Scanner.Describe(ctx, tables)
				return err
			})
		})
	case a.done != nil && a.ripe(through):
		f.lastAudit = (&audit{began: time.Now()})
		if a.err != nil {
			f.Log.Warn("the catalog could not be compared with the definitions; trying again later", "error", a.err)
			return nil //nolint:nilerr // the stream does not depend on it
		}
		return f.compareAll(ctx, a)
	}
	return nil
}

func (f *feed) compareAll(ctx context.Context, a *audit) error {
	listed := map[schema.Name]bool{}
	for _, found := range a.found {
		listed[found.Table.Name] = true
		if t := f.tables.byName[found.Table.Name]; t != nil && t.streams() && t.def.Version <= a.version && found.Unsettled == 0 {
			if err := f.compare(ctx, t, &found); err != nil {
				return err
			}
		}
	}
	if len(a.found) == 0 || !a.found[0].Table.Storage.Details.Placed { // only Oracle's reader does not watch its catalog itself
		return nil
	}
	if err := f.captureMissed(ctx, a); err != nil {
		return err
	}
	return f.missUnlisted(ctx, listed, a.version)
}

// captureMissed begins to capture the tables that came without a statement in the log, as a start would.
func (f *feed) captureMissed(ctx context.Context, a *audit) error {
	for _, found := range a.found {
		name := found.Table.Name
		_, special := errors.AsType[SpecialTable](found.Problem)
		if special || found.PassedOver || found.Uncaptured || found.Unsettled != 0 {
			continue
		}
		if f.captureOf(&found) != nil || f.unsettled[name] != nil {
			continue
		}
		if dropped := f.tables.lastDropped(name); dropped != nil && dropped.def.Version > a.version {
			continue
		}
		if err := f.describeLater(ctx, &found, errAppeared); err != nil {
			return err
		}
	}
	return nil
}
