package source

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/catalog"
	"github.com/redoline/redoline/source/internal/life"
	"github.com/redoline/redoline/source/internal/scan"
)

var (
	errDoubted     = errors.New("the log does not show how far a partial rollback went, or which row a large value was written to")
	errAmbiguous   = errors.New("several rows held one key within a transaction, and the log does not tell which of them is left")
	errOnlyPresent = errors.New("the table can only be read as it is now, when the key may be another row's")
)

// A rowLookup reads from a table what the log leaves open about one of its rows.
// It publishes nothing: where that fails, it returns what is to become of the table.
type rowLookup struct {
	// scanner is nil if the database cannot be asked.
	scanner   Scanner
	snapshots snapshots
	// whyOmitted is the Dialect's.
	whyOmitted func(schema.Type) string

	// The rest is of the transaction in hand. latest is the highest commit SCN up to it.
	commit, latest SCN
	stays          func(context.Context, Change) error
	// vanished holds the keys that rows took, and had left by its end.
	vanished map[rowKey]bool
	// reread holds the keys whose rows were read for a Doubted change, and have not changed since.
	reread map[rowKey]bool
}

// A rowKey names a row by its table and the scan.KeyText of its key.
type rowKey struct {
	table int64
	key   string
}

func rowKeyOf(t *catalog.Table, image schema.Row) rowKey {
	return rowKey{t.ID(), scan.KeyText(t.Keyed.KeyIndexes(), image)}
}

// hasWholeKey reports whether an image, which may be nil, tells its row's key.
func hasWholeKey(t *catalog.Table, image schema.Row) bool {
	places := t.Keyed.KeyIndexes()
	if image == nil || len(places) == 0 {
		return false
	}
	return !slices.ContainsFunc(places, func(i int) bool { return image[i].State != schema.Known })
}

func (l *rowLookup) begin(tx Transaction, latest SCN) {
	l.commit, l.latest, l.stays = tx.SCN, latest, tx.Stays
	l.vanished, l.reread = nil, nil
}

func (l *rowLookup) canRead() bool { return l.scanner != nil }

// hasLeftOutRows reports whether a row of the transaction has been kept from the targets.
func (l *rowLookup) hasLeftOutRows() bool { return l.vanished != nil }

// settleAmbiguous replaces a change of a key that several rows have held by one that gives the row which is left.
// Failing that, the table stops until its re-sync. If it streamed on, each further such key would begin another.
func (l *rowLookup) settleAmbiguous(ctx context.Context, t *catalog.Table, rule *filter.Binding, c *Change) (problem error) {
	if l.readsPresent() {
		return life.NeedsDescription(fmt.Errorf("%w: %w", errAmbiguous, errOnlyPresent))
	}
	image := c.Row.After
	if image == nil {
		image = c.Row.Before
	}
	holder, err := l.readLatest(ctx, t, rule, image)
	switch {
	case scan.IsPermanent(err):
		return fmt.Errorf("%w: %w", errAmbiguous, err)
	case err != nil:
		return life.NeedsDescription(fmt.Errorf("%w: %w", errAmbiguous, err))
	case holder == nil:
		c.Row = schema.RowChange{Op: schema.Delete, Before: image}
	case c.Row.Op == schema.Insert:
		c.Row.After = holder
	default:
		c.Row = schema.RowChange{Op: schema.Update, Before: c.Row.Before, After: holder}
	}
	c.Fetch = nil
	return nil
}

// complete gives a change what it needs and the log does not tell. It clears the
// change's Op if nothing is left to publish. It returns nil, or else the table's setback.
func (l *rowLookup) complete(ctx context.Context, t *catalog.Table, rule *filter.Binding, c *Change) life.Input {
	if c.Doubted {
		return l.settleDoubted(ctx, t, rule, c)
	}
	if l.reread != nil {
		l.forgetReread(t, c.Row)
	}
	if l.vanished != nil && l.updatesVanished(t, c.Row) {
		c.Row = schema.RowChange{}
		return nil
	}
	return l.fetchLacking(ctx, t, rule, c)
}

