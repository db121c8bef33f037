package orasim

import (
	"fmt"
	"slices"
	"strings"
)

const (
	userDDL     = "USER DDL (PlSql=0 RecDep=0)"
	internalDDL = "INTERNAL DDL (PlSql=0 RecDep=1)"
)

// A ddl is a statement in the making.
type ddl struct {
	table       *table
	*definition // the table's next one, free to change

	loggedName string   // the TABLE_NAME of the statement's row
	internal   []string // statements that Oracle runs first
	suffix     string   // what Oracle appends to the statement
	harmless   bool     // leaves older SCNs readable
	recursive  bool     // is run by Oracle itself
	silent     bool     // leaves no redo
	partner    *ddl     // on the next of the other tables that it changes
}

// alter runs a DDL on an existing table. The change returns the statement, and
// must not touch the table's rows unless it succeeds.
func (c *Container) alter(name string, change func(*ddl) (string, error)) (string, error) {
	if c.script != nil {
		c.script.changes = append(c.script.changes, change)
		return "", nil
	}
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	t, err := c.catalog.find(name)
	if err != nil {
		return "", err
	}
	return c.run(t, change)
}

func (c *Container) run(t *table, change func(*ddl) (string, error)) (string, error) {
	if c.db.isBusy(t) {
		return "", errBusy()
	}
	d := &ddl{table: t, definition: t.def.clone(), loggedName: t.def.name, silent: c.catalog.silent}
	text, err := change(d)
	if err != nil {
		return "", err
	}
	if c.script != nil {
		text = c.script.text
	}
	scn := c.logDDL(d, text)
	for each := d; each != nil; each = each.partner {
		c.db.install(each, scn)
	}
	return text + d.suffix, nil
}

// install gives a table its next definition.
func (db *DB) install(d *ddl, scn int64) {
	t := d.table
	t.def, t.lastDDL = d.definition, db.sysdate()
	t.reindex()
	if !d.harmless {
		t.changedSCN = scn
		t.forgetPast()
		t.freshTries = when(db.faults.FreshDefinitions, 2, 0)
	}
}

// logDDL writes a DDL's own transaction and returns its commit SCN.
func (c *Container) logDDL(d *ddl, text string) int64 {
	db, tx := c.db, c.Begin()
	if d.silent {
		db.scn++
		db.sealed = db.scn
		return db.scn
	}
	statement := func(text, info string) *record {
		return &record{op: opDDL, owner: d.owner, name: d.loggedName, segment: segment{id: d.table.id}, text: text, info: info}
	}
	noisy := db.redoDice.strikes(db.faults.DictionaryRows, 1, &db.fired.DictionaryRows)
	if c.script != nil {
		tx.user = c.script.session.user
	}
	c.catalog.history = append(c.catalog.history, text)
	tx.start(d.owner, false)
	if noisy {
		tx.log(&record{op: opInternal})
		tx.log(&record{op: opInternal, segment: segment{id: d.table.id}})
	}
	for _, text := range d.internal {
		tx.log(statement(text, internalDDL))
	}
	tx.log(statement(text+d.suffix, when(d.recursive, internalDDL, userDDL)))
	if noisy {
		tx.log(dictionaryUpdate("OBJ$", 18, "SPARE2", d))
		tx.log(dictionaryUpdate("TAB$", 4, "COLS", d))
	}
	tx.commit()
	return tx.lastSCN
}

func dictionaryUpdate(name string, object int, column string, d *ddl) *record {
	s := segment{id: object, dataID: object}
	return &record{
		op: opUpdate, owner: "SYS", name: name, segment: s, rowID: s.rowID(d.table.id),
		text: fmt.Sprintf(`update "SYS".%q set %q = '%d' where "OBJ#" = '%d'`, name, column, len(d.columns), d.table.id),
	}
}

// qualified returns the table's name as Oracle writes it in its own statements.
func (d *definition) qualified() string { return quoteName(d.owner) + "." + quoteName(d.name) }

func checkName(name string) error {
	const maxName = 128
	switch {
	case name == "":
		return refuse(1741, "illegal zero-length identifier")
	case len(name) > maxName:
		return refuse(972, "identifier is too long")
	case strings.ContainsAny(name, "\"\x00"):
		return refuse(3001, "unimplemented feature: the name %q", name)
	}
	return nil
}

func errNameTaken(name string) error {
	return refuse(955, "name %s is already used by an existing object", name)
}

// checkTableName refuses a name that a new table cannot have.
func (c *catalog) checkTableName(owner, name string) error {
	if _, err := c.find(owner + "." + name); err == nil || c.objects[objectName{shared, owner, name}] != "" {
		return errNameTaken(name)
	}
	return checkName(name)
}

// inSchema reports whether d, or any other table of its owner, passes a test.
func (c *catalog) inSchema(d *ddl, test func(*definition) bool) bool {
	return test(d.definition) || slices.ContainsFunc(c.tables, func(t *table) bool {
		return t != d.table && t.def.state == live && t.def.owner == d.owner && test(t.def)
	})
}
