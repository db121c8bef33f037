package source

import (
	"fmt"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/life"
)

// A Problem is an error that concerns one table. Any error stops the table; those of this file may re-sync it instead.

// Unclear returns the Problem of a change that the log does not describe well
// enough to find its row. The table is re-synced.
func Unclear(cause error) error { return life.NeedsResync(cause) }

// Undescribed returns the Problem of a table whose definition is in doubt. The table is described anew and re-synced.
func Undescribed(cause error) error { return life.NeedsDescription(cause) }

// Incomplete returns the Problem of a table whose changes the reader may not all have seen. It is like Undescribed.
func Incomplete(cause error) error { return Undescribed(fmt.Errorf("%w: %w", ErrIncomplete, cause)) }

// NotSetUp returns the Problem of a table whose changes the database does not
// give. The table is re-synced once the reader tells by drift.SetUp that it does.
func NotSetUp(cause error) error { return fmt.Errorf("%w%w", cause, Coded(event.CauseSetUp, "")) }

// Coded returns a cause that events and the status tell by a code of its own.
func Coded(cause event.Cause, text string) error { return life.Coded(cause, text) }

// Problems that both the task and a reader know.
var (
	// ErrHasRows stops a table whose rows are not all in the log.
	ErrHasRows = life.ErrHasRows
	// ErrRemoved re-syncs a table that has lost rows, and gained none.
	ErrRemoved = life.ErrRemoved
	// ErrOlder re-syncs a table with a change that is older than its first definition.
	ErrOlder = life.ErrOlder
	// ErrReplaced is that of a table whose name another object has taken without a statement in the log.
	ErrReplaced = life.ErrReplaced
	// ErrMismatch is wrapped by the Problem of a change that the table's definition
	// cannot describe, as after DDL that left no statement in the log.
	ErrMismatch = life.ErrMismatch
	// ErrIncomplete is wrapped by what Incomplete returns.
	ErrIncomplete = Coded(event.CauseIncomplete, "some of its changes may be missing")
)

// A SpecialTable is the Problem of a table that is never captured. It is the table's kind, such as "temporary".
type SpecialTable string

func (kind SpecialTable) Error() string {
	return fmt.Sprintf("%s tables are not replicated; take this one out of REDOLINE_TABLES and the rules", string(kind))
}

// CheckTypes returns the Problem of the first column, of those that the rules
// publish, whose values have no form in an event or a target.
func CheckTypes(published *schema.Table) error { return life.CheckTypes(published) }
