package postgres

import "testing"

// StageAll sends even the smallest batch through the staging table, until the test ends.
func StageAll(t *testing.T) {
	usual := maxInline
	t.Cleanup(func() { maxInline = usual })
	maxInline = 0
}

var NewModel = newModel
