package postgres

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/untangle"
)

// A value that the log lacks is read from the table as it is now, by key. That is the right
// row only if it has kept that key, which the stream shows once it is read ahead to the present.

var errDeparted = errors.New("the row may have left its key since")

// departures says where in a backlog the rows of a relation leave their keys.
type departures struct {
	relation *relation
	// from and to are the numbers of the frames that have been looked at.
	from, to int
	// byKey holds the last frame that takes a row from each key, and any the last that may take any row.
	byKey map[string]int
	any   int
}

// stays implements source.Transaction.Stays.
func (fl *follower) stays(ctx context.Context, c source.Change) error {
	r := fl.relations[oidOf(c.Table)]
	if !fl.wire.open || c.Step != fl.wire.step || r == nil { // the change has waited for its key, while the wire went on
		return errDeparted
	}
	now, err := fl.db.now(ctx)
	if err != nil {
		return err
	}
	if err := fl.wire.readAhead(ctx, now); err != nil {
		return err
	}
	b := &fl.wire.ahead
	d := b.departuresOf(r)
	for ; d.to < b.first+len(b.frames); d.to++ {
		fl.noteDeparture(ctx, d, r, b.frames[d.to-b.first])
	}
	last, left := d.byKey[keyText(r.table, c.Row.After)]
	if left && last >= b.first || d.any >= b.first {
		return errDeparted
	}
	return nil
}

// departuresOf begins anew once more frames have been taken than are left, so that its memory follows the backlog's.
func (b *backlog) departuresOf(r *relation) *departures {
	d := b.departures[r.RelationID]
	if d == nil || d.relation != r || d.to < b.first || b.first-d.from > len(b.frames) {
		d = &departures{relation: r, from: b.first, to: b.first, byKey: map[string]int{}, any: -1}
	}
	if b.departures == nil {
		b.departures = map[uint32]*departures{}
	}
	b.departures[r.RelationID] = d
	return d
}

// noteDeparture looks at the frame whose number is d.to.
func (fl *follower) noteDeparture(ctx context.Context, d *departures, r *relation, f frame) {
	switch kind := f.kind(); kind {
	case pglogrepl.MessageTypeRelation:
		var later pglogrepl.RelationMessage
		err := errors.Join(later.Decode(f.message[1:]), fl.text.convertNames(ctx, &later))
		if err != nil || later.RelationID == r.RelationID && !reflect.DeepEqual(later.Columns, r.sent) {
			d.any = d.to
		}
	case pglogrepl.MessageTypeTruncate:
		var truncate pglogrepl.TruncateMessage
		if truncate.Decode(f.message[1:]) != nil || slices.Contains(truncate.RelationIDs, r.RelationID) {
			d.any = d.to
		}
	case pglogrepl.MessageTypeUpdate, pglogrepl.MessageTypeDelete:
		oid, message := number(string(f.message[1:]), 4)
		if uint32(oid) != r.RelationID {
			return
		}
		row, err := r.change(kind, message, func(text string) (string, error) { return fl.text.toUTF8(ctx, text) })
		if err != nil {
			d.any = d.to
		} else if row.Op == schema.Delete || untangle.MovesKey(source.Change{Table: r.table, Row: row}) {
			d.byKey[keyText(r.table, row.Before)] = d.to
		}
	}
}

func keyText(t *schema.Table, row schema.Row) string {
	var key []string
	for _, i := range t.KeyIndexes() {
		key = append(key, row[i].Text)
	}
	return fmt.Sprintf("%q", key)
}
