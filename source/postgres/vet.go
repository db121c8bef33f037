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
func (s *stream) vet(ctx context.Context, r *relation, c schema.RowChange) error {
	if r.keyUnproven && c.Op != schema.Insert { // inserts alone leave no way back from two rows with one key
		s.at.resyncLater(r.RelationID, unprovenKey)
	}
	if r.alterable != nil {
		if err := s.vetTypes(ctx, r, c); err != nil {
			return err
		}
	}
	if !r.unproven || r.table.Storage.Details.Unproven || !needsRow(r.table, c) {
		return nil
	}
	warned := r.table.Clone()
	warned.Storage.Details.Unproven = true
	return s.redefine(r, warned)
}

// needsRow reports whether a target cannot apply a change without the row that it is for.
func needsRow(t *schema.Table, c schema.RowChange) bool {
	return c.Op != schema.Insert && (len(t.Key) == 0 || slices.Contains(c.After, unknown))
}

// redefine publishes another definition of a relation's table, with the same columns.
func (s *stream) redefine(r *relation, t *schema.Table) error {
	err := s.alter(drift.Altered(r.table, t, drift.BySlot))
	r.table = s.captured.Object(int64(r.RelationID))
	return err
}

// vetTypes holds a change's values against their types. No relation is described anew for ALTER TYPE.
func (s *stream) vetTypes(ctx context.Context, r *relation, c schema.RowChange) error {
	for _, i := range r.alterable {
		column := r.table.Columns[i]
		if column.LeftOut {
			continue
		}
		identifies := findsRows(r.table, column)
		holds := s.keepsText(r, i, c)
		if !r.catalog.sees(s.xid) && (!holds || identifies && needsRow(r.table, c)) {
			if err := s.refreshTypes(ctx, r); err != nil {
				return err
			}
			holds = s.keepsText(r, i, c)
		}
		switch {
		case holds:
		case identifies:
			r.unproven = true
			s.at.resyncLater(r.RelationID, typeAltered(column))
		case r.catalog.types[r.Columns[i].DataType] != nil: // or else the column has gone with its type
			s.at.rereadLater(r.RelationID, typeAltered(column))
		}
	}
	return nil
}

// keepsText reports whether a change's values at a place are spelled as the targets and the relation's catalog spell them.
func (s *stream) keepsText(r *relation, place int, c schema.RowChange) bool {
	id := r.Columns[place].DataType
	for _, image := range [...]schema.Row{c.Before, c.After} {
		if image != nil && image[place].State == schema.Known && !r.catalog.types.fits(id, image[place].Text, s.xid, s.windowTo(r.catalog)) {
			return false
		}
	}
	return !slices.Contains(r.altered, place)
}

// refreshTypes reads a relation's types again.
func (s *stream) refreshTypes(ctx context.Context, r *relation) error {
	err := retry.Do(ctx, s.log, reading, func() error {
		return s.db.present(ctx, func(tx pgx.Tx, at snapshot) (err error) {
			r.catalog.snapshot = at
			r.catalog.types, err = readUserTypes(ctx, tx, r.userTypes())
			return err
		})
	})
	if err == nil {
		s.weighTypes(r)
	}
	return err
}

// weighTypes notes which of a relation's types have been altered since the last survey.
func (s *stream) weighTypes(r *relation) {
	s.noteTypes(r.catalog)
	r.altered = r.altered[:0]
	for _, i := range r.alterable {
		if s.hasAltered(r.catalog, r.Columns[i].DataType) {
			r.altered = append(r.altered, i)
		}
	}
}
