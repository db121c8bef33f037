package interpret

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// Without a catalog, only a later value shows whether a statement has padded a
// CHAR column to bytes or to characters. The two differ for multi-byte text alone.
// So a table is stopped if it may hold such text, and the input ends without that value.

// paddings tells, for each table, whether the unit of a length matters to the blanks in its rows.
type paddings struct {
	// needed is set for a source without a catalog.
	needed bool
	// byTable is replaced and never changed, as queued checkpoints share it.
	byTable map[int64]event.Padding
}

func isMultiByte(text string) bool { return utf8.RuneCountInString(text) != len(text) }

func (all *paddings) set(table int64, p event.Padding) {
	byTable := map[int64]event.Padding{}
	maps.Copy(byTable, all.byTable)
	byTable[table] = p
	all.byTable = byTable
}

// noteEmpty notes that a table has no rows, so that the input shows all that it will hold.
func (all *paddings) noteEmpty(table int64) {
	if all.needed {
		all.set(table, event.Padding{Followed: true})
	}
}

// noteDropped forgets a table, unless FLASHBACK could bring back rows whose padding is unknown.
func (all *paddings) noteDropped(table int64) {
	if p, noted := all.byTable[table]; noted && len(p.Unknown) == 0 {
		all.byTable = maps.Clone(all.byTable)
		delete(all.byTable, table)
	}
}

// noteRow notes the multi-byte values of a change. Each shows the unit of its CHAR column.
func (all *paddings) noteRow(c source.Change) {
	p, noted := all.byTable[c.Table.ID]
	if !noted {
		return
	}
	changed := !p.HasRows
	p.HasRows = true
	for _, image := range [...]schema.Row{c.Row.Before, c.Row.After} {
		for i, v := range image {
			column := &c.Table.Columns[i]
			if column.Type.Kind != schema.Char && column.Type.Kind != schema.Varchar || !isMultiByte(v.Text) {
				continue
			}
			if !slices.Contains(p.MultiByte, column.ID) {
				p.MultiByte = append(slices.Clip(p.MultiByte), column.ID)
				changed = true
			}
			if _, unknown := p.Unknown[column.ID]; unknown && column.Type.Kind == schema.Char {
				p.Unknown = maps.Clone(p.Unknown)
				delete(p.Unknown, column.ID)
				changed = true
			}
		}
	}
	if changed {
		all.set(c.Table.ID, p)
	}
}

// notePadded notes the CHAR columns that a statement has padded. unitless names those whose unit it leaves out.
func (all *paddings) notePadded(scn source.SCN, unitless []string, before, after *schema.Table) {
	if !all.needed {
		return
	}
	p := all.byTable[after.ID]
	unknown := map[int]int64{}
	maps.Copy(unknown, p.Unknown)
	for _, c := range after.Columns {
		if c.Type.Kind != schema.Char {
			continue
		}
		if !slices.Contains(after.Storage.Details.Unitless, c.ID) {
			// A stated unit adds the blanks that were missing, but takes none away.
			if i := before.Index(c.ID); i >= 0 && c.Type != before.Columns[i].Type && (c.Type.Chars || !before.Columns[i].Type.Chars) {
				delete(unknown, c.ID)
			}
			continue
		}
		if slices.Contains(unitless, c.Name) && padsRows(before, c) && mayHoldMultiByte(p, c) {
			unknown[c.ID] = int64(scn)
		}
	}
	if !maps.Equal(unknown, p.Unknown) {
		p.Unknown = unknown
		all.set(after.ID, p)
	}
}

func mayHoldMultiByte(p event.Padding, c schema.Column) bool {
	return !p.Followed || slices.Contains(p.MultiByte, c.ID) || p.HasRows && isMultiByte(c.Initial.Text)
}

// stopUnknown stops the tables whose padding the input has not shown by its end.
func (all *paddings) stopUnknown(ctx context.Context, tables source.Ledger) error {
	for _, t := range tables.All() {
		for _, c := range t.Def.Columns {
			scn, unknown := all.byTable[t.Def.ID].Unknown[c.ID]
			if !unknown || t.Shape.Index(c.ID) < 0 {
				continue
			}
			problem := fmt.Errorf("a statement pads its column %s, which may hold multi-byte text, and nothing in the file shows "+
				"whether to bytes or to characters; add BYTE or CHAR to the length in that statement", c.Name)
			if err := tables.Stop(ctx, t.Def, source.SCN(scn), problem); err != nil {
				return err
			}
		}
	}
	return nil
}
