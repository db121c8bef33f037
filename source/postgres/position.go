package postgres

import (
	"encoding/json"
	"errors"
)

const positionFormat = 1

// A position is what a checkpoint keeps.
type position struct {
	Format int `json:"postgres"`
	// System and Database say which log it is a place in.
	System   string `json:"system"`
	Database string `json:"database"`
	// Next is where the commits that are yet to be published begin.
	Next lsn `json:"next"`

	surveyed
}

func parsePosition(text json.RawMessage) (p position, err error) {
	if text != nil && (json.Unmarshal(text, &p) != nil || p.Format != positionFormat) {
		err = errors.New("the checkpoint is that of another kind of source, or of a later Redoline; use another REDOLINE_PREFIX, or upgrade")
	}
	return p, err
}
