package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"

	"github.com/jackc/pglogrepl"

	"github.com/redoline/redoline/source"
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

	at position
	surveyor
	follower
}

// Read implements source.Reader.
func (r *Reader) Read(ctx context.Context, from json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	at, err := parsePosition(from)
	if err != nil {
		return err
	}
	s := &stream{
		Reader: r, wire: &wire{db: r.db, log: r.log, from: at}, captured: tables, send: publish,
		follower: newFollower(),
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
