package logminer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"math"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/steps"
	"github.com/redoline/redoline/source/oracle/interpret"
)

// Replay is a source.Reader of a CSV export of V$LOGMNR_CONTENTS. It ends with
// the file, and can resume in the same file or a longer one.
type Replay struct {
	Path string
	// SchemaPath, if set, is a SQL script that defines the tables as they were before the first row.
	SchemaPath string
	Tables     filter.Tables
	// Open transactions spill to SpillDir once they take MemoryBytes. Zero means the default.
	SpillDir    string
	MemoryBytes int64
	Log         *slog.Logger
}

// A replayPosition counts records, and sums them up so that another file is noticed.
type replayPosition struct {
	Reader  string `json:"reader"`
	Records int64  `json:"records"`
	Sum     uint32 `json:"sum"`
}

const replayReader = "replay"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A replay is one pass over the file.
type replay struct {
	*Replay
	decoder *decoder
	publish func(source.Transaction) error
	buffer  buffer

	resume, at replayPosition
	scratch    []byte
	// defined is set once any table may have a definition.
	defined   bool
	container int64
}

// Dialect implements source.Reader.
func (*Replay) Dialect() source.Dialect { return interpret.Dialect() }

// Read implements source.Reader.
func (r *Replay) Read(ctx context.Context, position json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	p := &replay{
		Replay: r, decoder: newDecoder(tables, r.Tables, r.Log),
		publish: steps.ByTable(publish), at: replayPosition{Reader: replayReader},
	}
	p.decoder.db.Name, p.decoder.dictionary = replayReader, p
	p.buffer.store = newStore(r.SpillDir, r.MemoryBytes)
	defer p.buffer.store.close()
	switch {
	case position != nil:
		if err := json.Unmarshal(position, &p.resume); err != nil || p.resume.Reader != replayReader {
			return p.otherInput()
		}
		p.previewSchema()
		p.defined = true
	case r.SchemaPath != "":
		found, err := r.readSchema()
		if err != nil {
			return err
		}
		p.defined = true
		if err := publish(discovery(found, 0, p.at)); err != nil {
			return err
		}
	}

	err := readExport(r.Path, p.decoder.log, func(rec *record, line int) error {
		return cmp.Or(ctx.Err(), p.add(rec, line))
	})
	if err == nil && p.at.Records < p.resume.Records {
		return p.otherInput()
	}
	if open := p.buffer.oldest(math.MaxInt); err == nil && len(open) > 0 {
		p.decoder.log.Warn("the file ends before some transactions do, so their changes are not applied",
			"transactions", len(open), "oldest", open[0].ID)
	}
	return err
}

func (p *replay) otherInput() error {
	return fmt.Errorf("%s does not begin with the rows that this prefix has already published; "+
		"to replay another file, use a new REDOLINE_PREFIX or REDOLINE_DATA_DIR, and an empty target", p.Path)
}

func (p *replay) add(r *record, line int) error {
	if !r.relevant() {
		return nil
	}
	p.scratch = append(append(append(p.scratch[:0], byte(r.op)), r.xid...), r.sql...)
	p.at.Records, p.at.Sum = p.at.Records+1, crc32.Update(p.at.Sum, castagnoli, p.scratch)
	if p.at.Records == p.resume.Records && p.at.Sum != p.resume.Sum {
		return p.otherInput()
	}
	if r.name.Table != "" && !r.nameless() && p.Tables.Match(r.name) {
		p.container = cmp.Or(p.container, r.container)
		if r.container != p.container {
			return fmt.Errorf("%s, line %d: the rows come from containers %d and %d, whose tables would be mixed up; "+
				"export one, with WHERE SRC_CON_ID = n", p.Path, line, p.container, r.container)
		}
	}

	tx, err := p.take(r)
	if err != nil {
		return fmt.Errorf("%s, line %d: %w", p.Path, line, err)
	}
	if tx == nil {
		return nil
	}
	defer tx.discard()
	if p.at.Records <= p.resume.Records {
		return nil
	}
	// Nothing is published until then, so that a forgotten script can still be given.
	p.defined = p.defined || len(tx.ended) > 0
	if p.defined {
		whole := p.decoder.transaction(tx, r, p.at)
		if len(tx.unattributed) > 0 {
			whole.Changes = p.decoder.unattributedProblems(tx)
		}
		return p.publish(whole)
	}
	for row, err := range tx.records(run{to: tx.log.Size()}) {
		if err != nil {
			return err
		}
		if !row.nameless() && !row.isTemporary() && p.Tables.Match(row.name) {
			return fmt.Errorf("%s, line %d: %s is changed, but %w", p.Path, line, row.name, errUndefined)
		}
	}
	return nil
}

// take returns the transaction that a record commits, if any. A change without an XID is one by itself.
func (p *replay) take(r *record) (*transaction, error) {
	switch {
	case r.op == opMissingSCN:
		return nil, fmt.Errorf("LogMiner reports that redo is missing at SCN %d, and a file cannot show that it is not; "+
			"export again with every log of the range added, of all threads", r.scn)
	case !r.lacksXID():
		return p.buffer.add(r)
	case !r.isChange():
		return nil, nil
	}
	tx := p.buffer.standIn()
	tx.suspect(r)
	return tx, nil
}

var errUndefined = errors.New("no CREATE TABLE defines it; name a SQL script that does in REDOLINE_REPLAY_SCHEMA")

// table goes by name, since a file comes with no catalog to ask.
func (p *replay) table(r *record) (t *schema.Table, problem error, traced bool, err error) {
	switch t := p.decoder.tables.Named(r.name); {
	case t != nil:
		return t, nil, true, nil
	case r.nameless():
		return nil, nil, false, nil
	case p.Tables.Match(r.name) && !r.isTemporary():
		return &schema.Table{Name: r.name}, errUndefined, true, nil
	}
	return nil, nil, true, nil
}

func (*replay) slot(*schema.Table, string) (int, error) { return 0, nil }

func (*replay) refine(*schema.Table) (bool, error) { return false, nil }

func (*replay) describe(*record) (*source.Found, error) { return nil, nil }

// discovery is the transaction that introduces tables that exist already.
func discovery(found []source.Found, scn source.SCN, position any) source.Transaction {
	return source.Transaction{SCN: scn, Position: position, Changes: func(yield func(source.Change, error) bool) {
		for i := range found {
			if !yield(source.Change{Found: &found[i]}, nil) {
				return
			}
		}
	}}
}
