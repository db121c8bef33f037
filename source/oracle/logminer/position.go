package logminer

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/source"
)

// A livePosition names a database, and a place in each of its redo threads.
type livePosition struct {
	Reader string `json:"reader"`
	identity
	// Since is the SCN of the first start. Commits up to it are not captured.
	Since source.SCN `json:"since"`
	// Highest is the highest SCN of a commit that was passed on.
	Highest source.SCN `json:"highest,omitempty"`
	// Owners is a digest of the owners whose rows were selected.
	Owners  string           `json:"owners"`
	Threads []threadPosition `json:"threads"`
	Orphans []int64          `json:"orphans,omitempty"`
	Rewind  *rewinding       `json:"rewind,omitempty"`
}

// liveReader names the format too, so that a release that cannot read it refuses it.
const liveReader = "logminer-2"

type threadPosition struct {
	Thread int64 `json:"thread"`
	// Restart is the cursor from which every transaction still to be passed on is read whole, but for the dormant ones.
	Restart address `json:"restart"`
	// Dormant are transactions that have long been open, and had shown no change.
	// They are named so that a restart does not need the logs in which they began.
	Dormant []dormant `json:"dormant,omitempty"`
	// Unchecked is what only narrow passes have read.
	Unchecked tally `json:"unchecked,omitzero"`
	published
}

type dormant struct {
	XID       string     `json:"xid"`
	Container int64      `json:"container,omitempty"`
	SCN       source.SCN `json:"scn"`
	Log       uint32     `json:"log"`
}

// done returns the commits of the thread that have been dealt with.
func (p threadPosition) done() published {
	done := p.published
	done.advance(p.Restart)
	return done
}

// A positionHeader is what positions of every format have.
type positionHeader struct {
	Reader string `json:"reader"`
	identity
}

func parseHeader(text json.RawMessage) (h positionHeader, err error) {
	if err := json.Unmarshal(text, &h); err != nil || h.DBID == 0 || h.Reader != liveReader && h.Reader != liveReaderV1 {
		return h, errors.New("this prefix's checkpoint was written by another kind of source, or by a later release; " +
			"use that, or a new REDOLINE_PREFIX")
	}
	return h, nil
}

// openPosition parses a position, and returns the status of its incarnation.
func openPosition(conn *miningConn, text json.RawMessage) (p livePosition, now status, err error) {
	header, err := parseHeader(text)
	if err != nil {
		return p, now, err
	}
	now, err = conn.status(header.identity)
	if err != nil {
		return p, now, err
	}
	if header.Reader == liveReaderV1 {
		p, err = seeker{conn, now}.migrate(text)
	} else {
		err = json.Unmarshal(text, &p)
	}
	return p, now, err
}

func ownersDigest(owners []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Sorted(slices.Values(owners))))
	return fmt.Sprintf("%x", sum[:8])
}
