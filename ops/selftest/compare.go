package selftest

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/ops/replica"
)

// tables holds a scenario's tables by name. All names are in lower case.
type tables map[string]table

type table struct {
	Columns []string      `json:"columns"`
	Rows    []replica.Row `json:"rows"`
}

// readTables reads the source with plain queries, and none of Redoline's readers.
func (p *player) readTables() (tables, error) {
	catalog, err := p.run.Database.columns(p.ctx, p.prefix)
	if err != nil {
		return nil, fmt.Errorf("list the tables: %w", err)
	}
	all := tables{}
	rows := 0
	for name, columns := range catalog {
		t, err := p.readTable(name, columns)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		all[strings.ToLower(name)] = t
		rows += len(t.Rows)
	}
	if rows == 0 {
		return nil, errors.New("the scenario has left no row to compare")
	}
	return all, nil
}

// readTable asks which values are NULL, since a driver may give an empty LOB as one.
func (p *player) readTable(name string, columns []column) (table, error) {
	var t table
	var items []string
	for _, c := range columns {
		value := c.name
		if _, isSample := p.samples[c.name]; isSample {
			value = "0"
		}
		t.Columns = append(t.Columns, c.name)
		items = append(items, "CASE WHEN "+c.name+" IS NULL THEN 0 ELSE 1 END", value)
	}
	result, err := p.session.query(p.ctx, "SELECT "+strings.Join(items, ", ")+" FROM "+name)
	for _, values := range result {
		row := replica.Row{}
		for i, c := range columns {
			isNull := values[2*i] == "0"
			text := values[2*i+1]
			switch sample, isSample := p.samples[c.name]; {
			case isNull:
				row[c.name] = nil
			case isSample:
				row[c.name] = &sample.Text
			default:
				row[c.name] = new(c.canonical(text))
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t, err
}

// canonical respells what the driver gives for a number, bytes or text.
func (c column) canonical(text string) string {
	switch c.dataType {
	case "NUMBER", "numeric":
		return shortestDecimal(text)
	case "RAW", "BLOB", "bytea":
		return hex.EncodeToString([]byte(text))
	}
	return text
}

func shortestDecimal(text string) string {
	n, ok := new(big.Rat).SetString(text)
	if !ok {
		return text
	}
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
}

// readCopy reads the scenario's tables in a capture's SQLite file.
func (p *player) readCopy(ctx context.Context, c *capture) (tables, error) {
	target, err := replica.Open("sqlite:" + c.copyFile())
	if err != nil {
		return nil, err
	}
	defer target.Close()
	var names string
	const tableNames = `SELECT coalesce(group_concat(name, ' '), '') FROM sqlite_master WHERE type = 'table'`
	if err := target.QueryRowContext(ctx, tableNames).Scan(&names); err != nil {
		return nil, err
	}
	types := map[string]string{}
	for name, sample := range p.samples {
		types[name] = sample.Type
	}
	schema := strings.ToLower(p.run.site.schema)
	all := tables{}
	for name := range strings.FieldsSeq(names) {
		name = strings.TrimPrefix(name, schema+"_")
		if !hasPrefix(name, p.prefix) {
			continue
		}
		columns, rows, err := target.Rows(ctx, schema, name, types)
		if err != nil {
			return nil, err
		}
		all[name] = table{columns, rows}
	}
	return all, nil
}

func (p *player) compareCopy(ctx context.Context, c *capture) error {
	copied, err := p.readCopy(ctx, c)
	if err != nil {
		return fmt.Errorf("read the copy: %w", err)
	}
	return p.expected.compare(copied)
}

// compare says how a copy first differs, or returns nil.
func (all tables) compare(copied tables) error {
	for _, name := range slices.Sorted(maps.Keys(copied)) {
		if _, exists := all[name]; !exists {
			return fmt.Errorf("the copy has a table %s, which the source has not", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if _, exists := copied[name]; !exists {
			return fmt.Errorf("the copy lacks the table %s", name)
		}
		if err := all[name].compare(copied[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// compare names a row by its first column.
func (t table) compare(copied table) error {
	if !slices.Equal(t.Columns, copied.Columns) {
		return fmt.Errorf("the copy has the columns %v, and should have %v", copied.Columns, t.Columns)
	}
	missing := without(t.Rows, copied.Rows)
	surplus := without(copied.Rows, t.Rows)
	key := t.Columns[0]
	switch {
	case len(missing) == 0 && len(surplus) == 0:
		return nil
	case len(missing) == 0:
		return fmt.Errorf("the copy has %s too many, such as that with %s %s",
			report.Count(len(surplus), "row"), key, show(surplus[0][key], 0))
	}
	want := missing[0]
	i := slices.IndexFunc(surplus, func(row replica.Row) bool { return equal(row[key], want[key]) })
	if i < 0 {
		return fmt.Errorf("the copy lacks %s, such as that with %s %s", report.Count(len(missing), "row"), key, show(want[key], 0))
	}
	var differences []string
	for _, name := range t.Columns {
		if got := surplus[i][name]; !equal(got, want[name]) {
			at := firstDifference(got, want[name])
			differences = append(differences, fmt.Sprintf("%s is %s, and should be %s", name, show(got, at), show(want[name], at)))
		}
	}
	return fmt.Errorf("in the copy's row with %s %s, %s", key, show(want[key], 0), strings.Join(differences, "; "))
}

// without returns the rows that are left if each of the others takes one like it away, in a fixed order.
func without(rows, others []replica.Row) (left []replica.Row) {
	counts := map[string]int{}
	for _, row := range others {
		counts[spell(row)]++
	}
	for _, row := range rows {
		text := spell(row)
		counts[text]--
		if counts[text] < 0 {
			left = append(left, row)
		}
	}
	slices.SortFunc(left, func(a, b replica.Row) int { return cmp.Compare(spell(a), spell(b)) })
	return left
}

// spell returns a text that only equal rows share.
func spell(row replica.Row) string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(row)) {
		if value := row[name]; value != nil {
			fmt.Fprintf(&b, "%s=%q ", name, *value)
		}
	}
	return b.String()
}

func equal(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

func firstDifference(a, b *string) (at int) {
	for a != nil && b != nil && at < min(len(*a), len(*b)) && (*a)[at] == (*b)[at] {
		at++
	}
	return at
}

// show gives a long value by its length, and by what it holds from an offset on.
func show(value *string, offset int) string {
	const longest = 60
	switch {
	case value == nil:
		return "NULL"
	case len(*value) <= longest:
		return fmt.Sprintf("%q", *value)
	}
	return fmt.Sprintf("%d bytes with %.20q at byte %d", len(*value), (*value)[offset:], offset)
}
