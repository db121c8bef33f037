package bench

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

const (
	addressColumns = "street varchar(40), city varchar(20), state varchar(2), zip varchar(9)"

	tpccWarehouses, tpccDistricts = 4, 10
)

// tpccTables are the nine tables of TPC-C. Here history has a key, and new_order a column besides its own.
type tpccTables struct {
	warehouse, district, customer, history, order, newOrder, orderLine, item, stock *shopTable
}

// tpcc has the three transactions of TPC-C that write, in its proportions. They
// change the rows that TPC-C does, but read nothing and keep no balances.
func tpcc() workload {
	t := tpccTables{
		warehouse: newShopTable("warehouse", 1, "w bigint, ytd numeric(12,2), name varchar(10), "+addressColumns),
		district: newShopTable("district", 2, "w bigint, d bigint, next_order integer, ytd numeric(12,2), "+
			"name varchar(10), "+addressColumns),
		customer: newShopTable("customer", 3, "w bigint, d bigint, c bigint, balance numeric(12,2), payments integer, "+
			"since timestamp(6), first varchar(16), last varchar(16), phone varchar(16), data varchar(500), "+addressColumns),
		history: newShopTable("history", 1, "id bigint, w integer, d integer, c integer, paid timestamp(6), "+
			"amount numeric(6,2), data varchar(24)"),
		order: newShopTable("orders", 3, "w bigint, d bigint, o bigint, c integer, entered timestamp(6), carrier integer, lines integer"),
		orderLine: newShopTable("order_line", 4, "w bigint, d bigint, o bigint, line bigint, item integer, "+
			"delivered timestamp(6), quantity integer, amount numeric(6,2), info varchar(24)"),
		newOrder: newShopTable("new_order", 3, "w bigint, d bigint, o bigint, entered timestamp(6)"),
		item:     newShopTable("item", 1, "i bigint, price numeric(5,2), name varchar(24), data varchar(50)"),
		stock:    newShopTable("stock", 2, "w bigint, i bigint, quantity integer, ytd integer, info varchar(240), data varchar(50)"),
	}
	return workload{
		name:         "tpcc",
		tables:       []*shopTable{t.warehouse, t.district, t.customer, t.history, t.order, t.newOrder, t.orderLine, t.item, t.stock},
		firstRows:    func(n int) []tableWrite { return newTerminal(t, 1).populate(n) },
		transactions: func(n int) [][]tableWrite { return newTerminal(t, 2).transact(n) },
	}
}

// A terminal makes TPC-C's transactions.
type terminal struct {
	tpccTables
	random *rand.Rand
	// serial numbers orders and payments, and is the clock.
	serial      int64
	undelivered [tpccWarehouses][tpccDistricts][]tpccOrder
}

type tpccOrder struct {
	w, d, id, customer int64
	items              []int64
}

func newTerminal(tables tpccTables, seed uint64) *terminal {
	return &terminal{tpccTables: tables, random: rand.New(rand.NewPCG(seed, seed))}
}

func (t *terminal) populate(n int) (rows []tableWrite) {
	t.serial = -int64(n) - 1000 // below the keys of the changes
	for i := int64(0); i == 0 || len(rows) < n; i++ {
		w, d := i%tpccWarehouses, i/tpccWarehouses%tpccDistricts
		rows = append(rows, t.pay(w, d, i/(tpccWarehouses*tpccDistricts))...)
		rows = append(rows, t.placeOrder(w, d)...)
		rows = append(rows, tableWrite{t.item, write{i, t.money(), letters(i, 24), letters(i+1, 50)}})
	}
	return rows
}

func (t *terminal) transact(n int) (all [][]tableWrite) {
	for changes := 0; changes < n; {
		w, d := t.random.Int64N(tpccWarehouses), t.random.Int64N(tpccDistricts)
		var transaction []tableWrite
		switch draw := t.random.IntN(45 + 43 + 4); {
		case draw < 45:
			transaction = t.placeOrder(w, d)
		case draw < 45+43:
			transaction = t.pay(w, d, t.skewed(1023, 3000))
		default:
			transaction = t.deliver(w)
		}
		if len(transaction) > 0 {
			all = append(all, transaction)
			changes += len(transaction)
		}
	}
	return all
}

