package logminer

import (
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// A liveCatalog asks Oracle's catalog. That describes the present, which may
// be long after the redo in hand, so it is trusted only for what does not
// change: which table a segment belongs to, and what Oracle named a key.
type liveCatalog struct {
	*oradb.Conn
	db      *oradb.Database
	decoder *decoder
	// owners holds the object id of each segment's table, or 0 if the segment is gone.
	owners map[int64]int64
	slots  map[columnOf]int
	// laterDDL is the miningConn's, for the incarnation that is being read.
	laterDDL func(*record) (statements []string, complete bool, err error)
}

type columnOf struct {
	version int64
	name    string
}

func newLiveCatalog(c *oradb.Conn, db *oradb.Database, d *decoder) *liveCatalog {
	return &liveCatalog{Conn: c, db: db, decoder: d, owners: map[int64]int64{}, slots: map[columnOf]int{}}
}

func (c *liveCatalog) table(r *record) (t *schema.Table, problem error, traced bool, err error) {
	owner, ok := c.owners[r.object]
	if !ok {
		err := c.Do("looking up a segment", func(s *oracle.Session) (err error) {
			_, owner, err = oradb.TableOfObject(s, r.object)
			return err
		})
		if err != nil {
			return nil, nil, false, err
		}
		c.owners[r.object] = owner
	}
	if t := c.decoder.tables.Object(owner); t != nil {
		return t, nil, true, nil
	}
	switch t := c.decoder.tables.Named(r.name); {
	case t == nil, owner == 0 && len(t.Storage.Objects) > 0:
		return nil, nil, owner != 0, nil
	case len(t.Storage.Objects) == 0:
		return t, nil, true, nil
	default:
		return t, source.ErrReplaced, true, nil
	}
}

// slot is sound because LogMiner names columns only while the row's layout is the present one.
func (c *liveCatalog) slot(t *schema.Table, column string) (int, error) {
	key := columnOf{t.Version, column}
	if slot, ok := c.slots[key]; ok {
		return slot, nil
	}
	now, err := c.Present(t)
	if now != nil && len(now.Columns) == len(t.Columns) {
		if i := now.IndexOfName(column); i >= 0 && t.Columns[i].Type == now.Columns[i].Type {
			c.slots[key] = now.Columns[i].Slot
		}
	}
	return c.slots[key], err
}

func (c *liveCatalog) refine(t *schema.Table) (bool, error) { return c.db.Refine(c.Conn, t) }
