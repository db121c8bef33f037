package file

import (
	"encoding/binary"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// The values of _op that package schema lacks.
const (
	opRead = "r"
	// opBefore precedes an update of a table without a key, and tells which row is meant.
	opBefore = "b"
)

// A run is a Write's changes to one table, encoded.
type run struct {
	table    *schema.Table
	revision int64
	// batch is the place of the first that it has changes of.
	batch int

	format format
	fields []field
	// data holds rows, each after its length, and ends gives where each change ends.
	data []byte
	ends []int

	row     schema.Row
	scratch []byte
}

// runsOf encodes batches. It keeps each table's in their order.
func runsOf(f format, batches []sink.Batch) (runs []*run, err error) {
	latest := map[int64]*run{}
	for i, b := range batches {
		r := latest[b.Table.ID]
		if r == nil || r.table != b.Table || r.revision != b.Revision {
			r = &run{table: b.Table, revision: b.Revision, batch: i, format: f, fields: f.fields(b.Table.Columns)}
			runs = append(runs, r)
			latest[b.Table.ID] = r
		}
		for j, c := range b.Changes {
			if err := r.add(c, &b.Origins[j]); err != nil {
				return nil, inBatch(i, err)
			}
		}
	}
	return runs, nil
}

func (r *run) add(c schema.RowChange, from *sink.Origin) error {
	err := r.checkAfter(c)
	op, image := string(rune(c.Op)), c.After
	switch {
	case err != nil:
	case c.Op == schema.Delete:
		image = c.Before
	case from.Read:
		op = opRead
	case c.Op == schema.Update && len(r.table.Key) == 0:
		err = r.addRow(opBefore, c.Before, from)
	}
	if err == nil {
		err = r.addRow(op, image, from)
	}
	r.ends = append(r.ends, len(r.data))
	return err
}

// checkAfter refuses a row that no reader could put in the table that the notes describe.
func (r *run) checkAfter(c schema.RowChange) error {
	for i, v := range c.After {
		switch column := &r.table.Columns[i]; {
		case v.State == schema.Known:
		case slices.Contains(r.table.Key, column.ID):
			return refusal("it has no value of the key column %s", column.Name)
		case v.State == schema.Null && column.NotNull:
			return refusal("it has NULL in %s, which is NOT NULL", column.Name)
		case v.State == schema.Unknown && c.Op == schema.Insert && len(r.table.Key) == 0:
			return refusal("the source has not logged its value of %s", column.Name)
		}
	}
	return nil
}

func (r *run) addRow(op string, image schema.Row, from *sink.Origin) (err error) {
	var unknown []byte
	for i, v := range image {
		name := r.fields[len(ownFields)+i].name
		if v.State == schema.Unknown {
			unknown = appendJSONString(append(unknown, "[,"[min(len(unknown), 1)]), name)
		} else if !utf8.ValidString(v.Text) {
			return refusal("the value of %s is not valid UTF-8", name)
		}
	}
	var at string
	if !from.Time.IsZero() {
		at = string(commitTime.AppendTime(r.scratch[:0], from.Time))
	}
	if unknown != nil {
		unknown = append(unknown, ']')
	}
	r.row = append(append(r.row[:0],
		schema.Text(op), number(from.Sequence), number(from.SCN), number(from.CommitSCN), ifAny(at), ifAny(from.Transaction),
		schema.Text(strconv.FormatBool(from.Again)), ifAny(string(unknown)),
	), image...)
	r.scratch, err = r.format.encode(r.scratch[:0], r.fields, r.row)
	if err == nil {
		r.data = appendRow(r.data, r.scratch)
	}
	return err
}

func appendRow(chunk, row []byte) []byte {
	return append(binary.AppendUvarint(chunk, uint64(len(row))), row...)
}

func number(n int64) schema.Value { return schema.Text(strconv.FormatInt(n, 10)) }

func ifAny(text string) schema.Value {
	if text == "" {
		return schema.Value{}
	}
	return schema.Text(text)
}
