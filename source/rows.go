package source

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// recordOverhead is more than a record's headers and its batch's framing take.
const recordOverhead = 1024

// row adds the records of a row change to the chunk. They are encoded and
// measured here, so that one table's bad row cannot fail the Kafka transaction
// that all tables share.
func (f *feed) row(ctx context.Context, c Change) error {
	t := f.tables.byID[c.Table.ID]
	switch {
	case !t.streams():
		return nil
	case c.ByPosition && followsAnObject(t.def):
		return f.stop(ctx, t.def, c.SCN, errBehindObject)
	case !c.ByPosition || f.Scanner == nil:
	case f.tx.SCN <= t.since:
		return f.stop(ctx, t.def, c.SCN, ErrOlder)
	default:
		if problem := mismatch(c); problem != nil {
			return f.stop(ctx, t.def, c.SCN, problem)
		}
	}
	if err := f.compile(ctx, t); err != nil {
		return err
	}
	taken := t.binding.TakesRows(f.tx.User, f.tx.Replicated)
	if !taken && f.tx.Replicated && !f.skippedReplicas {
		f.skippedReplicas = true
		f.Log.Info("passing over the rows that Redoline itself writes to this database; a cascade needs GETREPLICATES in the rules")
	}
	if !taken && t.copy == nil {
		return nil
	}
	f.tx.unsure = f.tx.unsure || c.Doubted || c.Unsure
	if err := f.complete(ctx, t, &c); err != nil || !t.streams() || c.Row.Op == 0 {
		return err
	}
	problem := t.copy.note(f.tx.SCN, c.Row, taken)
	if problem == nil && taken && !t.withholds() {
		row := f.newRow(t, c.SCN, false)
		row.Rekey = c.Rekey && c.Row.Op != schema.Update
		problem = f.sendAs(t, row, c.Row)
	}
	if problem != nil {
		return f.stop(ctx, t.def, c.SCN, problem)
	}
	return nil
}

var errBehindObject = curable{error: errors.New("the log gives its columns by position, and some follow one of a user-defined type")}

// followsAnObject reports whether a column's position in the stored row is in doubt.
// An object takes a position for each of its attributes, which no DDL on the table lists.
func followsAnObject(t *schema.Table) bool {
	first := slices.IndexFunc(t.Columns, func(c schema.Column) bool { return c.Type.Kind == schema.Other && c.Type.Name != "BFILE" })
	return first >= 0 && first < len(t.Columns)-1
}

// send encodes what the rules leave of a change, which it may overwrite. Its error is the table's problem.
func (f *feed) send(t *table, scn SCN, c schema.RowChange, snapshot bool) error {
	return f.sendAs(t, f.newRow(t, scn, snapshot), c)
}

// sendAs is send with all that the records are to say besides the change.
func (f *feed) sendAs(t *table, row event.Row, c schema.RowChange) error {
	read := c.Op == event.Read
	if read {
		c.Op = schema.Insert
	}
	c, kept, err := t.binding.Row(c)
	if !kept {
		return err
	}
	var buf [3]schema.RowChange
	steps, err := f.dialect.split(buf[:0], t.shape, c, t.snapshot != nil)
	if err != nil {
		return err
	}
	if read {
		steps[0].Op = event.Read
	}
	if steps[0].Op == schema.Delete && steps[len(steps)-1].Op == schema.Insert {
		row.Rekey = true
	}
	return f.encodeAs(t, row, steps)
}

// compile makes a table ready for encode.
func (f *feed) compile(ctx context.Context, t *table) error {
	if t.codec != nil {
		return nil
	}
	topic, err := f.publisher.topic(ctx, t.topic)
	if err != nil {
		return err
	}
	t.maxBytes = topic.MaxMessageBytes
	t.binding, err = f.Rules.Bind(t.def)
	if err == nil {
		t.codec, err = event.NewCodec(f.Prefix, t.shape, t.encoding)
	}
	return err
}

