package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// Without a catalog, only a later value shows whether a statement has padded a
// CHAR column to bytes or to characters. The two differ for multi-byte text alone.
// So a table is stopped if it may hold such text, and the input ends without that value.

func isMultiByte(text string) bool { return utf8.RuneCountInString(text) != len(text) }

// setPadding replaces a table's entry in a copy of the map, as queued checkpoints share it.
func (f *feed) setPadding(t *table, p event.Padding) {
	paddings := maps.Clone(f.mark.Paddings)
	if paddings == nil {
		paddings = map[int64]event.Padding{}
	}
	paddings[t.def.ID] = p
	f.mark.Paddings = paddings
}

// noteEmpty notes that a table has no rows, so that the input shows all that it will hold.
func (f *feed) noteEmpty(t *table) {
	if f.Scanner == nil {
		f.setPadding(t, event.Padding{Followed: true})
	}
}

// noteDropped forgets a table, unless FLASHBACK could bring back rows whose padding is unknown.
func (f *feed) noteDropped(t *table) {
	if p, noted := f.mark.Paddings[t.def.ID]; noted && len(p.Unknown) == 0 {
		f.mark.Paddings = maps.Clone(f.mark.Paddings)
		delete(f.mark.Paddings, t.def.ID)
	}
}

// noteText notes the multi-byte values of a change. Each shows the unit of its CHAR column.
func (f *feed) noteText(c Change) {
	p, noted := f.mark.Paddings[c.Table.ID]
	if !noted {
		return
	}
	t := f.tables.byID[c.Table.ID]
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
		f.setPadding(t, p)
	}
}

// notePadding notes the CHAR columns that a statement has padded. before is the table's former definition.
func (f *feed) notePadding(t *table, s statement, before *schema.Table) {
	if f.Scanner != nil {
		return
	}
	p := f.mark.Paddings[t.def.ID]
	unknown := map[int]int64{}
	maps.Copy(unknown, p.Unknown)
	for _, c := range t.def.Columns {
		if c.Type.Kind != schema.Char {
			continue
		}
		if !slices.Contains(t.def.Storage.Details.Unitless, c.ID) {
			// A stated unit adds the blanks that were missing, but takes none away.
			if i := before.Index(c.ID); i >= 0 && c.Type != before.Columns[i].Type && (c.Type.Chars || !before.Columns[i].Type.Chars) {
				delete(unknown, c.ID)
			}
			continue
		}
		if slices.Contains(s.Unitless(), c.Name) && padsRows(before, c) && mayHoldMultiByte(p, c) {
			unknown[c.ID] = int64(f.scnOr(s.scn))
		}
	}
	if !maps.Equal(unknown, p.Unknown) {
		p.Unknown = unknown
		f.setPadding(t, p)
	}
}

func mayHoldMultiByte(p event.Padding, c schema.Column) bool {
	return !p.Followed || slices.Contains(p.MultiByte, c.ID) || p.HasRows && isMultiByte(c.Initial.Text)
}

// stopUnknownPadding stops the tables whose padding the input has not shown by its end.
func (f *feed) stopUnknownPadding(ctx context.Context) error {
	for _, t := range f.tables.inOrder() {
		for _, c := range t.def.Columns {
			scn, unknown := f.mark.Paddings[t.def.ID].Unknown[c.ID]
			if !unknown || t.shape.Index(c.ID) < 0 {
				continue
			}
			problem := fmt.Errorf("a statement pads its column %s, which may hold multi-byte text, and nothing in the file shows "+
				"whether to bytes or to characters; add BYTE or CHAR to the length in that statement", c.Name)
			if err := f.stop(ctx, t.def, SCN(scn), problem); err != nil {
				return err
			}
		}
	}
	if len(f.chunk.items) == 0 {
		return nil
	}
	return f.enqueue(ctx)
}
