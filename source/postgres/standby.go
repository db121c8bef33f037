package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/source/internal/drift"
)

// Where synchronous_standby_names matches our stream and no real standby answers, a commit waits until Kafka
// has it, and no query sees it before then. The reader must then publish it without having seen it. The
// catalog from before the commit does for that, except for a table that the commit has altered.

// standbyPatience is how long a real standby gets to answer.
const standbyPatience = 500 * time.Millisecond

var errUnseen = errors.New("a commit that has been streamed still waits for a synchronous standby")

// namesUs reports whether a value of synchronous_standby_names matches our stream.
func namesUs(standbys string) bool {
	return strings.Contains(standbys, "*") || strings.Contains(strings.ToLower(standbys), applicationName)
}

type unseenKey struct{}

// allowUnseen returns a context whose queries do without the commits that wait for us.
func allowUnseen(ctx context.Context) context.Context {
	return context.WithValue(ctx, unseenKey{}, true)
}

func allowsUnseen(ctx context.Context) bool { return ctx.Value(unseenKey{}) != nil }

// doubtUnseenDDL re-syncs the table of a relation message, if the commit in hand may have altered it and cannot be seen.
func (fl *follower) doubtUnseenDDL(ctx context.Context, message []byte) error {
	if pglogrepl.MessageType(message[0]) != pglogrepl.MessageTypeRelation {
		return nil
	}
	var r pglogrepl.RelationMessage
	if err := r.Decode(message[1:]); err != nil {
		return err
	}
	t := fl.captured.table(r.RelationID)
	if t == nil || fl.captured.Stopped(t) {
		return nil
	}
	var altered bool
	err := retry.Do(ctx, fl.log, reading, func() (err error) {
		altered, err = fl.db.alteredUnseen(ctx, r.RelationID, fl.xid)
		return err
	})
	if err != nil || !altered {
		return err
	}
	return fl.captured.alter(drift.Doubted(t, "it was altered by a commit that waited for Redoline as its synchronous standby"))
}

// alteredUnseen goes by the lock of DDL, which a commit holds for as long as it waits.
func (d *database) alteredUnseen(ctx context.Context, table, xid uint32) (altered bool, err error) {
	if !slices.Contains(d.soFar(), xid) {
		return false, nil
	}
	err = d.present(ctx, func(_ pgx.Tx, s snapshot) error {
		if s.sees(xid) {
			return nil
		}
		lockers, err := d.lockers(ctx, table, "AccessExclusiveLock")
		altered = slices.Contains(lockers, xid)
		return err
	})
	return altered, err
}