// settleDoubted replaces a change that may have been rolled back by one that gives its row as the table has it.
func (l *rowLookup) settleDoubted(ctx context.Context, t *catalog.Table, rule *filter.Binding, c *Change) life.Input {
	doubted := c.Row
	c.Row = schema.RowChange{}
	image := doubted.Before
	if image == nil {
		image = doubted.After
	}
	switch {
	case !l.canRead():
		return life.Doubt{Problem: errDoubted}
	case awaitsEveryRow(l.snapshots, t):
		return nil
	case !hasWholeKey(t, image):
		return setbackFor(errDoubted, true)
	}
	key := rowKeyOf(t, image)
	if l.reread[key] {
		return nil
	}
	row, err := l.readLatest(ctx, t, rule, image)
	if err != nil {
		return setbackFor(fmt.Errorf("%w, and the row could not be read: %w", errDoubted, err), true)
	}

	isInsert := doubted.Op == schema.Insert
	switch {
	case row != nil && isInsert:
		c.Row = schema.RowChange{Op: schema.Insert, After: row}
	case row != nil:
		c.Row = schema.RowChange{Op: schema.Update, Before: doubted.Before, After: row}
	case !isInsert:
		c.Row = schema.RowChange{Op: schema.Delete, Before: doubted.Before}
	}
	if row == nil {
		l.vanished = withKey(l.vanished, key)
	}
	if !isInsert {
		l.reread = withKey(l.reread, key)
	}
	return nil
}

// setbackFor has a snapshot bring what could not be read, unless that would fail too.
func setbackFor(cause error, empties bool) life.Input {
	if scan.IsPermanent(cause) {
		return life.Doubt{Problem: cause}
	}
	return life.SnapshotNeeded{Snapshot: event.Snapshot{Empties: empties, Reason: cause.Error()}}
}

// forgetReread notes a change that is not in doubt, after which its row may differ from what was read.
func (l *rowLookup) forgetReread(t *catalog.Table, c schema.RowChange) {
	for _, image := range [...]schema.Row{c.Before, c.After} {
		if hasWholeKey(t, image) {
			delete(l.reread, rowKeyOf(t, image))
		}
	}
}

// updatesVanished reports whether a change updates a row that was kept from the targets. Any other change of it frees its key.
func (l *rowLookup) updatesVanished(t *catalog.Table, c schema.RowChange) bool {
	if c.Before == nil {
		return false
	}
	key := rowKeyOf(t, c.Before)
	if l.vanished[key] && c.After != nil && rowKeyOf(t, c.After) == key {
		return true
	}
	delete(l.vanished, key)
	return false
}

// fetchLacking reads the values that a change cannot do without.
func (l *rowLookup) fetchLacking(ctx context.Context, t *catalog.Table, rule *filter.Binding, c *Change) life.Input {
	places, isNew := lacking(t, rule, c)
	switch {
	case len(places) == 0:
		return nil
	case !l.canRead() && len(c.Fetch) == 0:
		return nil // the encoder says what is missing
	case !l.canRead():
		return life.Doubt{Problem: l.errNotFetched(t.Def.Columns[places[0]])}
	case l.snapshots.AwaitsAll(t) && !rule.Enters(c.Row):
		return nil
	}
	found, err := l.fetchOwn(ctx, t, c, places)
	if err != nil {
		return setbackFor(fmt.Errorf("a value of %s that the log lacks could not be read: %w", t.Def.Columns[places[0]].Name, err), false)
	}
	if !found && isNew {
		l.leaveOut(t, c)
	}
	return nil
}

