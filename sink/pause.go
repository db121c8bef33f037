package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// A pauseKind is the first part of a pause's ID. The rest is its place.
type pauseKind string

const (
	pauseOperator pauseKind = "operator"
	pausePolicy   pauseKind = "policy"
	pauseRefused  pauseKind = "refused"  // the target would not run a DDL
	pauseConflict pauseKind = "conflict" // see type conflict
	pauseDrift    pauseKind = "drift"
	pauseRules    pauseKind = "rules" // they were edited, and now give the table another shape
	pauseRow      pauseKind = "row"
	pauseMisfit   pauseKind = "misfit" // a value does not fit a type that was kept
	pauseLost     pauseKind = "lost"   // Kafka no longer has the rows
	pauseLarge    pauseKind = "large"  // a transaction does not fit in memory
	pauseTaken    pauseKind = "taken"  // another sink owns the target's table
)

// waysOn are the actions that end each kind of pause. The first is the usual one.
var waysOn = map[pauseKind][]event.Action{
	pauseOperator: {event.ActionRetry},
	pausePolicy:   {event.ActionFollow, event.ActionIgnore, event.ActionDone, event.ActionRetry},
	pauseRefused:  {event.ActionFollow, event.ActionIgnore, event.ActionDone, event.ActionRetry},
	pauseConflict: {event.ActionFollow, event.ActionIgnore, event.ActionRetry},
	pauseDrift:    {event.ActionFollow, event.ActionDone, event.ActionRetry},
	pauseRules:    {event.ActionFollow, event.ActionIgnore, event.ActionDone, event.ActionRetry},
	pauseRow:      {event.ActionRetry, event.ActionSkipRow},
	pauseMisfit:   {event.ActionFollow, event.ActionDone, event.ActionSkipRow},
	pauseLost:     {event.ActionRetry},
	pauseLarge:    {event.ActionRetry},
	pauseTaken:    {event.ActionRetry, event.ActionFollow, event.ActionIgnore},
}

func (k *task) pause(ctx context.Context, t *table, s state, kind pauseKind, place string, p event.Pause) error {
	p.ID, p.Since, p.Actions = string(kind)+":"+place, time.Now().UTC(), waysOn[kind]
	copied := kafka.IsCopy(k.stream) && t.last() != nil && t.last().After != nil
	if (t.backfills() || copied) && kind != pauseOperator {
		p.Actions = append(slices.Clip(p.Actions), event.ActionSnapshot)
	}
	if copied && (kind == pauseLost || kind == pauseConflict || kind == pauseRefused) {
		p.Reason += "; these topics are a copy, so for a snapshot resume with --snapshot, and then run redoline snapshot on the original topics"
	}
	s.Pause = &p
	if err := k.store(ctx, t, Change{}, s); err != nil {
		return err
	}
	k.Log.Warn("the table is paused; see redoline status, and redoline resume", "table", t.name(), "reason", p.Reason)
	return nil
}

// pauseAt pauses a table before its next DDL event.
func (k *task) pauseAt(ctx context.Context, t *table, s state, kind pauseKind, reason string, plan []string) error {
	e := t.pending[0]
	return k.pause(ctx, t, s, kind, strconv.FormatInt(e.Version, 10),
		event.Pause{Reason: fmt.Sprintf("at SCN %d, %s", e.SCN, reason), Statement: e.Statement, Plan: plan})
}

// tell writes a record about a table to the control topic.
func (k *task) tell(ctx context.Context, t *table, c event.Control) error {
	c.Time = time.Now().UTC()
	c.By, c.Sink = "sink "+k.Name, k.Name
	c.TableID, c.Table = t.id, t.name()
	record, err := c.Record(k.Prefix)
	if err == nil {
		err = k.own.ProduceSync(ctx, record).FirstErr()
	}
	if err != nil {
		return fmt.Errorf("report to %s: %w", k.Prefix.Control(), err)
	}
	return nil
}

// A request is an operator's, at its offset on the control topic.
type request struct {
	event.Request
	by     string
	offset int64
}

func (k *task) takeControl(r *kgo.Record) {
	k.controlAt = r.Offset + 1
	c, err := event.ReadControl(r)
	if err != nil {
		k.Log.Warn("passing over a record on the control topic", "error", err)
	}
	if err != nil || c.Sink != k.Name {
		return
	}
	if c.Claim != nil {
		k.takeClaim(*c.Claim, r.Offset)
	}
	if c.Verification != nil {
		k.takeVerification(c.Verification)
	}
	if c.Request == nil && c.Report == nil {
		return
	}
	switch t := k.table(c.TableID); {
	case c.Request != nil:
		t.requests = append(t.requests, request{*c.Request, c.By, r.Offset})
		k.asked = true
	case c.Report != nil && k.rows == nil: // later ones are ours, or those of tasks that know better
		t.reported = *c.Report
	case k.pausesAll():
		k.asked = true // which has the states read again
	}
}

