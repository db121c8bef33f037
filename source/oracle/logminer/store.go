package logminer

import (
	"iter"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/spill"
)

// A store holds the records of open transactions: in memory up to a budget,
// and past that in a file that can be lost. Buffers may share one.
type store struct{ *spill.Store }

// newStore keeps its file in dir, which it makes if it needs it. A budget of 0 is the default.
func newStore(dir string, budget int64) *store { return &store{spill.New(dir, budget)} }

// spilled returns how many bytes are on disk.
func (s *store) spilled() int64 { return s.OnDisk() }

// close removes the file.
func (s *store) close() { s.Close() }

// A run is the records of a transaction between two DDLs, as offsets in its log.
type run struct {
	from, to int64
	ddl      *record // that ends it, if any
}

func (tx *transaction) runs() []run {
	last := run{to: tx.log.Size()}
	if n := len(tx.ended); n > 0 {
		last.from = tx.ended[n-1].to
	}
	return append(tx.ended[:len(tx.ended):len(tx.ended)], last)
}

// appendRecord encodes what decoding needs of a record that is not a DDL.
func appendRecord(entry []byte, r *record) []byte {
	entry = spill.AppendNumbers(entry, int64(r.scn), int64(r.op), flags(r.undo), int64(r.status), r.object)
	return spill.AppendTexts(entry, r.name.Owner, r.name.Table, r.rowID, r.sql, r.torn)
}

// records yields a run's records, undone ones too. Each lasts until the next is drawn.
func (tx *transaction) records(span run) iter.Seq2[*record, error] {
	return func(yield func(*record, error) bool) {
		var r record
		for entries := tx.log.Entries(span.from, span.to); entries.Offset() < span.to; {
			entry, err := entries.Next()
			if err != nil {
				yield(nil, err)
				return
			}
			f := spill.Fields(entry)
			r = record{
				scn: source.SCN(f.Number()), op: operation(f.Number()), undo: f.Number() != 0, status: int(f.Number()), object: f.Number(),
				name: schema.Name{Owner: f.Text(), Table: f.Text()}, rowID: f.Text(), sql: f.Text(), torn: f.Text(),
				xid: tx.xid, container: tx.slot.container,
			}
			if !yield(&r, nil) {
				return
			}
		}
	}
}
