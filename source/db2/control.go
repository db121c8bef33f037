package db2

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A progress is how far Capture has come.
type progress struct {
	// bound is a place up to which every commit is in the change-data tables.
	bound sequence
	// coldStart is the place of Capture's last cold start.
	coldStart sequence
	// read is the time of the log at bound, or that at which Capture last found the log's end. Both are the server's.
	read, now word
	lag       time.Duration
}

var errNotStarted = errors.New("Capture has not read the log yet; start asncap, and activate a registration") //nolint:staticcheck // a name

func (d *database) progress(ctx context.Context) (p progress, err error) {
	_, err = d.first(ctx, "SELECT R.SYNCHPOINT, S.CAPTURE_FIRST_SEQ, "+instant("R.SYNCHTIME")+", "+instant("CURRENT_TIMESTAMP")+
		" FROM "+d.table("IBMSNAP_REGISTER")+" R, "+d.table("IBMSNAP_RESTART")+" S WHERE R.GLOBAL_RECORD = 'Y'",
		nil, &p.bound, &p.coldStart, &p.read, &p.now)
	if err != nil {
		return p, fmt.Errorf("read Capture's control tables in schema %s: %w", d.control, err)
	}
	var newest sequence
	_, err = d.first(ctx, "SELECT CD_NEW_SYNCHPOINT FROM "+d.table("IBMSNAP_REGISTER")+""+
		" WHERE CD_NEW_SYNCHPOINT IS NOT NULL ORDER BY CD_NEW_SYNCHPOINT DESC", nil, &newest)
	p.lag = parseInstant(p.now).Sub(parseInstant(p.read))
	switch {
	case err != nil:
	case p.bound == "" || p.read == "":
		err = errNotStarted
	case len(p.bound) != sequenceBytes || p.bound.scn() < 0:
		err = retry.Permanent(fmt.Errorf("the log sequence %s is not that of Db2 10.5 or later for Linux, UNIX and Windows, "+
			"which is all that can be read", p.bound))
	}
	p.bound = max(p.bound, newest)
	return p, err
}

// parseInstant returns the zero time for NULL.
func parseInstant(text word) time.Time {
	at, _ := time.Parse(time.DateTime, string(text))
	return at
}

// stalled is how long Capture may show no sign of life.
const stalled = 5 * time.Minute

// caughtUp waits until Capture has read all that is committed by now.
func (d *database) caughtUp(ctx context.Context) (progress, error) {
	p, err := d.progress(ctx)
	asked, read, moved := p.now, p.read, time.Now()
	for err == nil && (p.read <= asked || p.read > p.now) { // the latter when the clock has been put back
		if p.read != read {
			read, moved = p.read, time.Now()
		}
		if time.Since(moved) > stalled {
			return p, fmt.Errorf("the Capture program has stood still since %s; see that asncap runs", read)
		}
		if err = retry.Sleep(ctx, min(d.poll, 250*time.Millisecond)); err == nil {
			p, err = d.progress(ctx)
		}
		asked = min(asked, p.now)
	}
	return p, err
}

// An object is a table of the catalog. It has no times if it does not exist.
type object struct {
	name             schema.Name
	created, altered word
}

// id differs from that of an earlier table of the same name. Db2's own ids are used again.
func (o object) id() int64 {
	h := fnv.New64a()
	fmt.Fprint(h, qualified(o.name), o.created)
	return int64(h.Sum64() >> 1)
}

// A registration is a row of IBMSNAP_REGISTER, with what the catalog says of its two tables.
type registration struct {
	source, cd                            object
	dataCapture, state, info, split, mark word
	// The change-data table is whole from oldest on, but for normal pruning, and ends at newest.
	oldest, newest sequence
	// prunable is how far all of its subscribers have read.
	prunable sequence
	// held is set if our prune set is one of those.
	held bool
}

