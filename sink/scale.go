package sink

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

func (k *task) keepsScale() bool {
	return k.traits.KeepsScale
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
