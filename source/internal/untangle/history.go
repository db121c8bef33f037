package untangle

import (
	"cmp"
	"container/list"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/spill"
)

// never is the offset of a step that has not happened.
const never = -1

// A history is what a transaction does under one key. At most one row has the
// key before it, the incumbent, and at most one after it.
type history struct {
	table     *table
	steps     []ownedStep
	incumbent incumbent

	// present holds the newcomers that have the key now, oldest first.
	present list.List
	// latest is the last to have come, and byRowID finds the others that are present.
	latest  *newcomer
	byRowID map[string]*newcomer
	// unplaced counts those present without a ROW_ID.
	unplaced int

	// gained is the number of rows that have taken the key, less those that have left it.
	gained    int
	lastLeave int64
	doubts    doubts
}

// An ownedStep is a step's offset, and its row. Nil stands for the incumbent.
type ownedStep struct {
	at  int64
	row *newcomer
}

// The incumbent is known only by the steps that fit no newcomer.
type incumbent struct {
	rowID    string
	lastStep int64
	left     bool
}

// A newcomer is a row that has taken the key within the transaction.
type newcomer struct {
	rowID string
	moved bool          // it came by an update, not an insert
	image schema.Row    // its values now
	place *list.Element // among those present

	arrived, left int64
	// waitsFor is another row's leaving, which the steps before it are to follow.
	waitsFor int64
	// overlaps is set if it has had the key together with another row, however long it waits.
	overlaps bool
}

// begin starts on the next key.
func (h *history) begin(t *table) {
	h.present.Init()
	h.table = t
	h.steps = h.steps[:0]
	h.incumbent = incumbent{lastStep: never}
	h.byRowID = nil
	h.latest = nil
	h.unplaced = 0
	h.gained = 0
	h.lastLeave = never
	h.doubts = doubts{}
}

// add takes in the key's next step.
func (h *history) add(at int64, step *Change) {
	if step.Doubted { // so it is not known who comes and goes
		h.doubts.newcomer = true
	}
	if step.JoinedByValues {
		h.doubtJoin(step)
	}
	if step.Row.Op == schema.Insert {
		h.arrive(at, step)
		return
	}
	n := h.identify(step)
	h.steps = append(h.steps, ownedStep{at, n})
	if n == nil {
		h.incumbent.lastStep = at
		h.incumbent.rowID = cmp.Or(step.RowID, h.incumbent.rowID)
	}
	switch {
	case step.Row.Op == schema.Delete:
		h.leave(at, n)
	case n != nil:
		n.image.Overlay(step.Row.After)
		for _, i := range step.Fetch {
			n.image[i] = schema.Value{State: schema.Unknown}
		}
	}
}

func (h *history) arrive(at int64, step *Change) {
	if h.latest != nil && h.latest.left == never && h.latest.rowID != "" {
		if h.byRowID == nil {
			h.byRowID = map[string]*newcomer{}
		}
		h.byRowID[h.latest.rowID] = h.latest
	}
	n := &newcomer{rowID: step.RowID, moved: step.Moves, image: step.Row.After, arrived: at, left: never, waitsFor: never}
	n.place = h.present.PushBack(n)
	h.latest = n
	h.steps = append(h.steps, ownedStep{at, n})
	h.gained++
	if n.rowID == "" {
		h.unplaced++
	}
}

// leave takes the key from a newcomer, or for nil from the incumbent.
func (h *history) leave(at int64, n *newcomer) {
	if n == nil {
		h.incumbent.left = true
	} else {
		n.overlaps = n.place != h.present.Front() || h.lastLeave > max(n.arrived, n.waitsFor)
		n.left = at
		n.image = nil
		h.present.Remove(n.place)
		delete(h.byRowID, n.rowID)
		if n.rowID == "" {
			h.unplaced--
		}
	}
	if h.latest != nil && h.latest.left == never {
		h.latest.waitsFor = at
	}
	h.lastLeave = at
	h.gained--
}

// isTransient reports whether a newcomer has come and gone while another row may have had the key.
func (h *history) isTransient(n *newcomer) bool {
	if n == nil || n.left == never {
		return false
	}
	incumbentStays := h.incumbent.lastStep != never && !h.incumbent.left
	return h.table.keyMayCollide || n.overlaps || incumbentStays || h.incumbent.lastStep > n.left
}

// position returns the offset of the step that a step is to follow, or its own.
func (h *history) position(s ownedStep) int64 {
	switch {
	case s.row == nil:
		return s.at
	case s.row.left == never:
		return max(s.at, h.lastLeave)
	}
	return max(s.at, s.row.waitsFor)
}

// giveOrders ends the history.
func (h *history) giveOrders(plan *spill.Sorter) error {
	ambiguous := h.isAmbiguous()
	decisive := h.lastLeave // the last step to be passed on before one row has the key to itself
	for _, s := range h.steps {
		if s.at < h.lastLeave && h.position(s) == h.lastLeave {
			decisive = s.at
		}
	}
	for _, s := range h.steps {
		o := order{at: h.position(s), step: s.at}
		switch {
		case ambiguous && s.at == decisive:
			o.action = passAmbiguous
		case ambiguous:
			o.action = passUnsure
		case h.isTransient(s.row):
			o.action = passTransient
		case o.at == o.step:
			continue
		}
		if o.at != o.step {
			if err := (order{at: s.at, step: s.at, action: holdBack}).addTo(plan); err != nil {
				return err
			}
		}
		if err := o.addTo(plan); err != nil {
			return err
		}
	}
	return nil
}
