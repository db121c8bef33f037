package untangle

import "github.com/redoline/redoline/schema"

// maxCompared is how many rows under one key a step's values are compared with.
// The table is read sooner than more of them.
const maxCompared = 64

// doubts records the steps that were given to one row, and might be another's.
type doubts struct {
	// incumbent is set if that other row is the incumbent, of which there may be none.
	incumbent bool
	newcomer  bool
}

// isAmbiguous reports whether a wrong guess could leave the wrong row under the key.
func (h *history) isAmbiguous() bool {
	hadNoIncumbent := h.gained > 0
	return h.doubts.newcomer || h.doubts.incumbent && !hadNoIncumbent
}

// doubtJoin notes if the parts of a step may be those of two rows that have the key.
func (h *history) doubtJoin(step *Change) {
	newcomers := h.present.Len()
	if step.Row.Op == schema.Insert {
		newcomers++
	}
	if newcomers > 1 {
		h.doubts.newcomer = true
	}
	if newcomers > 0 && !h.incumbent.left {
		h.doubts.incumbent = true
	}
}

// identify returns the newcomer that an update or delete concerns, or nil for the incumbent.
func (h *history) identify(step *Change) *newcomer {
	if step.RowID != "" {
		if h.latest != nil && h.latest.left == never && h.latest.rowID == step.RowID {
			return h.latest
		}
		if n := h.byRowID[step.RowID]; n != nil {
			return n
		}
		if step.RowID == h.incumbent.rowID && !h.incumbent.left {
			return nil
		}
		if h.unplaced == 0 && h.rowIDsDecide(step) {
			return h.onlyIncumbent()
		}
	}
	return h.identifyByValues(step)
}

// identifyByValues takes the latest row that fits, and notes if another would too.
// Rows that are equal in every value, and have no ROW_ID, may be taken for each other.
func (h *history) identifyByValues(step *Change) *newcomer {
	var found *newcomer
	var fitting, compared int
	interchangeable := true
	for e := h.present.Back(); e != nil; e = e.Prev() {
		if compared == maxCompared {
			h.doubts.newcomer = true
			break
		}
		compared++
		n := e.Value.(*newcomer)
		fits, equal := compare(h.table, n.image, step.Row.Before)
		if !fits || h.isAnotherRow(n, step) {
			continue
		}
		if found == nil {
			found = n
		}
		fitting++
		interchangeable = interchangeable && equal && n.rowID == ""
	}

	switch {
	case found == nil:
		return h.onlyIncumbent()
	case fitting > 1 && !interchangeable:
		h.doubts.newcomer = true
	}
	if h.mayBeIncumbent(found, step) {
		// Under a key that may collide, the steps of whichever leaves are left out.
		harmless := interchangeable && h.incumbent.rowID == "" && h.table.keyMayCollide
		h.doubts.incumbent = h.doubts.incumbent || !harmless
	}
	return found
}

// onlyIncumbent is the answer for a step that fits no newcomer.
func (h *history) onlyIncumbent() *newcomer {
	if h.incumbent.left && h.present.Len() > 0 {
		h.doubts.newcomer = true
	}
	return nil
}

// isAnotherRow reports whether a step's ROW_ID, which is no newcomer's, proves that the step is not n's.
func (h *history) isAnotherRow(n *newcomer, step *Change) bool {
	if n.rowID == "" || step.RowID == "" {
		return false
	}
	return n.moved || h.rowIDsDecide(step)
}

// rowIDsDecide is false where a row may have got another ROW_ID, by an update that took it to another partition.
func (h *history) rowIDsDecide(step *Change) bool {
	return step.Moves || h.table.keyMayCollide && !h.table.Storage.Partitioned
}

// mayBeIncumbent reports whether a step that fits a newcomer could be the incumbent's instead.
func (h *history) mayBeIncumbent(n *newcomer, step *Change) bool {
	if h.incumbent.left {
		return false
	}
	if h.incumbent.rowID != "" && step.RowID != "" && !h.table.Storage.Partitioned {
		return false
	}
	// An enforced key is shared only within one statement that changes keys. Where
	// that takes rows to other partitions, it is logged as deletes and inserts.
	relocates := h.table.Storage.Partitioned && step.Row.Op == schema.Delete && n.rowID != "" && step.RowID != ""
	return h.table.keyMayCollide || n.moved && step.Moves || relocates
}

// compare reports whether two images could be of one row, and whether they are
// equal in every value. A large value rules nothing out, unless the log has it exactly.
func compare(t *table, a, b schema.Row) (fits, equal bool) {
	equal = true
	for i := range a {
		unknown := a[i].State == schema.Unknown || b[i].State == schema.Unknown
		if !unknown && a[i] == b[i] {
			continue
		}
		if !unknown && (t.exactLarge || !t.Columns[i].Type.IsLarge()) {
			return false, false
		}
		equal = false
	}
	return true, equal
}
