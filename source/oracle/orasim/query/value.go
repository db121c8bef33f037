package query

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	goora "github.com/sijms/go-ora/v2"
)

// A Number is a decimal number in any of its spellings.
type Number string

// An Opaque is a value of a type that this package can only compare.
type Opaque struct {
	// Type is the type's name. One that ends in LOB cannot be compared at all.
	Type, Text string
}

// normal maps the values that Go code finds handy to those that SQL has.
func normal(value any) any {
	switch v := value.(type) {
	case int:
		return int64(v)
	case string:
		if v == "" {
			return nil
		}
	case []byte:
		if len(v) == 0 {
			return nil
		}
	case goora.NVarChar:
		return normal(string(v))
	case goora.NClob:
		return normal(goora.Clob(v))
	case goora.Clob:
		return boundLOB("CLOB", v.String, v.Valid)
	case goora.Blob:
		return boundLOB("BLOB", string(v.Data), true)
	}
	return value
}

// boundLOB is NULL for a LOB without content, as go-ora has it.
func boundLOB(kind, content string, valid bool) any {
	if !valid || content == "" {
		return nil
	}
	return Opaque{kind, content}
}

// Text converts a value as Oracle does where it needs a string. NULL is empty.
func Text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case []byte:
		return fmt.Sprintf("%X", v)
	case Number:
		return string(v)
	case Opaque:
		return v.Text
	default:
		return fmt.Sprint(v)
	}
}

// Int converts a value as Oracle does where it needs a whole number.
func Int(value any) (int64, error) {
	n, err := strconv.ParseInt(Text(value), 10, 64)
	if err != nil {
		return 0, Errorf(1722, "invalid number %q", Text(value))
	}
	return n, nil
}

// WallClock returns the time that t's clock shows, labelled UTC. That is all
// that a DATE holds.
func WallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func isNumber(value any) bool {
	switch value.(type) {
	case int64, uint64, float64, Number:
		return true
	}
	return false
}

// compare orders two values that are not NULL.
func (f *frame) compare(a, b any) int {
	intA, okA := a.(int64)
	intB, okB := b.(int64)
	if okA && okB {
		return cmp.Compare(intA, intB)
	}
	opaqueA, okA := a.(Opaque)
	opaqueB, okB := b.(Opaque)
	if (okA || okB) && (opaqueA.Type != opaqueB.Type || strings.HasSuffix(opaqueA.Type, "LOB")) {
		f.check(Errorf(932, "inconsistent datatypes: got %s", cmp.Or(opaqueA.Type, opaqueB.Type)))
		return 0
	}
	if okA && (strings.HasPrefix(opaqueA.Type, "BINARY_") || strings.HasPrefix(opaqueA.Type, "INTERVAL")) {
		return slices.Compare(opaqueA.rank(), opaqueB.rank())
	}
	timeA, okA := a.(time.Time)
	timeB, okB := b.(time.Time)
	switch {
	case okA && okB && timeA.Location() != time.UTC && timeB.Location() != time.UTC:
		return timeA.Compare(timeB)
	case okA && okB:
		return WallClock(timeA).Compare(WallClock(timeB))
	case okA || okB:
		f.check(Errorf(932, "inconsistent datatypes: expected DATE"))
		return 0
	case isNumber(a) || isNumber(b):
		if x, err := strconv.ParseInt(Text(a), 10, 64); err == nil {
			if y, err := strconv.ParseInt(Text(b), 10, 64); err == nil {
				return cmp.Compare(x, y)
			}
		}
		return f.number(a).Cmp(f.number(b))
	}
	return strings.Compare(Text(a), Text(b))
}

func (f *frame) number(value any) *big.Rat {
	n, ok := new(big.Rat).SetString(Text(value))
	if !ok {
		f.check(Errorf(1722, "invalid number %q", Text(value)))
		return new(big.Rat)
	}
	return n
}
