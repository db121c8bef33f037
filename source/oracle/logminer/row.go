package logminer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// decodeRow returns the change that a record makes to a row of t. Its error
// is a reason to stop that table.
func (d *decoder) decodeRow(r *record, t *schema.Table) (schema.RowChange, error) {
	switch {
	case r.op == opUnsupported:
		return schema.RowChange{}, errors.New("LogMiner reports a change as UNSUPPORTED, as it does when a name is over 30 characters, " +
			"and may for a column of type BOOLEAN, JSON, VECTOR or BFILE or of a user-defined type, even one that the rules leave out; " +
			"rename or retype it, or use XStream")
	case strings.TrimSpace(r.sql) == "":
		return schema.RowChange{}, source.Unclear(errors.New("LogMiner reports a change, but gives no SQL_REDO for it"))
	case r.status == statusInaccurate:
		return schema.RowChange{}, fmt.Errorf("LogMiner cannot vouch for a change; "+logAllColumns, t.Name)
	}
	if err := d.parse(r, t); err != nil {
		return schema.RowChange{}, err
	}
	if r.op == opInsert {
		return d.decodeInsert(r, t)
	}

	before, err := d.before(r, t)
	if err != nil || r.op == opDelete {
		return schema.RowChange{Op: schema.Delete, Before: before}, err
	}
	after := slices.Clone(before)
	return schema.RowChange{Op: schema.Update, Before: before, After: after}, d.assignNew(after, r, t)
}

// before returns the row that the parser's WHERE describes.
func (d *decoder) before(r *record, t *schema.Table) (schema.Row, error) {
	row := unknownRow(len(t.Columns))
	if err := d.assign(row, d.parser.where, r, t, false); err != nil {
		return nil, err
	}
	for i, column := range t.Columns {
		switch v := row[i]; {
		case v.State == schema.Unknown && len(t.Key) == 0 && isAlwaysLogged(&column):
			return nil, fmt.Errorf("it has no key, and a change lacks the old value of %s; "+logAllColumns, column.Name, t.Name)
		case v.State != schema.Null:
		// A row older than its column shows NULL, though it reads as the default.
		case column.NotNull && column.Initial.State == schema.Known:
			row[i] = column.Initial
		case column.NotNull, column.Initial.State != schema.Null:
			row[i].State = schema.Unknown
		}
	}
	return row, nil
}

// isAlwaysLogged reports whether a column is needed, and in every old image if all columns are logged.
func isAlwaysLogged(c *schema.Column) bool {
	return !c.LeftOut && !c.Type.MayBeLarge() && !mayBeOmitted(c.Type)
}

// mayBeOmitted reports whether SQL_REDO may lack a value of the type even though the statement set it.
func mayBeOmitted(t schema.Type) bool {
	return t.Kind == schema.Boolean || t.Kind == schema.Other || t.IsEncoded()
}

const logAllColumns = "run ALTER TABLE %s ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS"

func (d *decoder) decodeInsert(r *record, t *schema.Table) (schema.RowChange, error) {
	row := unknownRow(len(t.Columns))
	if err := d.assignNew(row, r, t); err != nil {
		return schema.RowChange{}, err
	}
	for i, column := range t.Columns {
		switch {
		case row[i].State != schema.Unknown, slices.Contains(d.fetch, i), mayBeOmitted(column.Type):
		case column.Initial.State != schema.Null:
			row[i] = column.Initial // the row is older than the column
		default:
			row[i] = schema.Value{}
		}
	}
	return schema.RowChange{Op: schema.Insert, After: row}, nil
}

func unknownRow(columns int) schema.Row {
	row := make(schema.Row, columns)
	for i := range row {
		row[i].State = schema.Unknown
	}
	return row
}

// assignNew stores the statement's new values, and lists those that are left to be fetched.
func (d *decoder) assignNew(row schema.Row, r *record, t *schema.Table) error {
	return d.assign(row, d.parser.set, r, t, true)
}

// valueProblem is a mismatch if the column was found by its place, as the bytes may then be another column's.
func (d *decoder) valueProblem(column *schema.Column, err error) error {
	if d.byPosition && !errors.Is(err, orabytes.ErrYearZero) {
		return fmt.Errorf("%w: column %s: %w", source.ErrMismatch, column.Name, err)
	}
	return fmt.Errorf("column %s: %w", column.Name, err)
}

func (d *decoder) assign(row schema.Row, values []assignment, r *record, t *schema.Table, isNew bool) error {
	next := 0 // columns mostly come in the table's order
	for _, a := range values {
		i := next
		if i >= len(t.Columns) || t.Columns[i].Name != a.column || r.status == statusInvalid {
			var err error
			i, err = d.locate(a.column, r, t)
			if err != nil {
				return err
			}
			if i < 0 {
				if isNew && (r.op == opUpdate || a.value.form != formNull) {
					d.fetchStoredHidden(row, a.column, t)
				}
				continue
			}
		}
		v, err := d.columnValue(a, r, t, &t.Columns[i], isNew)
		if err != nil {
			return d.valueProblem(&t.Columns[i], err)
		}
		if isNew && v.State == schema.Unknown {
			d.fetch = append(d.fetch, i)
		}
		row[i], next = v, i+1
	}
	return nil
}

