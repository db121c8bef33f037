package orasim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// This file holds the episodes in which a statement reaches tables that it does
// not name. Each has tables of its own, and its steps are spread over the workload.

// An episode is some tables in a subject's container, and the work on them.
type episode struct {
	*Load
	*Container
	owner string
	err   error
}

func (w *Load) episode(s *subject) *episode {
	return &episode{Load: w, Container: s.Container, owner: s.owner}
}

// play runs the first step at once, and leaves each of the others for later.
func (e *episode) play(steps ...func()) error {
	steps[0]()
	if len(steps) > 1 && e.err == nil {
		e.later = append(e.later, func() error { return e.play(steps[1:]...) })
	}
	return e.err
}

func (e *episode) exec(template string, args ...any) {
	e.err = cmp.Or(e.err, e.Exec(e.owner, e.typist.sprintf(template, args...)))
}

// newName returns OWNER.TABLE for a new table that is captured or, at times if it may, is not.
func (e *episode) newName(mayBeNoise bool) string {
	return when(mayBeNoise && e.dice.oneIn(2), "OTHER", e.owner) + "." + e.fresh("KIN_")
}

// create makes a table with the columns ID and PART, and more items or clauses.
func (e *episode) create(name, items, clauses string) {
	e.exec("CREATE TABLE %s (ID NUMBER(9) PRIMARY KEY, PART NUMBER(9) NOT NULL, SUPPLEMENTAL LOG DATA (ALL) COLUMNS%s) %s",
		name, items, clauses)
}

// fill adds a few rows to each table. A row that Oracle refuses is left out.
func (e *episode) fill(names ...string) {
	const keys = 20
	for _, name := range names {
		tx := e.Begin()
		for range 12 {
			values := Values{"ID": strconv.Itoa(e.dice.IntN(keys)), "PART": strconv.Itoa(e.dice.IntN(keys))}
			e.err = cmp.Or(e.err, unlessRefused(tx.Insert(name, values), 1, 2291, 14400))
		}
		e.err = cmp.Or(e.err, tx.Commit())
	}
}

// foreignKeyName returns the name of a table's first foreign key, or nothing.
func (e *episode) foreignKeyName(name string) string {
	owner, bare, _ := strings.Cut(name, ".")
	if d := (&subject{Container: e.Container, owner: owner, name: bare}).definition(); d != nil && len(d.foreignKeys) > 0 {
		return quoteName(d.foreignKeys[0].name)
	}
	return ""
}

// truncateChain makes a chain of tables, loosens or renames a link at times, and truncates one of them with CASCADE.
func (w *Load) truncateChain(s *subject, _ *definition) error {
	e := w.episode(s)
	chain := []string{e.newName(true), e.newName(true), e.newName(false), e.newName(false)}
	create := func() {
		e.create(chain[0], "", "")
		for i, name := range chain[1:] {
			named := pick(w.dice, "", "CONSTRAINT "+w.fresh("FK_")+" ")
			e.create(name, ", "+named+"FOREIGN KEY (PART) REFERENCES "+chain[i]+" ON DELETE CASCADE", "")
		}
		e.fill(chain...)
	}
	disturb := func() {
		i := 1 + w.dice.IntN(len(chain)-1)
		switch w.dice.IntN(6) {
		case 0:
			e.exec("ALTER TABLE %s DISABLE CONSTRAINT %s", chain[i], e.foreignKeyName(chain[i]))
		case 1:
			e.exec("ALTER TABLE %s DROP CONSTRAINT %s", chain[i], e.foreignKeyName(chain[i]))
		case 2:
			e.exec("ALTER TABLE %s DROP PRIMARY KEY CASCADE", chain[i-1])
			e.exec("ALTER TABLE %s ADD PRIMARY KEY (ID)", chain[i-1])
		case 3:
			owner, _, _ := strings.Cut(chain[i-1], ".")
			to := w.fresh("KIN_")
			e.exec("ALTER TABLE %s RENAME TO %s", chain[i-1], to)
			chain[i-1] = owner + "." + to
		}
	}
	truncate := func() { e.exec("TRUNCATE TABLE %s CASCADE", pick(w.dice, chain[0], chain[0], chain[1])) }
	return e.play(create, disturb, truncate, func() { e.fill(chain...) })
}

// removeReferencePartition makes three generations that share their partitions, and takes one from them.
func (w *Load) removeReferencePartition(s *subject, _ *definition) error {
	e := w.episode(s)
	family := []string{e.newName(true), e.newName(true), e.newName(false)}
	create := func() {
		e.create(family[0], "", "PARTITION BY RANGE ("+pick(w.dice, "ID", "PART")+") "+
			"(PARTITION LOW VALUES LESS THAN (10), PARTITION HIGH VALUES LESS THAN (MAXVALUE))")
		for i, name := range family[1:] {
			fk := w.fresh("FK_")
			e.create(name, ", CONSTRAINT "+fk+" FOREIGN KEY ("+pick(w.dice, "ID", "PART")+") REFERENCES "+family[i]+" ON DELETE CASCADE",
				"PARTITION BY REFERENCE ("+fk+")")
		}
		e.fill(slices.Concat(family, family)...)
	}
	split := func() {
		if w.dice.oneIn(2) {
			e.exec("ALTER TABLE %s SPLIT PARTITION HIGH AT (15) INTO (PARTITION MIDDLE, PARTITION HIGH) UPDATE INDEXES", family[0])
		}
	}
	remove := func() {
		e.exec(pick(w.dice,
			"ALTER TABLE %s DROP PARTITION LOW UPDATE INDEXES",
			"ALTER TABLE %s TRUNCATE PARTITION LOW CASCADE UPDATE INDEXES"), family[0])
	}
	return e.play(create, split, remove, func() { e.fill(family...) })
}

