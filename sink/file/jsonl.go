package file

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/redoline/redoline/schema"
)

// doubleDigits is how many digits survive a reader that takes every JSON number for a float.
const doubleDigits = 15

// appendJSON encodes a row as a line. Whatever a reader might round is a string.
func appendJSON(b []byte, fields []field, row schema.Row) ([]byte, error) {
	for i, v := range row {
		f := &fields[i]
		b = append(appendJSONString(append(b, "{,"[min(i, 1)]), f.name), ':')
		switch {
		case v.State != schema.Known:
			b = append(b, "null"...)
		case f.wire == wireNames:
			b = append(b, v.Text...)
		case f.wire == wireBool:
			truth, err := strconv.ParseBool(v.Text)
			if err != nil {
				return nil, f.misfit()
			}
			b = strconv.AppendBool(b, truth)
		case f.wire == wireLong && f.typ.Precision <= doubleDigits:
			n, err := strconv.ParseInt(v.Text, 10, 64)
			if err != nil {
				return nil, f.misfit()
			}
			b = strconv.AppendInt(b, n, 10)
		default:
			b = appendJSONString(b, v.Text)
		}
	}
	return append(b, "}\n"...), nil
}

func appendJSONString(b []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(b, '"'), text...), '"')
	}
	buffer := bytes.NewBuffer(b)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string into memory cannot fail
	return buffer.Bytes()[:buffer.Len()-1]
}

func writeLines(w io.Writer, _ []field, rows iter.Seq[[]byte]) error {
	for row := range rows {
		if _, err := w.Write(row); err != nil {
			return err
		}
	}
	return nil
}
