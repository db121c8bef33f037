package xstream

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
)

// The sizes of OCINumber and OCIDate.
const (
	numberBytes = 22
	dateBytes   = 8
)

// value returns a column as a value of a type. Its errors do not quote it.
func (c *column) value(t schema.Type) (schema.Value, error) {
	switch {
	case c.oversize:
		return schema.Value{}, fmt.Errorf("its value is over %d MiB, which is more than a Kafka record takes", maxValueBytes>>20)
	case c.flags&emptyLOB != 0 && len(c.data) == 0 && t.IsEncoded():
		return schema.Value{}, errors.New("its value is yet to be written")
	case c.flags&emptyLOB != 0 && len(c.data) == 0:
		return schema.Text(""), nil
	case c.null:
		return schema.Value{}, nil
	case c.isOfYearZero():
		return schema.Value{}, orabytes.ErrYearZero
	}
	text, ok := c.spell(t)
	if !ok {
		return schema.Value{}, fmt.Errorf("its value, which comes as type %d in %d bytes, cannot be read as %s", c.code, len(c.data), t)
	}
	if t.Kind == schema.JSON && !json.Valid([]byte(text)) {
		return schema.Value{}, errors.New("its value is not JSON text")
	}
	text, err := t.Parse(text)
	return schema.Text(text), err
}

// spell returns a text for t.Parse.
func (c *column) spell(t schema.Type) (text string, ok bool) {
	switch b, f := c.data, c.fields; {
	case t.WithoutBoolean().IsDecimal() && c.code == codeNumber:
		return number(b)
	case t.Kind == schema.Boolean && c.code == codeBoolean && len(b) == 4:
		return strconv.Itoa(int(binary.NativeEndian.Uint32(b))), true
	case t.Kind == schema.BinaryFloat && c.code == codeFloat && len(b) == 4:
		return t.FormatFloat(float64(math.Float32frombits(binary.NativeEndian.Uint32(b)))), true
	case t.Kind == schema.BinaryDouble && c.code == codeDouble && len(b) == 8:
		return t.FormatFloat(math.Float64frombits(binary.NativeEndian.Uint64(b))), true
	case t.Kind == schema.Date && c.code == codeDate && len(b) >= dateBytes-1:
		return dateTime(dateFields(b))
	case t.Kind == schema.Timestamp && c.code == codeTimestamp && len(f) >= 7:
		return dateTime(f)
	case t.Kind == schema.TimestampTZ && c.code == codeTimestampTZ && len(f) == 9,
		t.Kind == schema.TimestampLTZ && c.code == codeTimestampLTZ && len(f) == 9:
		text, ok = dateTime(f)
		zone, agree := signed("%02d:%02d", f[7:])
		if !strings.HasPrefix(zone, "-") {
			zone = "+" + zone
		}
		return text + zone, ok && agree
	case t.Kind == schema.IntervalYM && c.code == codeIntervalYM && len(f) == 2:
		return signed("P%dY%dM", f)
	case t.Kind == schema.IntervalDS && c.code == codeIntervalDS && len(f) == 5:
		return signed("P%dDT%dH%dM%d.%09dS", f)
	case t.IsBinary() && c.code == codeBytes:
		return hex.EncodeToString(b), true
	case !t.IsText(), t.Kind == schema.Vector, c.code != codeText && c.code != codePadded && c.code != codeRowID && !c.chunked:
		return "", false
	case c.isUTF16():
		text, err := orabytes.UTF16(b)
		return text, err == nil
	default:
		return string(b), true
	}
}

func (c *column) isOfYearZero() bool {
	switch c.code {
	case codeDate:
		return len(c.data) >= dateBytes-1 && dateFields(c.data)[0] == 0
	case codeTimestamp, codeTimestampTZ, codeTimestampLTZ:
		return len(c.fields) > 0 && c.fields[0] == 0
	}
	return false
}

func (c *column) isUTF16() bool { return c.flags&inUTF16 != 0 || c.charset == al16UTF16 }

// isForeignText reports whether a chunked text may be in a character set that we did not ask for.
func (c *column) isForeignText(t schema.Type) bool {
	if !t.IsText() || c.isUTF16() || len(c.data) == 0 || c.charset == al32UTF8 || c.charset == usASCII {
		return false
	}
	return c.charset != 0 || c.code == codeBytes
}

// number reads an OCINumber: a length, then a number as Oracle stores it.
func number(b []byte) (string, bool) {
	if len(b) == 0 || int(b[0]) >= len(b) {
		return "", false
	}
	return orabytes.Number(b[1 : 1+b[0]])
}

// dateFields reads an OCIDate, whose fields are plain numbers.
func dateFields(b []byte) []int32 {
	year := int16(binary.NativeEndian.Uint16(b))
	return []int32{int32(year), int32(b[2]), int32(b[3]), int32(b[4]), int32(b[5]), int32(b[6]), 0}
}

func dateTime(f []int32) (string, bool) {
	year, err := orabytes.ISOYear(int(f[0]))
	return fmt.Sprintf("%s-%02d-%02dT%02d:%02d:%02d.%09d", year, f[1], f[2], f[3], f[4], f[5], f[6]), err == nil
}

// signed spells fields that each carry the sign of the whole, and reports whether they agree on it.
func signed(layout string, fields []int32) (string, bool) {
	sizes := make([]any, len(fields))
	for i, n := range fields {
		sizes[i] = max(n, -n)
	}
	if slices.Min(fields) < 0 {
		return "-" + fmt.Sprintf(layout, sizes...), slices.Max(fields) <= 0
	}
	return fmt.Sprintf(layout, sizes...), true
}