func (t *terminal) placeOrder(w, d int64) []tableWrite {
	t.serial++
	o := tpccOrder{w: w, d: d, id: t.serial, customer: t.skewed(1023, 3000)}
	var stock []tableWrite
	for range 5 + t.random.IntN(11) {
		i := t.skewed(8191, 100_000)
		o.items = append(o.items, i)
		stock = append(stock, tableWrite{t.stock, write{w, i, t.random.Int64N(100), t.serial, letters(i, 240), letters(i+1, 50)}})
	}
	t.undelivered[w][d] = append(t.undelivered[w][d], o)
	rows := append(t.orderRows(o, nil, nil), t.districtRow(w, d), tableWrite{t.newOrder, write{w, d, o.id, tpccTime(o.id)}})
	return append(rows, stock...)
}

func (t *terminal) pay(w, d, c int64) []tableWrite {
	t.serial++
	return []tableWrite{
		{t.warehouse, withAddress(w, write{w, t.money(), letters(w, 10)})},
		t.districtRow(w, d),
		t.customerRow(w, d, c),
		{t.history, write{t.serial, w, d, c, tpccTime(t.serial), t.money(), letters(c, 24)}},
	}
}

// deliver takes the oldest order of each of a warehouse's districts.
func (t *terminal) deliver(w int64) (rows []tableWrite) {
	t.serial++
	for d, waiting := range t.undelivered[w] {
		if len(waiting) == 0 {
			continue
		}
		o := waiting[0]
		t.undelivered[w][d] = waiting[1:]
		rows = append(rows, tableWrite{t.newOrder, write{o.w, o.d, o.id}}, t.customerRow(o.w, o.d, o.customer))
		rows = append(rows, t.orderRows(o, t.random.Int64N(10), tpccTime(t.serial))...)
	}
	return rows
}

// orderRows returns an order and its lines. Until the delivery, its carrier and time are nil.
func (t *terminal) orderRows(o tpccOrder, carrier, delivered any) []tableWrite {
	rows := []tableWrite{{t.order, write{o.w, o.d, o.id, o.customer, tpccTime(o.id), carrier, int64(len(o.items))}}}
	for line, i := range o.items {
		values := write{o.w, o.d, o.id, int64(line), i, delivered, 1 + i%10, inCents(i % 99_999), letters(i, 24)}
		rows = append(rows, tableWrite{t.orderLine, values})
	}
	return rows
}

func (t *terminal) districtRow(w, d int64) tableWrite {
	return tableWrite{t.district, withAddress(d, write{w, d, t.serial, t.money(), letters(d, 10)})}
}

func (t *terminal) customerRow(w, d, c int64) tableWrite {
	values := write{w, d, c, t.money(), t.serial, tpccTime(c), letters(c, 12), letters(c+1, 16), letters(c+2, 16), letters(c+3, 400)}
	return tableWrite{t.customer, withAddress(c, values)}
}

// skewed is TPC-C's NURand, by which some customers and items are far busier than others.
func (t *terminal) skewed(mask, n int64) int64 {
	return (t.random.Int64N(mask+1) | t.random.Int64N(n)) % n
}

func (t *terminal) money() pgtype.Numeric { return inCents(t.random.Int64N(99_999)) }

func inCents(n int64) pgtype.Numeric { return pgtype.Numeric{Int: big.NewInt(n), Exp: -2, Valid: true} }

func tpccTime(serial int64) time.Time {
	return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(serial) * 1001 * time.Microsecond)
}

func withAddress(n int64, values write) write {
	return append(values, letters(n, 30), letters(n+1, 15), letters(n+2, 2), fmt.Sprintf("%09d", n))
}

// randomLetters is what texts are cut from.
var randomLetters = func() string {
	var all strings.Builder
	random := rand.New(rand.NewPCG(3, 3))
	for range 1 << 20 {
		all.WriteByte(byte('a' + random.IntN(26)))
	}
	return all.String()
}()

// letters returns random letters, which are the same for the same n.
func letters(n int64, length int) string {
	return randomLetters[scatter(n, len(randomLetters)-length):][:length]
}
