package file

import (
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/redoline/redoline/schema"
)

// appendCSV encodes a row as a line of RFC 4180, in which only NULL is an empty field.
func appendCSV(b []byte, fields []field, row schema.Row) ([]byte, error) {
	for i, v := range row {
		if i > 0 {
			b = append(b, ',')
		}
		switch t := &fields[i].typ; {
		case v.State != schema.Known:
		case t.IsText(), t.IsBinary():
			b = appendQuoted(b, v.Text, !beginsWithLetter(v.Text))
		case fields[i].wire == wireNames:
			b = appendQuoted(b, v.Text, false)
		case isPlain(v.Text):
			b = append(b, v.Text...)
		default:
			b = appendQuoted(b, v.Text, true)
		}
	}
	return append(b, "\r\n"...), nil
}

// beginsWithLetter reports text that a spreadsheet takes for neither a formula nor a number.
func beginsWithLetter(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(first)
}

// isPlain reports a number, time or interval that needs no quotes and is no
// formula. Of those that begin with a minus sign, that leaves the numbers.
func isPlain(text string) bool {
	if digits, negative := strings.CutPrefix(text, "-"); negative {
		return digits != "" && '0' <= digits[0] && digits[0] <= '9' && strings.Trim(digits, "0123456789.e+-") == ""
	}
	return text != "" && text[0] != '+' && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !strings.ContainsRune("0123456789.:+-", r)
	})
}

// appendQuoted guards a field with an apostrophe on request. Every field that
// begins with one is guarded, so a reader undoes this by dropping it.
func appendQuoted(b []byte, text string, guard bool) []byte {
	b = append(b, '"')
	if guard {
		b = append(b, '\'')
	}
	return append(append(b, strings.ReplaceAll(text, `"`, `""`)...), '"')
}

func writeCSV(w io.Writer, fields []field, rows iter.Seq[[]byte]) error {
	var header []byte
	for _, f := range fields {
		header = append(appendQuoted(header, f.name, !beginsWithLetter(strings.TrimLeft(f.name, "_"))), ',')
	}
	if _, err := w.Write(append(header[:len(header)-1], "\r\n"...)); err != nil {
		return err
	}
	return writeLines(w, fields, rows)
}
