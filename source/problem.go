package source

import (
	"errors"
	"fmt"
)

// Unclear returns the Problem of a change that the log does not describe well
// enough to find its row. The table is re-synced.
func Unclear(cause error) error { return curable{error: cause} }

// ErrIncomplete is wrapped by the Problem of a table whose changes the reader may not all have seen.
var ErrIncomplete = errors.New("some of its changes may be missing")

// Incomplete returns such a Problem. The table is described anew and re-synced.
func Incomplete(cause error) error {
	return curable{error: fmt.Errorf("%w: %w", ErrIncomplete, cause), describe: true}
}
