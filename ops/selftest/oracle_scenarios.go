package selftest

import (
	"fmt"
	"slices"
)

func (o *Oracle) scenarios() []scenario {
	return slices.Concat([]scenario{
		{"numbers", types(oracleNumbers...)},
		{"strings", oracleStringTypes},
		{"times", types(oracleTimes...)},
		{"time-zone-regions", types(oracleRegion)},
		{"xml", types(oracleXML)},
		{"json", o.newType(21, oracleJSON)},
		{"boolean", o.newType(23, oracleBoolean)},
		{"vector", o.newType(23, oracleVector)},
		{"types-before-ddl", typesBeforeDDL},
		{"types-in-snapshot", typesInSnapshot(OracleSamples()...)},
	}, rowScenarios, []scenario{
		{"failed-statement", failedStatement},
		{"key-only-logging", keyOnlyLogging},
		{"basicfile-lobs", basicFileLOBs},
		{"empty-lobs", emptyLOBs},
		{"partial-lob-writes", partialLOBWrites},
		{"32k-strings", extendedStrings},
		{"log-switches", o.logSwitches},
		{"idle-database", o.idleDatabase},
	}, ddlScenarios, []scenario{
		{"modify-column", modifyColumn},
		{"computed-default", computedDefault},
		{"char-semantics", charSemantics},
		{"move-and-index", moveAndIndex},
		{"flashback-drop", flashbackDrop},
		{"temporary-table", temporaryTable},
		{"truncate-cluster", o.truncateCluster},
		{"partitions", o.partitioned(partitions)},
		{"reference-partitions", o.partitioned(referencePartitions)},
	})
}

func oracleStringTypes(p *player) {
	samples := slices.Clone(oracleStrings)
	if p.run.site.isUnicode {
		samples = append(samples, oracleUnicode)
	}
	types(samples...)(p)
}

// newType returns the scenario of a type that came with a release, and that its LogMiner may not give.
func (o *Oracle) newType(release int, sample Sample) func(*player) {
	return func(p *player) {
		p.require(o.edition.release >= release, fmt.Sprintf("%s needs Oracle %d or later", sample.Type, release))
		p.mayBeUnsupported = true
		types(sample)(p)
	}
}

// typesBeforeDDL has the rows mined after a DDL, when LogMiner gives their values as raw bytes.
func typesBeforeDDL(p *player) {
	createSamples(p, OracleSamples())
	p.stopSource()
	changeSamples(p, OracleSamples())
	p.exec("ALTER TABLE {t} ADD later NUMBER(9)")
	p.startSource()
}

// failedStatement leaves the undo of an update that has changed some rows before it fails.
func failedStatement(p *player) {
	p.create("{t}", notes)
	p.exec("BEGIN")
	p.fill("{t}", 1, 5)
	p.refused("INSERT INTO {t} (id, note) VALUES (1, 'duplicate')")
	p.refused("UPDATE {t} SET id = 9, note = 'undone' WHERE id > 2")
	p.exec("UPDATE {t} SET note = 'kept' WHERE id = 4")
	p.exec("COMMIT")
}

func keyOnlyLogging(p *player) {
	p.define(definition{name: "{t}", columns: notes + ", amount NUMBER(9)", keyOnly: true})
	p.fill("{t}", 1, 4)
	p.do(`UPDATE {t} SET amount = 10 WHERE id = 1
		UPDATE {t} SET id = 12 WHERE id = 2
		DELETE FROM {t} WHERE id = 3`)
}

// logSwitches spreads a transaction over three logs, of which the source must find the first again.
func (o *Oracle) logSwitches(p *player) {
	switchLog := func() {
		p.step(func() error {
			p.log("ALTER SYSTEM SWITCH LOGFILE;")
			return o.switchLog(p.ctx)
		})
	}
	p.create("{t}", "id NUMBER(9), note VARCHAR2(40)")
	spanning := p.connect()
	spanning.exec("BEGIN")
	spanning.fill("{t}", 1, 3)
	switchLog()
	p.fill("{t}", 11, 13)
	p.awaitSource()
	p.stopSource()
	spanning.fill("{t}", 4, 6)
	switchLog()
	spanning.exec("COMMIT")
	p.startSource()
}

// idleDatabase has the source find the last commit with no redo of the self-test's behind it.
func (o *Oracle) idleDatabase(p *player) {
	p.create("{t}", notes)
	p.fill("{t}", 1, 1)
	o.staysIdle = true
	p.compare()
	o.staysIdle = false
}

func modifyColumn(p *player) {
	p.create("{t}", "id NUMBER(9) PRIMARY KEY, note VARCHAR2(5) CONSTRAINT {t_has_note} NOT NULL, "+
		"amount NUMBER(3), code CHAR(2), spare NUMBER(9)")
	p.do(`INSERT INTO {t} (id, note, amount, code, spare) VALUES (1, 'short', 7, 'ab', 1)
		ALTER TABLE {t} MODIFY (note VARCHAR2(40), amount NUMBER(9,2), code CHAR(4))
		INSERT INTO {t} (id, note, amount, code, spare) VALUES (2, 'longer than five', 1234.25, 'abc', 2)
		ALTER TABLE {t} SET UNUSED (spare)
		ALTER TABLE {t} DROP CONSTRAINT {t_has_note}
		INSERT INTO {t} (id, note) VALUES (3, NULL)
		ALTER TABLE {t} DROP UNUSED COLUMNS
		UPDATE {t} SET amount = 0.5 WHERE id = 3`)
}

