package source

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A table that changes while the reader reads the catalog holds up no other. The
// log may yet introduce it. If it has not once that change is past, the table is
// described by itself, and gets a snapshot.

var errUnsettled = curable{coded{event.CauseUnsettled, "it changed while the catalog was read"}, true}

var errMissedChanges = errors.New("it has missed changes")

// settle deals with those of such tables whose change the reader has passed.
func (f *feed) settle(ctx context.Context, through SCN) error {
	if len(f.unsettled) == 0 {
		return nil
	}
	byName := func(a, b schema.Name) int { return cmp.Compare(a.String(), b.String()) }
	for _, name := range slices.SortedFunc(maps.Keys(f.unsettled), byName) {
		found := f.unsettled[name]
		if found.Unsettled > through {
			continue
		}
		delete(f.unsettled, name)
		if err := f.settleTable(ctx, found); err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) settleTable(ctx context.Context, found *Found) error {
	switch t := f.captureOf(found); {
	case t == nil:
		return f.describeLater(ctx, found, errUnsettled)
	case !t.dropped && t.snapshot == nil && t.awaitsRestart():
		return f.begin(ctx, t, snapshotFor(errMissedChanges, false))
	}
	return nil
}

// describeLater enters a new table as stopped, so that it is described by itself and gets a snapshot.
func (f *feed) describeLater(ctx context.Context, found *Found, cause curable) error {
	stub := &schema.Table{Name: found.Table.Name}
	stub.Storage.Objects = slices.Clone(found.Table.Storage.Objects)
	return f.emit(ctx, nil, 0, &event.DDL{Kind: event.Stopped, After: stub}, cause)
}

// awaitsRestart reports whether the table is stopped for what a start may find put right.
func (t *table) awaitsRestart() bool {
	return t.stopped != "" && (t.topic == "" || t.stopCause == event.CauseUnlisted)
}
