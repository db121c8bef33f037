package selftest

// ddlScenarios are those on DDL that every database plays.
var ddlScenarios = []scenario{
	{"add-column", addColumn},
	{"drop-column", dropColumn},
	{"rename", rename},
	{"change-key", changeKey},
	{"truncate", truncate},
	{"truncate-cascade", truncateCascade},
	{"drop-table", dropTable},
	{"create-as-select", createAsSelect},
}

func addColumn(p *player) {
	p.create("{t}", notes)
	p.fill("{t}", 1, 3)
	p.do(`ALTER TABLE {t} ADD plain VARCHAR(10)
		UPDATE {t} SET plain = 'set' WHERE id = 1
		ALTER TABLE {t} ADD filled INTEGER DEFAULT 7 NOT NULL
		INSERT INTO {t} (id, plain, filled) VALUES (4, 'new', 8)
		UPDATE {t} SET note = 'older than the column' WHERE id = 2
		ALTER TABLE {t} ADD optional VARCHAR(10) DEFAULT 'it''s'
		UPDATE {t} SET optional = NULL WHERE id = 3`)
}

// dropColumn has the rows read after the DDL, when the catalog no longer describes them.
func dropColumn(p *player) {
	p.create("{t}", "id NUMBER(9) PRIMARY KEY, doomed VARCHAR2(10), note VARCHAR2(40)")
	p.stopSource()
	p.do(`INSERT INTO {t} (id, doomed, note) VALUES (1, 'gone', 'before')
		INSERT INTO {t} (id, doomed, note) VALUES (2, 'gone', 'before')
		ALTER TABLE {t} DROP COLUMN doomed
		INSERT INTO {t} (id, note) VALUES (3, 'between')
		ALTER TABLE {t} ADD doomed INTEGER
		UPDATE {t} SET doomed = 5 WHERE id = 2`)
	p.startSource()
}

func rename(p *player) {
	p.create("{a}", notes)
	p.create("{b}", notes)
	p.fill("{a}", 1, 3)
	p.fill("{b}", 11, 13)
	p.do(`ALTER TABLE {a} RENAME COLUMN note TO remark
		UPDATE {a} SET remark = 'renamed' WHERE id = 1
		ALTER TABLE {a} RENAME TO {spare}
		ALTER TABLE {b} RENAME TO {a}
		ALTER TABLE {spare} RENAME TO {b}
		DELETE FROM {a} WHERE id = 12
		DELETE FROM {b} WHERE id = 2`)
}

func changeKey(p *player) {
	p.create("{t}", "id NUMBER(9), note VARCHAR2(40), CONSTRAINT {t_by_id} PRIMARY KEY (id)")
	p.fill("{t}", 1, 3)
	p.do(`ALTER TABLE {t} DROP CONSTRAINT {t_by_id}
		ALTER TABLE {t} ADD CONSTRAINT {t_by_note} PRIMARY KEY (note)
		INSERT INTO {t} (id, note) VALUES (1, 'shares its id')
		UPDATE {t} SET id = 9 WHERE note = 'row 2'
		DELETE FROM {t} WHERE note = 'row 3'`)
}

func truncate(p *player) {
	p.create("{t}", notes)
	p.fill("{t}", 1, 5)
	p.exec("TRUNCATE TABLE {t}")
	p.fill("{t}", 4, 6)
}

// children are the columns of a table whose rows belong to those of {parent}.
const children = notes + ", parent_id NUMBER(9) NOT NULL, " +
	"CONSTRAINT {child_fk} FOREIGN KEY (parent_id) REFERENCES {parent} (id) ON DELETE CASCADE"

func truncateCascade(p *player) {
	p.create("{parent}", notes)
	p.create("{child}", children)
	p.fill("{parent}", 1, 2)
	p.do(`INSERT INTO {child} (id, parent_id) VALUES (1, 1)
		INSERT INTO {child} (id, parent_id) VALUES (2, 2)
		TRUNCATE TABLE {parent} CASCADE
		INSERT INTO {parent} (id) VALUES (3)
		INSERT INTO {child} (id, parent_id) VALUES (3, 3)`)
}

func dropTable(p *player) {
	p.create("{gone}", notes)
	p.create("{t}", notes)
	p.fill("{gone}", 1, 2)
	p.fill("{t}", 1, 2)
	p.do(`DROP TABLE {gone}
		DROP TABLE {t}`)
	p.create("{t}", "id NUMBER(9) PRIMARY KEY, amount NUMBER(9)")
	p.exec("INSERT INTO {t} (id, amount) VALUES (2, 20)")
}

// createAsSelect stops the source, as that could not read the new table before it is granted.
func createAsSelect(p *player) {
	p.create("{t}", notes)
	p.fill("{t}", 1, 5)
	p.stopSource()
	p.exec("CREATE TABLE {derived} AS SELECT * FROM {t}")
	p.execEach(p.run.Database.admit("{derived}"))
	p.exec("ALTER TABLE {derived} ADD PRIMARY KEY (id)")
	p.startSource()
	p.exec("UPDATE {derived} SET note = 'changed' WHERE id = 1")
}
