package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pglogrepl"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
)

// A follower is what a stream knows of the tables whose changes it meets.
type follower struct {
	relations map[uint32]*relation
	// xid is the transaction that is being read.
	xid uint32
}

func newFollower() follower {
	return follower{relations: map[uint32]*relation{}}
}

// take deals with a message of a transaction.
func (s *stream) take(ctx context.Context, message []byte) error {
	switch kind := pglogrepl.MessageType(message[0]); kind {
	case pglogrepl.MessageTypeInsert, pglogrepl.MessageTypeUpdate, pglogrepl.MessageTypeDelete:
		return s.row(ctx, kind, string(message[1:]))
	case pglogrepl.MessageTypeRelation:
		r := &relation{}
		if err := r.Decode(message[1:]); err != nil {
			return err
		}
		r.sent = r.Columns
		s.relations[r.RelationID] = r
		return s.convertNames(ctx, &r.RelationMessage)
	case pglogrepl.MessageTypeTruncate:
		var truncate pglogrepl.TruncateMessage
		if err := truncate.Decode(message[1:]); err != nil {
			return err
		}
		for _, oid := range truncate.RelationIDs {
			if err := s.truncate(ctx, oid); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stream) truncate(ctx context.Context, oid uint32) error {
	r, err := s.bind(ctx, oid)
	if r == nil {
		return err
	}
	s.at.restamp(oid, func(now *stamp) { now.TruncatedBy = s.xid })
	return s.pass(source.Change{Drift: drift.Truncated(r.table)}) // which no survey can contradict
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

// alter passes on DDL, unless that is nil. A survey that is under way may be older, and is given up.
func (s *stream) alter(c *drift.Change) error {
	if c == nil {
		return nil
	}
	s.abandon()
	return s.pass(source.Change{Drift: c})
}
