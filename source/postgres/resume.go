package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/redoline/redoline/internal/retry"
)

// The server streams from any place that it is asked for, even if its log before that place
// is no longer the one that was read. So each session first proves that it is.
//
// A promoted standby has a new timeline, whose history says where it branched off. A restored
// copy may keep its timeline, but then its slot is as old as the copy. The commits from the slot
// up to the position are therefore sent again, and must end with the one that the position cites.

// inspect returns the server and the slot, which may be nil, unless they cannot be read.
func (rs replicationSlot) inspect(ctx context.Context, conn *pgconn.PgConn) (system pglogrepl.IdentifySystemResult, s *slot, err error) {
	system, err = pglogrepl.IdentifySystem(ctx, conn)
	if err != nil {
		return system, nil, err
	}
	s, err = rs.read(ctx)
	if err == nil && s != nil && !s.fits {
		err = retry.Permanent(rs.errUnfit())
	}
	return system, s, err
}

// locate returns where a session goes on from a place, or with toLatest the end of the log. After an error it returns the same place.
func (rs replicationSlot) locate(ctx context.Context, conn *pgconn.PgConn, at logPlace, toLatest bool) (logPlace, error) {
	problem, err := rs.db.unfit(ctx)
	if _, missing := errors.AsType[errNoPublication](problem); missing { // it may come back
		return at, problem
	}
	if err != nil || problem != nil {
		return at, errors.Join(err, retry.Permanent(problem))
	}
	system, s, err := rs.inspect(ctx, conn)
	if err != nil {
		return at, err
	}
	if system.SystemID != at.System || system.DBName != at.Database {
		return at, errGap(at, "this is another database than the one that was read so far")
	}
	next, err := followTimeline(ctx, conn, at, system.Timeline)
	if err != nil {
		return at, err
	}
	if why := rs.gap(s, system.XLogPos, next); why != "" {
		return at, errGap(at, why)
	}
	if err := rs.evict(ctx); err != nil {
		return at, err
	}
	switch {
	case toLatest:
		var now lsn
		now, err = rs.db.now(ctx)
		next.jump(now)
	case next.Publication != rs.db.publication: // another one sends other commits
		next.jump(next.Next)
	default:
		err = rs.replay(ctx, max(s.confirmed, next.Floor), next)
	}
	if err != nil {
		return at, err
	}
	next.Publication = rs.db.publication
	return next, nil
}

func errGap(at logPlace, why string) error {
	return retry.Permanent(fmt.Errorf("the changes from %s on cannot be read: %s; %s", at.Next, why, toResync))
}

// gap says why a slot cannot go on from a place, in a log that has an end, or nothing.
func (rs replicationSlot) gap(s *slot, end lsn, at logPlace) string {
	switch {
	case s == nil:
		return "the slot " + rs.name + " is gone, as after a failover or a restore"
	case s.lost:
		return "the slot " + rs.name + " has fallen behind by more than max_slot_wal_keep_size"
	case s.confirmed > at.Next:
		return fmt.Sprintf("the slot %s is at %s, so it has been made anew or another reader has used it", rs.name, s.confirmed)
	case s.confirmed > at.Last.LSN && at.Slot.excludes(s): // it cannot send that commit again
		return fmt.Sprintf("the slot %s has gone back to %s, so it has been made anew or restored", rs.name, s.confirmed)
	case end < at.Next, end <= at.Last.LSN:
		return fmt.Sprintf("the log ends at %s, as after a restore", end)
	}
	return ""
}

// followTimeline returns the same place on the server's timeline.
func followTimeline(ctx context.Context, conn *pgconn.PgConn, at logPlace, timeline int32) (logPlace, error) {
	next := at
	next.Timeline = timeline
	if at.Timeline == 0 || at.Timeline == timeline {
		return next, nil
	}
	next.Slot = slotMark{} // a standby's copy of the slot lags
	var branch lsn
	if timeline > at.Timeline {
		history, err := pglogrepl.TimelineHistory(ctx, conn, timeline)
		if err != nil {
			return at, fmt.Errorf("read the history of timeline %d: %w", timeline, err)
		}
		branch = endOf(at.Timeline, string(history.Content))
	}
	switch {
	case branch == 0:
		return at, errGap(at, fmt.Sprintf("the database is on timeline %d, which does not descend from timeline %d, as after a restore",
			timeline, at.Timeline))
	case branch >= at.Next:
	case at.Last.LSN != 0 && at.Last.LSN < branch: // what is lost held no commit for us
		next.Next = branch
	default:
		return at, errGap(at, fmt.Sprintf("the database left timeline %d at %s, "+
			"so a failover or a restore has lost changes that were published", at.Timeline, branch))
	}
	return next, nil
}

// endOf returns where a history file has a timeline end, or 0.
func endOf(timeline int32, history string) lsn {
	for line := range strings.Lines(history) {
		var parent int32
		var high, low uint32
		if _, err := fmt.Sscanf(line, "%d %X/%X", &parent, &high, &low); err == nil && parent == timeline {
			return lsn(high)<<32 | lsn(low)
		}
	}
	return 0
}

// replay has the commits between two places sent again, in a session that confirms nothing, and fails unless they end as they did.
func (rs replicationSlot) replay(ctx context.Context, from lsn, at logPlace) error {
	missing := from <= at.Last.LSN
	if !missing && from >= at.Next {
		return nil
	}
	conn, err := rs.db.replicate(ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	if err := rs.startReplication(ctx, conn, from); err != nil {
		return err
	}
	errRestored := errGap(at, "the log before that place is not the one that was read, as after a restore from a copy")
	for reached := lsn(0); reached < at.Next || missing; {
		c, sent, err := nextCommit(ctx, conn)
		switch {
		case err != nil:
			return err
		case c == at.Last && c.LSN != 0:
			missing = false
		case missing && sent > at.Last.LSN, c.LSN > at.Last.LSN && c.LSN < at.Next:
			return errRestored
		}
		reached = sent
	}
	hangUp(conn)
	return rs.evict(ctx) // the server may not have noticed yet
}

// nextCommit returns the next that a session is sent, or none at a keepalive, and how far the server has come.
func nextCommit(ctx context.Context, conn *pgconn.PgConn) (commit, lsn, error) {
	for {
		f, err := receiveFrame(ctx, conn)
		switch {
		case err != nil:
			return commit{}, 0, err
		case f.wantsReply:
			return commit{}, f.reached, pglogrepl.SendStandbyStatusUpdate(ctx, conn, pglogrepl.StandbyStatusUpdate{})
		case f.kind() == keepalive:
			return commit{}, f.reached, nil
		case f.kind() == pglogrepl.MessageTypeBegin:
			var begin pglogrepl.BeginMessage
			err := begin.Decode(f.message[1:])
			return commitOf(begin), begin.FinalLSN, err
		}
	}
}
