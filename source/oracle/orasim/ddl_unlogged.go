package orasim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file holds the DDL that fills rows with no redo for any, but for that on partitions.

// copyRows returns new rows that hold the committed values of some columns under the ids of others.
func copyRows(rows []*row, from, to []column) (copies []*row) {
	for _, r := range rows {
		if r.committed() == nil {
			continue
		}
		version := cells{}
		for i, c := range from {
			version[to[i].id] = c.in(r.committed())
		}
		copies = append(copies, &row{versions: []cells{version}})
	}
	return copies
}

// admitRows refuses rows that a table of this definition cannot hold together.
func (d *definition) admitRows(rows []*row) error {
	taken := map[string]bool{}
	for _, r := range rows {
		for _, c := range d.columns {
			if c.in(r.committed()) == "" && !d.nullable(c) {
				return refuse(1400, "cannot insert NULL into (%q.%q.%q)", d.owner, d.name, c.Name)
			}
		}
		for _, k := range d.keys {
			entry := d.entry(k, r.committed())
			if taken[entry] {
				return refuse(1, "unique constraint (%s.%s) violated", d.owner, k.name)
			}
			taken[entry] = entry != ""
		}
		if _, err := d.segmentFor(r.committed()); err != nil {
			return err
		}
	}
	return nil
}

// AddGenerated adds a column whose default is no constant: SYSDATE, SYSTIMESTAMP,
// SYS_GUID() or some sequence's NEXTVAL. Existing rows take the one present time,
// or each a value of its own. Later inserts must name the column to fill it.
func (c *Container) AddGenerated(name string, wanted Column, expression string) (string, error) {
	return c.alterColumns(name, func(d *ddl) (string, error) {
		wanted.Default = ""
		added, err := c.newColumn(d, wanted)
		if err != nil {
			return "", err
		}
		added.defaultText = expression
		if expression != "SYSDATE" && expression != "SYSTIMESTAMP" {
			err = c.generate(d.table, added)
		} else {
			added.backfill, err = losslessNLS().store(added.Type, c.db.now(expression, added.Type))
			if !added.NotNull && !d.hasLOB() {
				c.addGuard(d)
			}
		}
		d.columns = append(d.columns, added)
		return c.typist.alter(d.definition, c.typist.either("ADD (%s)", "ADD %s"), c.typist.column(added)), err
	})
}

// now returns SYSDATE or SYSTIMESTAMP, with no more digits than a type keeps.
func (db *DB) now(expression string, t Type) time.Time {
	if expression == "SYSDATE" || !t.isTime() {
		return db.sysdate()
	}
	return db.clock().In(db.hostZone).Truncate(time.Duration(pow10(9 - min(t.scale, 6))))
}

// generate gives each row its own value of a new column.
func (c *Container) generate(t *table, added column) (err error) {
	isGUID := added.defaultText == "SYS_GUID()"
	if !isGUID && !strings.HasSuffix(added.defaultText, ".NEXTVAL") {
		return notSimulated("the default " + added.defaultText)
	}
	filled := make([]cells, len(t.rows))
	for i, r := range t.rows {
		filled[i] = maps.Clone(r.committed())
		if filled[i] == nil {
			continue
		}
		c.catalog.lastValue++
		text := when(isGUID, fmt.Sprintf("2B1EFE42%08XE0630100007F6A3D", c.catalog.lastValue), strconv.Itoa(c.catalog.lastValue))
		filled[i][added.id], err = losslessNLS().store(added.Type, text)
		if err != nil {
			return err
		}
	}
	for i, r := range t.rows {
		r.versions[0] = filled[i]
	}
	return nil
}

// CreateTableAs is CREATE TABLE AS SELECT of those columns, or of all. The new
// table inherits NOT NULL, but no key, default or supplemental logging.
func (c *Container) CreateTableAs(name, from string, columns ...string) (string, error) {
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	t, err := c.catalog.find(from)
	if err != nil {
		return "", err
	}
	return c.createTableAs(name, t, columns)
}

func (c *Container) createTableAs(name string, from *table, names []string) (string, error) {
	columns, spec := when(names == nil, from.def.visible(), nil), Spec{Logging: Minimal}
	for _, name := range names {
		c, err := from.def.column(name)
		if err != nil {
			return "", err
		}
		columns = append(columns, *c)
	}
	for _, c := range columns {
		spec.Columns = append(spec.Columns, Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull})
	}
	return c.createFilled(name, spec, func(d *ddl, _ string) (string, error) {
		d.keep(copyRows(from.rows, columns, d.columns))
		ty := c.typist
		return ty.sprintf("CREATE TABLE %s AS SELECT %s FROM %s.%s", ty.table(d.definition),
			cmp.Or(ty.names(names), "*"), ty.name(from.def.owner), ty.name(from.def.name)), nil
	})
}

// A Redefinition is a use of DBMS_REDEFINITION.
type Redefinition struct {
	// Interim names the table that is built, without an owner. The old table ends up with that name.
	Interim string
	// Spec describes it. Columns are filled from their namesakes, or else with their defaults.
	Spec
	// How LogMiner shows the swap is not known. It shows as three renames that
	// Oracle runs by itself or, if Silent is set, not at all.
	Silent bool
}

// Redefine creates an interim table, fills it and swaps it in: the name stays,
// and the object id changes. It returns the statements that it logged.
func (c *Container) Redefine(name string, r Redefinition) ([]string, error) {
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	old, err := c.catalog.find(name)
	if err != nil {
		return nil, err
	}
	if c.db.isBusy(old) {
		return nil, errBusy()
	}
	var interim *table
	created, err := c.createFilled(old.def.owner+"."+r.Interim, r.Spec, func(d *ddl, text string) (string, error) {
		interim = d.table
		return text, d.fillFrom(old)
	})
	if err != nil {
		return nil, err
	}
	texts := []string{created}
	rename := func(t *table, to string) error {
		text, err := c.run(t, func(d *ddl) (string, error) {
			text := fmt.Sprintf("ALTER TABLE %s RENAME TO %s", d.qualified(), quoteName(to))
			d.name, d.recursive, d.silent = to, true, d.silent || r.Silent
			return text, nil
		})
		texts = when(r.Silent, texts, append(texts, text))
		return err
	}
	bare := old.def.name
	err = cmp.Or(rename(old, fmt.Sprint("RDT_", old.id)), rename(interim, bare), rename(old, r.Interim))
	return texts, err
}

func (d *ddl) fillFrom(old *table) error {
	var rows []*row
	for _, version := range old.committed() {
		given := cells{}
		for _, c := range d.columns {
			from, err := old.def.column(c.Name)
			if err != nil {
				continue
			}
			given[c.id] = from.in(version)
			if from.Type != c.Type {
				given[c.id], err = losslessNLS().store(c.Type, from.Type.load(given[c.id]))
				if err != nil {
					return err
				}
			}
		}
		e, err := d.newRow(given)
		if err != nil {
			return err
		}
		rows = append(rows, &row{versions: []cells{e.after}})
	}
	err := d.admitRows(rows)
	if err == nil {
		d.keep(rows)
	}
	return err
}

// WithoutRedo calls change, during which the container's DDL on tables leaves
// nothing in the log, as if that part had never been read.
func (c *Container) WithoutRedo(change func() error) error {
	set := func(silent bool) {
		c.db.mu.Lock()
		defer c.db.mu.Unlock()
		c.catalog.silent = silent
	}
	set(true)
	defer set(false)
	return change()
}

func (db *DB) isBusy(t *table) bool {
	return slices.ContainsFunc(db.open, func(tx *Tx) bool { return slices.Contains(tx.tables, t) })
}
