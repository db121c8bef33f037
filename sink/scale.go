package sink

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// A ScaleKeeper is a target that may tell 19.90 from 19.9, and yet find the row of
// one by the other. Any other is given numbers without their needless zeros, since
// it may keep them as text, where a key must always be spelled alike.
type ScaleKeeper interface {
	KeepsScale() bool
}

func (k *task) keepsScale() bool {
	keeper, ok := k.target.(ScaleKeeper)
	return k.relays || ok && keeper.KeepsScale()
}

// trimInitials spells, in place, what older rows hold in each column as the target's other rows do.
func (k *task) trimInitials(t *schema.Table) {
	if k.keepsScale() {
		return
	}
	for i, c := range t.Columns {
		t.Columns[i].Initial.Text = c.Type.TrimScale(c.Initial.Text)
	}
}

// TrimScale takes from a row of Table, in place, the zeros that the target does not keep. scaled is that of its Rows.
func (s *Standing) TrimScale(row schema.Row, scaled []int) {
	for i, source := range s.Sources {
		own := s.Table.Columns[i].Type
		if source != own || !slices.Contains(scaled, i) {
			row[i].Text = own.TrimScale(source.TrimScale(row[i].Text))
		}
	}
}
