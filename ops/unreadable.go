package ops

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/redoline/redoline/event"
)

// Unreadable tells of the records of the control topic that were passed over.
// The topic keeps them for ever, so none of them may stop a command.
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

func (u *Unreadable) add(err error) {
	tally := &u.Foreign
	if errors.Is(err, event.ErrNewerFormat) {
		tally = &u.Newer
	}
	tally.Count++
	tally.First = cmp.Or(tally.First, err.Error())
}

func (u Unreadable) notes() (lines []string) {
	if u.Foreign.Count > 0 {
		lines = append(lines, fmt.Sprintf("Foreign records on the control topic, which are passed over: %d. The first: %s.", u.Foreign.Count, u.Foreign.First))
	}
	if u.Newer.Count > 0 {
		lines = append(lines, fmt.Sprintf("Records of a newer format on the control topic, so that pauses or orders may be missing here: %d. The first: %s.",
			u.Newer.Count, u.Newer.First))
	}
	return lines
}
