package logminer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/interpret"
)

// A Recording is a range of redo to save for a Replay: the transactions that
// committed after one SCN and up to another, each whole and in commit order.
type Recording struct {
	// From may be Earliest. Zero means the beginning of the log before the
	// current one, and for To the present. Record sets both to the SCNs that it used.
	From, To source.SCN
	// Rules say which DDL on other objects than the captured tables is saved.
	Rules filter.Rules

	// History and Checkpoint are a prefix's, if there is one, and tell how the
	// tables were at From. What they lack comes from the database's catalog.
	History    []*event.DDL
	Checkpoint *event.Checkpoint
	// Tables, if set, are the definitions at From, in place of both. Record sets them to those that it used.
	Tables []*schema.Table

	// Transactions and Rows count what Record saved.
	Transactions, Rows int64
}

// Record writes a recording as CSV. It rides out outages as Read does, and fails if any redo of the range is missing.
func (l *Live) Record(ctx context.Context, r *Recording, csv io.Writer) error {
	// A source's own code follows the DDL, so that each row is traced to its table as it would be there.
	config := source.Config{Prefix: "recording", Tables: l.Tables, Log: slog.New(slog.DiscardHandler)}
	_, err := source.Rehearse(ctx, config, nil, &recorder{live: l, Recording: r, out: newExportWriter(csv)})
	return err
}

// A recorder is the state of one Record. As a source.Reader it publishes definitions and DDL alone.
type recorder struct {
	*Recording
	live    *Live
	src     *liveSource
	out     *exportWriter
	publish func(source.Transaction) error
}

// Dialect implements source.Reader.
func (*recorder) Dialect() source.Dialect { return interpret.Dialect() }

func (r *recorder) Read(ctx context.Context, _ json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	var err error
	r.publish = publish
	r.src, err = r.live.open(ctx, tables)
	if err != nil {
		return err
	}
	defer r.src.close()
	r.src.windows.onCommit = func() error { return nil } // mine takes the commits
	// The catalog comes first, so that the redo has every statement that it reflects.
	var present []*schema.Table
	err = r.src.catalog.Do("reading the catalog", func(s *oracle.Session) (err error) {
		present, err = r.src.db.Definitions(s, r.src.decoder.captured)
		return err
	})
	if err != nil {
		return err
	}
	if err := r.settleRange(); err != nil {
		return err
	}
	if err := r.defineTables(present); err != nil {
		return err
	}
	if err := r.mine(); err != nil {
		return err
	}
	if orphans := r.src.decoder.orphans; len(orphans) > 0 {
		r.src.log.Warn("rows of segments that have been dropped since are left out, as nothing tells whose they were", "objects", orphans)
	}
	return r.out.close()
}

// settleRange fills in the range, and sets the cursors to where its oldest transaction began.
func (r *recorder) settleRange() (err error) {
	at, err := r.src.mining.status(identity{})
	if err != nil {
		return err
	}
	r.To = cmp.Or(r.To, at.scn)
	if r.To > at.scn {
		return fmt.Errorf("cannot record up to SCN %d, as the database is at SCN %d; change --to", r.To, at.scn)
	}
	r.src.merge.now, _, err = r.src.mining.awaitWritten(0)
	if err != nil {
		return err
	}
	if r.From == 0 {
		r.From, err = r.src.seeker().beforeLastLogs(r.To)
		if err != nil {
			return err
		}
	}
	if r.From >= r.To {
		return fmt.Errorf("there is nothing after SCN %d and up to SCN %d; change --from", r.From, r.To)
	}
	if r.src.mining.archiveOnly {
		if err := r.src.mining.awaitArchived(r.src.merge.now); err != nil {
			return err
		}
		r.src.merge.now, err = r.src.mining.status(identity{})
		if err != nil {
			return err
		}
	}
	from, threads, err := r.src.seeker().reach(max(r.From, 0), 0, nil)
	if err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	r.From = from
	if from >= r.To {
		return fmt.Errorf("the logs reach back only to SCN %d; restore older ones, or change --to", from)
	}
	r.src.merge.load(livePosition{identity: r.src.merge.now.identity, Threads: threads})
	for _, t := range r.src.merge.threads {
		t.threadStatus = *r.src.merge.now.thread(t.number)
	}
	return nil
}

// mine merges the threads' commits as release does, but stops at the end of the range.
func (r *recorder) mine() error {
	for {
		next, err := r.nextInTurn()
		if next == nil {
			return err
		}
		c := next.held[0]
		wanted := r.From < c.scn && c.scn <= r.To
		doubt, err := r.src.merge.takeHeld(next, wanted, r.src.tails)
		if err := cmp.Or(err, doubt); err != nil {
			return err
		}
		if c.tx == nil {
			continue
		}
		if wanted {
			if err := r.save(c, next.number); err != nil {
				return fmt.Errorf("transaction %s, committed at SCN %d: %w", c.tx.xid, c.scn, err)
			}
		}
		c.tx.discard()
	}
}

// nextInTurn returns the thread with the lowest commit, or nil at the end of the range.
func (r *recorder) nextInTurn() (next *thread, err error) {
	for _, t := range r.src.merge.threads {
		if err := r.fill(t); err != nil {
			return nil, err
		}
		if len(t.held) > 0 && (next == nil || t.held[0].scn < next.held[0].scn) {
			next = t
		}
	}
	return next, nil
}

// fill reads a thread until it holds a commit, or has passed the range.
func (r *recorder) fill(t *thread) error {
	for len(t.held) == 0 && t.passed < r.To {
		var caughtUp bool
		err := r.src.mining.Do("mining", func(s *oracle.Session) (err error) {
			caughtUp, err = r.src.windows.read(s, t)
			return err
		})
		if err != nil {
			return err
		}
		if caughtUp && t.passed < r.To {
			return fmt.Errorf("the redo of thread %d can be read only up to SCN %d; change --to", t.number, t.passed)
		}
	}
	return nil
}
