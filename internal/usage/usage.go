// Package usage marks an error as a mistake in the command line or the
// settings, for which the program exits with 2.
package usage

import (
	"errors"
	"fmt"
)

// A mistake does not unwrap: whatever caused it, the user has something to correct.
type mistake struct{ error }

// Errorf returns a usage error with that message.
func Errorf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// Wrap makes a usage error of any other. It returns nil for nil.
func Wrap(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

// Is reports whether err is a usage error, or wraps one.
func Is(err error) bool {
	_, ok := errors.AsType[mistake](err)
	return ok
}
