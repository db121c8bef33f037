package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// The stream tells of DDL only with the table's next row, and never of a drop or a
// rewrite. So the catalog is surveyed in the background, and a survey is settled
// once the stream has passed its moment. Only then do snapshots move on.

const surveying = "reading PostgreSQL's catalog"

// A survey is the captured tables and those that should be, before a place in the log.
type survey struct {
	*catalog
	// began is a place in the log from before it was read, and at one from after.
	began, at lsn
	// withOldRows holds the tables that have another file than at the last survey, but rows from before that.
	withOldRows map[uint32]bool
	// entriesMade is the server's count of the publications' entries.
	entriesMade int64
	slot        *slot
	took        time.Duration
	err         error
}

type surveyor struct {
	background *sync.WaitGroup
	// One survey at a time is under way and then pending.
	underWay chan survey
	pending  *survey
	// The next begins when it is due, or from soonest on if a snapshot waits for it.
	due, soonest time.Time

	// last is the catalog that was settled last, and settled the definitions that agreed with it.
	last    *catalog
	settled map[*table]*schema.Table
	// inquiries holds the last on each table since the survey began.
	inquiries map[uint32]inquiry
	// published is when the position last was, and mined the time of the last commit.
	published, mined time.Time
}

func (s *surveyor) abandon() { s.underWay, s.pending, s.due = nil, nil, s.soonest }

// An inquiry is the stream's look at a table in the catalog, for a transaction that has changed its rows.
type inquiry struct {
	xid       uint32
	shapeMark string
}

func (s *stream) noteInquiry(r *relation) {
	if s.inquiries == nil {
		return
	}
	last := inquiry{xid: s.xid}
	if !r.isDropped() {
		last.shapeMark = r.catalog.tables[r.RelationID].shapeMark
	}
	s.inquiries[r.RelationID] = last
}

// isOvertaken reports whether the stream has passed rows that may break a key or a NOT NULL which a survey still shows.
func (s *surveyor) isOvertaken(v *survey) bool {
	for oid, last := range s.inquiries {
		if t := v.tables[oid]; t != nil && !v.sees(last.xid) && t.shapeMark != last.shapeMark {
			return true
		}
	}
	return false
}

// look does what is due between two transactions.
func (s *stream) look(ctx context.Context) error {
	now := time.Now()
	switch {
	case len(s.underWay) > 0:
		done := <-s.underWay
		const idleShare = 20 // so that a large catalog is not read without pause
		s.underWay, s.soonest, s.due = nil, now.Add(done.took), now.Add(max(s.db.poll, idleShare*done.took))
		retry.Note(ctx, surveying, done.err)
		if done.err != nil {
			s.log.Warn(surveying+" failed; trying again", "error", done.err)
			s.soonest = s.due
			break
		}
		s.pending, s.wire.told = &done, time.Time{} // the next tick asks how far the server has come
	case s.underWay != nil, s.pending != nil:
	case now.After(s.due), len(s.db.wanted) > 0 && now.After(s.soonest):
		s.survey(ctx)
	}

	if s.pending != nil && s.isOvertaken(s.pending) {
		s.abandon()
	}

	tx := source.Transaction{SCN: before(s.wire.from.Next)}
	work := func() error { return nil }
	if v := s.pending; v != nil && v.at <= s.wire.from.Next {
		tx.Through, tx.Health, work = before(min(v.began, v.at)), s.health(v), func() error { return s.settle(ctx, v) }
	} else if s.at.Tables == nil || now.Sub(s.published) < time.Second { // the position moves even while no survey is settled
		return nil
	}
	s.published = now
	return s.publish(tx, work)
}

func (s *stream) survey(ctx context.Context) {
	select {
	case <-s.db.wanted:
	default:
	}
	captured := map[uint32]bool{}
	for t := range s.captured.Tables() {
		captured[oidOf(t)] = true
	}
	wanted := func(oid uint32, n schema.Name) bool { return captured[oid] || s.tables.Match(n) }
	result, previous, last := make(chan survey, 1), s.at.surveyed, s.last
	s.underWay, s.inquiries = result, map[uint32]inquiry{}
	s.background.Go(func() {
		var v survey
		began := time.Now()
		v.err = v.take(ctx, s.db, wanted, previous, last)
		v.took = time.Since(began)
		result <- v
	})
}

// take runs in the background. previous and last are of the survey before.
func (v *survey) take(ctx context.Context, d *database, wanted func(uint32, schema.Name) bool, previous surveyed, last *catalog) (err error) {
	if err = d.pool.QueryRow(ctx, `SELECT pg_current_wal_insert_lsn()::text`).Scan(&v.began); err != nil {
		return err
	}
	v.entriesMade, err = d.countEntries(ctx)
	if err != nil {
		return err
	}
	v.catalog, err = d.readPresent(ctx, nil, wanted, last)
	if err != nil {
		return err
	}
	v.withOldRows = map[uint32]bool{}
	for oid, now := range v.tables {
		was, known := previous.Tables[oid]
		if !known || now.problem != nil || !(span{was: was, now: now}).mayBeRewritten() {
			continue
		}
		v.withOldRows[oid], err = d.hasOldRows(ctx, now, previous.Horizon)
		if err != nil {
			return err
		}
	}
	clock := d.now
	if v.differsFrom(last) { // a restore shows by a commit that is missing, so one must follow this DDL
		clock = d.heartbeat
	}
	v.at, err = clock(ctx)
	if err != nil {
		return err
	}
	v.slot, err = d.readSlot(ctx)
	return err
}

func (s *stream) health(v *survey) *event.Health {
	h := &event.Health{Mined: s.mined, Facts: map[string]string{"LSN": s.wire.from.Next.String(), "SLOT": s.db.slot}}
	if !s.wire.open {
		h.Mined = time.Now()
	}
	if v.slot != nil {
		h.Facts["SLOT_KEEPS_BYTES"] = strconv.FormatInt(v.slot.behind, 10)
		if v.slot.room >= 0 && v.slot.room < v.slot.behind {
			h.Warnings = append(h.Warnings, fmt.Sprintf("the slot %s is lost after %d MiB more of log; raise max_slot_wal_keep_size", s.db.slot, v.slot.room>>20))
		}
	}
	var strangers []string
	for _, t := range v.tables {
		if t.Member == 0 && s.table(t.oid) == nil {
			strangers = append(strangers, t.def.Name.String())
		}
	}
	slices.Sort(strangers)
	if strangers != nil {
		h.Warnings = append(h.Warnings, "not in the publication "+s.db.publication+", and so not replicated: "+report.List(strangers))
	}
	return h
}
