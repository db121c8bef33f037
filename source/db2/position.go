package db2

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

const positionFormat = 1

// A position is what a checkpoint keeps.
type position struct {
	Format int `json:"db2"`
	// After is the place up to which all commits are published.
	After sequence `json:"after"`
	// Next, if it is later, is a commit of which a part may be published.
	Next sequence `json:"next,omitempty"`
	// Whole is the place up to which no row is known to have been pruned before it was read.
	Whole sequence `json:"whole"`
	// Mark, if it is later than After, is where a rewind ends.
	Mark      sequence `json:"mark,omitempty"`
	ColdStart sequence `json:"cold_start"`
	// Tables are the captured ones, by which one that has lost its registration is missed. It is replaced, never modified.
	Tables []schema.Name `json:"tables"`
	// Altered and Counts are replaced too, and never modified. Counts is as of Whole.
	Altered alterTimes `json:"altered,omitempty"`
	Counts  rowCounts  `json:"counts,omitempty"`
}

func parsePosition(text json.RawMessage) (p position, err error) {
	if json.Unmarshal(text, &p) != nil || p.Format != positionFormat {
		err = errors.New("the checkpoint is that of another kind of source, or of a later Redoline; " +
			"use another REDOLINE_PREFIX, or upgrade")
	}
	return p, err
}

// placeOf returns the place after which the transactions that committed after an SCN
// are read, or for 0 the earliest from which every change-data table is whole.
func (d *database) placeOf(ctx context.Context, registered map[schema.Name]*registration, scn source.SCN) (sequence, error) {
	var captured []*registration
	earliest, last := scn, schema.Name{}
	for _, name := range sorted(registered) {
		r := registered[name]
		if r.idle() != nil {
			continue
		}
		floor, err := d.floor(ctx, r, earliest)
		if err != nil {
			return "", err
		}
		captured = append(captured, r)
		if floor > earliest {
			earliest, last = floor, name
		}
	}
	if scn != 0 && earliest > scn {
		return "", retry.Permanent(fmt.Errorf("the changes to %s are only whole from SCN %d on; "+
			"choose that or a later one, or take a snapshot", last, earliest))
	}
	var commit sequence
	for _, r := range captured {
		var own sequence
		query := "SELECT IBMSNAP_COMMITSEQ FROM " + qualified(r.cd.name) +
			" WHERE SUBSTR(IBMSNAP_COMMITSEQ, 9, 8) <= ? ORDER BY IBMSNAP_COMMITSEQ DESC"
		if _, err := d.first(ctx, query, []any{[]byte(commit.at(earliest)[8:])}, &own); err != nil {
			return "", err
		}
		commit = max(commit, own)
	}
	return commit.at(earliest), nil
}

// Rewind implements source.Rewinder.
func (r *Reader) Rewind(ctx context.Context, from json.RawMessage, to source.SCN) (json.RawMessage, error) {
	p, err := parsePosition(from)
	if err != nil {
		return nil, err
	}
	registered, err := r.db.registrations(ctx, r.config.Tables)
	if err != nil {
		return nil, err
	}
	for name := range registered {
		if !slices.Contains(p.Tables, name) {
			delete(registered, name)
		}
	}
	place, err := r.db.placeOf(ctx, registered, to)
	if err != nil {
		return nil, err
	}
	if place.scn() >= p.After.scn() {
		return nil, errors.New("the change-data tables hold nothing earlier that is whole; take a snapshot")
	}
	if p.Whole != p.After { // the rewind ends at After, up to which they have not been kept
		p.Counts = nil
	}
	p.After, p.Whole, p.Mark = place, place, p.After
	return json.Marshal(p)
}
