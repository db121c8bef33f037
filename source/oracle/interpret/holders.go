package interpret

import (
	"context"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// errMayBeDropped stops a table until the log or the catalog shows that it is gone.
var errMayBeDropped = source.Undescribed(source.Coded(event.CauseMayBeDropped, "it may have been dropped with a tablespace or a cluster"))

// holders follows the statements that drop tables with what holds them: a user, a tablespace, a cluster or a materialized view.
type holders struct {
	tables    *captured
	relatives relatives
}

// follow takes a statement on what may hold captured tables.
func (h holders) follow(ctx context.Context, s statement) error {
	var follow func(context.Context, statement, *source.TableState) error
	switch {
	case s.Operation == "DROP" && s.ObjectType == "USER":
		follow = h.dropWithOwner
	case s.Reach == ddl.DropsTablespace, s.Reach == ddl.DropsCluster:
		follow = h.dropWithStorage
	case s.Reach == ddl.DropsViewTable:
		follow = h.dropWithView
	case s.ObjectType == "TABLESPACE" && s.NewName.Table != "":
		follow = h.renameTablespace
	default:
		return nil
	}
	dropped := map[schema.Name]bool{}
	for _, t := range h.tables.All() {
		if err := follow(ctx, s, t); err != nil {
			return err
		}
		dropped[t.Def.Name] = h.tables.ByID(t.Def.ID).Dropped
	}
	return h.relatives.editForeignKeys(ctx, s.scn, nil, func(key *schema.ForeignKey) bool { return !dropped[key.Parent] })
}

func (h holders) dropWithView(ctx context.Context, s statement, t *source.TableState) error {
	if t.Def.Name != s.Name {
		return nil
	}
	return h.dropUnnamed(ctx, s, t)
}

func (h holders) dropWithOwner(ctx context.Context, s statement, t *source.TableState) error {
	if t.Def.Name.Owner != s.Name.Table {
		return nil
	}
	return h.dropUnnamed(ctx, s, t)
}

// dropWithStorage spares any table that the database still has. One that is gone may have gone later.
func (h holders) dropWithStorage(ctx context.Context, s statement, t *source.TableState) error {
	details := t.Def.Storage.Details
	known, inside := details.Tablespace != "", details.Tablespace == s.Name.Table
	if s.Reach == ddl.DropsCluster {
		known, inside = details.Placed, details.Cluster == s.Name
	}
	if known && !inside || h.tables.isOlder(t) {
		return nil
	}
	asked := h.tables.Scanner != nil && s.log.Refine != nil && len(t.Def.Storage.Objects) > 0
	if asked {
		if exists, err := s.refine(t.Def.Clone()); exists || err != nil {
			return err
		}
	}
	switch {
	case asked && h.nameMayBeTaken(ctx, t):
		if t.Stopped {
			return nil
		}
	case known, asked && t.Stopped:
		return h.dropUnnamed(ctx, s, t)
	case t.Stopped:
		return nil
	}
	return h.tables.publishProblem(ctx, h.tables.judgeFor(s, t), t, errMayBeDropped)
}

// nameMayBeTaken reports whether another object may have a table's name. Online
// redefinition can have put it there without a statement, and so spared the rows.
func (h holders) nameMayBeTaken(ctx context.Context, t *source.TableState) bool {
	var found []source.Found
	err := h.tables.Retry(ctx, func() (err error) {
		found, _, err = h.tables.Scanner.Describe(ctx, filter.Only(t.Def.Name))
		return err
	})
	return err != nil || len(found) > 0
}

func (h holders) dropUnnamed(ctx context.Context, s statement, t *source.TableState) error {
	return h.tables.publish(ctx, h.tables.judgeFor(s, t).alteration(t, event.Dropped, nil))
}

func (h holders) renameTablespace(ctx context.Context, s statement, t *source.TableState) error {
	if t.Def.Storage.Details.Tablespace != s.Name.Table {
		return nil
	}
	after := t.Def.Clone()
	after.Storage.Details.Tablespace = s.NewName.Table
	return h.tables.redefine(ctx, s.scn, after)
}

// dropSuperseded ends the doubt about a table whose name a statement gives to another.
func (h holders) dropSuperseded(ctx context.Context, s statement) error {
	name := s.arrival()
	if s.creates() {
		name = s.Name
	}
	t := h.tables.ByName(name)
	if t == nil || !t.Stopped || t.Snapshot == nil || t.Snapshot.Cause != event.CauseMayBeDropped {
		return nil
	}
	return h.tables.publish(ctx, source.Alteration{Table: t.Def.ID, SCN: s.scn, Kind: event.Dropped})
}
