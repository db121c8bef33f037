package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/jackc/pglogrepl"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
	"github.com/redoline/redoline/source/internal/spill"
)

// A stream is one Read.
type stream struct {
	*Reader
	wire     *wire
	store    *spill.Store
	captured source.Catalog
	send     func(source.Transaction) error
	// yield takes the changes of the transaction that is being published.
	yield func(source.Change, error) bool

	at        position
	relations map[uint32]*relation
	surveyor
	// reread holds the mark of each table that is to be read anew for some DDL, until the next survey is settled.
	reread map[uint32]string
}

// Read implements source.Reader.
func (r *Reader) Read(ctx context.Context, from json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	at, err := parsePosition(from)
	if err != nil {
		return err
	}
	s := &stream{
		Reader: r, wire: &wire{db: r.db, log: r.log, from: at}, captured: tables, send: publish,
		relations: map[uint32]*relation{}, reread: map[uint32]string{},
	}
	var background sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	defer background.Wait()
	defer cancel()
	defer s.wire.close()
	s.store = spill.New(r.spillDir, r.memoryBytes)
	defer s.store.Close()
	s.background = &background
	s.wire.stored.Store(uint64(at.Next))

	if _, err = s.wire.next(ctx); err == nil { // which connects
		s.at = s.wire.from
	}
	for err == nil {
		var message []byte
		if message, err = s.wire.next(ctx); err != nil {
			break
		}
		if message == nil {
			err = s.look(ctx)
		} else if pglogrepl.MessageType(message[0]) == pglogrepl.MessageTypeBegin {
			err = s.transaction(ctx, message)
		}
	}
	return err
}

// A place is a position that is known once a transaction's changes have been drawn.
type place struct {
	position
	wire *wire
}

func (p *place) stored() { p.wire.stored.Store(uint64(p.Next)) }

var errEnded = errors.New("no more changes are wanted")

// publish passes on a transaction, whose changes work makes.
func (s *stream) publish(tx source.Transaction, work func() error) error {
	after := &place{wire: s.wire}
	tx.Connector, tx.Database, tx.Position, tx.Stored = "postgresql", s.at.Database, &after.position, after.stored
	changes := func(yield func(source.Change, error) bool) {
		s.yield = yield
		if err := work(); err != nil && !errors.Is(err, errEnded) {
			yield(source.Change{}, err)
		}
		s.at.Next = s.wire.from.Next
		after.position = s.at
	}
	tx.Changes = s.untangled(changes)
	return s.send(tx)
}

func (s *stream) pass(c source.Change) error {
	if !s.yield(c, nil) {
		return errEnded
	}
	return nil
}

// alter passes on DDL, unless that is nil. A survey that is under way may be older, and is given up.
func (s *stream) alter(c *drift.Change) error {
	if c == nil {
		return nil
	}
	s.abandon()
	return s.pass(source.Change{Drift: c})
}

func (s *stream) transaction(ctx context.Context, message []byte) error {
	var begin pglogrepl.BeginMessage
	if err := begin.Decode(message[1:]); err != nil {
		return err
	}
	s.wire.from.Next = begin.FinalLSN
	if err := s.look(ctx); err != nil {
		return err
	}
	s.db.pass(begin.Xid)
	s.mined = begin.CommitTime
	tx := source.Transaction{
		ID: strconv.FormatUint(uint64(begin.Xid), 10), SCN: source.SCN(begin.FinalLSN), Time: begin.CommitTime,
		Skip: func(step int64) { s.wire.done = step },
	}
	return s.publish(tx, func() (err error) {
		for s.wire.open && err == nil {
			if message, err = s.wire.next(ctx); message != nil {
				err = s.take(ctx, message)
			}
		}
		return err
	})
}

// take deals with a message of a transaction.
func (s *stream) take(ctx context.Context, message []byte) error {
	switch kind := pglogrepl.MessageType(message[0]); kind {
	case pglogrepl.MessageTypeInsert, pglogrepl.MessageTypeUpdate, pglogrepl.MessageTypeDelete:
		return s.row(ctx, kind, string(message[1:]))
	case pglogrepl.MessageTypeRelation:
		r := &relation{}
		err := r.Decode(message[1:])
		s.relations[r.RelationID] = r
		return err
	case pglogrepl.MessageTypeTruncate:
		var truncate pglogrepl.TruncateMessage
		if err := truncate.Decode(message[1:]); err != nil {
			return err
		}
		for _, oid := range truncate.RelationIDs {
			r, err := s.bind(ctx, oid)
			if err == nil && r != nil { // which no survey can contradict
				err = s.pass(source.Change{Drift: drift.Truncated(r.table)})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// table returns the definition of a captured table, or nil.
func (s *stream) table(oid uint32) *schema.Table {
	if t := s.captured.Object(int64(oid)); t != nil && s.captured.Named(t.Name) == t {
		return t
	}
	return nil
}

// bind returns the relation of a change, once the table's definition agrees with it, or nil if the change is to be passed over.
func (s *stream) bind(ctx context.Context, oid uint32) (*relation, error) {
	r := s.relations[oid]
	if r == nil {
		return nil, fmt.Errorf("the server has sent a change of relation %d without describing that", oid)
	}
	if !r.bound || r.table != s.captured.Object(int64(oid)) {
		if err := s.follow(ctx, r); err != nil {
			return nil, err
		}
		t := s.table(oid)
		r.bound, r.table, r.wanted = true, s.captured.Object(int64(oid)), t != nil && !s.captured.Stopped(t)
	}
	if !r.wanted {
		s.at.Newest = max(s.at.Newest, oid) // so it never counts as a table all of whose rows are to come
		return nil, nil
	}
	return r, nil
}
