package orasim

import "testing"

func TestModelHoldsWhatIsCommitted(t *testing.T) {
	db := items(t, Options{})
	commitRows(t, db, Values{"ID": "1", "NAME": "a"}, Values{"ID": "2", "NAME": "b"}, Values{"ID": "3"})

	tx := db.Begin()
	check(t, tx.Increment("APP.ITEM", "ID"))
	check(t, tx.Savepoint("S"))
	check(t, errOf(tx.Delete("APP.ITEM", nil)))
	check(t, tx.RollbackTo("S"))
	check(t, errOf(tx.Delete("APP.ITEM", Values{"ID": "3"})))
	if got, want := rowsOf(db), "[1 a][2 b][3 NULL]"; got != want {
		t.Errorf("before the commit: %s, want %s", got, want)
	}
	check(t, tx.Commit())
	check(t, errOf(db.AddColumn("APP.ITEM", Column{Name: "C", Type: Char(2), Default: "x"})))
	check(t, errOf(db.ModifyColumn("APP.ITEM", Column{Name: "C", Type: Char(3), Default: "x"})))
	check(t, errOf(db.ModifyColumn("APP.ITEM", Column{Name: "NAME", Type: Char(2)})))
	check(t, errOf(db.DropTable("APP.ITEM", false)))
	check(t, errOf(db.FlashbackDrop("APP.ITEM", "")))
	if got, want := rowsOf(db), "[2 a  x  ][4 NULL x  ]"; got != want {
		t.Errorf("at the end: %s, want %s", got, want)
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	const item = "APP.ITEM"
	modify := func(c Column) func(*DB, *Tx) error {
		return func(db *DB, _ *Tx) error { return errOf(db.ModifyColumn(item, c)) }
	}
	whileDeleting := func(try func(*DB) error) func(*DB, *Tx) error {
		return func(db *DB, tx *Tx) error {
			check(t, errOf(tx.Delete(item, Values{"ID": "1"})))
			return try(db)
		}
	}
	tests := []struct {
		name string
		try  func(*DB, *Tx) error
		code int
	}{
		{"duplicate key", func(_ *DB, tx *Tx) error { return tx.Insert(item, Values{"ID": "1"}) }, 1},
		{"two rows to one key", func(_ *DB, tx *Tx) error { return errOf(tx.Update(item, Values{"ID": "7"}, nil)) }, 1},
		{"NULL key", func(_ *DB, tx *Tx) error { return tx.Insert(item, Values{"NAME": "a"}) }, 1400},
		{"locked row", whileDeleting(func(db *DB) error { return errOf(db.Begin().Delete(item, nil)) }), 54},
		{"key that may come back", whileDeleting(func(db *DB) error { return db.Begin().Insert(item, Values{"ID": "1"}) }), 54},
		{"DDL under a transaction", whileDeleting(func(db *DB) error { return errOf(db.Truncate(item)) }), 54},
		{"narrower number", modify(Column{Name: "ID", Type: Number(9, 1)}), 1440},
		{"shorter string", modify(Column{Name: "NAME", Type: Varchar2(2)}), 1441},
		{"another family", modify(Column{Name: "NAME", Type: Date}), 1439},
		{"NOT NULL over NULL", modify(Column{Name: "NAME", Type: Varchar2(10), NotNull: true}), 2296},
		{"mandatory column", func(db *DB, _ *Tx) error {
			return errOf(db.AddColumn(item, Column{Name: "C", Type: Date, NotNull: true}))
		}, 1758},
		{"second primary key", func(db *DB, _ *Tx) error { return errOf(db.AddKey(item, Key{Columns: []string{"NAME"}})) }, 2260},
		{"name in use", func(db *DB, _ *Tx) error { return errOf(db.RenameTable(item, "ITEM")) }, 955},
		{"nothing in the bin", func(db *DB, _ *Tx) error { return errOf(db.FlashbackDrop(item, "")) }, 38305},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			db := items(t, Options{})
			commitRows(t, db, Values{"ID": "1", "NAME": "nut"}, Values{"ID": "2"})
			if err := tt.try(db, db.Begin()); oraCode(err) != tt.code {
				t.Errorf("got %v, want ORA-%05d", err, tt.code)
			}
			if got, want := rowsOf(db), "[1 nut][2 NULL]"; got != want {
				t.Errorf("rows are %s, want %s", got, want)
			}
		})
	}
}
