package sqltarget

import (
	"database/sql"
	"errors"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/redoline/redoline/sink"
)

func TestProgressMovesOnlyFromWhatIsStored(t *testing.T) {
	isDuplicate := func(err error) bool { return strings.Contains(err.Error(), "UNIQUE") }
	for name, p := range map[string]Progress{
		"on conflict":    {Syntax: Syntax{OnConflict: OnConflictDoNothing}},
		"by the error":   {Syntax: Syntax{IsDuplicate: isDuplicate}},
		"no unique keys": {Syntax: Syntax{NoUniqueKeys: true}},
		"stores zero":    {Syntax: Syntax{OnConflict: OnConflictDoNothing}, StoresZero: true},
	} {
		t.Run(name, func(t *testing.T) {
			p.Owner, p.Tables, p.Offsets = "sink", "tables", "offsets"
			db := openWith(t, p)
			partition := sink.Partition{Topic: "t"}
			for _, step := range []struct {
				from, to int64
				want     error
			}{
				{3, 5, sink.ErrFenced},
				{0, 5, nil},
				{0, 7, sink.ErrFenced},
				{4, 0, sink.ErrFenced},
				{5, 0, nil},
				{0, 2, nil},
				{2, 9, nil},
			} {
				err := p.Move(t.Context(), db, []sink.Move{{Partition: partition, From: step.from, To: step.to}})
				if !errors.Is(err, step.want) {
					t.Fatalf("move from %d to %d: got %v, want %v", step.from, step.to, err, step.want)
				}
			}
			for _, step := range []struct {
				revision int64
				want     error
			}{{2, sink.ErrFenced}, {1, nil}, {1, sink.ErrFenced}, {3, sink.ErrFenced}, {2, nil}} {
				err := p.StoreState(t.Context(), db, sink.TableState{ID: 1, Revision: step.revision})
				if !errors.Is(err, step.want) {
					t.Fatalf("store revision %d: got %v, want %v", step.revision, err, step.want)
				}
			}
			if sum, err := p.Sum(t.Context(), db); err != nil || sum != 9+2 {
				t.Errorf("Sum = %d, %v; want %d", sum, err, 9+2)
			}
		})
	}
}

// openWith returns a database in memory that has the progress's tables.
func openWith(t *testing.T, p Progress) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	if err := p.Create(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	return db
}
