package untangle

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// A releasedOrder is the order that the first release gave to the steps under one key.
// A checkpoint that it wrote within a transaction counts them in that order.
// It knew only the latest newcomer, and took any step that fitted for that row's.
type releasedOrder struct {
	// positions holds what history.position returns now, for each step.
	positions []int64

	rowID string
	moved bool
	image schema.Row // nil while there is no newcomer
	// steps holds the newcomer's places in positions. The first delayed of them follow the step at left.
	steps   []int
	delayed int
	left    int64
}

// begin starts on the next key.
func (r *releasedOrder) begin() {
	*r = releasedOrder{positions: r.positions[:0], steps: r.steps[:0]}
}

// add takes in the key's next step.
func (r *releasedOrder) add(at int64, step *Change) {
	place := len(r.positions)
	r.positions = append(r.positions, at)
	leaves := step.Row.Op == schema.Delete
	switch {
	case step.Row.Op == schema.Insert:
		r.forgetNewcomer()
		r.rowID = step.RowID
		r.moved = step.Moves
		r.image = slices.Clone(step.Row.After)
		r.steps = append(r.steps, place)
	case r.image == nil:
	case !r.isNewcomers(step):
		if leaves {
			r.delayed = len(r.steps)
			r.left = at
		}
	case leaves:
		r.forgetNewcomer()
	default:
		r.image.Overlay(step.Row.After)
		r.steps = append(r.steps, place)
	}
}

func (r *releasedOrder) isNewcomers(step *Change) bool {
	if r.rowID != "" && step.RowID != "" && (r.moved || step.Moves || r.rowID == step.RowID) {
		return r.rowID == step.RowID
	}
	for i, v := range step.Row.Before {
		compared := v.State != schema.Unknown && r.image[i].State != schema.Unknown && !step.Table.Columns[i].Type.IsLarge()
		if compared && v != r.image[i] {
			return false
		}
	}
	return true
}

func (r *releasedOrder) forgetNewcomer() {
	for _, place := range r.steps[:r.delayed] {
		r.positions[place] = r.left
	}
	r.image = nil
	r.steps = r.steps[:0]
	r.delayed = 0
}

// compare ends the key, and notes in its table from where on the two orders differ.
func (r *releasedOrder) compare(h *history) {
	r.forgetNewcomer()
	for i, s := range h.steps {
		if then, now := r.positions[i], h.position(s); then != now {
			h.table.reorderedFrom = min(h.table.reorderedFrom, then, now)
		}
	}
}
