package phase

// MissesRow reports whether a change was refused because the target cannot find its row.
func (in RowRefused) MissesRow() bool {
	return in.Fault == BadRow && in.Refusal.Code == noDataFound && in.Reader != nil
}

// RowMissing is the input for a RowRefused that MissesRow. It differs only where the table
// would pause: verify may end that pause, and has such changes passed over while it mends the table.
type RowMissing struct{ RowRefused }

func (in RowMissing) decide(at situation) Decision {
	d := in.RowRefused.decide(at)
	store, _ := d.Step.(Store)
	pause := store.State.stored.Pause
	hasRule := in.response(at).Line != 0
	switch {
	case pause == nil, hasRule:
		return d
	case at.table.UnderRepair():
		return Decision{Step: SkipRow{}} // no deviation is stored, since nobody has chosen this difference
	}
	pause.MissingRow = true
	return d
}
