package event

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/schema"
)

// Decode reads a record whose Header names the codec's table version. It
// never panics, and allocates no more than a small multiple of the record's size.
func (c *Codec) Decode(r *kgo.Record) (Row, error) {
	if r.Value == nil {
		return Row{RowChange: schema.RowChange{Op: Tombstone}}, nil
	}
	in := &c.reader
	id, err := in.open(r.Value)
	if err != nil {
		return Row{}, err
	}
	if id != c.encoding.ValueSchema {
		return Row{}, fmt.Errorf("the record has schema id %d, but its table version has %d", id, c.encoding.ValueSchema)
	}

	// Every text is gathered in scratch, and cut from one string at the end.
	c.scratch = c.scratch[:0]
	c.ends = c.ends[:0]
	var row Row
	row.Before = c.readImage()
	row.After = c.readImage()
	c.readStrings(8) // the source's fields before its ts_ms
	row.Source.Time = fromMillis(in.long())
	c.readStrings(3) // those after it, and op
	row.Published = fromMillis(in.long())
	if err := in.close(); err != nil {
		return Row{}, err
	}

	texts := texts{all: string(c.scratch), ends: c.ends}
	texts.fill(row.Before)
	texts.fill(row.After)
	sourceErr := texts.fillSource(&row.Source)
	op := texts.next()
	if len(op) == 1 {
		row.Op = schema.Op(op[0])
	}
	row.readFlags(r.Headers)
	return row, errors.Join(sourceErr, c.checkImages(row.RowChange),
		c.readSpecial(r.Headers, headerSpecialBefore, row.Before),
		c.readSpecial(r.Headers, headerSpecial, row.After),
		c.markUnknown(r.Headers, headerUnknownBefore, row.Before),
		c.markUnknown(r.Headers, headerUnknown, row.After))
}

// texts hands out those of one record, in the order in which they were read.
type texts struct {
	all   string
	start int
	ends  []int
}

func (t *texts) next() string {
	text := t.all[t.start:t.ends[0]]
	t.start = t.ends[0]
	t.ends = t.ends[1:]
	return text
}

func (t *texts) fill(image schema.Row) {
	for i := range image {
		if image[i].State == schema.Known {
			image[i].Text = t.next()
		}
	}
}

func (t *texts) fillSource(s *Source) error {
	var scnErr, commitErr error
	s.Connector = t.next()
	t.next() // the prefix
	s.Database = t.next()
	t.next() // the owner
	t.next() // the table
	s.Transaction = t.next()
	s.SCN, scnErr = strconv.ParseInt(t.next(), 10, 64)
	s.CommitSCN, commitErr = strconv.ParseInt(t.next(), 10, 64)
	s.Snapshot = t.next() == "true"
	s.User = t.next()
	return errors.Join(scnErr, commitErr)
}

func (c *Codec) checkImages(change schema.RowChange) error {
	before, after := change.Before != nil, change.After != nil
	var fits bool
	switch change.Op {
	case schema.Insert, Read:
		fits = !before && after
	case schema.Update:
		fits = (before || len(c.key) > 0) && after
	case schema.Delete:
		fits = before && !after
	case Truncate:
		fits = !before && !after
	}
	if !fits {
		return fmt.Errorf("operation %q does not go with the record's before and after", rune(change.Op))
	}
	return nil
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}

func (c *Codec) readStrings(n int) {
	for range n {
		c.scratch = append(c.scratch, c.reader.bytes()...)
		c.ends = append(c.ends, len(c.scratch))
	}
}

// readImage reads "before" or "after", but leaves its texts in scratch.
func (c *Codec) readImage() schema.Row {
	if !c.reader.present() {
		return nil
	}
	row := make(schema.Row, len(c.table.Columns))
	for i := range c.value {
		if !c.reader.present() {
			continue
		}
		text := c.value[i].appendText(c.scratch, &c.reader)
		if i < len(row) { // superseded fields follow the columns, and are dropped
			row[i].State = schema.Known
			c.scratch = text
			c.ends = append(c.ends, len(text))
		}
	}
	return row
}

// appendText reads a field's value, and appends its canonical text to b.
func (s *step) appendText(b []byte, r *reader) []byte {
	switch s.wire {
	case wireLong:
		return strconv.AppendInt(b, r.long(), 10)
	case wireDecimal:
		text, err := appendDecimalText(b, r.bytes(), s.Holds.Scale)
		if err != nil {
			r.fail(err)
			return b
		}
		return text
	case wireFloat:
		return append(b, s.Holds.FormatFloat(float64(r.float()))...)
	case wireDouble:
		return append(b, s.Holds.FormatFloat(r.double())...)
	case wireMicros:
		return s.Holds.AppendTime(b, time.UnixMicro(r.long()).UTC())
	case wireBytes:
		return hex.AppendEncode(b, r.bytes())
	}
	return append(b, r.bytes()...)
}
