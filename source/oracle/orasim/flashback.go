package orasim

import (
	"io"
	"math"
	"slices"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// undoCapacity is how many replaced versions a table keeps, beside one for each of its rows.
const undoCapacity = 200_000

// present is the SCN at which a version ends that has not been replaced.
const present = math.MaxInt64

// A stamp is a committed version of a row, and when it was the newest.
type stamp struct {
	row         *row
	version     cells
	from, until int64
}

func (s *stamp) heldAt(scn int64) bool { return s.from <= scn && scn < s.until }

// A past holds the committed versions of a table's rows since its last change of definition.
type past struct {
	stamps   []*stamp
	replaced int   // how many of them
	oldest   int64 // earlier SCNs have lost versions
	orders   map[string]*keyOrder
}

// remember notes that a row's latest version is committed at an SCN.
func (t *table) remember(r *row, scn int64) {
	p := &t.past
	if r.stamp != nil {
		r.stamp.until, r.stamp = scn, nil
		p.replaced++
	}
	if r.latest() != nil {
		r.stamp = &stamp{r, r.latest(), scn, present}
		p.stamps = append(p.stamps, r.stamp)
	}
	if p.replaced > undoCapacity+len(t.rows) {
		p.overwriteUndo()
	}
}

// overwriteUndo forgets the older half of the replaced versions.
func (p *past) overwriteUndo() {
	var ends []int64
	for _, s := range p.stamps {
		ends = append(ends, s.until)
	}
	slices.Sort(ends)
	p.oldest, p.orders = max(p.oldest, ends[p.replaced/2]), nil
	before := len(p.stamps)
	p.stamps = slices.DeleteFunc(p.stamps, func(s *stamp) bool { return s.until <= p.oldest })
	p.replaced -= before - len(p.stamps)
}

// forgetPast starts afresh from the rows that a DDL has left.
func (t *table) forgetPast() {
	t.past = past{}
	for _, r := range t.rows {
		r.stamp = nil
		t.remember(r, t.changedSCN)
	}
}

// A Privilege is a right on a table.
type Privilege string

// The privileges that a flashback query needs.
const (
	Select    Privilege = "SELECT"
	Flashback Privilege = "FLASHBACK"
)

// Revoke takes these privileges on a table from every session, and gives back the others.
func (c *Container) Revoke(name string, privileges ...Privilege) error {
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	t, err := c.catalog.find(name)
	if err == nil {
		t.revoked = privileges
	}
	return err
}

// SetOffline makes every query of a table fail as if its data file were offline, or ends that.
func (c *Container) SetOffline(name string, offline bool) error {
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	t, err := c.catalog.find(name)
	if err == nil {
		t.offline = offline
	}
	return err
}

// userTable shows a table, as it is or AS OF an SCN.
func (s *session) userTable(from query.From) (query.View, error) {
	t, err := s.catalog.find(from.Owner + "." + from.Name)
	switch {
	case err != nil:
		return query.View{}, err
	case slices.Contains(t.revoked, Select):
		return query.View{}, refuse(942, "table or view does not exist")
	case t.def.external:
		return query.View{}, refuse(6564, "object FILES does not exist")
	case t.offline:
		return query.View{}, refuse(376, "file 7 cannot be read at this time")
	case from.AsOf == nil && from.Paged && s.tx == nil:
		return s.viewAt(t, present-1, 0), nil
	case from.AsOf == nil:
		return s.tableView(t), nil
	}

	db := s.db
	scn, err := query.Int(from.AsOf)
	switch {
	case err != nil:
		return query.View{}, err
	case slices.Contains(t.revoked, Flashback):
		return query.View{}, refuse(1031, "insufficient privileges")
	case scn > db.scn:
		return query.View{}, refuse(8181, "specified number is not a valid system change number")
	case scn < t.changedSCN:
		return query.View{}, errDefinitionChanged()
	case t.freshTries > 0 && db.faults.FreshDefinitions:
		t.freshTries--
		db.fired.FreshDefinitions++
		return query.View{}, errDefinitionChanged()
	case scn < t.past.oldest:
		return query.View{}, errTooOld(false)
	}
	db.sealed = max(db.sealed, scn) // what has been read as of an SCN stays so
	return s.viewAt(t, scn, s.lightTooOld()), nil
}

func errDefinitionChanged() error {
	return refuse(1466, "unable to read data - table definition has changed")
}

func errTooOld(lob bool) error {
	if lob {
		return refuse(22924, "snapshot too old")
	}
	return refuse(1555, "snapshot too old: rollback segment number 7 with name \"_SYSSMU7$\" too small")
}

// lightTooOld spares enough queries after each chance for a reader to look at all its tables.
func (s *session) lightTooOld() fuse {
	const respite = 40
	if s.catalog.spared > 0 {
		s.catalog.spared--
		return 0
	}
	f := s.db.sessionDice.light(s.db.faults.SnapshotTooOld, 6, 3)
	s.catalog.spared = when(f != 0, respite, 0)
	return f
}

// viewAt shows the versions that were committed at an SCN, until the fuse blows.
func (s *session) viewAt(t *table, scn int64, tooOld fuse) query.View {
	d, columns, stamps := t.def, t.def.visible(), t.past.stamps
	view := query.View{Columns: s.tableView(t).Columns}
	view.Seek = func(boxes []query.Box, order []string) (sorted bool) {
		stamps, sorted = t.seek(boxes, order)
		return sorted
	}
	view.Open = func(func(query.Row) bool) query.Scan {
		rest := slices.DeleteFunc(slices.Clone(stamps), func(s *stamp) bool { return !s.heldAt(scn) })
		segments := make([]int, len(rest)) // a DDL may move a row while it is fetched
		for i, s := range rest {
			segments[i] = s.row.segment
		}
		return func() (query.Row, error) {
			if tooOld > 0 && s.blow(&tooOld) {
				return nil, errTooOld(d.hasLOB())
			}
			if len(rest) == 0 {
				return nil, io.EOF
			}
			next := &seenRow{rest[0].row, columns, d.segments[segments[0]], rest[0].version}
			rest, segments = rest[1:], segments[1:]
			return next, nil
		}
	}
	return view
}

// blow runs while a row is fetched, outside the database's lock.
func (s *session) blow(tooOld *fuse) bool {
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	return tooOld.blows(&s.db.fired.SnapshotTooOld)
}
