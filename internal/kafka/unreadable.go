package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"

	"github.com/redoline/redoline/event"
)

// Unreadable tells of the records of the control topic that were passed over.
// The topic keeps them for ever, so none of them may stop a task or a command.
type Unreadable struct {
	// Foreign records are another producer's. Newer ones have the format of a later release.
	Foreign Tally `json:"foreign,omitzero"`
	Newer   Tally `json:"newer,omitzero"`
}

// A Tally counts records, and gives the place and the error of the first.
type Tally struct {
	Count int64  `json:"count"`
	First string `json:"first"`
}

// Add counts a record by the error that decoding it gave.
func (u *Unreadable) Add(err error) {
	tally := &u.Foreign
	if errors.Is(err, event.ErrNewerFormat) {
		tally = &u.Newer
	}
	tally.Count++
	tally.First = cmp.Or(tally.First, err.Error())
}

// Warn writes the Notes to a log, or without one to the default.
func (u Unreadable) Warn(log *slog.Logger) {
	for _, note := range u.Notes() {
		cmp.Or(log, slog.Default()).Warn(note)
	}
}

// Notes returns a sentence or two for each kind that there is.
func (u Unreadable) Notes() (lines []string) {
	if u.Foreign.Count > 0 {
		lines = append(lines, fmt.Sprintf("Foreign records on the control topic, which are passed over: %d. The first: %s.",
			u.Foreign.Count, u.Foreign.First))
	}
	if u.Newer.Count > 0 {
		lines = append(lines, fmt.Sprintf("Records of a newer format on the control topic, "+
			"which may be pauses or orders that this release misses: %d. The first: %s.",
			u.Newer.Count, u.Newer.First))
	}
	return lines
}

// WarnUnreadable returns a function that logs each record that is passed over, for a task that follows the topic.
func WarnUnreadable(log *slog.Logger) func(error) {
	return func(err error) { log.Warn("passing over a record on the control topic", "error", err) }
}