// fetchStoredHidden notes a new value in a column of Oracle's own, which may be where an XMLTYPE is stored.
func (d *decoder) fetchStoredHidden(row schema.Row, hidden string, t *schema.Table) {
	if !strings.HasPrefix(hidden, "SYS_NC") && !strings.HasPrefix(hidden, "COL ") {
		return
	}
	for i, c := range t.Columns {
		if c.Type.Kind == schema.XML && !slices.Contains(d.fetch, i) {
			row[i] = schema.Value{State: schema.Unknown}
			d.fetch = append(d.fetch, i)
		}
	}
}

// columnValue reads a literal. It gives an unknown value for one that cannot be
// read, if that is not needed, or if a query can do better.
func (d *decoder) columnValue(a assignment, r *record, t *schema.Table, c *schema.Column, isNew bool) (schema.Value, error) {
	v, err := d.db.value(a.value, c.Type)
	mayBeLarge := c.Type.MayBeLarge()
	if err == nil && v.State != schema.Unknown && !mayBeLarge {
		return v, nil
	}

	unknown := schema.Value{State: schema.Unknown}
	inKey := slices.Contains(t.Key, c.ID)
	switch {
	case isString(c.Type) && (a.value.form == formEmptyLOB || err == nil && v == schema.Text("")):
		return schema.Value{}, nil
	case inKey && isNew && v.State == schema.Unknown:
		return v, errors.New("LogMiner cannot show its new value")
	case inKey && !c.Type.IsLarge():
		return v, err
	case err == nil && (d.inDoubt(a.value, c.Type) || d.mayLackApostrophes(a, r, c.Type)):
		return unknown, nil
	case err == nil:
		return v, nil
	case !isAlwaysLogged(c),
		r.torn != "" && strings.Contains(a.value.text, spoilt),
		// The update that corrects such a date must get through.
		!isNew && len(t.Key) > 0 && errors.Is(err, orabytes.ErrYearZero):
		return unknown, nil
	}
	return v, err
}

// inDoubt reports whether a literal may be where a large value is stored, and not that value.
func (d *decoder) inDoubt(l literal, t schema.Type) bool {
	return l.form == formHex && (d.byPosition || !t.IsBinary()) && isLocator(l.text)
}

// mayLackApostrophes reports whether a literal is an extended string in which two
// apostrophes may stand for two. An update logs the old value of any other string.
func (d *decoder) mayLackApostrophes(a assignment, r *record, t schema.Type) bool {
	if !mayBeExtended(t) || a.value.form != formText || !strings.Contains(a.value.text, "'") {
		return false
	}
	logged := slices.ContainsFunc(d.parser.where, func(old assignment) bool { return old.column == a.column })
	return t.IsLarge() || r.op == opUpdate && !logged
}

// oraclesColumn matches the columns that Oracle adds for itself, and those set unused.
var oraclesColumn = regexp.MustCompile(`^(SYS_.*\$|ORA_ARCHIVE_STATE)$`)

// locate returns the position in t of a column as SQL_REDO names it, or -1 for
// one that is not replicated.
func (d *decoder) locate(name string, r *record, t *schema.Table) (int, error) {
	layout := d.layout(t)
	i, named := layout.byName[name]
	digits, positional := strings.CutPrefix(name, "COL ")
	slot, err := strconv.Atoi(digits)
	switch {
	case positional && err == nil && (!named || r.status == statusInvalid):
		d.byPosition = true
	case named:
		return i, nil
	case slices.Contains(t.Storage.Virtual, name), oraclesColumn.MatchString(name):
		return -1, nil
	default:
		// Names are those of the time of mining, so it may have been renamed since.
		slot, err = d.dictionary.slot(t, name)
		if err != nil {
			return 0, lookupError{err}
		}
	}
	if i, ok := layout.bySlot[slot]; ok {
		return i, nil
	}
	if slices.Contains(t.Storage.Unused, slot) || slices.Contains(t.Storage.Hidden, slot) {
		return -1, nil
	}
	return 0, fmt.Errorf("%w: one names column %q, which it lacked at that point", source.ErrMismatch, name)
}

// hasLargeColumns reports whether some column may be written in pieces.
func hasLargeColumns(t *schema.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Type.MayBeLarge() })
}

// A layout finds the columns of one table version.
type layout struct {
	version int64
	byName  map[string]int
	bySlot  map[int]int
	// hasLarge is set if some column may be written in pieces, and needsLarge if the rules keep such a one.
	hasLarge, needsLarge bool
	// omitted are the columns that SQL_REDO may lack, whatever a statement does.
	omitted []int
}

func (d *decoder) layout(t *schema.Table) layout {
	l, ok := d.layouts[t.ID]
	if !ok || l.version != t.Version {
		l = layout{version: t.Version, byName: map[string]int{}, bySlot: map[int]int{}, hasLarge: hasLargeColumns(t)}
		for i, c := range t.Columns {
			l.byName[c.Name], l.bySlot[c.Slot] = i, i
			l.needsLarge = l.needsLarge || c.Type.MayBeLarge() && !c.LeftOut
			if mayBeOmitted(c.Type) {
				l.omitted = append(l.omitted, i)
			}
		}
		d.layouts[t.ID] = l
	}
	return l
}
