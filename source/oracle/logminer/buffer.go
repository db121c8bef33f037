package logminer

import (
	"container/list"
	"iter"
	"slices"

	"github.com/redoline/redoline/event"
)

// A buffer holds the open transactions. It never discards one that has not ended.
type buffer struct {
	store *store
	slots map[slot][]*transaction // each oldest first
	open  list.List               // all of them, oldest first

	scratch []byte
}

// add takes the next record that has an XID. For a commit it returns the
// transaction, if it has that, for the caller to discard.
func (b *buffer) add(r *record) (*transaction, error) {
	open, committed := b.route(b.find(r), r)
	if open == nil {
		return committed, nil
	}
	return nil, open.keep(*r, &b.scratch)
}

// route ends or begins a record's transaction, given what find returned. It returns
// the one that is to keep the record, or the one that the record commits, or neither.
func (b *buffer) route(found *transaction, r *record) (open, committed *transaction) {
	switch {
	case r.ends():
		return nil, b.end(found, r)
	case found == nil && r.canBegin():
		return b.begin(r), nil
	}
	return found, nil
}

// ends reports whether the record is certain to end its transaction.
func (r *record) ends() bool { return r.op == opCommit || r.op == opRollback && !isPartial(r.xid) }

// canBegin reports whether the record is worth a transaction of its own, if none is open for it.
func (r *record) canBegin() bool {
	return r.op != opRollback && r.op != opInternal && (!r.undo || r.op != opLocator && !isPartial(r.xid))
}

// end removes a transaction, which may be nil, and returns it if the record commits it.
func (b *buffer) end(tx *transaction, r *record) *transaction {
	switch {
	case tx == nil:
	case r.op == opCommit:
		b.remove(tx)
		return tx
	default:
		b.drop(tx)
	}
	return nil
}

func (b *buffer) find(r *record) *transaction {
	for _, tx := range slices.Backward(b.slots[slotOf(r)]) {
		if tx.owns(r) {
			if !isPartial(r.xid) {
				tx.xid = r.xid
			}
			return tx
		}
	}
	return nil
}

// owns reports whether a record of the transaction's slot can be one of its own.
func (tx *transaction) owns(r *record) bool {
	switch {
	case isPartial(r.xid) && tx.awaitsStart:
		return false
	case isPartial(r.xid), isPartial(tx.xid):
		return tx.firstSCN <= r.scn
	}
	return tx.xid == r.xid
}

// begin opens a record's transaction. That the slot is taken again proves that an earlier one is over.
func (b *buffer) begin(r *record) *transaction {
	if b.slots == nil {
		b.slots = map[slot][]*transaction{}
	}
	tx := &transaction{slot: slotOf(r), xid: r.xid, firstSCN: r.scn, began: r.time, user: r.user, store: b.store, log: b.store.Log()}
	for _, earlier := range slices.Clone(b.slots[tx.slot]) {
		if earlier.firstSCN <= r.scn && (earlier.mayHaveEnded || earlier.isEmpty()) {
			b.drop(earlier)
		}
	}
	tx.place = b.open.PushBack(tx)
	b.slots[tx.slot] = append(b.slots[tx.slot], tx)
	return tx
}

func (b *buffer) remove(tx *transaction) {
	b.open.Remove(tx.place)
	b.slots[tx.slot] = slices.DeleteFunc(b.slots[tx.slot], func(other *transaction) bool { return other == tx })
	if len(b.slots[tx.slot]) == 0 {
		delete(b.slots, tx.slot)
	}
}

// drop forgets a transaction that will not commit.
func (b *buffer) drop(tx *transaction) {
	b.remove(tx)
	tx.discard()
}

// all yields the open transactions, oldest first. The one in hand may be removed.
func (b *buffer) all() iter.Seq[*transaction] {
	return func(yield func(*transaction) bool) {
		for e := b.open.Front(); e != nil; {
			next := e.Next()
			if !yield(e.Value.(*transaction)) {
				return
			}
			e = next
		}
	}
}

// oldest describes up to n of the open transactions that have changes, oldest first.
func (b *buffer) oldest(n int) (open []event.OpenTransaction) {
	for tx := range b.all() {
		if len(open) == n {
			break
		}
		if tx.count() > 0 && !tx.mayHaveEnded {
			open = append(open, event.OpenTransaction{
				ID: tx.xid, User: tx.user, SCN: int64(tx.firstSCN), Since: tx.began, Changes: max(tx.done-tx.undone, 0),
			})
		}
	}
	return open
}
