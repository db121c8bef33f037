package logminer

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/redoline/redoline/source"
)

// LogMiner gives some rows an XID of zeros. If such a row is a change, nothing
// tells whether or when it commits. Its table is re-synced at once, and again
// at the commit of each transaction that was open and so may have made it.

const noXID = "0000000000000000"

var errNoXID = errors.New("LogMiner gave one of them without an XID")

func (r *record) lacksXID() bool { return strings.Trim(r.xid, "0.") == "" }

func (r *record) isChange() bool { return r.op == opDDL || r.op.changesRows() }

// suspect notes that the transaction may have made a change that has no XID.
func (tx *transaction) suspect(r *record) {
	if !slices.ContainsFunc(tx.unattributed, func(known record) bool { return known.sameSegment(r) }) {
		change := record{op: opUnsupported, xid: noXID, scn: r.scn, container: r.container, name: r.name, object: r.object}
		tx.unattributed = append(tx.unattributed, change)
	}
}

// standIn returns a transaction that is in no buffer, for changes that have no XID.
func (b *buffer) standIn() *transaction {
	return &transaction{xid: noXID, store: b.store, log: b.store.Log()}
}

func (p *pass) takeUnattributed(r *record) {
	if !r.isChange() {
		return
	}
	b := &p.thread.buffer
	for tx := range b.all() {
		tx.suspect(r)
	}
	if !p.wants(r) {
		return
	}
	if p.unattributed == nil {
		p.unattributed = b.standIn()
	}
	p.unattributed.suspect(r)
}

// holdUnattributed has the pass's changes without an XID follow its commits, as one more.
func (p *pass) holdUnattributed() {
	if p.unattributed == nil {
		return
	}
	end := record{op: opCommit, xid: noXID, scn: p.thread.passed + 1}
	for _, r := range p.unattributed.unattributed {
		end.scn = max(end.scn, r.scn)
	}
	p.thread.hold(&commit{record: end, tx: p.unattributed})
}

// unattributedProblems yields a problem for each captured table that the transaction may have changed unseen.
func (d *decoder) unattributedProblems(tx *transaction) iter.Seq2[source.Change, error] {
	return func(yield func(source.Change, error) bool) {
		for _, r := range tx.unattributed {
			t, _, err := d.tableOf(&r)
			if t == nil && err == nil {
				continue
			}
			if !yield(source.Change{SCN: r.scn, Table: t, Problem: source.Incomplete(errNoXID)}, err) {
				return
			}
		}
	}
}

// followedBy yields the changes of one sequence, and then those of another.
func followedBy(first, second iter.Seq2[source.Change, error]) iter.Seq2[source.Change, error] {
	return func(yield func(source.Change, error) bool) {
		for c, err := range first {
			if !yield(c, err) {
				return
			}
		}
		second(yield)
	}
}
