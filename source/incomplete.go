package source

import (
	"errors"
	"fmt"
	"iter"

	"github.com/redoline/redoline/schema"
)

// ErrIncomplete is wrapped by the Problem of a table whose changes the reader may not all have seen.
var ErrIncomplete = errors.New("some of its changes may be missing")

// Incomplete returns such a Problem. The table is described anew and re-synced.
func Incomplete(cause error) error {
	return curable{error: fmt.Errorf("%w: %w", ErrIncomplete, cause), describe: true}
}

func (c *catalog) Tables() iter.Seq[*schema.Table] {
	return func(yield func(*schema.Table) bool) {
		for _, t := range c.inOrder() {
			if !yield(t.definition()) {
				return
			}
		}
	}
}

func (c readersCatalog) Tables() iter.Seq[*schema.Table] { return c.f.tables.Tables() }
