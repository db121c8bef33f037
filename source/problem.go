package source

import (
	"errors"
	"fmt"

	"github.com/redoline/redoline/event"
)

// Unclear returns the Problem of a change that the log does not describe well
// enough to find its row. The table is re-synced.
func Unclear(cause error) error { return curable{error: cause} }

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
