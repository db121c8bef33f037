package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/drift"
)

// vet notes what a change tells of its table's continuity. If the change
// needs a row that the targets may lack, it warns them first, so that none pauses.
func (fl *follower) vet(ctx context.Context, r *relation, c schema.RowChange) error {
	if r.keyUnproven && c.Op != schema.Insert { // inserts alone leave no way back from two rows with one key
		fl.surveyed.resyncLater(r.RelationID, unprovenKey)
	}
	if r.alterable != nil {
		if err := fl.vetTypes(ctx, r, c); err != nil {
			return err
		}
	}
	if !r.unproven || r.table.Storage.Details.Unproven || !needsRow(r.table, c) {
		return nil
	}
	warned := r.table.Clone()
	warned.Storage.Details.Unproven = true
	return fl.redefine(r, warned)
}

// needsRow reports whether a target cannot apply a change without the row that it is for.
func needsRow(t *schema.Table, c schema.RowChange) bool {
	return c.Op != schema.Insert && (len(t.Key) == 0 || slices.Contains(c.After, unknown))
}

// redefine publishes another definition of a relation's table, with the same columns.
func (fl *follower) redefine(r *relation, t *schema.Table) error {
	err := fl.captured.alter(drift.Altered(r.table, t, drift.BySlot))
	r.table = fl.captured.Object(int64(r.RelationID))
	return err
}

// vetTypes holds a change's values against their types. No relation is described anew for ALTER TYPE.
func (fl *follower) vetTypes(ctx context.Context, r *relation, c schema.RowChange) error {
	for _, i := range r.alterable {
		column := r.table.Columns[i]
		if column.LeftOut {
			continue
		}
		identifies := findsRows(r.table, column)
		holds := fl.surveyed.keepsText(r, i, c, fl.xid)
		if !r.catalog.sees(fl.xid) && (!holds || identifies && needsRow(r.table, c)) {
			if err := fl.refreshTypes(ctx, r); err != nil {
				return err
			}
			holds = fl.surveyed.keepsText(r, i, c, fl.xid)
		}
		switch {
		case holds:
		case identifies:
			r.unproven = true
			fl.surveyed.resyncLater(r.RelationID, typeAltered(column))
		case r.catalog.types[r.Columns[i].DataType] != nil: // or else the column has gone with its type
			fl.surveyed.rereadLater(r.RelationID, typeAltered(column))
		}
	}
	return nil
}

// keepsText reports whether a change's values at a place are spelled as the targets and the relation's catalog spell them.
func (v *surveyed) keepsText(r *relation, place int, c schema.RowChange, xid uint32) bool {
	id := r.Columns[place].DataType
	for _, image := range [...]schema.Row{c.Before, c.After} {
		if image != nil && image[place].State == schema.Known && !r.catalog.types.fits(id, image[place].Text, xid, v.windowTo(r.catalog)) {
			return false
		}
	}
	return !slices.Contains(r.altered, place)
}

// refreshTypes reads a relation's types again.
func (fl *follower) refreshTypes(ctx context.Context, r *relation) error {
	err := retry.Do(ctx, fl.log, reading, func() error {
		return fl.db.present(ctx, func(tx pgx.Tx, at snapshot) (err error) {
			r.catalog.snapshot = at
			r.catalog.types, err = readUserTypes(ctx, tx, r.userTypes())
			return err
		})
	})
	if err == nil {
		fl.weighTypes(r)
	}
	return err
}

// weighTypes notes which of a relation's types have been altered since the last survey.
func (fl *follower) weighTypes(r *relation) {
	if fl.surveyed.noteTypes(r.catalog) {
		fl.surveyor.abandon() // a survey that is under way may lack them
	}
	r.altered = r.altered[:0]
	for _, i := range r.alterable {
		if fl.surveyed.hasAltered(r.catalog, r.Columns[i].DataType) {
			r.altered = append(r.altered, i)
		}
	}
}
