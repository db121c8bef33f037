package phase

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	pauseDrift    pauseKind = "drift"    // the table has been changed in the target
	pauseRules    pauseKind = "rules"    // they were edited, and now give the table another shape
	pauseRow      pauseKind = "row"
	pauseMisfit   pauseKind = "misfit" // a value does not fit a type that was kept
	pauseLost     pauseKind = "lost"   // Kafka no longer has the rows
	pauseLarge    pauseKind = "large"  // a transaction does not fit in memory
	pauseMerge    pauseKind = "merge"  // the target has stored rows that it cannot bring into the table
	pauseTaken    pauseKind = "taken"  // another sink owns the target's table
)

// resumeActions are those that end each kind of pause. The first is the usual one.
var resumeActions = map[pauseKind][]event.Action{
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
	pauseMerge:    {event.ActionRetry},
	pauseTaken:    {event.ActionRetry, event.ActionFollow, event.ActionIgnore},
}

const ignoringDetaches = "; to ignore this is to stop replicating the table"

// beforeEvent reports whether such a pause holds up the table's next event, which a request then tries again.
func (k pauseKind) beforeEvent() bool {
	return k == pausePolicy || k == pauseRefused || k == pauseConflict
}

func splitPauseID(id string) (kind pauseKind, place string) {
	name, place, _ := strings.Cut(id, ":")
	return pauseKind(name), place
}

// pauseKind returns that of the state's pause, and is empty without one.
func (s state) pauseKind() pauseKind {
	if s.Pause == nil {
		return ""
	}
	kind, _ := splitPauseID(s.Pause.ID)
	return kind
}

// pause stores the state s with a pause. p gives its reason, statement and plan.
func (at situation) pause(s state, kind pauseKind, place string, p event.Pause) Decision {
	p.ID = string(kind) + ":" + place
	p.Since = at.now.UTC()
	p.Actions = resumeActions[kind]

	last := at.table.last()
	copied := kafka.IsCopy(at.all.Stream) && last != nil && last.After != nil
	if (at.table.backfills() || copied) && kind != pauseOperator {
		p.Actions = append(slices.Clip(p.Actions), event.ActionSnapshot)
	}
	if copied && (kind == pauseLost || kind == pauseConflict || kind == pauseRefused) {
		p.Reason += "; these topics are a copy, so for a snapshot resume with --snapshot, " +
			"and then run redoline snapshot on the original topics"
	}

	s.Pause = &p
	note := warn("the table is paused; see redoline status, and redoline resume", "table", at.table.Name(), "reason", p.Reason)
	return at.store(Change{}, s).then(func() Decision { return Decision{}.noting(note) })
}

// pause holds the table before the attempt's event.
func (a eventAttempt) pause(kind pauseKind, reason string, plan []string) Decision {
	e := a.at.table.Pending[0]
	p := event.Pause{Reason: fmt.Sprintf("at SCN %d, %s", e.SCN, reason), Statement: e.Statement, Plan: plan}
	return a.at.pause(a.from, kind, strconv.FormatInt(e.Version, 10), p)
}
