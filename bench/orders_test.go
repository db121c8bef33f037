package bench

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/oracle/logminer"
)

const ordersColumns = `(
	ID NUMBER(18) PRIMARY KEY, CUSTOMER NUMBER(18), ITEMS NUMBER(4), TOTAL NUMBER(12,2), TAX NUMBER(12,2), WEIGHT NUMBER,
	STATE VARCHAR2(10), CITY VARCHAR2(40), STREET VARCHAR2(80), NOTE VARCHAR2(200), PLACED DATE, CHANGED TIMESTAMP(6));`

var columnNames = []string{"id", "customer", "items", "total", "tax", "weight", "state", "city", "street", "note", "placed", "changed"}

// An order is one row of such a table.
type order struct {
	id, customer, items, cents, taxCents, grams int64
	state, city, street, note                   string
	placed, changed                             time.Time
}

func orderNumber(n int64) order {
	placed := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(n) * time.Second)
	return order{
		n, n * 7919 % 100_000, 1 + n%9, 100 + n*31%90_000, 19 + n*7%9000, 1 + n*13%50_000,
		"paid", fmt.Sprint("Town ", n%500), fmt.Sprint(n%977, " Long Street"), fmt.Sprint("leave it at door ", n*n%9973),
		placed, placed.Add(time.Duration(n%1_000_000) * time.Microsecond),
	}
}

func decimalText(n int64, unit float64) string {
	return strconv.FormatFloat(float64(n)/unit, 'f', -1, 64)
}

// literals spells the values as SQL_REDO does.
func (o order) literals() []string {
	var all []string
	for _, v := range []any{o.id, o.customer, o.items, decimalText(o.cents, 100), decimalText(o.taxCents, 100), decimalText(o.grams, 1000),
		o.state, o.city, o.street, o.note} {
		all = append(all, fmt.Sprintf("'%v'", v))
	}
	placed := o.placed.Format("TO_DATE('"+time.DateTime) + "', 'YYYY-MM-DD HH24:MI:SS')"
	changed := o.changed.Format("TO_TIMESTAMP('" + time.DateTime + ".000000000')")
	return append(all, placed, changed)
}

// A change is to one order. An insert has no before, and a delete no after.
type change struct {
	op            schema.Op
	before, after order
}

func (c change) id() int64 { return max(c.before.id, c.after.id) }

func onlyInserts(n int) []change {
	changes := make([]change, n)
	for i := range changes {
		changes[i] = change{op: schema.Insert, after: orderNumber(int64(i))}
	}
	return changes
}

// mixed returns changes of which, in each ten, five are inserts, four update
// a row that is drawn from all that are there, and one deletes such a row.
func mixed(n int) []change {
	random, changes := rand.New(rand.NewPCG(1, 1)), make([]change, n)
	var live []order
	for i := range changes {
		if i%10 < 5 {
			live = append(live, orderNumber(int64(i)))
			changes[i] = change{op: schema.Insert, after: live[len(live)-1]}
			continue
		}
		o := &live[random.IntN(len(live))]
		changes[i] = (change{op: schema.Delete, before: *o})
		if i%10 == 9 {
			*o, live = live[len(live)-1], live[:len(live)-1]
			continue
		}
		o.state, o.cents, o.changed = "shipped", o.cents+1, o.changed.Add(time.Hour)
		changes[i].op, changes[i].after = schema.Update, *o
	}
	return changes
}

// redo returns the operation's code and SQL_REDO, with all columns logged.
func (c change) redo(table string) (int, string) {
	name, after := `"SHOP"."`+table+`"`, c.after.literals()
	if c.op == schema.Insert {
		columns := strings.ToUpper(strings.Join(columnNames, `","`))
		return 1, fmt.Sprintf(`insert into %s("%s") values (%s)`, name, columns, strings.Join(after, ","))
	}
	var set, where []string
	for i, old := range c.before.literals() {
		column := `"` + strings.ToUpper(columnNames[i]) + `" = `
		where = append(where, column+old)
		if old != after[i] {
			set = append(set, column+after[i])
		}
	}
	if c.op == schema.Delete {
		return 2, fmt.Sprintf("delete from %s where %s", name, strings.Join(where, " and "))
	}
	return 3, fmt.Sprintf("update %s set %s where %s", name, strings.Join(set, ", "), strings.Join(where, " and "))
}

// A redoFile is a replay file that is being written, with ten rows to a transaction.
type redoFile struct {
	out       io.Writer
	scn, open int
}

func (f *redoFile) add(table string, op int, sql string) {
	fmt.Fprintf(f.out, "%d,0A001B00%08X,%d,SHOP,%s,\"%s\"\n", f.scn, f.scn, op, table, strings.ReplaceAll(sql, `"`, `""`))
	f.open++
	if f.open == 10 {
		f.commit()
	}
}

func (f *redoFile) change(table string, c change) {
	op, sql := c.redo(table)
	f.add(table, op, sql)
}

func (f *redoFile) ddl(table, sql string) {
	f.commit()
	f.add(table, 5, sql)
	f.commit()
}

func (f *redoFile) commit() {
	if f.open > 0 {
		fmt.Fprintf(f.out, "%d,0A001B00%08X,7,,,commit\n", f.scn, f.scn)
		f.scn, f.open = f.scn+1, 0
	}
}

// replayOf writes a replay file, and the script that defines its tables.
func replayOf(b *testing.B, script string, write func(*redoFile)) *logminer.Replay {
	r := &logminer.Replay{Path: filepath.Join(b.TempDir(), "redo.csv"), SchemaPath: filepath.Join(b.TempDir(), "schema.sql"), Log: quiet}
	file, err := os.Create(r.Path)
	must(b, err)
	defer file.Close()
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "SCN,XID,OPERATION_CODE,SEG_OWNER,TABLE_NAME,SQL_REDO")
	f := &redoFile{out: w, scn: 1}
	write(f)
	f.commit()
	must(b, w.Flush())
	must(b, os.WriteFile(r.SchemaPath, []byte(script), 0o600))
	return r
}

// export writes a replay file of changes to SHOP.ORDERS.
func export(b *testing.B, changes []change) *logminer.Replay {
	return replayOf(b, "CREATE TABLE SHOP.ORDERS "+ordersColumns, func(f *redoFile) {
		for _, c := range changes {
			f.change("ORDERS", c)
		}
	})
}
