package xstream

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/spill"
	"github.com/redoline/redoline/source/internal/steps"
	"github.com/redoline/redoline/source/internal/untangle"
	"github.com/redoline/redoline/source/oracle/interpret"
	"github.com/redoline/redoline/source/oracle/oradb"
)

// A stream is the state of one Read.
type stream struct {
	*Reader
	queue
	publish  func(source.Transaction) error
	tables   source.Catalog
	captured filter.Tables
	store    *spill.Store

	db      oradb.Database
	catalog *oradb.Conn
	// container is the global name of the pluggable database, by which records name it.
	container string
	foreign   map[string]bool // the other containers that have been met
	censuses  map[string]census
	layouts   map[int64]layout

	position position
	through  source.SCN
	mined    time.Time

	// found are the tables that were there at the start, at SCN foundAt. A reader that
	// resumes introduces them when it gets there, by when it has met any that are just new.
	found   []source.Found
	foundAt source.SCN
	// leftOut holds the problems of the tables that the server's rules have left out since, until those are stopped.
	leftOut map[schema.Name]error
	// covering are rules that leave out no table. A DDL or a discovery sets that to nil.
	covering *serverRules
}

// detachGrace is how long Read waits for a call to the library, which cannot be cancelled.
const detachGrace = 10 * time.Second

// Dialect implements source.Reader.
func (*Reader) Dialect() source.Dialect { return interpret.Dialect() }

// Read implements source.Reader.
func (r *Reader) Read(ctx context.Context, from json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	db, catalog, err := oradb.Open(r.conn(ctx, ""), r.pdb)
	if catalog != nil {
		defer catalog.Close()
	}
	if err != nil {
		return err
	}
	s := &stream{
		Reader: r, publish: steps.ByTable(publish), tables: tables, captured: r.config.Tables.In(db.PDB), db: db, catalog: catalog,
		store:   spill.New(r.config.SpillDir, r.config.MemoryBytes),
		foreign: map[string]bool{}, censuses: map[string]census{}, layouts: map[int64]layout{}, leftOut: map[schema.Name]error{},
	}
	defer s.store.Close()
	a := r.admin(ctx, db)
	if err := s.start(a, from); err != nil {
		a.Close()
		return err
	}

	s.pump = r.newPump(ctx, a, s.position)
	detached := make(chan struct{})
	go func() {
		defer close(detached)
		s.pump.run()
	}()
	if from == nil {
		err = s.introduce()
	}
	for err == nil {
		err = s.step()
	}
	cancel()
	select {
	case <-detached:
	case <-time.After(detachGrace):
		r.config.Log.Warn("the client library does not return from a call; its session is left behind")
	}
	return err
}

// start reads the catalog, and sets the position.
func (s *stream) start(a *admin, from json.RawMessage) (err error) {
	if from != nil {
		s.position, err = parsePosition(from)
		if err != nil {
			return err
		}
	}
	s.status, err = a.status()
	if err != nil {
		return err
	}
	if from != nil {
		if err := s.status.continues(s.position.identity, s.position.SCN); err != nil {
			return err
		}
	}
	err = s.catalog.Do("reading the catalog", func(session *oracle.Session) (err error) {
		if s.db.PDB != "" {
			row, err := session.One(`SELECT GLOBAL_NAME FROM GLOBAL_NAME`)
			if err != nil {
				return err
			}
			s.container = row[0]
		}
		return nil
	})
	if err == nil {
		s.found, s.foundAt, err = s.db.DiscoverAll(s.catalog, s.captured)
	}
	if err != nil {
		return err
	}
	s.status.rules.check(s.found)
	if from != nil {
		s.tables.Preview(s.found)
		return nil
	}

	if !source.HasCaptured(s.found) {
		s.config.Log.Warn("no table matches REDOLINE_TABLES yet; one that is created later will be captured")
	}
	since := cmp.Or(s.config.Start, s.foundAt)
	if since == Earliest {
		since = s.status.ready()
	}
	s.status.now = s.foundAt
	if err := a.reach(s.status, since); err != nil {
		return fmt.Errorf("REDOLINE_START: %w", err)
	}
	s.position = position{readerName, s.status.identity, s.status.version, placeAfter(since), nil}
	if since < s.foundAt {
		for i := range s.found {
			s.found[i].At, s.found[i].Filled, s.found[i].Empty = s.foundAt, true, false
		}
	}
	return nil
}