// lacking returns the places of the values that a change cannot do without, and
// whether its row is new to the targets, which can then leave no value as it is.
func lacking(t *catalog.Table, rule *filter.Binding, c *Change) (places []int, isNew bool) {
	row := c.Row
	if !slices.Contains(row.After, schema.Value{State: schema.Unknown}) {
		return nil, false
	}
	isNew = row.Op == schema.Insert
	for _, i := range t.Keyed.KeyIndexes() {
		if row.After[i].State != schema.Known {
			return nil, false
		}
		isNew = isNew || row.Before[i] != row.After[i]
	}
	isNew = isNew || rule.Enters(row)
	for i, v := range row.After {
		if v.State == schema.Unknown && (isNew || slices.Contains(c.Fetch, i)) && rule.Needs(i) {
			places = append(places, i)
		}
	}
	return places, isNew
}

// errNotFetched explains a value that the log lacks, where there is no table to read it from.
func (l *rowLookup) errNotFetched(c schema.Column) error {
	cause := fmt.Sprintf("the log has only part of a value of %s", c.Name)
	if why := l.whyOmitted(c.Type); why != "" {
		cause = fmt.Sprintf("the log does not show the value of the %s column %s, as %s", c.Type.Kind, c.Name, why)
	}
	return fmt.Errorf("%s; leave the column out with COLSEXCEPT in the rules, "+
		"or use a live source, which reads the value from the table", cause)
}

// leaveOut keeps from the targets a row whose values cannot be had, as its
// transaction goes on to delete it or to give it yet another key.
func (l *rowLookup) leaveOut(t *catalog.Table, c *Change) {
	l.vanished = withKey(l.vanished, rowKeyOf(t, c.Row.After))
	if c.Row.Op == schema.Insert {
		c.Row = schema.RowChange{}
	} else {
		c.Row = schema.RowChange{Op: schema.Delete, Before: c.Row.Before}
	}
}

// readLatest returns all that is needed of the row with an image's key, as of the latest commit, or nil.
func (l *rowLookup) readLatest(ctx context.Context, t *catalog.Table, rule *filter.Binding, image schema.Row) (schema.Row, error) {
	row := scan.UnknownRow(t.Keyed)
	for _, i := range t.Keyed.KeyIndexes() {
		if image[i].State == schema.Known {
			row[i] = image[i]
		}
	}
	var places []int
	for i := range row {
		if row[i].State != schema.Known && rule.Needs(i) {
			places = append(places, i)
		}
	}
	found, err := l.fetch(ctx, t, l.latest, row, places)
	if !found {
		return nil, err
	}
	return row, nil
}

// fetchOwn is fetch for the new row of a change. It never gives that the values of a row that has taken its key later.
func (l *rowLookup) fetchOwn(ctx context.Context, t *catalog.Table, c *Change, places []int) (found bool, err error) {
	switch {
	case !t.HasKey():
		return false, errors.New("it has no key to find the row by")
	case !l.readsPresent():
		return l.fetch(ctx, t, l.commit, c.Row.After, places)
	case l.stays == nil:
		return false, errOnlyPresent
	}
	row := slices.Clone(c.Row.After)
	if _, err := l.fetch(ctx, t, l.commit, row, places); err != nil {
		return false, err
	}
	if err := l.stays(ctx, *c); err != nil {
		return false, err
	}
	copy(c.Row.After, row)
	return true, nil
}

func (l *rowLookup) readsPresent() bool {
	_, pins := l.scanner.(Pinner)
	return pins
}

// fetch fills in some of a row's values, as they were at an SCN.
func (l *rowLookup) fetch(ctx context.Context, t *catalog.Table, scn SCN, row schema.Row, places []int) (found bool, err error) {
	narrow := *t.Keyed
	narrow.Columns = nil
	for _, i := range slices.Concat(places, t.Keyed.KeyIndexes()) {
		narrow.Columns = append(narrow.Columns, t.Keyed.Columns[i])
	}
	var values schema.Row
	err = scan.Retry(ctx, func() (err error) {
		values, err = scan.One(ctx, l.scanner, &narrow, scn, scan.KeyOf(t.Keyed, row))
		return err
	})
	if l.readsPresent() && err == nil && values == nil {
		err = errors.New("the row is gone by now") // but later transactions may yet change it
	}
	if err != nil || values == nil {
		return false, err
	}
	for j, i := range places {
		row[i] = values[j]
	}
	return true, nil
}
