package sinktest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// define returns a new table with the columns and constraints of a CREATE TABLE.
func (k *task) define(columns string) *schema.Table {
	k.Helper()
	id := k.db.next()
	t := k.apply(nil, fmt.Sprintf("create table t%d (%s)", id, columns))
	t.ID = id
	return t
}

// altered returns a table after some clauses of ALTER TABLE, parted by semicolons.
func (k *task) altered(t *schema.Table, clauses string) *schema.Table {
	k.Helper()
	for clause := range strings.SplitSeq(clauses, ";") {
		t = k.apply(t, "alter table "+t.Name.Table+" "+clause)
	}
	return t
}

func (k *task) apply(t *schema.Table, text string) *schema.Table {
	k.Helper()
	statement, err := ddl.Parse(text, "APP")
	k.must(err)
	t, err = statement.Apply(t)
	k.must(err)
	return t
}

func renamed(t *schema.Table, name schema.Name) *schema.Table {
	t = t.Clone()
	t.Name = name
	return t
}

// rows reads "1,a; 2,NULL; 3,?", where ? is an unknown value.
func rows(text string) (all []schema.Row) {
	if text == "" {
		return nil
	}
	for line := range strings.SplitSeq(text, "; ") {
		var row schema.Row
		for field := range strings.SplitSeq(line, ",") {
			switch field {
			case "NULL":
				row = append(row, schema.Value{})
			case "?":
				row = append(row, schema.Value{State: schema.Unknown})
			default:
				row = append(row, schema.Text(field))
			}
		}
		all = append(all, row)
	}
	return all
}

// changes reads "+1,a; -2,b; 3,c>3,d": an insert, a delete and an update.
func changes(text string) (all []schema.RowChange) {
	for line := range strings.SplitSeq(text, "; ") {
		if before, after, ok := strings.Cut(line, ">"); ok {
			all = append(all, schema.RowChange{Op: schema.Update, Before: rows(before)[0], After: rows(after)[0]})
		} else if line[0] == '-' {
			all = append(all, schema.RowChange{Op: schema.Delete, Before: rows(line[1:])[0]})
		} else {
			all = append(all, inserts(rows(line[1:]))...)
		}
	}
	return all
}

func inserts(rows []schema.Row) (all []schema.RowChange) {
	for _, row := range rows {
		all = append(all, schema.RowChange{Op: schema.Insert, After: row})
	}
	return all
}

// spell returns a line for each row, sorted.
func spell(rows []schema.Row) (lines []string) {
	for _, row := range rows {
		fields := slices.Repeat([]string{"NULL"}, len(row))
		for i, v := range row {
			if v.State != schema.Null {
				fields[i] = strconv.Quote(v.Text)
			}
		}
		lines = append(lines, strings.Join(fields, ","))
	}
	slices.Sort(lines)
	return lines
}
