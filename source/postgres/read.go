package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"

	"github.com/jackc/pglogrepl"

	"github.com/redoline/redoline/schema"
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

// Dialect implements source.Reader.
func (*Reader) Dialect() source.Dialect {
	return source.Dialect{LogAllColumns: func(table schema.Name) string {
		return "run ALTER TABLE " + qualified(table) + " REPLICA IDENTITY FULL"
	}}
}

// Read implements source.Reader.
func (r *Reader) Read(ctx context.Context, from json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	at, err := parsePosition(from)
	if err != nil {
		return err
	}
	s := &stream{
		Reader: r, wire: &wire{db: r.db, log: r.log, from: at.logPlace}, captured: tables, send: publish,
		at: at, follower: newFollower(),
	}
	var background sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	defer background.Wait()
	defer cancel()
	defer s.wire.close()
	s.store = spill.New(r.spillDir, r.memoryBytes)
	defer s.store.Close()
	s.background = &background

	if from == nil {
		err = s.begin(ctx)
	} else {
		s.wire.feedback.store(at.logPlace)
	}
	for err == nil {
		var message []byte
		message, err = s.next(ctx)
		if err != nil {
			break
		}
		if message == nil {
			err = s.idle(ctx)
		} else if pglogrepl.MessageType(message[0]) == pglogrepl.MessageTypeBegin {
			err = s.transaction(ctx, message)
		}
	}
	return err
}

// next is the wire's, and has the tables re-synced if that has passed over some of the log.
func (s *stream) next(ctx context.Context) ([]byte, error) {
	message, err := s.wire.next(ctx)
	if s.wire.skipped {
		s.log.Warn("the server cannot send the changes that were made while the publication was missing; re-syncing every table", "publication", s.db.publication)
		s.wire.skipped = false
		s.at.Skipped = true
		s.abandon()
	}
	return message, err
}

// idle does what is due at a tick.
func (s *stream) idle(ctx context.Context) error {
	if err := s.look(ctx); err != nil {
		return err
	}
	if s.db.synchronous.Load() && s.wire.from.Next > s.at.Next { // commits that we are not sent wait for us too
		return s.publishPosition()
	}
	return nil
}

var errEnded = errors.New("no more changes are wanted")

// publish passes on a transaction, whose changes work makes. Its position is known once those have been drawn.
func (s *stream) publish(tx source.Transaction, work func() error) error {
	after := new(position)
	tx.Connector, tx.Database = "postgresql", s.wire.from.Database
	tx.Position = after
	tx.Stored = func() { s.wire.feedback.store(after.logPlace) }
	tx.Urgent = s.db.synchronous.Load()
	numbers := &stepNumbers{wire: s.wire}
	tx.Steps = numbers
	tx.Changes = s.untangled(numbers, func(yield func(source.Change, error) bool) {
		s.yield = yield
		if err := work(); err != nil && !errors.Is(err, errEnded) {
			yield(source.Change{}, err)
		}
		s.at.logPlace = s.wire.from
		*after = s.at
	})
	return s.send(tx)
}

func (s *stream) publishPosition() error {
	return s.publish(source.Transaction{SCN: before(s.wire.from.Next)}, func() error { return nil })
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
	s.wire.from.Last = commitOf(begin)
	if err := s.look(ctx); err != nil {
		return err
	}
	if err := s.publishPosition(); err != nil { // which cites the transaction, in case Kafka gets only a part of that
		return err
	}
	s.db.pass(begin.Xid)
	s.xid = begin.Xid
	s.mined = begin.CommitTime
	tx := source.Transaction{
		ID: strconv.FormatUint(uint64(begin.Xid), 10), SCN: source.SCN(begin.FinalLSN), Time: begin.CommitTime,
		Stays: s.stays,
	}
	ctx = allowUnseen(ctx)
	return s.publish(tx, func() (err error) {
		for s.wire.open && err == nil {
			message, err = s.next(ctx)
			if message == nil {
				continue
			}
			if err = s.doubtUnseenDDL(ctx, message); err == nil {
				err = s.take(ctx, message)
			}
		}
		return err
	})
}
