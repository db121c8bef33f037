package orasim

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// maxSQLRedo is the size of the SQL_REDO column, in bytes.
const maxSQLRedo = 4000

// A lens is everything beside the redo that decides how a record reads.
type lens struct {
	nls    nls
	dbZone *time.Location
	// online holds each table's definition when the query began. Without it,
	// a record reads by the definition of its own time.
	online          map[*table]*definition
	startSCN        int64
	noDelimiter     bool
	noRowID         bool
	splitCharacters bool
}

// A naming is what the dictionary makes of a record.
type naming struct {
	owner, name string
	state       tableState
	raw         bool // it cannot tell the columns' names and types
}

func (l *lens) resolve(r *record) naming {
	if r.table == nil {
		return naming{owner: r.owner, name: r.name}
	}
	now := r.def
	if l.online != nil {
		now = l.online[r.table]
	}
	if now.state == purged || !now.hasSegment(r.segment.id) {
		return naming{"UNKNOWN", fmt.Sprintf("OBJ# %d", r.segment.id), purged, true}
	}
	return naming{now.owner, now.name, now.state, now.version != r.def.version}
}

func (l *lens) sqlRedo(r *record, n naming) string {
	text := r.text
	switch {
	case r.op == opUnsupported:
		return "Unsupported"
	case r.piece != nil:
		return l.pieceRedo(r, n)
	case r.table != nil && (r.op == opLocator || r.op == opInternal):
		return ""
	case r.table != nil:
		text = l.dml(r, n)
	}
	if text == "" || l.noDelimiter {
		return text
	}
	return text + ";"
}

func (l *lens) dml(r *record, n naming) string {
	target := quoteName(n.owner) + "." + quoteName(n.name)
	names, values := l.fields(r.def, r.set, n.raw)
	switch r.op {
	case opInsert:
		return "insert into " + target + "(" + strings.Join(names, ",") + ") values (" + strings.Join(values, ",") + ")"
	case opUpdate:
		for i := range names {
			names[i] += " = " + values[i]
		}
		return "update " + target + " set " + strings.Join(names, ", ") + l.where(r, n)
	default:
		return "delete from " + target + l.where(r, n)
	}
}

func (l *lens) where(r *record, n naming) string {
	terms, values := l.fields(r.def, r.where, n.raw)
	for i, value := range values {
		if value == "NULL" {
			terms[i] += " IS NULL"
		} else {
			terms[i] += " = " + value
		}
	}
	if !r.bare && (!l.noRowID || r.undo) {
		terms = append(terms, "ROWID = "+quote(r.rowID))
	}
	if len(terms) == 0 {
		return ""
	}
	return " where " + strings.Join(terms, " and ")
}

// fields returns quoted names and literals. Hidden columns show only in raw
// rows, where nothing tells LogMiner that they are hidden. So does a BOOLEAN.
func (l *lens) fields(d *definition, fields []field, raw bool) (names, values []string) {
	for _, f := range fields {
		c := &d.columns[f.slot]
		name := quoteName(c.Name)
		if raw {
			name = fmt.Sprintf(`"COL %d"`, f.slot+1)
		} else if c.hidden() || c.Type.family == boolean {
			continue
		}
		names = append(names, name)
		if raw && f.value != "" && f.value != EmptyLOB {
			stored := c.Type.internalBytes(f.value, l.dbZone)
			if f.charset != "" {
				stored, _ = encode(f.value, f.charset) // it has been checked
			}
			values = append(values, fmt.Sprintf("HEXTORAW('%x')", stored))
		} else {
			values = append(values, l.nls.literal(c.Type, f.value))
		}
	}
	return names, values
}

// cut splits off as much of a statement as one row can hold.
func (l *lens) cut(text string) (fragment, rest string) {
	if len(text) <= maxSQLRedo {
		return text, ""
	}
	n := maxSQLRedo
	for !l.splitCharacters && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n], text[n:]
}
