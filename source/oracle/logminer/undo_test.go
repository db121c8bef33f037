package logminer

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestUndoReachesPastWhatIsInMemory(t *testing.T) {
	const rows, kept = 5 * pageUnits, 7
	newestFirst := make([]int, rows-kept)
	for i := range newestFirst {
		newestFirst[i] = rows - 1 - i
	}
	oldestFirst := slices.Sorted(slices.Values(newestFirst))
	for name, tt := range map[string]struct{ early, late []int }{
		"newest first": {nil, newestFirst}, "oldest first": {nil, oldestFirst}, "before the changes": {oldestFirst, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var redo []string
			for _, id := range tt.early {
				redo = append(redo, fmt.Sprint("undo DELETE R", id))
			}
			for id := range rows {
				redo = append(redo, fmt.Sprintf(`1 R%d insert into T ("ID") values ('%[1]d')`, id))
			}
			for _, id := range tt.late {
				redo = append(redo, fmt.Sprint("undo DELETE R", id))
			}
			got := mineAndSpell(t, database{}, `CREATE TABLE t (id NUMBER PRIMARY KEY)`, lobRecords(strings.Join(redo, " | ")))
			if want := "c(0) c(1) c(2) c(3) c(4) c(5) c(6)"; got != want {
				t.Errorf("got %.200s, want %s", got, want)
			}
		})
	}
}

// A lobModel is a table's rows by their ID.
type lobModel map[string]schema.Row

func modelOf(db *orasim.DB) lobModel {
	m := lobModel{}
	for _, texts := range db.Tables()[0].Rows {
		row := make(schema.Row, len(texts))
		for i, text := range texts {
			if text != nil {
				row[i] = schema.Text(*text)
			}
		}
		m[row[0].Text] = row
	}
	return m
}

func (m lobModel) String() (text string) {
	for _, id := range slices.Sorted(maps.Keys(m)) {
		for _, v := range m[id] {
			text += fmt.Sprintf("%.8q(%d) ", v.Text, len(v.Text))
		}
		text += "\n"
	}
	return text
}

// copyRow does what the source task does with a change that is in doubt.
func (m lobModel) copyRow(from lobModel, c schema.RowChange) {
	image := c.Before
	if image == nil {
		image = c.After
	}
	id := image[0].Text
	m[id] = slices.Clone(from[id])
	if m[id] == nil {
		delete(m, id)
	}
}

// lobStatement runs a random statement on one of a few rows. Oracle's refusals are part of the workload.
func lobStatement(random *rand.Rand, tx *orasim.Tx, letters string) {
	value := func(column string) string {
		text := strings.Repeat(letters+strconv.Itoa(random.IntN(10)), []int{1, 1, 900}[random.IntN(3)])
		switch roll := random.IntN(8); {
		case roll == 0:
			return ""
		case column == "N":
			return letters + strconv.Itoa(roll)
		case column == "S", column == "V":
			return text
		case column == "X":
			return "<a>" + strings.Repeat("it's é", roll*random.IntN(60)) + "</a>"
		case roll == 1:
			return orasim.EmptyLOB
		case column == "C":
			return fmt.Sprintf("%x", text)
		}
		return text
	}
	values := orasim.Values{}
	for range 1 + random.IntN(1+random.IntN(5)) {
		column := string("ABNSVCX"[random.IntN(1+random.IntN(7))])
		values[column] = value(column)
	}
	id, column := strconv.Itoa(random.IntN(1+random.IntN(3))), string("AABC"[random.IntN(4)])
	where := orasim.Values{"ID": id}
	switch random.IntN(14) {
	case 0, 1, 2:
		values["ID"] = id
		_ = tx.Insert("APP.T", values)
		if random.IntN(3) == 0 { // as in an array
			_ = tx.Insert("APP.T", orasim.Values{"ID": strconv.Itoa(3 + random.IntN(3)), "A": value("A"), "B": value("B")})
		}
	case 3:
		_, _ = tx.Delete("APP.T", where)
	case 4:
		_, _ = tx.Update("APP.T", values, nil)
	case 5:
		_ = tx.AppendLOB("APP.T", column, where, value(column))
	case 6:
		_ = errors.Join(
			tx.WriteLOB("APP.T", column, where, 1+random.IntN(2), value(column)),
			tx.EraseLOB("APP.T", "A", where, 1+random.IntN(99), 1),
		)
	case 7:
		_ = tx.TrimLOB("APP.T", column, where, random.IntN(3))
	case 8:
		_ = tx.Savepoint("S")
	case 9, 10:
		_ = tx.RollbackTo("S")
	default:
		_, _ = tx.Update("APP.T", values, where)
	}
}

