package orasim

import (
	"database/sql"
	"database/sql/driver"
	"strconv"
	"strings"
	"testing"
)

// ids returns the results of a query of one column.
func ids(t *testing.T, db driver.Connector, text string, args ...any) (string, error) {
	pool := sql.OpenDB(db)
	defer pool.Close()
	rows, err := pool.QueryContext(t.Context(), text, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var all []string
	for rows.Next() {
		var id string
		check(t, rows.Scan(&id))
		all = append(all, id)
	}
	return strings.Join(all, " "), rows.Err()
}

func TestFlashbackShowsWhatWasCommittedAtTheSCN(t *testing.T) {
	db := sales(t)
	tx := db.Begin()
	check(t, errOf(tx.Update("APP.T", Values{"ID": "6"}, Values{"ID": "5"})))
	check(t, errOf(tx.Delete("APP.T", Values{"ID": "1"})))
	check(t, tx.Insert("APP.T", Values{"ID": "12"}))
	check(t, tx.Commit())
	commit := db.SCN()
	check(t, db.Begin().Insert("APP.T", Values{"ID": "3"}))

	tests := []struct {
		scn        int64
		rest, want string
	}{
		{commit - 1, "ORDER BY id", "1 5 15"},
		{commit, "ORDER BY id", "6 12 15"},
		{db.SCN(), "ORDER BY id DESC OFFSET 1 ROW", "12 6"},
		{commit, "WHERE id > 6 ORDER BY id OFFSET 1 ROWS FETCH NEXT 1 ROWS ONLY", "15"},
		{commit, "WHERE id < 7 OR id >= 6 AND id <= 12", "6 12"},
		{commit, "WHERE NOT id < 7 ORDER BY id FETCH FIRST 1 ROW ONLY", "12"},
		{commit, "WHERE id > '9' AND (id = 15 OR id IS NULL)", "15"},
	}
	for _, tt := range tests {
		if got, err := ids(t, db, "SELECT id FROM app.t AS OF SCN :1 "+tt.rest, tt.scn); got != tt.want || err != nil {
			t.Errorf("%+d, %s: got %q, %v, want %q", tt.scn-commit, tt.rest, got, err, tt.want)
		}
	}
}

func TestOverwrittenUndoIsORA01555(t *testing.T) {
	db := sales(t)
	var scns []int64
	for n := range 6 {
		check(t, db.Exec("APP", "UPDATE u SET n = "+strconv.Itoa(n)))
		scns = append(scns, db.SCN())
	}
	db.catalog.tables[1].past.overwriteUndo()
	for n, scn := range scns {
		got, err := ids(t, db, "SELECT n FROM app.u AS OF SCN :1", scn)
		if n < 3 && oraCode(err) != 1555 || n >= 3 && got != strconv.Itoa(n) {
			t.Errorf("as of update %d: got %q, %v", n, got, err)
		}
	}
}
