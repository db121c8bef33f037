package sink

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/redoline/redoline/schema"
)

// A bag is a table of (id, v, lob) that takes changes as the contract of Batch says.
type bag struct {
	keyed bool
	rows  []schema.Row
}

func (b *bag) find(image schema.Row) int {
	return slices.IndexFunc(b.rows, func(row schema.Row) bool {
		return row[0] == image[0] && (b.keyed || slices.Equal(row, image))
	})
}

// apply finds every change's row before it alters any, as a set-based statement does.
func (b *bag) apply(t *testing.T, changes []schema.RowChange) {
	var stored []schema.Row
	for _, c := range changes {
		image, row := c.Before, make(schema.Row, 3)
		if b.keyed && c.After != nil {
			image = c.After
		}
		if image != nil {
			if i := b.find(image); i >= 0 {
				row, b.rows = slices.Clone(b.rows[i]), slices.Delete(b.rows, i, i+1)
			} else if !b.keyed || c.After != nil && c.After[2].State == schema.Unknown {
				t.Fatalf("no row for %v", c)
			}
		}
		if c.After != nil {
			row.Overlay(c.After)
			stored = append(stored, row)
		}
	}
	b.rows = append(b.rows, stored...)
}

func (b *bag) String() string {
	var lines []string
	for _, row := range b.rows {
		lines = append(lines, fmt.Sprint(row))
	}
	slices.Sort(lines)
	return fmt.Sprint(lines)
}

func TestFoldedChangesEndAsSingleOnesDo(t *testing.T) {
	saved := 0
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		value := func() schema.Value { return schema.Text(fmt.Sprint(random.IntN(3))) }
		table := &schema.Table{Columns: []schema.Column{{ID: 1}, {ID: 2}, {ID: 3}}}
		one := &bag{keyed: seed%2 == 0, rows: []schema.Row{{value(), value(), value()}}}
		if one.keyed {
			table.Key = []int{1}
		}
		folded := &bag{one.keyed, slices.Clone(one.rows)}
		f := newFolder(table, 1, seed%4 == 0, 0)
		for range 20 {
			c := schema.RowChange{Op: schema.Insert, After: schema.Row{value(), value(), value()}}
			if len(one.rows) > 0 && (random.IntN(3) > 0 || one.keyed && one.find(c.After) >= 0) {
				c.Op, c.Before = schema.Update, one.rows[random.IntN(len(one.rows))]
				c.After[0] = c.Before[0]
				if random.IntN(3) == 0 {
					c.Op, c.After = schema.Delete, nil
				} else if one.keyed && random.IntN(2) == 0 {
					c.After[2] = schema.Value{State: schema.Unknown}
				}
			}
			one.apply(t, []schema.RowChange{c})
			f.add(schema.RowChange{Op: c.Op, Before: slices.Clone(c.Before), After: slices.Clone(c.After)}, ExpectsNothing)
			saved++
		}
		for _, batch := range f.finish() {
			folded.apply(t, batch.Changes)
			saved -= len(batch.Changes)
		}
		if folded.String() != one.String() {
			t.Fatalf("seed %d: folded %s, one by one %s", seed, folded, one)
		}
	}
	if saved == 0 {
		t.Error("nothing was folded")
	}
}
