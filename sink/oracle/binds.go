package oracle

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"strconv"

	goora "github.com/sijms/go-ora/v2"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// maxShortLOB is how many bytes of a LOB go as a plain string or RAW, in any
// character set. A longer one costs the driver a temporary LOB and two round trips.
const maxShortLOB = 2000

// A column is one that a batch writes, with the type that it really has.
type column struct {
	name, quoted string
	schema.Type
}

// A form is how a value gets into a statement. Rows share one only if their values' forms agree.
type form byte

const (
	short   form = iota // bound as text or bytes, NULL too
	long                // bound as a LOB
	doubles             // a vector that Oracle's default format would round, bound as a LOB
	empty               // written as EMPTY_CLOB(): the driver would make it NULL
	null                // written as NULL, which XMLTYPE() does not take
	unknown             // left out
)

func (c column) formOf(v schema.Value) form {
	size := len(v.Text)
	if c.IsBinary() {
		size /= 2
	}
	switch {
	case v.State == schema.Unknown:
		return unknown
	case v.State == schema.Null && c.Kind == schema.XML:
		return null
	case v.State == schema.Known && size == 0 && isLOB(c.Type):
		return empty
	case c.Kind == schema.Vector && needsDoubles(v.Text):
		return doubles
	case size > maxShortLOB && isUnbounded(c.Type):
		return long
	}
	return short
}

// binds collects the arguments of a statement that runs once for each of some rows.
type binds struct {
	*dialect
	args []any
	err  error
}

func (b *binds) add(arg any) string {
	b.args = append(b.args, arg)
	return ":" + strconv.Itoa(len(b.args))
}

// value binds column i of the rows, and returns the expression for it.
func (b *binds) value(c column, rows []schema.Row, i int) string {
	f := c.formOf(rows[0][i])
	switch f {
	case empty:
		return emptyLOB(c.Type)
	case null:
		return "NULL"
	}
	spelled := array(rows, func(row schema.Row) (text string) {
		if row[i].State == schema.Known && b.err == nil {
			text, b.err = b.spell(c.name, c.Type, row[i].Text)
		}
		return text
	})
	switch {
	case c.IsBinary():
		return b.bytes(c, f, spelled)
	case f == doubles:
		return vectorOfDoubles(b.longText(c, spelled), spelled[0])
	case f == long:
		return convert(c.Type, b.longText(c, spelled))
	case isNational(c.Type):
		return b.add(array(spelled, func(text string) goora.NVarChar { return goora.NVarChar(b.encoded(c.Type, text)) }))
	}
	return convert(c.Type, b.add(array(spelled, func(text string) string { return b.encoded(c.Type, text) })))
}

// bytes binds values that are given in hexadecimal.
func (b *binds) bytes(c column, f form, texts []string) string {
	values := array(texts, func(text string) []byte {
		data, err := hex.DecodeString(text)
		if err != nil && b.err == nil {
			b.err = sink.Refuse("a value of %s is not binary", c.quoted)
		}
		return data
	})
	if f == long {
		return b.add(array(values, func(data []byte) goora.Blob { return goora.Blob{Data: data} }))
	}
	return b.add(values)
}

// longText binds texts as LOBs, and returns an expression that is a CLOB or an NCLOB.
func (b *binds) longText(c column, texts []string) string {
	switch {
	case b.spoilsLOBs():
		blobs := array(texts, func(text string) goora.Blob { return goora.Blob{Data: []byte(text)} })
		clob := fmt.Sprintf(clobOfBytes, b.add(blobs))
		if isNational(c.Type) {
			return "TO_NCLOB(" + clob + ")"
		}
		return clob
	case isNational(c.Type):
		return b.add(array(texts, func(text string) goora.NClob { return goora.NClob{String: text, Valid: true} }))
	}
	return b.add(array(texts, func(text string) goora.Clob { return goora.Clob{String: text, Valid: true} }))
}

// single returns the arguments for one row without their arrays, which a query does not take.
func (b *binds) single() []any {
	return array(b.args, func(arg any) any { return reflect.ValueOf(arg).Index(0).Interface() })
}

func array[From, To any](items []From, one func(From) To) []To {
	all := make([]To, len(items))
	for i, item := range items {
		all[i] = one(item)
	}
	return all
}