// After each commit, the changes with their fetches must give the simulator's rows.
func TestRandomLOBStatementsEndEqual(t *testing.T) {
	sets := []struct{ charset, national, letters string }{
		{"", "", "é😀'"}, {"WE8MSWIN1252", "UTF8", "€é'"}, {"JA16SJIS", "", "表ｱ'"}, {"UTF8", "UTF8", "é😀'"},
	}
	for seed := range int64(24) {
		set, afterDDL := sets[seed/2%4], seed%2 == 1
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db := orasim.New(orasim.Options{
					Seed: seed, Charset: set.charset, NationalCharset: set.national,
					Faults: orasim.Faults{
						LOBPlaceholders: seed%3 > 0, BasicFileLOBs: true, BareUndo: true, SplitCharacters: true,
						SplitUpdates: true, LocatorSelects: true, ArrayInserts: true, UntrimmedLOBs: true, UnsupportedUndo: seed%4 == 3,
					},
				})
				db.AllowFetches()
				checkLOBWorkload(t, db, rand.New(rand.NewPCG(uint64(seed), 0)), set.letters, afterDDL)
			})
		})
	}
}

// A lobReplica applies the changes of checkLOBWorkload.
type lobReplica struct {
	t    *testing.T
	rows lobModel
	// byPosition is what each change's ByPosition must be.
	byPosition bool
	// doubted is set once the current transaction has had a doubted change.
	doubted bool
	// fetched counts the values read from the table, and assembled the long ones put together from pieces.
	fetched, assembled int
}

// apply takes what must be read from the table out of committed, the rows as of the transaction's commit.
func (r *lobReplica) apply(c source.Change, committed lobModel) {
	if c.Doubted {
		r.doubted = true
		r.rows.copyRow(committed, c.Row)
		return
	}
	if c.Row.Op == schema.Delete {
		delete(r.rows, c.Row.Before[0].Text)
		return
	}
	id := c.Row.After[0].Text
	switch {
	case c.Row.Op == schema.Insert:
		r.rows[id] = make(schema.Row, len(c.Row.After))
	case r.rows[id] == nil && committed[id] == nil && r.doubted:
		return // it was found to be gone by the commit
	case r.rows[id] == nil:
		r.t.Fatalf("row %s is updated, but does not exist", id)
	}
	r.rows[id].Overlay(c.Row.After)
	for _, i := range c.Fetch {
		r.fetched++
		if committed[id] != nil {
			r.rows[id][i] = committed[id][i]
		}
	}
	if len(c.Row.After[2].Text) > 4000 {
		r.assembled++
	}
	if c.ByPosition != r.byPosition {
		r.t.Fatalf("ByPosition is %v", c.ByPosition)
	}
}

func checkLOBWorkload(t *testing.T, db *orasim.DB, random *rand.Rand, letters string, afterDDL bool) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	_, err := db.CreateTable("APP.T", orasim.Spec{Keys: []orasim.Key{{Columns: []string{"ID"}}}, Columns: []orasim.Column{
		{Name: "ID", Type: orasim.AnyNumber},
		{Name: "N", Type: orasim.Varchar2(20)},
		{Name: "A", Type: orasim.CLOB},
		{Name: "B", Type: orasim.NCLOB},
		{Name: "C", Type: orasim.BLOB},
		{Name: "X", Type: orasim.XMLType},
		{Name: "S", Type: orasim.NVarchar2(8000)},
		{Name: "V", Type: orasim.Varchar2(4000).InChars()},
	}})
	must(err)
	tables, err := filter.ParseTables("APP.*")
	must(err)
	live := &Live{Connector: db, Tables: tables, SpillDir: t.TempDir(), MemoryBytes: 20_000, Log: slog.New(slog.DiscardHandler)}
	var catalog mineCatalog
	var position json.RawMessage
	read := func(take func(source.Transaction) (done bool)) {
		err := live.Read(t.Context(), position, &catalog, func(tx source.Transaction) (err error) {
			position, err = json.Marshal(tx.Position)
			if tx.Changes != nil && take(tx) {
				return errEnough
			}
			return err
		})
		if !errors.Is(err, errEnough) {
			t.Fatal(err)
		}
	}
	read(func(tx source.Transaction) bool {
		for c, err := range tx.Changes {
			must(err)
			catalog.table = c.Found.Table
		}
		return true
	})

	var commits []lobModel
	for n := range 60 {
		tx := db.Begin()
		must(errors.Join(tx.Insert("APP.T", orasim.Values{"ID": "9"}), tx.Savepoint("S")))
		for range random.IntN(12) {
			lobStatement(random, tx, letters)
		}
		_, err := tx.Delete("APP.T", orasim.Values{"ID": "9"})
		must(errors.Join(err, tx.Commit()))
		commits = append(commits, modelOf(db))
		if n == 59 && afterDDL {
			_, err = db.AddColumn("APP.T", orasim.Column{Name: "LATER", Type: orasim.Date})
			must(err)
		}
	}

	replica := lobReplica{t: t, rows: lobModel{}, byPosition: afterDDL}
	read(func(tx source.Transaction) bool {
		want := commits[0]
		replica.doubted = false
		for c, err := range tx.Changes {
			must(errors.Join(err, c.Problem))
			replica.apply(c, want)
		}
		if !maps.EqualFunc(replica.rows, want, slices.Equal) {
			t.Fatalf("with %d commits to go, the rows are\n%swant\n%s", len(commits), replica.rows, want)
		}
		commits = commits[1:]
		return len(commits) == 0
	})
	if replica.fetched == 0 || replica.assembled == 0 {
		t.Errorf("%d values were fetched and %d long ones put together; want some of each", replica.fetched, replica.assembled)
	}
}
