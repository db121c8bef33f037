package source

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/retry"
)

// parallelLookups is how many tables the registry is asked about at once.
const parallelLookups = 8

// renewSchemas gives a new version to each table whose schema ids are not those of the registry in use.
func (f *feed) renewSchemas(ctx context.Context) error {
	tables := slices.DeleteFunc(f.tables.inOrder(), func(t *table) bool { return !t.streams() })
	held := make([]bool, len(tables))
	err := inPlace(ctx, f.Config, "using the schema registry", event.ErrRegistryChanged, func() error {
		lookups, ctx := errgroup.WithContext(ctx)
		lookups.SetLimit(parallelLookups)
		for i, t := range tables {
			lookups.Go(func() (err error) {
				held[i], err = f.registry.Holds(ctx, t.shape, t.encoding)
				return err
			})
		}
		return lookups.Wait()
	})
	if err != nil {
		return err
	}
	for i, t := range tables {
		if held[i] {
			continue
		}
		f.Log.Warn("the registry lacks the table's schemas under their ids; registering them anew. "+
			"Consumers that use the registry need the former one for the table's earlier records", "table", t.def.Name)
		if err := f.emit(ctx, t, SCN(f.mark.SCN), &event.DDL{Kind: event.Altered, After: t.def.Clone()}, nil); err != nil {
			return err
		}
	}
	return nil
}

// watchRegistry returns when ctx ends, or the registry has lost schemas. The next term then renews them.
func watchRegistry(ctx context.Context, registry *event.Registry, interval time.Duration) error {
	for retry.Sleep(ctx, interval) == nil {
		// Rows flow while the registry is away, so no other error matters here.
		if err := registry.CheckSame(ctx); errors.Is(err, event.ErrRegistryChanged) {
			return err
		}
	}
	return nil
}
