package logminer

import (
	"regexp"
	"strings"

	"github.com/redoline/redoline/schema"
)

// A string or RAW column that can hold more bytes than fit in a row is extended:
// Oracle stores it as a LOB. Its declaration need not tell, so the redo has to.

// isString reports whether a large value of the type is an extended one, which cannot be empty.
func isString(t schema.Type) bool {
	return t.Kind == schema.Varchar || t.Kind == schema.NVarchar || t.Kind == schema.Raw
}

// stringWrite matches the SQL_REDO of a 32K_WRITE. Only its last line shows where the buffer ends.
var stringWrite = regexp.MustCompile(`(?is)^\s*(\w+)\s*:=\s*(.*);\s*DBMS_LOB\.WriteAppend\(\w+,\s*[\w.]+\(\w+\),\s*\w+\);\s*$`)

// stringPiece returns what a 32K_WRITE appends. ok is false unless that is certain.
func (db *database) stringPiece(sql string, t schema.Type) (text string, ok bool) {
	m := stringWrite.FindStringSubmatch(sql)
	if m == nil {
		return "", false
	}
	variable, buffer := m[1], m[2]
	switch {
	case t.IsBinary():
		return enclosed(buffer, "HEXTORAW('", "')")
	case !strings.EqualFold(variable, "buf_nc"):
		return enclosed(buffer, "'", "'") // apostrophes are not doubled
	}
	text, ok = enclosed(buffer, "''", "''")
	// A national character may have been escaped, or replaced if the database's own set lacks it.
	doubtful := `\`
	if db.Charset != "" && db.Charset != "UTF8" {
		doubtful = `\?¿？`
	}
	return text, ok && !strings.ContainsAny(text, doubtful)
}

func enclosed(text, prefix, suffix string) (inner string, ok bool) {
	inner, opened := strings.CutPrefix(text, prefix)
	inner, closed := strings.CutSuffix(inner, suffix)
	return inner, opened && closed
}

// addString takes a 32K_WRITE. The value is whole after each, as they state no length.
func (v *large) addString(db *database, sql string, t schema.Type, room int) {
	text, ok := db.stringPiece(sql, t)
	if !ok {
		v.abandon()
	}
	v.add(text, room)
	v.written = true
	v.bound = 0
}

// wholeString returns the value that the pieces make, which may each end inside a character.
func (db *database) wholeString(text string, t schema.Type) (v schema.Value, ok bool) {
	l := literal{form: formText, text: text}
	if t.IsBinary() {
		l.form = formHex
	}
	v, err := db.value(l, t)
	return v, err == nil && text != "" && lengthOf(v.Text, t) <= int64(t.Length)
}
