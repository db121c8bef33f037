package source

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// A table is what the schema history says of one table.
type table struct {
	// def is the source's own definition, and shape what the rules publish of it.
	// The reader's is def with the key of shape.
	def, shape, readers *schema.Table
	// first is the def that it began with.
	first *schema.Table

	encoding *event.Encoding // nil while it is dropped or stopped
	// topic is where its last rows went.
	topic   string
	stopped string
	// stopCause is the code of what stopped says.
	stopCause event.Cause
	dropped   bool
	// wanted is set if the table has ever had a name that is captured now, so
	// that it is not lost while it passes through a temporary name.
	wanted bool

	// snapshot is set while one is under way or due, and copy while rows are being read for it.
	snapshot *event.Snapshot
	copy     *tableCopy
	// sentNothing is set if this task began its last snapshot, and has published none of its rows since.
	sentNothing bool
	// layout is the version of its last change of shape, or of rows behind the log's back.
	layout int64
	// since is the SCN of its first definition, if that came from the database's catalog.
	since SCN
	// readAt is the SCN at which its capture or its last whole snapshot began.
	readAt SCN
	// doubted holds its columns at the last ErrMismatch.
	doubted []schema.Column

	// These are set up for the first row of each version.
	codec    *event.Codec
	binding  *filter.Binding
	maxBytes int
}

// A catalog is the schema history, folded.
type catalog struct {
	captured filter.Tables
	byID     map[int64]*table
	byName   map[schema.Name]*table // those that are not dropped
	byObject map[int64]*table
	// unsynced holds the tables that have a snapshot under way or due.
	unsynced map[int64]*table
	// heirs holds, by the object of a parent, the partition or heir of it that has streamed last.
	heirs map[int64]*table
	// hidden is what the rules hide in these tables.
	hidden filter.Hidden
}

func newCatalog(captured filter.Tables) *catalog {
	return &catalog{
		captured: captured,
		byID:     map[int64]*table{},
		byName:   map[schema.Name]*table{},
		byObject: map[int64]*table{},
		unsynced: map[int64]*table{},
		heirs:    map[int64]*table{},
	}
}

// record moves the catalog past an event.
func (c *catalog) record(d *event.DDL) {
	if d.Kind == event.Other {
		return
	}
	t := c.byID[d.TableID]
	if t == nil {
		t = &table{}
		c.byID[d.TableID] = t
	} else if c.byName[t.def.Name] == t {
		delete(c.byName, t.def.Name)
	}
	t.encoding, t.codec, t.stopped, t.dropped = d.Encoding, nil, d.Stopped, d.After == nil
	t.stopCause = d.StopCause
	t.snapshot = d.Snapshot
	if t.snapshot != nil {
		c.unsynced[d.TableID] = t
	}
	t.noteLoads(d)
	if d.Kind == event.Defined {
		t.since = SCN(d.SCN)
	}
	if d.BeginsSnapshot() || changesLayout(t, d) {
		t.layout = d.Version
	}
	t.wanted = t.wanted || c.captured.In(d.Container).Covers(d.Name)
	if d.Encoding != nil {
		t.topic = d.Encoding.Topic
	}
	if t.dropped {
		if d.StopCause == event.CauseUndecided && d.Statement == "" { // the object lives on, and may be listed again
			c.forgetObjects(t)
		}
		return
	}
	if t.def != nil && d.BeginsSnapshot() { // another object may have taken its place
		c.forgetObjects(t)
	}
	t.def, t.shape, c.byName[d.Name] = cmp.Or(d.Whole, d.After), d.After, t
	t.readers = readersOf(d)
	t.first = cmp.Or(t.first, t.def)
	for _, parent := range t.def.Storage.Details.Ancestors {
		if t.streams() && parent.Object != 0 {
			c.heirs[parent.Object] = t
		}
	}
	for _, id := range d.After.Storage.Objects {
		if holder := c.byObject[id]; !t.streams() && holder != nil && holder.streams() && slices.Index(holder.def.Storage.Objects, id) == 0 {
			continue // a stopped table does not take back what online redefinition has given to another
		}
		c.byObject[id] = t
	}
}

func (c *catalog) forgetObjects(t *table) {
	for _, id := range t.def.Storage.Objects {
		delete(c.byObject, id)
	}
}

// learn gives a table other details without a new version. Its next event
// stores them, and until then each start finds them in the catalog again.
func (t *table) learn(details schema.Details) {
	details.Ancestors = t.def.Storage.Details.Ancestors // the catalog tells neither
	details.Filter = t.def.Storage.Details.Filter
	t.def = t.def.Clone()
	t.def.Storage.Details = details
}

// readersOf returns the reader's definition after an event.
func readersOf(d *event.DDL) *schema.Table {
	def := new(*cmp.Or(d.Whole, d.After))
	def.Key = d.After.Key
	if d.Whole != nil {
		def.Columns = slices.Clone(def.Columns)
		for i, c := range def.Columns {
			def.Columns[i].LeftOut = d.After.Index(c.ID) < 0
		}
	}
	return def
}

// changesLayout reports whether rows that were read from t before an event are of no use after it.
func changesLayout(t *table, d *event.DDL) bool {
	return d.Kind != event.Altered || d.Removed != nil || t.def == nil ||
		!schema.Compare(t.def, cmp.Or(d.Whole, d.After)).Empty() || !schema.Compare(t.shape, d.After).Empty()
}

// inOrder returns the tables that are not dropped, oldest first.
func (c *catalog) inOrder() []*table {
	return slices.SortedFunc(maps.Values(c.byName), func(a, b *table) int { return cmp.Compare(a.def.ID, b.def.ID) })
}

// lastDropped returns the table that FLASHBACK TABLE would bring back under that name, or nil.
func (c *catalog) lastDropped(name schema.Name) (last *table) {
	for _, t := range c.byID {
		if t.dropped && t.def.Name == name && (last == nil || t.def.Version > last.def.Version) {
			last = t
		}
	}
	return last
}

func (t *table) definition() *schema.Table {
	if t == nil {
		return nil
	}
	return t.readers
}

// streams reports whether its rows are published.
func (t *table) streams() bool { return t.encoding != nil }

func (c *catalog) Named(name schema.Name) *schema.Table { return c.byName[name].definition() }

func (c *catalog) Object(id int64) *schema.Table { return c.byObject[id].definition() }

func (c *catalog) Stopped(def *schema.Table) bool {
	t := c.byID[def.ID]
	return t != nil && t.stopped != ""
}

func (c *catalog) Tables() iter.Seq[*schema.Table] {
	return func(yield func(*schema.Table) bool) {
		for _, t := range c.inOrder() {
			if !yield(t.definition()) {
				return
			}
		}
	}
}