// newRow returns what the records of a change say besides that.
func (f *feed) newRow(t *table, scn SCN, snapshot bool) event.Row {
	return event.Row{
		Published: f.now, Again: f.tx.Again, Unsure: f.tx.unsure || f.vanished != nil || t.binding.SkipsUsers(),
		Source: event.Source{
			Connector: f.tx.Connector, Database: f.tx.Database, Transaction: f.tx.ID, User: f.tx.User,
			SCN: int64(scn), CommitSCN: int64(f.tx.SCN), Time: f.tx.Time, Snapshot: snapshot,
		},
	}
}

// encode adds a record for each step, or for none of them.
func (f *feed) encode(t *table, scn SCN, snapshot bool, steps ...schema.RowChange) error {
	return f.encodeAs(t, f.newRow(t, scn, snapshot), steps)
}

func (f *feed) encodeAs(t *table, row event.Row, steps []schema.RowChange) error {
	var buf [3]*kgo.Record
	records, total := buf[:0], 0
	for i, step := range steps {
		row.RowChange = step
		row.OmitUnloggedBefore(t.shape)
		r, err := t.codec.Encode(&row, f.mark.Sequence+int64(i)+1)
		if err != nil {
			return err
		}
		size := len(r.Key) + len(r.Value)
		for _, h := range r.Headers {
			size += len(h.Key) + len(h.Value)
		}
		if size+recordOverhead > t.maxBytes {
			return fmt.Errorf("a row takes %d bytes, but a record on topic %s can take %d at most; "+
				"raise REDOLINE_MAX_RECORD_MB and the topic's max.message.bytes, and restart",
				size, t.topic, t.maxBytes-recordOverhead)
		}
		records, total = append(records, r), total+size
	}
	for _, r := range records {
		f.chunk.items = append(f.chunk.items, item{row: r})
	}
	t.sentNothing = false
	f.chunk.bytes += total
	f.mark.Sequence += int64(len(records))
	return nil
}

// split appends the events that stand for one change: a tombstone follows a
// delete, and a change of key is a delete and a create. If a snapshot will
// bring the row, a new one may lack values.
func (d Dialect) split(steps []schema.RowChange, t *schema.Table, c schema.RowChange, filling bool) ([]schema.RowChange, error) {
	if len(t.Key) == 0 {
		return append(steps, c), nil
	}
	moved := false
	for _, id := range t.Key {
		i := t.Index(id)
		for _, image := range [...]schema.Row{c.Before, c.After} {
			if image != nil && image[i].State == schema.Null && !t.Columns[i].NotNull {
				return nil, fmt.Errorf("a row has NULL in %s, which KEYCOLS makes a key column; choose others", t.Columns[i].Name)
			}
			if image != nil && image[i].State != schema.Known {
				return nil, fmt.Errorf("a change lacks its key column %s; %s", t.Columns[i].Name, d.logAllColumns(t.Name))
			}
		}
		moved = moved || c.Op == schema.Update && c.Before[i] != c.After[i]
	}
	if c.Op == schema.Delete || moved {
		steps = append(steps,
			schema.RowChange{Op: schema.Delete, Before: c.Before},
			schema.RowChange{Op: event.Tombstone, Before: c.Before})
	}
	switch {
	case moved:
		c = schema.RowChange{Op: schema.Insert, After: c.After}
	case c.Op == schema.Delete:
		return steps, nil
	}
	if c.Op != schema.Insert || filling {
		return append(steps, c), nil
	}

	// A new key has no row in which a sink could leave a column alone.
	if i := slices.IndexFunc(c.After, func(v schema.Value) bool { return v.State == schema.Unknown }); i >= 0 {
		err := fmt.Errorf("a row has a new key, but the redo lacks its value of %s", t.Columns[i].Name)
		if c := t.Columns[i]; !c.Type.IsLarge() && c.Initial.State == schema.Null {
			err = fmt.Errorf("%w; %s", err, d.logAllColumns(t.Name))
		}
		return nil, err
	}
	return append(steps, c), nil
}
