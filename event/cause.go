package event

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A Cause is the code of why a table is stopped, or gets a snapshot. Programs
// decide by it, as the text beside it is for people and may be reworded.
type Cause string

// The causes. One that has no code of its own is CauseOther.
const (
	CauseOther        Cause = "other"
	CauseOperator     Cause = "operator"      // an operator ordered the snapshot
	CauseSink         Cause = "sink"          // a sink asked for it
	CauseExistingRows Cause = "existing-rows" // the table has rows from before its capture
	CauseUnlisted     Cause = "unlisted"      // the settings no longer list the table
	CauseUnsettled    Cause = "unsettled"     // it changed while the catalog was read
	CauseAppeared     Cause = "appeared"      // it came into the catalog without a statement
	CauseMayBeDropped Cause = "may-be-dropped"
	CauseUnlogged     Cause = "unlogged"   // rows came or went without being logged
	CauseIncomplete   Cause = "incomplete" // changes may be missing from what was read
	CauseReplaced     Cause = "replaced"   // another object has taken its name
	CauseMismatch     Cause = "mismatch"   // its changes do not match its definition
	CauseHiddenColumn Cause = "hidden-column"
	CauseUndecided    Cause = "undecided" // the rules have yet to say whether its data may be published
	CauseTopicLost    Cause = "topic-lost"
	CauseSetUp        Cause = "set-up" // the publication or a grant keeps its changes from the source
)

// headerCauses holds the codes as JSON, since ddl.avsc lacks them.
const headerCauses = "redoline.causes"

type causes struct {
	Stopped  Cause `json:"stopped,omitempty"`
	Snapshot Cause `json:"snapshot,omitempty"`
}

// causeHeaders returns the header of an event that has a stop or a snapshot.
func (d *DDL) causeHeaders() ([]kgo.RecordHeader, error) {
	if d.Stopped == "" && d.Snapshot == nil {
		return nil, nil
	}
	codes := causes{Stopped: d.StopCause}
	if d.Snapshot != nil {
		codes.Snapshot = d.Snapshot.Cause
	}
	value, err := json.Marshal(codes)
	return []kgo.RecordHeader{{Key: headerCauses, Value: value}}, err
}

func (d *DDL) readCauses(headers []kgo.RecordHeader) error {
	var codes causes
	at := slices.IndexFunc(headers, func(h kgo.RecordHeader) bool { return h.Key == headerCauses })
	if at < 0 {
		codes = d.causesInFirstRelease()
	} else if err := json.Unmarshal(headers[at].Value, &codes); err != nil {
		return fmt.Errorf("header %s: %w", headerCauses, err)
	}
	d.StopCause = codes.Stopped
	if d.Snapshot != nil {
		d.Snapshot.Cause = codes.Snapshot
	}
	return nil
}

// causesInFirstRelease reads the codes from the texts, which is all that the first release stored.
func (d *DDL) causesInFirstRelease() (codes causes) {
	switch {
	case d.Stopped == "":
	case strings.Contains(d.Stopped, "it has rows from before the capture began"):
		codes.Stopped = CauseExistingRows
	case strings.Contains(d.Stopped, "neither REDOLINE_TABLES nor the rules list it any more"):
		codes.Stopped = CauseUnlisted
	default:
		codes.Stopped = CauseOther
	}
	switch {
	case d.Snapshot == nil:
	case d.Snapshot.Reason == "an operator asked for it":
		codes.Snapshot = CauseOperator
	default:
		codes.Snapshot = CauseOther
	}
	return codes
}