// introduce publishes the tables that were found at the start, once.
func (s *stream) introduce() error {
	found := s.found
	s.found = nil
	if found == nil {
		return nil
	}
	return s.pass(source.Transaction{SCN: s.position.SCN, Changes: func(yield func(source.Change, error) bool) {
		s.covering = nil
		for i := range found {
			if !yield(source.Change{Found: &found[i]}, nil) {
				return
			}
		}
	}})
}

// step publishes the next transaction, position or news.
func (s *stream) step() error {
	if err := s.stopLeftOut(); err != nil {
		return err
	}
	if len(s.ahead) == 0 {
		if err := s.fill(nil); err != nil {
			return err
		}
	}
	if len(s.ahead) == 0 { // the task has work of its own to do meanwhile
		return s.pass(source.Transaction{Through: s.through, Again: s.position.Mark != nil})
	}
	first := s.ahead[0]
	if first.commit > s.foundAt {
		if err := s.introduce(); err != nil {
			return err
		}
	}
	p := &s.position
	if p.Mark != nil && (first.commit > p.Mark.SCN || first.command != cmdEndOfBatch && !p.Mark.covers(first)) {
		p.Mark = nil
	}
	p.SCN = max(p.SCN, first.through())
	if first.command == cmdEndOfBatch {
		s.drop()
		p.Last = first.position
		return s.pass(source.Transaction{SCN: first.through(), Through: first.through(), Again: p.Mark != nil})
	}
	if err := s.transaction(first); err != nil {
		return fmt.Errorf("transaction %s, committed at SCN %d: %w", first.transaction, first.commit, err)
	}
	return nil
}

// transaction publishes the transaction at the head of the queue. All that
// must be known of it beforehand is taken from its beginning, as our targets
// change their own tables first.
func (s *stream) transaction(first *lcr) error {
	head, err := s.head()
	if err != nil {
		return err
	}
	p, last := &s.position, head[len(head)-1]
	tx := source.Transaction{
		ID: first.transaction, SCN: first.commit, Through: first.commit - 1, // others may commit at the same SCN
		Again: p.Mark != nil,
	}
	if at := last.at; !at.IsZero() {
		tx.Time = time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), 0, s.status.zone)
		s.mined = tx.Time
	}
	for _, l := range head {
		tx.User, tx.Replicated = cmp.Or(tx.User, l.user), tx.Replicated || oranames.IsOurs(l.name)
	}
	p.Passed = tx.ID
	if last.command == cmdCommit {
		p.Last, p.Passed = last.position, ""
	}

	s.commit = nil
	tx.Changes = untangle.Changes(s.store, s.changes)
	if first.flags&inFlight != 0 {
		tx.Changes = s.doubtingAll(tx.ID, tx.Changes)
	}
	if err := s.pass(tx); err != nil {
		return err
	}
	for s.commit == nil { // not all of its changes were wanted
		if _, err := s.take(); err != nil {
			return err
		}
	}
	p.Last, p.Passed = s.commit.position, ""
	return nil
}

// pass completes a transaction with the position, and publishes it.
func (s *stream) pass(tx source.Transaction) error {
	if s.status.continues(s.position.identity, s.position.SCN) == nil {
		s.position.identity = s.status.identity
	}
	s.through = max(s.through, tx.Through)
	pump, last := s.pump, s.position.Last
	tx.Connector, tx.Database, tx.Container = "oracle", s.db.Name, s.db.PDB
	tx.Position, tx.Stored = s.position, func() { pump.store(last) }
	if s.news {
		tx.Health, s.news = s.health(), false
		s.noteLeftOut()
	}
	return s.publish(tx)
}

func (s *stream) health() *event.Health {
	h := s.status.health()
	h.Mined = s.mined
	if s.trouble != nil {
		h.Warnings = append(h.Warnings, "not attached: "+s.trouble.Error())
	}
	return &h
}