func computedDefault(p *player) {
	p.create("{t}", notes)
	p.fill("{t}", 1, 3)
	p.do(`ALTER TABLE {t} ADD token RAW(16) DEFAULT SYS_GUID()
		UPDATE {t} SET note = 'changed' WHERE id = 1`)
}

// charSemantics adds a column that is padded to three characters, and not to three bytes.
func charSemantics(p *player) {
	p.require(p.run.site.isUnicode, "it needs the character set AL32UTF8")
	p.create("{t}", notes)
	p.fill("{t}", 1, 2)
	p.do(`ALTER SESSION SET NLS_LENGTH_SEMANTICS = CHAR
		ALTER TABLE {t} ADD code CHAR(3) DEFAULT 'é' NOT NULL
		INSERT INTO {t} (id, code) VALUES (3, 'ééé')`)
}

func moveAndIndex(p *player) {
	p.create("{t}", "id NUMBER(9), note VARCHAR2(40)")
	p.fill("{t}", 1, 3)
	p.do(`ALTER TABLE {t} MOVE
		UPDATE {t} SET note = 'moved' WHERE id = 1
		CREATE INDEX {t_by_note} ON {t} (note)
		DELETE FROM {t} WHERE id = 2
		DROP INDEX {t_by_note}`)
}

func flashbackDrop(p *player) {
	p.create("{t}", notes)
	p.fill("{t}", 1, 3)
	p.do(`DROP TABLE {t}
		FLASHBACK TABLE {t} TO BEFORE DROP
		UPDATE {t} SET note = 'back again' WHERE id = 1`)
}

// temporaryTable expects that no copy is made of one.
func temporaryTable(p *player) {
	p.create("{t}", notes)
	p.do(`CREATE GLOBAL TEMPORARY TABLE {scratch} (id NUMBER(9))
		BEGIN
		INSERT INTO {scratch} (id) VALUES (1)
		INSERT INTO {t} (id) VALUES (1)
		COMMIT`)
}

func (o *Oracle) truncateCluster(p *player) {
	p.require(o.mayCluster, "the login that writes may not create a cluster; to play it, GRANT CREATE CLUSTER to the schema's own user")
	p.do(`CREATE CLUSTER {both} (id NUMBER(9))
		CREATE INDEX {both_by_id} ON CLUSTER {both}`)
	for _, table := range []string{"{a}", "{b}"} {
		p.define(definition{name: table, columns: notes, storage: "CLUSTER {both} (id)"})
		p.fill(table, 1, 3)
	}
	p.exec("TRUNCATE CLUSTER {both}")
	p.fill("{a}", 3, 4)
}

// partitioned keeps a scenario from being the first use of an option that the user may not have paid for.
func (o *Oracle) partitioned(play func(*player)) func(*player) {
	return func(p *player) {
		isLicensed := !o.edition.chargesForPartitions
		if !isLicensed {
			p.step(func() (err error) {
				isLicensed, err = o.usesPartitions(p.ctx)
				return err
			})
		}
		p.require(isLicensed, "Partitioning needs a licence of its own, and no user's table in this database has partitions")
		play(p)
	}
}

const byRange = "PARTITION BY RANGE (id) " +
	"(PARTITION p10 VALUES LESS THAN (10), PARTITION p20 VALUES LESS THAN (20), PARTITION p30 VALUES LESS THAN (30))"

func partitions(p *player) {
	p.define(definition{name: "{t}", columns: notes, storage: byRange})
	p.fill("{t}", 8, 23)
	p.do(`ALTER TABLE {t} ADD PARTITION p40 VALUES LESS THAN (40)
		INSERT INTO {t} (id, note) VALUES (31, 'in a new partition')
		ALTER TABLE {t} SPLIT PARTITION p20 AT (15) INTO (PARTITION p15, PARTITION p20) UPDATE GLOBAL INDEXES
		UPDATE {t} SET note = 'in a split partition' WHERE id = 16
		ALTER TABLE {t} TRUNCATE PARTITION p15 UPDATE GLOBAL INDEXES
		ALTER TABLE {t} DROP PARTITION p10 UPDATE GLOBAL INDEXES`)
	p.compare() // the exchange re-syncs the table, which would hide a fault
	p.create("{staged}", notes)
	p.fill("{staged}", 25, 26)
	p.do(`ALTER TABLE {t} EXCHANGE PARTITION p30 WITH TABLE {staged} UPDATE GLOBAL INDEXES
		UPDATE {t} SET note = 'in an exchanged partition' WHERE id = 25`)
}

func referencePartitions(p *player) {
	p.define(definition{name: "{parent}", columns: notes, storage: byRange})
	p.define(definition{name: "{child}", columns: children, storage: "PARTITION BY REFERENCE ({child_fk})"})
	p.fill("{parent}", 9, 10)
	p.do(`INSERT INTO {child} (id, parent_id) VALUES (1, 9)
		INSERT INTO {child} (id, parent_id) VALUES (2, 10)
		ALTER TABLE {parent} DROP PARTITION p10 UPDATE GLOBAL INDEXES`)
}
