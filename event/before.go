package event

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// OmitUnloggedBefore sets an update's Before to nil if the log has no old values
// but the key's, which After has too. A consumer would take the others for NULL.
func (r *Row) OmitUnloggedBefore(t *schema.Table) {
	if r.Op != schema.Update || len(t.Key) == 0 || len(t.Key) == len(t.Columns) {
		return
	}
	for i, v := range r.Before {
		if v.State != schema.Unknown && !slices.Contains(t.Key, t.Columns[i].ID) {
			return
		}
	}
	r.Before = nil
}

// FillUnloggedBefore gives an update without a Before one that has the key, and is otherwise Unknown.
func (r *Row) FillUnloggedBefore(t *schema.Table) {
	if r.Op != schema.Update || r.Before != nil {
		return
	}
	r.Before = slices.Repeat(schema.Row{{State: schema.Unknown}}, len(t.Columns))
	for _, id := range t.Key {
		i := t.Index(id)
		r.Before[i] = r.After[i]
	}
}
