package orasim

import (
	"fmt"
	"slices"
	"strings"
)

// An LCR is a logical change record, with its values as the client library shows them.
type LCR struct {
	DDL                                           bool
	Database, Command, Owner, Object, Transaction string
	// Time is an OCIDate.
	Time, Position []byte

	Statement, User string
	// LOB, Offset and Amount describe a piecewise operation.
	LOB            string
	Offset, Amount int

	Attributes, Old, New, Chunks []LCRColumn

	scn int64
}

// A capture is what the redo of an open transaction tells beyond its rows' versions.
type capture struct {
	statements []*record
	steps      []step // by change
	undone     bool   // some steps may be of changes that are gone
}

type step struct {
	scn   int64
	named []int // the slots that an update set, if only to what they held
}

// logged hears of records as they are written.
func (o *outbound) logged(tx *Tx, records []*record) {
	if o.servers == nil {
		return
	}
	if o.open[tx] == nil {
		o.open[tx] = &capture{}
	}
	c, r, n := o.open[tx], records[0], len(tx.changes)
	switch {
	case r.op == opRollback:
		delete(o.open, tx)
	case r.op == opDDL && r.info != internalDDL:
		c.statements = append(c.statements, r)
	case r.undo:
		c.undone = true
	case r.table != nil:
		if c.undone {
			c.steps, c.undone = c.steps[:min(n, len(c.steps))], false
		}
		for len(c.steps) <= n {
			c.steps = append(c.steps, step{scn: r.scn})
		}
		for _, f := range when(r.op == opUpdate, r.set, nil) {
			c.steps[n].named = append(c.steps[n].named, f.slot)
		}
	}
}

// committed hears of a transaction after its COMMIT is logged, while its rows still have all their versions.
func (o *outbound) committed(tx *Tx) {
	if o.servers == nil {
		return
	}
	c := o.open[tx]
	delete(o.open, tx)
	var lcrs []*LCR
	seen := map[*row]int{}
	for i, change := range tx.changes {
		s := step{scn: tx.lastSCN}
		if i < len(c.steps) {
			s = c.steps[i]
		}
		versions := change.row.versions[seen[change.row]:]
		seen[change.row]++
		d := change.table.def
		r := rowCapture{db: tx.db, definition: d, before: versions[0], after: versions[1], named: s.named}
		for _, l := range r.lcrs() {
			l.Owner, l.Object, l.scn = d.owner, d.name, s.scn
			rowID := d.segments[change.row.segment].rowID(change.row.number)
			l.Attributes = []LCRColumn{{Name: "ROW_ID", Type: lcrRowID, Data: []byte(rowID)}}
			lcrs = append(lcrs, l)
		}
	}
	for _, r := range c.statements {
		command, _, _ := strings.Cut(strings.ToUpper(r.text), " ")
		lcrs = append(lcrs, &LCR{
			DDL: true, Command: command, Owner: r.owner, Object: r.name, Statement: r.text, User: tx.origin.user, scn: r.scn,
		})
	}
	lcrs = append(lcrs, &LCR{Command: "COMMIT", scn: tx.lastSCN})

	o.commits++
	x, at, scn := tx.origin.xid, ociDate(tx.db.sysdate()), int64(0)
	for i, l := range lcrs {
		scn = max(scn, l.scn)
		l.Database, l.Transaction, l.Time = tx.catalog.globalName(), fmt.Sprintf("%d.%d.%d", x.segment, x.slot, x.sequence), at
		l.Position = lcrPosition(tx.lastSCN, o.commits, scn, uint32(i+1))
		l.Attributes = append(l.Attributes, LCRColumn{Name: "USERNAME", Type: lcrText, Data: []byte(tx.origin.user)})
	}
	o.lcrs = slices.Insert(o.lcrs, o.above(lcrs[0].Position), lcrs...)
}

// A rowCapture makes the LCRs of one change to a row.
type rowCapture struct {
	db *DB
	*definition
	before, after cells
	named         []int
}

