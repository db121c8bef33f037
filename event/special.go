package event

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/schema"
)

// A field keeps to its Avro type, but a decimal has no NaN, and a timestamp no
// infinity. Such a value travels in a header, and its record has a format of its
// own, so that a reader that does not know the header refuses the record.

// formatSpecial is the format of a row that has either of these headers.
const formatSpecial = 2

// Each is a JSON object of canonical texts by column id.
const (
	headerSpecial       = "redoline.special"
	headerSpecialBefore = "redoline.special.before"
)

// endOfMicros is the first time that a count of microseconds cannot stand for.
var endOfMicros = time.UnixMicro(math.MaxInt64)

// lacks reports whether a text is a special value that the field's Avro type does not have.
func (s *step) lacks(text string) bool {
	if !s.mayLack(text) || !s.Holds.IsSpecial(text) {
		return false
	}
	at, finite := s.Holds.ParseLateTime(text)
	return !finite || !at.Before(endOfMicros)
}

// mayLack rules out at a glance a number that ends in a digit, and a time whose year has four.
func (s *step) mayLack(text string) bool {
	switch s.wire {
	case wireLong, wireDecimal:
		return text != "" && text[len(text)-1] > '9'
	case wireMicros:
		return len(text) > 4 && text[4] != '-'
	}
	return false
}

// appendStandIn writes the field of a value that it lacks: the least or greatest long for an infinite time, and otherwise null.
func appendStandIn(b []byte, text string) []byte {
	switch text {
	case schema.EarliestTime:
		return binary.AppendVarint(append(b, present), math.MinInt64)
	case schema.LatestTime:
		return binary.AppendVarint(append(b, present), math.MaxInt64)
	}
	return append(b, absent)
}

// addSpecial gives a record the named header, if its image has values that their fields lack.
func (c *Codec) addSpecial(r *kgo.Record, name string, image schema.Row) {
	var texts map[int]string
	for i, v := range image {
		if v.State != schema.Known || !c.value[i].lacks(v.Text) {
			continue
		}
		if texts == nil {
			texts = map[int]string{}
		}
		texts[c.table.Columns[i].ID] = v.Text
	}
	if texts == nil {
		return
	}
	value, _ := json.Marshal(texts) // strings cannot fail
	r.Headers = append(r.Headers, kgo.RecordHeader{Key: name, Value: value})
	at := slices.IndexFunc(r.Headers, func(h kgo.RecordHeader) bool { return h.Key == headerFormat })
	r.Headers[at].Value = []byte(strconv.Itoa(formatSpecial))
}

// readSpecial puts the values of the named header into an image.
func (c *Codec) readSpecial(headers []kgo.RecordHeader, name string, image schema.Row) error {
	at := slices.IndexFunc(headers, func(h kgo.RecordHeader) bool { return h.Key == name })
	if at < 0 || image == nil {
		return nil
	}
	var texts map[int]string
	if json.Unmarshal(headers[at].Value, &texts) != nil {
		return fmt.Errorf("header %s is not a JSON object of texts by column id", name)
	}
	for id, text := range texts {
		i := c.table.Index(id)
		if i < 0 || !c.value[i].lacks(text) {
			return fmt.Errorf("header %s has no special value of a column of the table", name)
		}
		image[i] = schema.Text(text)
	}
	return nil
}
