package sink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
)

// A projection takes rows from a source's version of a table to the target's.
type projection struct {
	codec *event.Codec
	// binding applies the rules, after which the rows are those of its Table.
	binding *filter.Binding
	// rekeyed is set if the target's key is not the one that the source has split its updates by.
	rekeyed bool
	// table has the columns that both sides have, as the target has them.
	table *schema.Table
	key   rowIdentifier
	// filter is as in deviations.
	filter string
	// from gives each of those columns' place in the binding's rows.
	from []int
	// kept lists the columns whose retype was ignored.
	kept []int
	// hasOthers is set if the target keeps columns that the source has dropped.
	hasOthers bool
	// trimmed lists the places in those rows whose numbers lose their needless zeros.
	trimmed []int
	// nul is Config.NUL.
	nul string
}

func (k *task) newProjection(e *event.DDL, target *schema.Table) (*projection, error) {
	codec, err := event.NewCodec(k.Prefix, e.After, e.Encoding)
	if err != nil {
		return nil, retry.Permanent(err)
	}
	binding, err := k.Rules.In(e.Container).Bind(e.After)
	if err != nil {
		return nil, unreadable{&Refusal{Reason: err.Error()}}
	}
	p := &projection{nul: k.NUL, codec: codec, binding: binding, table: target.Clone(), rekeyed: len(target.Key) > 0 && !slices.Equal(target.Key, e.After.Key)}
	p.table.Columns = nil
	if k.passesThru() {
		p.nul = ""
	}
	for i, source := range binding.Table.Columns {
		if j := target.Index(source.ID); j >= 0 {
			if target.Columns[j].Type != source.Type {
				p.kept = append(p.kept, len(p.from))
			}
			targetKeepsScale := k.keepsScale() && target.Columns[j].Type.KeepsScale()
			if source.Type.KeepsScale() && !targetKeepsScale {
				p.trimmed = append(p.trimmed, i)
			}
			p.table.Columns, p.from = append(p.table.Columns, target.Columns[j]), append(p.from, i)
		}
	}
	p.table.Storage.Details.Collated = e.After.Storage.Details.Collated
	p.key = newRowIdentifier(p.table)
	p.filter = filterOf(e, binding.Fingerprint())
	p.hasOthers = len(p.from) < len(target.Columns)
	return p, nil
}

// A misfit is the refusal of a value that the column's kept type cannot hold.
type misfit struct{ *Refusal }

func (m misfit) Unwrap() error { return m.Refusal }

// An unreadable is the refusal of a record that never reached the target, so REPERROR has no say in it.
type unreadable struct{ *Refusal }

func (u unreadable) Unwrap() error { return u.Refusal }

// decode reads a record. Every update then has a Before, as the rules and the targets expect.
func (p *projection) decode(r *kgo.Record) (event.Row, error) {
	row, err := p.codec.Decode(r)
	if err == nil {
		row.FillUnloggedBefore(p.codec.Table())
	}
	return row, err
}

// project narrows a row to the target's columns, in place.
func (p *projection) project(row schema.Row) schema.Row {
	if row == nil {
		return nil
	}
	for _, i := range p.trimmed {
		row[i].Text = p.binding.Table.Columns[i].Type.TrimScale(row[i].Text)
	}
	if len(row) == len(p.from) && p.nul == "" {
		return row
	}
	for i, from := range p.from {
		row[i] = row[from]
		if p.nul != "" {
			row[i].Text = strings.ReplaceAll(row[i].Text, "\x00", p.nul)
		}
	}
	return row[:len(p.from)]
}

// check makes sure that the values that will be written or matched fit their columns.
func (p *projection) check(c schema.RowChange) error {
	for _, i := range p.kept {
		column, sourceType := p.table.Columns[i], p.binding.Table.Columns[p.from[i]].Type
		images := []schema.Row{c.After}
		if len(p.table.Key) == 0 || slices.Contains(p.table.Key, column.ID) {
			images = append(images, c.Before)
		}
		for _, row := range images {
			if row != nil && row[i].State == schema.Known && !column.Type.Takes(sourceType, row[i].Text) {
				return misfit{&Refusal{Reason: fmt.Sprintf("its value of %s does not fit %s, which the target kept when the source went to %s",
					column.Name, column.Type, sourceType)}}
			}
		}
	}
	return nil
}

// apply returns what the rules and the target's columns leave of a change, if any.
func (p *projection) apply(c schema.RowChange) (_ schema.RowChange, kept bool, err error) {
	c, kept, err = p.binding.Row(c)
	if err != nil {
		return c, false, unreadable{&Refusal{Reason: err.Error()}}
	} else if !kept {
		return c, false, nil
	}
	c.Before, c.After = p.project(c.Before), p.project(c.After)
	if err := p.check(c); err != nil {
		return c, false, err
	}
	if p.rekeyed {
		for _, i := range p.key.columns {
			if c.Before != nil && c.Before[i].State != schema.Known || c.After != nil && c.After[i].State != schema.Known {
				return c, false, &Refusal{Reason: fmt.Sprintf("it has no value of %s, which KEYCOLS makes a key column", p.table.Columns[i].Name)}
			}
		}
	}
	return c, true, nil
}

// split calls add with a change, or with a delete and an insert if it alters a key that KEYCOLS has given the table.
func (p *projection) split(c schema.RowChange, add func(schema.RowChange)) {
	if p.rekeyed && p.key.moves(c) {
		add(schema.RowChange{Op: schema.Delete, Before: c.Before})
		c = schema.RowChange{Op: schema.Insert, After: c.After}
	}
	add(c)
}

// describe names a record's key and SCN for a message, as far as it can be read.
func (p *projection) describe(r *kgo.Record) string {
	if p == nil {
		return ""
	}
	row, err := p.codec.Decode(r)
	image := row.After
	if image == nil {
		image = row.Before
	}
	if err != nil || image == nil {
		return ""
	}
	var parts []string
	for _, i := range p.codec.Table().KeyIndexes() {
		parts = append(parts, fmt.Sprintf("%s=%.100q", p.codec.Table().Columns[i].Name, image[i].Text))
	}
	return fmt.Sprintf(" (%s)", strings.Join(append(parts, fmt.Sprintf("SCN %d", row.Source.SCN)), ", "))
}
