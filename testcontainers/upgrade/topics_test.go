package upgrade

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/ops/tail"
	"github.com/redoline/redoline/schema"
)

// The ways in which the topics can be wrong.
var (
	errLost     = errors.New("a change is lost")
	errSurplus  = errors.New("a record is repeated, or was never committed")
	errDisorder = errors.New("a row's changes are out of order")
	errResynced = errors.New("a table is re-synced needlessly")
)

// An expectation is what the topics may hold besides each of the shop's changes, once.
type expectation struct {
	// upgradedAt is the last sequence number that the release had published when it was told to stop.
	upgradedAt int64
	// resynced are the tables without a key whose snapshot may begin after that. It brings
	// the changes that are made meanwhile, so only the targets tell whether those are right.
	resynced []string
	// rewound are the tables whose commits after the SCN rewoundTo must be published once more.
	rewound   []string
	rewoundTo int64
}

// A record is a row or a DDL event, as redoline tail prints it.
type record struct {
	Op            string
	Sequence      int64
	Name          schema.Name
	Before, After struct{ ID, Note string }
	CommitSCN     int64 `json:"commit_scn"`
	Snapshot      bool
	Again         bool

	ddl *event.DDL
}

func (r record) table() string { return strings.ToUpper(r.Name.Table) }

func (r record) change() change {
	if r.Op == "d" {
		return change{r.table(), r.Op, r.Before.ID, ""}
	}
	return change{r.table(), r.Op, r.After.ID, r.After.Note}
}

// readTopics returns the records of some tables, or with no name of all, in the order of their sequence numbers.
func (p *pipeline) readTopics(tables ...string) ([]record, error) {
	var out bytes.Buffer
	err := tail.Write(p.t.Context(), status.Pipeline{Brokers: p.brokers, Prefix: p.prefix}, &out, tail.Options{Tables: tables})
	var records []record
	for line := range bytes.Lines(out.Bytes()) {
		var r record
		if bytes.HasPrefix(line, []byte(`{"op":"ddl"`)) {
			must(p.t, json.Unmarshal(line, &r.ddl))
			r.Sequence = r.ddl.Sequence
			r.Name = r.ddl.Name
		} else {
			must(p.t, json.Unmarshal(line, &r))
		}
		records = append(records, r)
	}
	return records, err
}

// checkTopics returns nil if they hold each of the shop's changes once, and nothing that is not expected.
func (p *pipeline) checkTopics() error {
	records, err := p.readTopics()
	if err != nil {
		return err
	}
	var published, again, toRewind []change
	for _, r := range records {
		switch {
		case r.ddl != nil, r.Snapshot, slices.Contains(p.expected.resynced, r.table()):
		case r.Again:
			again = append(again, r.change())
		default:
			published = append(published, r.change())
			if again == nil && r.CommitSCN > p.expected.rewoundTo && slices.Contains(p.expected.rewound, r.table()) {
				toRewind = append(toRewind, r.change())
			}
		}
	}
	if p.expected.rewound != nil && toRewind == nil {
		return errors.New("the test has rewound past no change")
	}
	rewindErr := compareChanges(again, toRewind)
	if rewindErr != nil {
		rewindErr = fmt.Errorf("among the changes that are published again, %w", rewindErr)
	}
	wasResynced := func(c change) bool { return slices.Contains(p.expected.resynced, c.table) }
	committed := slices.DeleteFunc(slices.Clone(p.shop.committed), wasResynced)
	return errors.Join(checkSequence(records), p.checkSnapshots(records), compareChanges(published, committed), rewindErr)
}

// checkSequence returns nil if no sequence number is given twice, and no statement is published twice.
func checkSequence(records []record) error {
	statements := map[[2]string]bool{}
	for i, r := range records {
		if i > 0 && r.Sequence <= records[i-1].Sequence {
			return fmt.Errorf("%w: sequence number %d", errSurplus, r.Sequence)
		}
		if r.ddl == nil || r.ddl.Statement == "" {
			continue
		}
		statement := [2]string{r.table(), r.ddl.Statement}
		if statements[statement] {
			return fmt.Errorf("%w: %s", errSurplus, r.ddl.Statement)
		}
		statements[statement] = true
	}
	return nil
}

// checkSnapshots returns nil if no table is stopped or re-synced since the upgrade, and no snapshot has read a row twice.
func (p *pipeline) checkSnapshots(records []record) error {
	copied := map[[2]string]bool{}
	for _, r := range records {
		row := [2]string{r.table(), r.After.ID}
		switch {
		case slices.Contains(p.expected.resynced, r.table()):
		case r.ddl != nil && r.ddl.Stopped != "":
			return fmt.Errorf("%s has been stopped: %s", r.table(), r.ddl.Stopped)
		case r.ddl != nil && r.ddl.BeginsSnapshot() && r.Sequence > p.expected.upgradedAt:
			return fmt.Errorf("%w: %s, as %s", errResynced, r.table(), r.ddl.Snapshot.Reason)
		case r.Op == "r" && copied[row]:
			return fmt.Errorf("%w: a snapshot has read the row %s twice", errResynced, row)
		case r.Op == "r":
			copied[row] = true
		}
	}
	return nil
}

// compareChanges returns nil if both lists have the same changes, in the same order for each row.
func compareChanges(got, want []change) error {
	places := map[change]int{}
	for i, c := range want {
		places[c] = i
	}
	latest := map[[2]string]int{} // the place of each row's latest change
	for _, c := range got {
		place, wanted := places[c]
		row := [2]string{c.table, c.id}
		switch {
		case !wanted:
			return fmt.Errorf("%w: %v", errSurplus, c)
		case place < latest[row]:
			return fmt.Errorf("%w: %v", errDisorder, c)
		}
		latest[row] = place
		delete(places, c)
	}
	for _, c := range want {
		if _, missing := places[c]; missing {
			return fmt.Errorf("%w: %v, the first of %d", errLost, c, len(places))
		}
	}
	return nil
}
