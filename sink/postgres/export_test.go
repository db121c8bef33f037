package postgres

import "testing"

// TakeAllForLarge has even the smallest batch planned anew, and copied if it can be, until the test ends.
func TakeAllForLarge(t *testing.T) {
	few, toCopy := maxFew, minCopy
	t.Cleanup(func() { maxFew, minCopy = few, toCopy })
	maxFew, minCopy = 0, 1
}

// LimitStatements has a batch of more bytes applied by several statements, until the test ends.
func LimitStatements(t *testing.T, bytes int) {
	usual := maxStagedBytes
	t.Cleanup(func() { maxStagedBytes = usual })
	maxStagedBytes = bytes
}

// LimitPrepared has a session keep so many statements, until the test ends.
func LimitPrepared(t *testing.T, statements int) {
	usual := maxPrepared
	t.Cleanup(func() { maxPrepared = usual })
	maxPrepared = statements
}

var NewModel = newModel
