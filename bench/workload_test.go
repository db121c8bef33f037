package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A shopTable is a table of the PostgreSQL schema shop. Its first columns are its key.
type shopTable struct {
	name           string
	keys           int
	columns, types []string
	upsert, delete string
}

// newShopTable takes the columns as CREATE TABLE does, with ", " between them.
func newShopTable(name string, keys int, definitions string) *shopTable {
	t := &shopTable{name: name, keys: keys}
	var parameters []string
	for i, definition := range strings.Split(definitions, ", ") {
		column, kind, _ := strings.Cut(strings.TrimSpace(definition), " ")
		t.columns, t.types = append(t.columns, column), append(t.types, kind)
		parameters = append(parameters, fmt.Sprint("$", i+1))
	}
	t.upsert = t.upsertFrom("VALUES (" + strings.Join(parameters, ", ") + ")")
	t.delete = fmt.Sprintf("DELETE FROM shop.%s WHERE (%s) = (%s)", name, t.key(), strings.Join(parameters[:keys], ", "))
	return t
}

func (t *shopTable) key() string { return strings.Join(t.columns[:t.keys], ", ") }

func (t *shopTable) create() string {
	var definitions string
	for i, column := range t.columns {
		definitions += column + " " + t.types[i] + ", "
	}
	return fmt.Sprintf("CREATE TABLE shop.%s (%sPRIMARY KEY (%s))", t.name, definitions, t.key())
}

func (t *shopTable) upsertFrom(rows string) string {
	var assignments []string
	for _, column := range t.columns[t.keys:] {
		assignments = append(assignments, fmt.Sprintf("%s = excluded.%[1]s", column))
	}
	return fmt.Sprintf("INSERT INTO shop.%s %s ON CONFLICT (%s) DO UPDATE SET %s", t.name, rows, t.key(), strings.Join(assignments, ", "))
}

// A tableWrite is a write to one of several tables.
type tableWrite struct {
	table  *shopTable
	values write
}

func (w tableWrite) deletes() bool { return len(w.values) == w.table.keys }

// A workload is an application on the source. It is the same at each run.
type workload struct {
	name   string
	tables []*shopTable
	// firstRows returns about n rows for the tables to begin with, and some for each.
	firstRows func(n int) []tableWrite
	// transactions returns those of the first n changes or so.
	transactions func(n int) [][]tableWrite
}

// forEachWorkload runs a benchmark on each of the workloads that docs/performance.md describes.
func forEachWorkload(b *testing.B, run func(*testing.B, workload)) {
	for _, w := range []workload{ordersIn(1), ordersIn(20), ordersIn(300), tpcc()} {
		b.Run(w.name, func(b *testing.B) { run(b, w) })
	}
}

// createTables returns the statements that make the schema and its tables.
func (w workload) createTables() string {
	statements := []string{"CREATE SCHEMA shop"}
	for _, t := range w.tables {
		statements = append(statements, t.create())
	}
	return strings.Join(statements, "; ")
}

const ordersDefinitions = `id bigint, customer bigint, items bigint, total numeric(12,2), tax numeric(12,2), weight numeric, ` +
	`state varchar(10), city varchar(40), street varchar(80), note varchar(200), placed timestamp(0), changed timestamp(6)`

// ordersIn scatters the mixed changes over the tables t0, t1 and so on, ten to a transaction.
func ordersIn(tables int) workload {
	w := workload{name: fmt.Sprint("tables=", tables)}
	for i := range tables {
		w.tables = append(w.tables, newShopTable(fmt.Sprint("t", i), 1, ordersDefinitions))
	}
	w.firstRows = func(n int) (rows []tableWrite) {
		n = max(n, tables)
		for i, values := range writes(onlyInserts(n)) {
			values[0] = int64(i - n) // below the keys of the changes
			rows = append(rows, tableWrite{w.tables[i%tables], values})
		}
		return rows
	}
	w.transactions = func(n int) [][]tableWrite {
		var all []tableWrite
		for _, values := range writes(mixed(n)) {
			all = append(all, tableWrite{w.tables[scatter(values[0].(int64), tables)], values})
		}
		return slices.Collect(slices.Chunk(all, 10))
	}
	return w
}

// scatter gives a key one of n places, by Fibonacci hashing.
func scatter(key int64, n int) int { return int(uint64(key) * 0x9E3779B97F4A7C15 >> 33 % uint64(n)) }

// sized returns n, or a tenth of it under -short, which gives only rough figures.
func sized(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}