func (w *Load) emptyCluster(s *subject, _ *definition) error {
	e, cluster := w.episode(s), w.fresh("CLUSTER_")
	members := []string{e.newName(false), e.newName(false)}
	create := func() {
		e.exec("CREATE CLUSTER %s (ID NUMBER(9))", cluster)
		e.exec("CREATE INDEX %s ON CLUSTER %s", w.fresh("IX_"), cluster)
		for _, name := range members {
			e.create(name, "", "CLUSTER "+cluster+" (ID)")
		}
		e.fill(members...)
	}
	truncate := func() {
		e.exec("TRUNCATE CLUSTER %s", cluster)
		e.fill(members[0])
	}
	drop := func() {
		if w.dice.oneIn(2) {
			e.exec("DROP CLUSTER %s INCLUDING TABLES", cluster)
			e.create(members[0], "", "")
		}
	}
	return e.play(create, truncate, drop)
}

// dropTablespace drops two tables with theirs, after a third has left it. A new table takes one of the names.
func (w *Load) dropTablespace(s *subject, _ *definition) error {
	e, tablespace := w.episode(s), w.fresh("SPACE_")
	created, movedIn, movedOut := e.newName(false), e.newName(false), e.newName(false)
	create := func() {
		e.exec("CREATE TABLESPACE %s", tablespace)
		partitioning := when(w.dice.oneIn(2), " PARTITION BY RANGE (ID) (PARTITION P VALUES LESS THAN (MAXVALUE))", "")
		e.create(created, "", "TABLESPACE "+tablespace+partitioning)
		e.create(movedIn, "", "")
		e.create(movedOut, "", "TABLESPACE "+tablespace)
		e.fill(created, movedIn, movedOut)
	}
	move := func() {
		e.exec("ALTER TABLE %s MOVE TABLESPACE %s", movedIn, tablespace)
		e.exec("ALTER TABLE %s MOVE TABLESPACE %s", movedOut, defaultTablespace)
	}
	drop := func() { e.exec("DROP TABLESPACE %s INCLUDING CONTENTS AND DATAFILES", tablespace) }
	return e.play(create, move, drop, func() {
		e.create(created, "", "")
		e.fill(created, movedOut)
	})
}

// makeSpecialTables makes tables that no copy should have.
func (w *Load) makeSpecialTables(s *subject, _ *definition) error {
	e := w.episode(s)
	temporary, own := e.newName(false), s.owner+"."+w.fresh("SYS_EXPORT_SCHEMA_", "MLOG$_T", "CMP3$", "SYS_JOURNAL_")
	create := func() {
		e.exec("CREATE GLOBAL TEMPORARY TABLE %s (ID NUMBER(9)) ON COMMIT DELETE ROWS", temporary)
		e.exec("CREATE TABLE %s (ID NUMBER(9)) ORGANIZATION EXTERNAL (DEFAULT DIRECTORY FILES LOCATION ('a.csv'))", e.newName(false))
		e.create(own, "", "")
		e.fill(own)
		tx := e.Begin()
		e.err = cmp.Or(e.err, tx.UseTemporary(temporary), tx.Commit())
	}
	return e.play(create, func() { e.exec("ALTER TABLE %s RENAME TO %s", temporary, w.fresh("KIN_")) })
}

// dropNotNull drops a NOT NULL by its name, which Oracle has mostly chosen.
func (w *Load) dropNotNull(s *subject, d *definition) error {
	suits := func(c column) bool { return c.NotNull && c.backfill == "" && notLOB(c) }
	return w.withColumn(d.ordinary(), suits, func(c Column) error {
		held, _ := d.column(c.Name)
		return errOf(s.DropKey(s.String(), Key{Name: held.notNullName()}))
	})
}

// countCharacters has a session whose lengths count characters add a CHAR, or pad one.
func (w *Load) countCharacters(s *subject, d *definition) error {
	session := *s
	session.Container = s.CountingCharacters()
	if w.dice.oneIn(2) {
		return w.add(&session, d, Column{Name: w.freshColumn(), Type: pick(w.dice, Char(4), Varchar2(6)).InChars()})
	}
	suits := func(c column) bool { return c.Type.isString() && !c.Type.isNational() && c.Type.size <= 100 }
	return w.withColumn(d.ordinary(), suits, func(c Column) error { return session.retype(c, Char(c.Type.size+2).InChars()) })
}
