package upgrade

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
)

// The shop's tables. A row that is lost or repeated shows for ever in those without a key.
const (
	orders    = "ORDERS"
	journal   = "JOURNAL" // has no key
	customers = "CUSTOMERS"
	products  = "PRODUCTS" // has columns of many types
	stock     = "STOCK"    // has rows before the source starts
	archive   = "ARCHIVE"  // has no key, and is the one that tests re-sync
	receipts  = "RECEIPTS" // gets only the rows that tests wait for
)

// The columns of the tables.
const (
	keyed   = "id NUMBER(9) PRIMARY KEY, note VARCHAR(40), filler VARCHAR(4000)"
	keyless = "id NUMBER(9), note VARCHAR(40), filler VARCHAR(4000)"
)

// wide fills a row, so that wideRows of them are a little more than the 4 MiB at which the source cuts a transaction.
var wide = orasim.Values{"FILLER": strings.Repeat("x", 3900)}

const wideRows = 1130

// initialRows is how many STOCK has at first.
const initialRows = 400

// The notes at which a release waits for ever: see testdata/stall.go.
const (
	stall         = "stall"
	stallInRewind = "stall in a rewind"
)

// A change is one row's insert, update or delete. No two are equal.
type change struct{ table, op, id, note string }

// A shop is a workload that remembers what it has committed.
type shop struct {
	t         *testing.T
	db        database
	committed []change
	// serial is the last number given to a row or note.
	serial int
	sales  int
}

func openShop(t *testing.T, db database) *shop {
	variety, _ := db.variety()
	for _, table := range [][2]string{
		{orders, keyed}, {journal, keyless}, {customers, keyed}, {products, keyed + ", " + variety},
		{archive, keyless}, {receipts, keyed}, {stock, keyed},
	} {
		must(t, db.createTable(table[0], table[1]))
	}
	s := &shop{t: t, db: db}
	s.fill(stock)
	return s
}

func (s *shop) fill(table string) {
	tx := s.begin()
	for range initialRows {
		tx.insert(table, nil)
	}
	tx.commit()
}

func (s *shop) exec(statement string) {
	s.t.Helper()
	must(s.t, s.db.exec(statement))
}

func (s *shop) next() string {
	s.serial++
	return strconv.Itoa(s.serial)
}

// sell commits some sales, one after the other.
func (s *shop) sell(n int) {
	for range n {
		tx := s.begin()
		tx.sell()
		tx.commit()
	}
}

// sellAtOnce has several sessions make n sales, in an order that the seed chooses. Some are rolled back.
func (s *shop) sellAtOnce(n int, seed int64) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	var sessions [4][]func()
	for busy := 0; n > 0 || busy > 0; {
		steps := &sessions[random.IntN(len(sessions))]
		switch {
		case len(*steps) > 0:
			(*steps)[0]()
			*steps = (*steps)[1:]
			if len(*steps) == 0 {
				busy--
			}
		case n > 0:
			tx := s.begin()
			end := tx.commit
			if random.IntN(6) == 0 {
				end = tx.rollback
			}
			*steps = append(tx.sale(), end)
			n--
			busy++
		}
	}
}

// commitReceipt commits a row, and returns it. Once that is published, so is all that came before.
func (s *shop) commitReceipt() change {
	tx := s.begin()
	tx.insert(receipts, nil)
	s.db.orderCommits()
	tx.commit()
	return tx.changes[0]
}

// A shopTransaction remembers its changes until it ends.
type shopTransaction struct {
	transaction
	shop    *shop
	changes []change
	// saved is how many there were at the savepoint.
	saved int
}

func (s *shop) begin() *shopTransaction {
	tx, err := s.db.begin()
	must(s.t, err)
	s.t.Cleanup(func() { _ = tx.Rollback() }) // if a failure has left it open
	return &shopTransaction{transaction: tx, shop: s}
}

// sale returns the steps of a transaction that changes every table but RECEIPTS. No two sales lock the same row.
func (tx *shopTransaction) sale() []func() {
	tx.shop.sales++
	item := strconv.Itoa(tx.shop.sales*157%initialRows + 1) // all over the table, and so on both sides of a snapshot
	_, variety := tx.shop.db.variety()
	var order, draft string
	return []func(){
		func() { order = tx.insert(orders, nil) },
		func() { draft = tx.insert(orders, nil) },
		func() { tx.insert(customers, nil) },
		func() { tx.insert(products, variety) },
		tx.savepoint,
		func() { tx.insert(journal, nil) },
		func() { tx.update(orders, order) },
		tx.rollbackToSavepoint,
		func() { tx.update(stock, item) },
		func() { tx.update(orders, order) },
		func() { tx.delete(orders, draft) },
		func() { tx.insert(archive, nil) },
		func() { tx.insert(journal, nil) },
	}
}

func (tx *shopTransaction) sell() {
	for _, step := range tx.sale() {
		step()
	}
}

// insert adds a row with these values, and otherwise with a new id and note. It returns the id.
func (tx *shopTransaction) insert(table string, values orasim.Values) string {
	id := tx.shop.next()
	row := orasim.Values{"ID": id, "NOTE": "inserted as " + id}
	maps.Copy(row, values)
	must(tx.shop.t, tx.Insert(owner+"."+table, row))
	tx.changes = append(tx.changes, change{table, "c", id, row["NOTE"]})
	return id
}

func (tx *shopTransaction) update(table, id string) {
	note := "updated as " + tx.shop.next()
	_, err := tx.Update(owner+"."+table, orasim.Values{"NOTE": note}, orasim.Values{"ID": id})
	must(tx.shop.t, err)
	tx.changes = append(tx.changes, change{table, "u", id, note})
}

func (tx *shopTransaction) delete(table, id string) {
	_, err := tx.Delete(owner+"."+table, orasim.Values{"ID": id})
	must(tx.shop.t, err)
	tx.changes = append(tx.changes, change{table, "d", id, ""})
}

func (tx *shopTransaction) savepoint() {
	must(tx.shop.t, tx.Savepoint("S"))
	tx.saved = len(tx.changes)
}

func (tx *shopTransaction) rollbackToSavepoint() {
	must(tx.shop.t, tx.RollbackTo("S"))
	tx.changes = tx.changes[:tx.saved]
}

func (tx *shopTransaction) commit() {
	must(tx.shop.t, tx.Commit())
	tx.shop.committed = append(tx.shop.committed, tx.changes...)
}

func (tx *shopTransaction) rollback() { must(tx.shop.t, tx.Rollback()) }
