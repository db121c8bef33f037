package source

import (
	"context"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// This file follows the statements that drop tables with what holds them: a user, a tablespace, a cluster or a materialized view.

// errMayBeDropped stops a table until the log or the catalog shows that it is gone.
var errMayBeDropped = curable{coded{event.CauseMayBeDropped, "it may have been dropped with a tablespace or a cluster"}, true}

// followHolder follows a statement on what may hold captured tables.
func (f *feed) followHolder(ctx context.Context, s statement) error {
	var follow func(context.Context, statement, *table) error
	switch {
	case s.Operation == "DROP" && s.ObjectType == "USER":
		follow = f.dropWithOwner
	case s.Reach == ddl.DropsTablespace, s.Reach == ddl.DropsCluster:
		follow = f.dropWithStorage
	case s.Reach == ddl.DropsViewTable:
		follow = f.dropWithView
	case s.ObjectType == "TABLESPACE" && s.NewName.Table != "":
		follow = f.renameTablespace
	default:
		return nil
	}
	dropped := map[schema.Name]bool{}
	for _, t := range f.tables.inOrder() {
		if err := follow(ctx, s, t); err != nil {
			return err
		}
		dropped[t.def.Name] = t.dropped
	}
	return f.editForeignKeys(ctx, s.scn, nil, func(key *schema.ForeignKey) bool { return !dropped[key.Parent] })
}

func (f *feed) dropWithView(ctx context.Context, s statement, t *table) error {
	if t.def.Name != s.Name {
		return nil
	}
	return f.dropUnnamed(ctx, s, t)
}

func (f *feed) dropWithOwner(ctx context.Context, s statement, t *table) error {
	if t.def.Name.Owner != s.Name.Table {
		return nil
	}
	return f.dropUnnamed(ctx, s, t)
}

// dropWithStorage spares any table that the database still has. One that is gone may have gone later.
func (f *feed) dropWithStorage(ctx context.Context, s statement, t *table) error {
	details := t.def.Storage.Details
	known, inside := details.Tablespace != "", details.Tablespace == s.Name.Table
	if s.Reach == ddl.DropsCluster {
		known, inside = details.Placed, details.Cluster == s.Name
	}
	if known && !inside || f.isOlder(t) {
		return nil
	}
	asked := f.Scanner != nil && s.log.Refine != nil && len(t.def.Storage.Objects) > 0
	if asked {
		if exists, err := s.refine(t.def.Clone()); exists || err != nil {
			return err
		}
	}
	switch {
	case asked && f.nameMayBeTaken(ctx, t):
		if t.stopped != "" {
			return nil
		}
	case known, asked && t.stopped != "":
		return f.dropUnnamed(ctx, s, t)
	case t.stopped != "":
		return nil
	}
	return f.emit(ctx, t, s.scn, f.judgedFor(s, t).event(event.Stopped, t.def.Clone()), errMayBeDropped)
}

// nameMayBeTaken reports whether another object may have a table's name. Online
// redefinition can have put it there without a statement, and so spared the rows.
func (f *feed) nameMayBeTaken(ctx context.Context, t *table) bool {
	var found []Found
	err := persist(ctx, func() (err error) {
		found, _, err = f.Scanner.Describe(ctx, filter.Only(t.def.Name))
		return err
	})
	return err != nil || len(found) > 0
}

func (f *feed) dropUnnamed(ctx context.Context, s statement, t *table) error {
	return f.emit(ctx, t, s.scn, f.judgedFor(s, t).event(event.Dropped, nil), nil)
}

func (f *feed) renameTablespace(ctx context.Context, s statement, t *table) error {
	if t.def.Storage.Details.Tablespace != s.Name.Table {
		return nil
	}
	after := t.def.Clone()
	after.Storage.Details.Tablespace = s.NewName.Table
	return f.emit(ctx, t, s.scn, &event.DDL{Kind: event.Altered, After: after}, nil)
}

// dropSuperseded ends the doubt about a table whose name a statement gives to another.
func (f *feed) dropSuperseded(ctx context.Context, s statement) error {
	name := s.arrival()
	if s.creates() {
		name = s.Name
	}
	if t := f.tables.byName[name]; t != nil && t.stoppedFor(errMayBeDropped) {
		return f.emit(ctx, t, s.scn, &event.DDL{Kind: event.Dropped}, nil)
	}
	return nil
}
