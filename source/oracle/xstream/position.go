package xstream

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/redoline/redoline/source"
)

// An lcrID is the server's position of a record. Those of one version sort as
// bytes, by commit first. It never changes.
type lcrID []byte

func (id lcrID) after(other lcrID) bool { return bytes.Compare(id, other) > 0 }

func (id lcrID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id), nil }

func (id *lcrID) UnmarshalText(text []byte) (err error) {
	*id, err = hex.AppendDecode(nil, text)
	return err
}

// An identity is one incarnation of one database.
type identity struct {
	DBID      int64      `json:"dbid"`
	Resetlogs source.SCN `json:"resetlogs"`
	PDB       string     `json:"pdb,omitempty"`
}

func (i identity) String() string {
	text := fmt.Sprintf("DBID %d, RESETLOGS at SCN %d", i.DBID, i.Resetlogs)
	if i.PDB != "" {
		text += ", PDB " + i.PDB
	}
	return text
}

// A place divides the transactions that have been passed from those to come.
type place struct {
	// Since is the SCN of the start. Commits up to it count as passed.
	Since source.SCN `json:"since"`
	// Last is a position between two transactions, or nil.
	Last lcrID `json:"last,omitempty"`
	// Passed is the transaction that follows Last, if that was passed before its commit's position was known.
	Passed string `json:"passed,omitempty"`
	// SCN is the highest at which a commit may have been passed.
	SCN source.SCN `json:"scn"`
}

func placeAfter(scn source.SCN) place { return place{Since: scn, SCN: scn} }

// covers reports whether a record's transaction has been passed.
func (p place) covers(l *lcr) bool {
	return l.commit <= p.Since || !l.position.after(p.Last) || p.Passed != "" && l.transaction == p.Passed
}

// A position is what the checkpoint stores.
type position struct {
	Reader string `json:"reader"`
	identity
	// Version is that of the lcrIDs.
	Version int `json:"lcrid_version"`
	place
	// Mark is where a rewound reader was, until it gets there again.
	Mark *place `json:"mark,omitempty"`
}

const readerName = "xstream"

func parsePosition(text json.RawMessage) (p position, err error) {
	if err := json.Unmarshal(text, &p); err != nil || p.Reader != readerName {
		return p, errors.New("this prefix's checkpoint was written by another kind of source; use a new REDOLINE_PREFIX")
	}
	return p, nil
}
