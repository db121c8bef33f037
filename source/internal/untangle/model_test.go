package untangle

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// The places of a model's columns. Only some have the last.
const (
	keyColumn = iota
	firstColumn
	secondColumn
	lobColumn
)

var unknown = schema.Value{State: schema.Unknown}

// A dialect is a kind of table, and what its log tells.
type dialect struct {
	deferred, partitioned bool
	// relocates logs a change of key as a delete, and an insert under another ROW_ID.
	relocates bool
	// lob adds a column whose old values are never logged.
	lob bool
	// partial logs only the key and the changed columns of an update.
	partial bool
	// placeholders is the share of changes that lack their ROW_ID, in percent.
	placeholders int
	// values is how many each column has. With few, many rows are equal.
	values int
}

func randomDialect(random *rand.Rand) dialect {
	d := dialect{
		deferred:     random.IntN(3) > 0,
		partitioned:  random.IntN(4) == 0,
		lob:          random.IntN(3) == 0,
		partial:      random.IntN(3) == 0,
		placeholders: []int{0, 0, 30, 100}[random.IntN(4)],
		values:       []int{1, 2, 1000}[random.IntN(3)],
	}
	d.relocates = d.partitioned && d.placeholders == 0 && random.IntN(2) == 0
	return d
}

// A model is a table's rows by ROW_ID, and the log of one transaction.
type model struct {
	dialect
	random *rand.Rand
	table  *schema.Table
	keys   int
	rows   map[string]schema.Row
	made   int
	log    []Change
}

// newModel fills about two in three of the keys.
func newModel(random *rand.Rand, d dialect, keys int) *model {
	t := &schema.Table{ID: 1, Key: []int{1}, Columns: []schema.Column{{ID: 1}, {ID: 2}, {ID: 3}}}
	t.Storage.Partitioned = d.partitioned
	t.Storage.Constraints = []schema.Constraint{{Primary: true, Columns: []int{1}, Deferrable: d.deferred}}
	if d.lob {
		t.Columns = append(t.Columns, schema.Column{ID: 4, Type: schema.Type{Kind: schema.Blob}})
	}
	m := &model{dialect: d, random: random, table: t, keys: keys, rows: map[string]schema.Row{}}
	for key := range keys {
		if random.IntN(3) > 0 {
			m.insert(key)
		}
	}
	m.log = nil
	return m
}

func number(n int) schema.Value { return schema.Text(strconv.Itoa(n)) }

func (m *model) keyOf(rowID string) int {
	key, _ := strconv.Atoi(m.rows[rowID][keyColumn].Text)
	return key
}

// byKey returns a copy of the rows, which must have a key each.
func (m *model) byKey() map[string]schema.Row {
	rows := map[string]schema.Row{}
	for _, row := range m.rows {
		rows[row[keyColumn].Text] = slices.Clone(row)
	}
	return rows
}

func (m *model) record(rowID string, row schema.RowChange) {
	c := Change{Change: source.Change{Table: m.table, SCN: source.SCN(len(m.log)), Row: row}}
	if m.random.IntN(100) >= m.placeholders {
		c.RowID = rowID
	}
	m.log = append(m.log, c)
}

func (m *model) oldImage(rowID string) schema.Row {
	image := slices.Clone(m.rows[rowID])
	if m.lob {
		image[lobColumn] = unknown
	}
	return image
}

func (m *model) insert(key int) {
	row := schema.Row{number(key)}
	for range m.table.Columns[1:] {
		row = append(row, number(m.random.IntN(m.values)))
	}
	m.add(row)
}

func (m *model) add(row schema.Row) {
	m.made++
	rowID := fmt.Sprint("row", m.made)
	m.rows[rowID] = row
	m.record(rowID, schema.RowChange{Op: schema.Insert, After: slices.Clone(row)})
}

func (m *model) delete(rowID string) {
	m.record(rowID, schema.RowChange{Op: schema.Delete, Before: m.oldImage(rowID)})
	delete(m.rows, rowID)
}

func (m *model) update(rowID string, column, value int) {
	if row := m.rows[rowID]; m.relocates && column == keyColumn {
		m.delete(rowID)
		row[keyColumn] = number(value)
		m.add(row)
		return
	}
	before := m.oldImage(rowID)
	for i := firstColumn; i <= secondColumn; i++ {
		if m.partial && i != column {
			before[i] = unknown
		}
	}
	after := slices.Clone(before)
	after[column] = number(value)
	m.rows[rowID][column] = number(value)
	m.record(rowID, schema.RowChange{Op: schema.Update, Before: before, After: after})
}

func (m *model) touch(rowID string) {
	m.update(rowID, 1+m.random.IntN(len(m.table.Columns)-1), m.random.IntN(m.values))
}

func (m *model) shuffled() []string {
	rowIDs := slices.Sorted(maps.Keys(m.rows))
	m.random.Shuffle(len(rowIDs), reflect.Swapper(rowIDs))
	return rowIDs
}

// statement shifts, reverses, touches, thins out or adds to the rows, in any order, and leaves each its own key.
func (m *model) statement() {
	kind := m.random.IntN(5)
	for _, rowID := range m.shuffled() {
		switch {
		case kind == 0:
			m.update(rowID, keyColumn, m.keyOf(rowID)+1)
		case kind == 1:
			m.update(rowID, keyColumn, m.keys-m.keyOf(rowID))
		case kind == 2:
			m.touch(rowID)
		case kind == 3 && m.random.IntN(2) == 0:
			m.delete(rowID)
		}
	}
	taken := m.byKey()
	for key := range m.keys {
		if kind == 4 && taken[strconv.Itoa(key)] == nil {
			m.insert(key)
		}
	}
}

// collide changes one row, with no regard for the keys of the others.
func (m *model) collide() {
	rowIDs := m.shuffled()
	switch kind := m.random.IntN(6); {
	case kind < 2 || len(rowIDs) == 0:
		m.insert(m.random.IntN(m.keys))
	case kind < 4:
		m.update(rowIDs[0], keyColumn, m.random.IntN(m.keys))
	case kind < 5:
		m.touch(rowIDs[0])
	default:
		m.delete(rowIDs[0])
	}
}

// resolve leaves each key to any one of its rows.
func (m *model) resolve() {
	taken := map[int]bool{}
	for _, rowID := range m.shuffled() {
		switch key := m.keyOf(rowID); {
		case !taken[key]:
			taken[key] = true
		case m.random.IntN(2) == 0:
			m.delete(rowID)
		default:
			m.update(rowID, keyColumn, 1_000_000+len(m.log))
		}
	}
}

// transact logs a transaction of about that many statements.
func (m *model) transact(statements int) {
	for range statements {
		if !m.deferred || m.random.IntN(4) == 0 {
			m.statement()
			continue
		}
		for range m.keys {
			m.collide()
		}
	}
	m.resolve()
}
