package tail

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A printer writes rows and DDL events as lines of JSON.
type printer struct {
	out    *json.Encoder
	prefix event.Prefix
	codecs map[int64]*event.Codec // by version
}

func newPrinter(w io.Writer, prefix event.Prefix) *printer {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	return &printer{out: out, prefix: prefix, codecs: map[int64]*event.Codec{}}
}

// print writes an entry, given the DDL event of its version or nil. Tombstones say nothing new, and are left out.
func (p *printer) print(e entry, ddl *event.DDL) error {
	if e.record == nil {
		return p.out.Encode(ddlLine{"ddl", ddl})
	}
	codec, err := p.codec(ddl)
	if err != nil {
		return errorAt(e.record, err)
	}
	row, err := codec.Decode(e.record)
	if err != nil {
		return errorAt(e.record, err)
	}
	if row.Op == event.Tombstone {
		return nil
	}
	table := codec.Table()
	line := rowLine{
		Op: string(rune(row.Op)), Sequence: e.Sequence, Name: table.Name, TableID: table.ID, Version: table.Version,
		Before: image{table, row.Before}, After: image{table, row.After},
		Transaction: row.Source.Transaction, SCN: row.Source.SCN, CommitSCN: row.Source.CommitSCN,
		Snapshot: row.Source.Snapshot, Again: row.Again,
		Partition: e.record.Partition, Offset: e.record.Offset,
	}
	if !row.Source.Time.IsZero() {
		line.Millis = row.Source.Time.UnixMilli()
	}
	return p.out.Encode(line)
}

func (p *printer) codec(e *event.DDL) (_ *event.Codec, err error) {
	if e == nil || e.Encoding == nil {
		return nil, errors.New("the record names a table version that has no rows")
	}
	if p.codecs[e.Version] == nil {
		p.codecs[e.Version], err = event.NewCodec(p.prefix, e.After, e.Encoding)
	}
	return p.codecs[e.Version], err
}

type ddlLine struct {
	Op string `json:"op"`
	*event.DDL
}

type rowLine struct {
	Op          string      `json:"op"`
	Sequence    int64       `json:"sequence"`
	Name        schema.Name `json:"name"`
	Before      image       `json:"before"`
	After       image       `json:"after"`
	TableID     int64       `json:"table_id"`
	Version     int64       `json:"version"`
	Transaction string      `json:"tx_id"`
	SCN         int64       `json:"scn"`
	CommitSCN   int64       `json:"commit_scn"`
	Millis      int64       `json:"ts_ms"`
	Snapshot    bool        `json:"snapshot,omitempty"`
	Again       bool        `json:"again,omitempty"`
	Partition   int32       `json:"partition"`
	Offset      int64       `json:"offset"`
}

// An image is a row as a JSON object, in the table's order. Every value is a
// string, since JSON's readers round numbers. Unknown ones are left out.
type image struct {
	table *schema.Table
	row   schema.Row
}

func (m image) MarshalJSON() ([]byte, error) {
	if m.row == nil {
		return []byte("null"), nil
	}
	b := bytes.NewBufferString("{")
	out := json.NewEncoder(b)
	out.SetEscapeHTML(false)
	for i, v := range m.row {
		if v.State == schema.Unknown {
			continue
		}
		if b.Len() > 1 {
			b.WriteByte(',')
		}
		var value *string
		if v.State == schema.Known {
			value = &v.Text
		}
		if err := errors.Join(out.Encode(m.table.Columns[i].Name), b.WriteByte(':'), out.Encode(value)); err != nil {
			return nil, err
		}
	}
	return append(b.Bytes(), '}'), nil
}