func (r rowCapture) lcrs() []*LCR {
	if r.after == nil {
		return []*LCR{{Command: "DELETE", Old: r.list(r.before, notLOB)}}
	}
	given := cells{}
	for slot, c := range r.columns {
		if r.before == nil || c.in(r.before) != c.in(r.after) || slices.Contains(r.named, slot) {
			given[c.id] = ""
		}
	}
	if r.before != nil && r.db.outbound.partial {
		if l := r.atEnd(given); l != nil {
			return []*LCR{l}
		}
	}
	first := &LCR{Command: "INSERT", New: r.list(r.after, func(c column) bool { return notLOB(c) && given.has(c) })}
	if r.before != nil {
		first.Command, first.Old = "UPDATE", r.list(r.before, r.searched(given))
	}

	// A LOB comes with its row, or else empty, and is filled by an update or piece by piece.
	lcrs, dice := []*LCR{first}, r.db.outbound.dice
	for _, c := range r.visible() {
		if notLOB(c) || !given.has(c) {
			continue
		}
		value := c.in(r.after)
		how := dice.IntN(3)
		if value == "" || value == EmptyLOB || !c.takesPieces() || how == 1 && r.before != nil {
			how = 0
		}
		first.Chunks = append(first.Chunks, dice.chunks(c, when(how == 0, value, EmptyLOB))...)
		switch row := r.list(r.after, r.searched(nil)); how {
		case 1:
			lcrs = append(lcrs, &LCR{Command: "UPDATE", Old: row, Chunks: dice.chunks(c, value)})
		case 2:
			lcrs = append(lcrs, dice.pieces(c, value, row)...)
		}
	}
	for i := range when(r.before != nil, first.New, nil) {
		first.New[i].Flags |= lcrUpdated
	}
	return lcrs
}

func (r rowCapture) list(version cells, chosen func(column) bool) (list []LCRColumn) {
	db := r.db
	for _, c := range r.visible() {
		if !chosen(c) {
			continue
		}
		value := c.in(version)
		if !version.has(c) && value != "" && db.faults.MissingDefaults {
			value = ""
		}
		list = append(list, c.lcrColumn(value, db.hostZone))
	}
	return list
}

// pieces writes a value into an empty LOB, perhaps with too much at its end, and trims it.
func (d dice) pieces(c column, value string, row []LCRColumn) (lcrs []*LCR) {
	units := c.lobUnits(value)
	length := len(units)
	if width := when(c.Type.isBinary(), 1, 2); len(c.lobBytes(value)) == width*length {
		units = append(units, slices.Repeat([][]byte{make([]byte, width)}, d.IntN(3))...)
	}
	for offset := 0; offset < len(units); {
		n := min(len(units)-offset, 1+d.IntN(length))
		chunks := d.cut(c, slices.Concat(units[offset:offset+n]...))
		lcrs = append(lcrs, &LCR{Command: "LOB WRITE", New: row, LOB: c.Name, Offset: 1 + offset, Chunks: chunks})
		offset += n
	}
	return append(lcrs, &LCR{Command: "LOB TRIM", New: row, LOB: c.Name, Amount: length})
}

// atEnd returns the one operation at the end of a LOB that makes an update's only change, or nil.
func (r rowCapture) atEnd(given cells) *LCR {
	for _, c := range r.visible() {
		before, after := c.in(r.before), c.in(r.after)
		if len(given) > 1 || !given.has(c) || !c.takesPieces() || before == "" || after == "" || before == after {
			continue
		}
		l := &LCR{Command: "LOB TRIM", New: r.list(r.after, r.searched(nil)), LOB: c.Name}
		if strings.HasPrefix(before, after) {
			l.Amount = len(c.lobUnits(after))
			return l
		}
		if added, ok := strings.CutPrefix(after, before); ok {
			l.Command, l.Offset, l.Chunks = "LOB WRITE", 1+len(c.lobUnits(before)), r.db.outbound.dice.chunks(c, added)
			return l
		}
	}
	return nil
}

func (c column) takesPieces() bool {
	return slices.Contains([]family{clob, nclob, blob}, c.Type.family)
}

// lobUnits returns the bytes of each thing that an offset counts: a byte, or a code point.
func (c column) lobUnits(value string) (units [][]byte) {
	if c.Type.isBinary() {
		return slices.Collect(slices.Chunk(c.lobBytes(value), 1))
	}
	for _, r := range value {
		units = append(units, utf16Bytes(string(r)))
	}
	return units
}
