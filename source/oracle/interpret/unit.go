package interpret

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A length without BYTE or CHAR has the unit of the session that declared it,
// which the log does not show. The catalog settles that where it can, and
// otherwise the first value that only one of the units explains.

var errUnknownPadding = source.Unclear(errors.New("the statement pads a CHAR column, " +
	"and does not say whether to bytes or to characters"))

// settleUnits asks the catalog about the CHAR columns that Refine has left open. before is nil for a new table.
func (s statement) settleUnits(before, after *schema.Table) (problem, err error) {
	details := &after.Storage.Details
	var open []*schema.Column
	for i, c := range after.Columns {
		if c.Type.Kind == schema.Char && slices.Contains(details.Unitless, c.ID) && slices.Contains(s.Unitless(), c.Name) {
			open = append(open, &after.Columns[i])
		}
	}
	if open == nil {
		return nil, nil
	}
	found, err := s.describe()
	if err != nil {
		return nil, err
	}
	for _, c := range open {
		switch {
		case found != nil && countsCharacters(found.Table, *c):
			ddl.CountCharacters(c)
		case found != nil && !c.Type.Chars:
		case before != nil && padsRows(before, *c):
			problem = errUnknownPadding
			continue
		default:
			continue
		}
		details.Unitless = slices.DeleteFunc(details.Unitless, func(id int) bool { return id == c.ID })
	}
	return problem, nil
}

// countsCharacters reports whether the catalog's table has the column, but with its length in characters.
func countsCharacters(found *schema.Table, c schema.Column) bool {
	i := found.IndexOfName(c.Name)
	c.Type.Chars = true
	return i >= 0 && found.Columns[i].Type == c.Type
}

// padsRows reports whether a table's rows may hold other values in a column, depending on its unit.
func padsRows(before *schema.Table, c schema.Column) bool {
	if before.Index(c.ID) >= 0 {
		return true
	}
	return isMultiByte(c.Initial.Text)
}

// weighUnits puts a table's definition right before a change whose values contradict the believed units.
func weighUnits(ctx context.Context, tables *captured, c source.Change) error {
	if len(c.Table.Storage.Details.Unitless) == 0 {
		return nil
	}
	t := tables.ByID(c.Table.ID)
	if !t.Streams {
		return nil
	}
	var inCharacters []int
	for _, image := range [...]schema.Row{c.Row.Before, c.Row.After} {
		for i, v := range image {
			column := &t.Def.Columns[i]
			length := column.Type.Length
			if v.State != schema.Known || length == 0 || len(v.Text) < length {
				continue
			}
			characters := utf8.RuneCountInString(v.Text)
			switch {
			case characters == len(v.Text), !slices.Contains(t.Def.Storage.Details.Unitless, column.ID):
			case !column.Type.Chars && len(v.Text) > length && characters <= length:
				inCharacters = append(inCharacters, column.ID)
			case column.Type.Chars && column.Type.Kind == schema.Char && len(v.Text) == length:
				problem := fmt.Errorf("its column %s was padded to characters, but counts bytes", column.Name)
				return tables.Stop(ctx, t.Def, c.SCN, source.Undescribed(problem))
			}
		}
	}
	return retypeToCharacters(ctx, tables, t, c.SCN, inCharacters)
}

// confirmUnits takes the units that were only believed from the catalog.
func confirmUnits(ctx context.Context, tables *captured, t *source.TableState, found *source.Found) error {
	var inCharacters []int
	for _, c := range t.Def.Columns {
		if !c.Type.Chars && slices.Contains(t.Def.Storage.Details.Unitless, c.ID) && countsCharacters(found.Table, c) {
			inCharacters = append(inCharacters, c.ID)
		}
	}
	return retypeToCharacters(ctx, tables, t, 0, inCharacters)
}

// retypeToCharacters changes the unit of columns. Targets then add the blanks that a CHAR's values lack.
func retypeToCharacters(ctx context.Context, tables *captured, t *source.TableState, scn source.SCN, columns []int) error {
	if columns == nil {
		return nil
	}
	after := t.Def.Clone()
	for _, id := range columns {
		ddl.CountCharacters(&after.Columns[after.Index(id)])
	}
	tables.Log.Info("lengths that were declared without a unit turn out to count characters", "table", after.Name)
	return tables.redefine(ctx, scn, after)
}