// registrations must be read after the progress that they are used with, as one query does not see one moment.
func (d *database) registrations(ctx context.Context, tables filter.Tables) (map[schema.Name]*registration, error) {
	all := map[schema.Name]*registration{}
	var r registration
	var owner, table, cdOwner, cdTable word
	err := d.each(ctx, "SELECT R.SOURCE_OWNER, R.SOURCE_TABLE, R.PHYS_CHANGE_OWNER, R.PHYS_CHANGE_TABLE, R.STATE, R.STATE_INFO, "+
		"R.CHG_UPD_TO_DEL_INS, R.BEFORE_IMG_PREFIX, R.CD_OLD_SYNCHPOINT, R.CD_NEW_SYNCHPOINT, S.DATACAPTURE, "+
		instant("S.CREATE_TIME")+", "+instant("S.ALTER_TIME")+", "+instant("C.CREATE_TIME")+", "+instant("C.ALTER_TIME")+
		" FROM "+d.table("IBMSNAP_REGISTER")+" R"+
		" LEFT JOIN SYSCAT.TABLES S ON S.TABSCHEMA = R.SOURCE_OWNER AND S.TABNAME = R.SOURCE_TABLE"+
		" LEFT JOIN SYSCAT.TABLES C ON C.TABSCHEMA = R.PHYS_CHANGE_OWNER AND C.TABNAME = R.PHYS_CHANGE_TABLE"+
		" WHERE R.GLOBAL_RECORD = 'N' AND R.SOURCE_VIEW_QUAL = 0", nil,
		[]any{&owner, &table, &cdOwner, &cdTable, &r.state, &r.info, &r.split, &r.mark, &r.oldest, &r.newest, &r.dataCapture,
			&r.source.created, &r.source.altered, &r.cd.created, &r.cd.altered},
		func() error {
			r.source.name, r.cd.name = nameOf(owner, table), nameOf(cdOwner, cdTable)
			if tables.Match(r.source.name) {
				all[r.source.name] = new(r)
			}
			return nil
		})
	if err != nil {
		return nil, fmt.Errorf("read the registrations: %w", err)
	}

	var qualifier, set word
	var read sequence
	err = d.each(ctx, "SELECT P.SOURCE_OWNER, P.SOURCE_TABLE, S.APPLY_QUAL, S.SET_NAME, S.SYNCHPOINT FROM "+
		d.table("IBMSNAP_PRUNCNTL")+" P JOIN "+d.table("IBMSNAP_PRUNE_SET")+
		" S ON S.TARGET_SERVER = P.TARGET_SERVER AND S.APPLY_QUAL = P.APPLY_QUAL AND S.SET_NAME = P.SET_NAME"+
		" WHERE P.SYNCHPOINT IS NOT NULL ORDER BY S.SYNCHPOINT DESC", nil,
		[]any{&owner, &table, &qualifier, &set, &read}, func() error {
			if r := all[nameOf(owner, table)]; r != nil {
				r.prunable, r.held = read, r.held || qualifier == applyQualifier && string(set) == d.pruneSet
			}
			return nil
		})
	if err != nil {
		return nil, fmt.Errorf("read the prune sets: %w", err)
	}
	return all, nil
}

func nameOf(owner, table word) schema.Name {
	return schema.Name{Owner: string(owner), Table: string(table)}
}

// idle says why Capture does not record the table's changes, or nothing. r may be nil.
func (r *registration) idle() error {
	switch {
	case r == nil:
		return errors.New("it is not registered with Capture; register it")
	case r.source.created == "":
		return errors.New("it is not in the catalog; create it again")
	case r.cd.created == "":
		return fmt.Errorf("its change-data table %s does not exist; register it anew", r.cd.name)
	case r.dataCapture == "N":
		return fixable{
			errors.New("it lacks DATA CAPTURE CHANGES; give it that"),
			"ALTER TABLE " + qualified(r.source.name) + " DATA CAPTURE CHANGES",
		}
	case r.state == "S":
		return fmt.Errorf("its registration has been stopped by error %s; put that right, and activate it", r.info)
	case r.state != "A":
		return errors.New("its registration is inactive; activate it with a CAPSTART signal")
	}
	return nil
}

// A fixable is a problem that a statement puts right.
type fixable struct {
	error
	statement string
}

// applyQualifier is the APPLY_QUAL of our prune sets.
const applyQualifier = "REDOLINE"

// release lets Capture prune up to a place.
func (d *database) release(ctx context.Context, to sequence) error {
	_, err := d.pool.ExecContext(ctx, "UPDATE "+d.table("IBMSNAP_PRUNE_SET")+""+
		" SET SYNCHPOINT = ?, SYNCHTIME = CURRENT_TIMESTAMP WHERE APPLY_QUAL = '"+
		applyQualifier+"' AND SET_NAME = CAST(? AS VARCHAR(18))", []byte(to), d.pruneSet)
	return err
}

// floor returns the least SCN, not below from, after which no row can have left the change-data table.
func (d *database) floor(ctx context.Context, r *registration, from source.SCN) (source.SCN, error) {
	from = max(from, r.oldest.scn())
	pruned := r.prunable.scn()
	if r.newest != "" {
		pruned = min(pruned, r.newest.scn())
	}
	if pruned <= from {
		return from, nil
	}
	// Pruning takes the oldest rows first, so a row that is left vouches for all after it.
	var left sequence
	found, err := d.first(ctx, "SELECT IBMSNAP_COMMITSEQ FROM "+qualified(r.cd.name)+" ORDER BY IBMSNAP_COMMITSEQ", nil, &left)
	if found {
		pruned = min(pruned, left.scn())
	}
	return max(from, pruned), err
}
