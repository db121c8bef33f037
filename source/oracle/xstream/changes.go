package xstream

import (
	"fmt"
	"iter"
	"strings"

	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/untangle"
)

// changes draws the transaction in hand from the queue. It holds one row back,
// since the records that follow it may supply its LOBs.
func (s *stream) changes(yield func(untangle.Change, error) bool) {
	var held *draft
	release := func() bool {
		d := held
		held = nil
		return d == nil || yield(d.finish(), nil)
	}
	for s.commit == nil {
		l, err := s.take()
		switch {
		case err != nil:
			yield(untangle.Change{}, err)
			return
		case l.command == cmdCommit, l.flags&sequence != 0, s.isForeign(l):
		case l.command == cmdDDL:
			s.covering = nil
			if !release() {
				return
			}
			if c, err := s.ddl(l); (err != nil || c.DDL != nil) && (!yield(untangle.Change{Change: c}, err) || err != nil) {
				return
			}
		default:
			t := s.tables.Named(l.name)
			if t == nil || s.tables.Stopped(t) || oranames.IsOurs(l.name) {
				continue
			}
			next := s.layout(t).decode(l)
			if held == nil || !held.absorb(next) {
				if !release() {
					return
				}
				held = next
			}
		}
	}
	release()
}

// isForeign reports whether a record is from another container than the one that is captured.
func (s *stream) isForeign(l *lcr) bool {
	if s.container == "" || strings.EqualFold(l.database, s.container) {
		return false
	}
	if !s.foreign[l.database] {
		s.foreign[l.database] = true
		s.config.Log.Warn("passing over the changes of another container", "container", l.database, "captured", s.container)
	}
	return true
}

// doubtingAll has every table re-synced before the changes of a transaction whose
// first rows the server may have left out, as nothing tells which tables those were of.
func (s *stream) doubtingAll(id string, changes iter.Seq2[source.Change, error]) iter.Seq2[source.Change, error] {
	problem := source.Unclear(fmt.Errorf("transaction %s began before the outbound server's start, so some of its rows may be missing", id))
	return func(yield func(source.Change, error) bool) {
		for t := range s.tables.Tables() {
			if !yield(source.Change{Table: t, Problem: problem}, nil) {
				return
			}
		}
		changes(yield)
	}
}