// answerRequests deals with each table's requests, in order and once.
func (k *task) answerRequests(ctx context.Context) error {
	if !k.asked {
		return nil
	}
	if err := k.reload(ctx); err != nil { // the pause may be another task's
		return err
	}
	for _, t := range k.tables {
		for ; len(t.requests) > 0; t.requests = t.requests[1:] {
			if r := t.requests[0]; r.offset >= t.Answered {
				if k.version < t.Version || t.pausedAtDDL() && len(t.pending) == 0 {
					return nil // another task has read further on the DDL topic
				}
				if err := k.answer(ctx, t, r); err != nil {
					return err
				}
			}
		}
	}
	k.asked = false
	return nil
}

func (t *table) pauseKind() (kind pauseKind, place string) {
	if t.Pause == nil {
		return "", ""
	}
	name, place, _ := strings.Cut(t.Pause.ID, ":")
	return pauseKind(name), place
}

func (t *table) pausedAtDDL() bool {
	kind, _ := t.pauseKind()
	return kind == pausePolicy || kind == pauseRefused || kind == pauseConflict
}

func (k *task) answer(ctx context.Context, t *table, r request) error {
	s := t.state
	s.Answered = r.offset + 1
	k.Log.Info("an operator's request", "table", t.name(), "action", r.Action, "by", r.by)
	switch {
	case r.Action == event.ActionPause && s.Pause == nil:
		return k.pause(ctx, t, s, pauseOperator, "", event.Pause{Reason: "paused by " + r.by})
	case s.Pause == nil || s.Pause.ID != r.Pause:
		return k.store(ctx, t, Change{}, s)
	}
	kind, place := t.pauseKind()
	s.Pause = nil
	if kind == pauseTaken {
		if err := k.answerTaken(ctx, t, place, r.Action); err != nil {
			return err
		}
	}

	switch {
	case r.Action == event.ActionSnapshot:
		k.await(t, &s)
		if kafka.IsCopy(k.stream) {
			k.Log.Warn("a copy cannot ask for a snapshot; the table waits until redoline snapshot is run on the original topics", "table", t.name())
		}
		s.Overwrite = s.Target == nil
		if t.pausedAtDDL() {
			return k.alter(ctx, t, s, decision{asked: event.ActionFollow, after: kind})
		} else if kind == pauseRules && !s.Unmapped {
			return k.followRules(ctx, t, s, event.ActionFollow)
		} else if kind == pauseMisfit {
			return k.catchUp(ctx, t, s, kind, event.ActionFollow)
		}
	case r.Action == event.ActionSkipRow:
		s.Skip = place
	case (kind == pauseConflict || kind == pauseRules || kind == pauseTaken) && r.Action == event.ActionIgnore:
		s.Detached = true
	case t.pausedAtDDL():
		return k.alter(ctx, t, s, decision{asked: r.Action, after: kind})
	case kind == pauseRules:
		return k.followRules(ctx, t, s, r.Action)
	case kind == pauseDrift, kind == pauseMisfit:
		return k.catchUp(ctx, t, s, kind, r.Action)
	}
	return k.store(ctx, t, Change{}, s)
}

// catchUp ends a pause by bringing the target's table into line: with its
// stored definition, and after a misfit with the source's types too.
func (k *task) catchUp(ctx context.Context, t *table, s state, kind pauseKind, action event.Action) error {
	next := s
	next.Target = s.Target.Clone()
	for i, column := range next.Target.Columns {
		if j := t.current.After.Index(column.ID); j >= 0 && kind == pauseMisfit {
			next.Target.Columns[i].Type = t.current.After.Columns[j].Type
		}
	}
	c := Change{Before: s.Target, After: next.Target, Truncate: s.Awaiting != 0}
	var err error
	if action != event.ActionFollow {
		c, err = Change{}, k.checkDone(ctx, c)
	}
	if err == nil {
		err = k.store(ctx, t, c, next)
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		_, place := t.pauseKind()
		again := *t.Pause
		first, _, _ := strings.Cut(again.Reason, "; then ")
		again.Reason = fmt.Sprintf("%s; then --%s failed: %s", first, action, refusal.Reason)
		return k.pause(ctx, t, s, kind, place, again)
	}
	return err
}
