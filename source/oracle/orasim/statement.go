package orasim

import "slices"

// maxArrayRows is the most rows that one redo record can delete.
const maxArrayRows = 255

// statement makes all of a statement's edits, or none.
func (tx *Tx) statement(name string, plan func(*table) ([]edit, error)) error {
	return tx.locked(func() error {
		t, err := tx.catalog.find(name)
		if err != nil {
			return err
		}
		edits, err := plan(t)
		if err != nil {
			return err
		}
		return tx.write(t, edits)
	})
}

func (tx *Tx) write(t *table, edits []edit) error {
	if len(edits) == 0 {
		return nil
	}
	for _, e := range edits {
		if err := tx.checkRow(t.def, e); err != nil {
			return err
		}
	}
	if err := tx.checkKeys(t, edits); err != nil {
		return err
	}
	tx.enter(t)
	tx.apply(t, edits)
	return nil
}

func errBusy() error {
	return refuse(54, "resource busy and acquire with NOWAIT specified or timeout expired")
}

// checkRow also places a new row in its partition.
func (tx *Tx) checkRow(d *definition, e edit) error {
	if e.row.barredTo(tx) {
		return errBusy()
	}
	if e.after == nil {
		return nil
	}
	isNew := e.row.latest() == nil
	for _, c := range d.columns {
		if err := tx.db.checkCharset(c.Type, e.given[c.id]); err != nil {
			return err
		}
		switch {
		case c.in(e.after) != "" || d.nullable(c):
		case isNew:
			return refuse(1400, "cannot insert NULL into (%q.%q.%q)", d.owner, d.name, c.Name)
		default:
			return refuse(1407, "cannot update (%q.%q.%q) to NULL", d.owner, d.name, c.Name)
		}
	}
	segment, err := d.segmentFor(e.after)
	if !isNew && (err != nil || segment != e.row.segment) {
		return refuse(14402, "updating partition key column would cause a partition change")
	}
	e.row.segment = segment
	return err
}

// DeferKeys is SET CONSTRAINTS ALL DEFERRED. The caller must leave each key unique by the commit.
func (tx *Tx) DeferKeys() { tx.defersKeys = true }

// checkKeys judges uniqueness at the end of the statement, as Oracle does. A
// key is also out of reach while another transaction could still restore it.
// A session's deferrable key is not judged at all: its user must leave it unique by the
// commit. A workload runs as under SET CONSTRAINTS ALL IMMEDIATE.
func (tx *Tx) checkKeys(t *table, edits []edit) error {
	edited := map[*row]bool{}
	for _, e := range edits {
		edited[e.row] = true
	}
	for _, k := range t.def.keys {
		deferred := k.deferrable && (tx.user != "" || tx.defersKeys)
		taken := map[string]bool{}
		for _, e := range edits {
			entry := t.def.entry(k, e.after)
			if entry == "" {
				continue
			}
			has := func(version cells) bool { return t.def.entry(k, version) == entry }
			for _, other := range t.byKey[entry] {
				if other.holder != nil && other.holder != tx && slices.ContainsFunc(other.versions, has) {
					return errBusy()
				}
				taken[entry] = taken[entry] || !edited[other] && has(other.latest())
			}
			if taken[entry] && !deferred {
				return refuse(1, "unique constraint (%s.%s) violated", t.def.owner, k.name)
			}
			taken[entry] = true
		}
	}
	return nil
}

// enter readies the transaction to write to a table.
func (tx *Tx) enter(t *table) {
	if tx.origin == nil {
		tx.start(t.def.owner, tx.db.faults.PrivateStrands && tx.db.redoDice.oneIn(2))
	}
	if !slices.Contains(tx.tables, t) {
		tx.tables = append(tx.tables, t)
	}
}

func (tx *Tx) apply(t *table, edits []edit) {
	var deletes []*record
	for _, e := range edits {
		var undo *record
		switch {
		case e.after == nil:
			var redo *record
			redo, undo = tx.describeDelete(t, e)
			deletes = append(deletes, redo)
		case e.row.latest() == nil:
			t.lastRow++
			e.row.number = t.lastRow
			t.rows = append(t.rows, e.row)
			undo = tx.logInsert(t, e)
		default:
			undo = tx.logUpdate(t, e)
		}
		tx.keep(t, e, undo)
	}

	db, perRecord := tx.db, 1
	if len(deletes) > 1 && db.redoDice.strikes(db.faults.ArrayDeletes, 1, &db.fired.ArrayDeletes) {
		perRecord = maxArrayRows
	}
	for array := range slices.Chunk(deletes, perRecord) {
		tx.log(array...)
	}
}

// keep makes an edit that has been logged the row's latest version.
func (tx *Tx) keep(t *table, e edit, undo *record) {
	e.row.holder = tx
	e.row.versions = append(e.row.versions, e.after)
	t.index(e.row)
	tx.changes = append(tx.changes, change{t, e.row, undo})
}
