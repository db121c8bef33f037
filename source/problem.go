package source

import (
	"errors"
	"fmt"

	"github.com/redoline/redoline/event"
)

// Unclear returns the Problem of a change that the log does not describe well
// enough to find its row. The table is re-synced.
func Unclear(cause error) error { return curable{error: cause} }

// Undescribed returns the Problem of a table whose definition is in doubt. The table is described anew and re-synced.
func Undescribed(cause error) error { return curable{error: cause, describe: true} }

// Coded returns a cause that events and the status tell by a code of its own.
func Coded(cause event.Cause, text string) error { return coded{cause, text} }

// Problems that both the task and an Interpreter know.
var (
	// ErrHasRows stops a table whose rows are not all in the log.
	ErrHasRows error = coded{event.CauseExistingRows, "it has rows from before the capture began"}
	// ErrRemoved re-syncs a table that has lost rows, and gained none.
	ErrRemoved error = curable{error: coded{event.CauseUnlogged, "the statement removes rows without logging them"}}
	// ErrOlder re-syncs a table with a change that is older than its first definition.
	ErrOlder error = curable{error: errors.New("it had another definition at that time than when its capture began")}
	// ErrMayBeDropped stops a table until the log or the catalog shows that it is gone.
	ErrMayBeDropped error = curable{coded{event.CauseMayBeDropped, "it may have been dropped with a tablespace or a cluster"}, true}
)

// A SpecialTable is the Problem of a table that is never captured. It is the table's kind, such as "temporary".
type SpecialTable string

func (kind SpecialTable) Error() string {
	return fmt.Sprintf("%s tables are not replicated; take this one out of REDOLINE_TABLES and the rules", string(kind))
}

// ErrIncomplete is wrapped by the Problem of a table whose changes the reader may not all have seen.
var ErrIncomplete error = coded{event.CauseIncomplete, "some of its changes may be missing"}

// Incomplete returns such a Problem. The table is described anew and re-synced.
func Incomplete(cause error) error {
	return curable{error: fmt.Errorf("%w: %w", ErrIncomplete, cause), describe: true}
}

// A coded is a problem whose cause has a code of its own.
type coded struct {
	cause event.Cause
	text  string
}

func (c coded) Error() string { return c.text }

func causeOf(problem error) event.Cause {
	if c, ok := errors.AsType[coded](problem); ok {
		return c.cause
	}
	return event.CauseOther
}

// snapshotFor returns a snapshot that has a problem as its reason.
func snapshotFor(problem error, empties bool) *event.Snapshot {
	return &event.Snapshot{Reason: problem.Error(), Cause: causeOf(problem), Empties: empties}
}
