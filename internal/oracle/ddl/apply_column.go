package ddl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/schema"
)

// maxColumns is Oracle's own limit.
const maxColumns = 4096

var errNoColumns = errors.New("the table would have no stored column")

// create fills a new table, whose slots are arranged afterwards.
func (e *elements) create(t *schema.Table) error {
	for _, def := range e.columns {
		if err := def.appendTo(t); err != nil {
			return err
		}
	}
	if len(t.Columns) == 0 {
		return errNoColumns
	}
	return e.constrain(t)
}

// add appends columns to a table that may have rows.
func (e *elements) add(t *schema.Table) error {
	for _, def := range e.columns {
		if err := def.appendTo(t); err != nil {
			return err
		}
	}
	if err := e.constrain(t); err != nil {
		return err
	}
	for _, def := range e.columns {
		if def.virtual {
			continue
		}
		c := &t.Columns[t.IndexOfName(def.name)]
		c.Initial = Constant(c.Default, c.Type)
		if def.generated {
			c.Initial = unknown
		} else if needsGuard(t, c) {
			addHiddenSlot(t)
		}
		c.Slot = nextSlot(t)
	}
	return nil
}

func (e *elements) modify(t *schema.Table) error {
	for _, def := range e.columns {
		if slices.Contains(t.Storage.Virtual, def.name) {
			continue
		}
		i := t.IndexOfName(def.name)
		if i < 0 {
			return noSuchColumn(def.name)
		}
		if def.virtual {
			return fmt.Errorf("column %s is stored, and cannot become virtual", def.name)
		}
		c := &t.Columns[i]
		if def.typ.Kind != "" {
			changeType(c, def.typeOf(t, c))
		}
		if def.dflt != "" {
			c.Default = def.dflt
		}
		if def.notNull != unsaid {
			c.NotNull = def.notNull == yes
		}
		def.noteNotNull(t, c.ID)
	}
	return e.constrain(t)
}

func changeType(c *schema.Column, to schema.Type) {
	if to != c.Type {
		c.Initial = retype(c.Initial, c.Type, to)
		c.Type = to
	}
}

// constrain adds the keys, once the columns are there.
func (e *elements) constrain(t *schema.Table) error {
	for _, name := range e.periodic {
		if !hasColumn(t, name) {
			return fmt.Errorf("%w: Oracle makes the period's column %s itself", ErrUnclear, name)
		}
	}
	for _, key := range e.keys {
		if err := key.add(t); err != nil {
			return err
		}
	}
	for _, key := range e.foreignKeys {
		key.add(t)
	}
	requirePrimaryColumns(t)
	return nil
}

func (def columnDef) appendTo(t *schema.Table) error {
	switch {
	case hasColumn(t, def.name):
		return duplicateColumn(def.name)
	case len(t.Columns)+len(t.Storage.Virtual) >= maxColumns:
		return fmt.Errorf("the table would have more than %d columns", maxColumns)
	case def.virtual:
		t.Storage.Virtual = append(t.Storage.Virtual, def.name)
		return nil
	}
	t.Storage.LastColumn++
	c := schema.Column{ID: t.Storage.LastColumn, Name: def.name, NotNull: def.notNull == yes, Default: def.dflt}
	c.Type = def.typeOf(t, &c)
	t.Columns = append(t.Columns, c)
	def.noteNotNull(t, c.ID)
	return nil
}

// perRow matches the defaults that differ for each row, which Oracle has to write out.
var perRow = regexp.MustCompile(`(?i)\.\s*"?NEXTVAL\b|\bSYS_GUID\s*\(`)

// needsGuard reports whether Oracle adds a hidden column before the new column
// c, to tell a row that is older than c from one that holds NULL in it.
func needsGuard(t *schema.Table, c *schema.Column) bool {
	if c.NotNull || c.Initial.State == schema.Null || len(t.Storage.Hidden) > 0 || t.Storage.IndexOrganized {
		return false
	}
	if c.Initial.State == schema.Unknown && perRow.MatchString(c.Default) {
		return false
	}
	lobs := []schema.Kind{schema.Clob, schema.NClob, schema.Blob, schema.XML, schema.JSON, schema.Vector}
	return !slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return slices.Contains(lobs, c.Type.Kind) })
}

func nextSlot(t *schema.Table) int {
	last := 0
	for i := range t.Columns {
		last = max(last, t.Columns[i].Slot)
	}
	for _, slot := range slices.Concat(t.Storage.Unused, t.Storage.Hidden) {
		last = max(last, slot)
	}
	return last + 1
}

func addHiddenSlot(t *schema.Table) { t.Storage.Hidden = append(t.Storage.Hidden, nextSlot(t)) }

// addArchiveState makes room for ORA_ARCHIVE_STATE, a nullable column with a default.
func addArchiveState(t *schema.Table) error {
	if needsGuard(t, &schema.Column{Initial: schema.Text("0")}) {
		addHiddenSlot(t)
	}
	addHiddenSlot(t)
	return nil
}

// setUnused removes columns and their keys, but leaves their slots taken.
func setUnused(t *schema.Table, names []string) error {
	s := &t.Storage
	for _, name := range names {
		if i := slices.Index(s.Virtual, name); i >= 0 {
			s.Virtual = slices.Delete(s.Virtual, i, i+1)
			doubtVirtualKeys(t)
			continue
		}
		i := t.IndexOfName(name)
		if i < 0 && isStatisticsColumn(name) {
			continue
		}
		if i < 0 {
			return noSuchColumn(name)
		}
		gone := t.Columns[i]
		for k := len(s.Constraints) - 1; k >= 0; k-- {
			if slices.Contains(s.Constraints[k].Columns, gone.ID) {
				removeKey(t, k)
			}
		}
		forgetColumn(t, gone.ID)
		s.Unused = append(s.Unused, gone.Slot)
		t.Columns = slices.Delete(t.Columns, i, i+1)
	}
	if len(t.Columns) == 0 {
		return errNoColumns
	}
	slices.Sort(s.Unused)
	return nil
}

// isStatisticsColumn recognizes the hidden virtual columns of extended
// statistics, which a definition read from the catalog may not list.
func isStatisticsColumn(name string) bool {
	return strings.HasPrefix(name, "SYS_STU") || strings.HasPrefix(name, "SYS_STS")
}

// freeUnused closes the gaps that unused slots leave in the stored row.
func freeUnused(t *schema.Table) error {
	unused := slices.Sorted(slices.Values(t.Storage.Unused))
	renumber := func(slot *int) {
		before, _ := slices.BinarySearch(unused, *slot)
		*slot -= before
	}
	for i := range t.Columns {
		renumber(&t.Columns[i].Slot)
	}
	for i := range t.Storage.Hidden {
		renumber(&t.Storage.Hidden[i])
	}
	t.Storage.Unused = nil
	return nil
}

func renameColumn(t *schema.Table, from, to string) error {
	switch {
	case !hasColumn(t, from):
		return noSuchColumn(from)
	case hasColumn(t, to):
		return duplicateColumn(to)
	}
	if i := t.IndexOfName(from); i >= 0 {
		t.Columns[i].Name = to
	} else {
		t.Storage.Virtual[slices.Index(t.Storage.Virtual, from)] = to
	}
	return nil
}

func hasColumn(t *schema.Table, name string) bool {
	return t.IndexOfName(name) >= 0 || slices.Contains(t.Storage.Virtual, name)
}

func noSuchColumn(name string) error    { return fmt.Errorf("the table has no column %s", name) }
func duplicateColumn(name string) error { return fmt.Errorf("the table has a column %s already", name) }
