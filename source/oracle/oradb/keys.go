package oradb

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A key is the columns by which a table's rows are ordered.
type key struct {
	table   schema.Name
	columns []schema.Column
}

func keyOf(t *schema.Table) (key, error) {
	k := key{table: t.Name}
	for _, i := range t.KeyIndexes() {
		c := t.Columns[i]
		if c.Type.IsLarge() && c.Type.Length == 0 {
			return k, retry.Permanent(fmt.Errorf("%s cannot be ordered by %s, which is a %s; "+
				"name other columns in KEYCOLS", t.Name, c.Name, c.Type))
		}
		c.NotNull = c.NotNull || slices.ContainsFunc(t.Storage.Constraints, func(by schema.Constraint) bool {
			return by.Primary && !by.Disabled && slices.Contains(by.Columns, c.ID)
		})
		k.columns = append(k.columns, c)
	}
	if k.columns == nil {
		return k, retry.Permanent(fmt.Errorf("%s has no key, so it can only be read whole", t.Name))
	}
	return k, nil
}

func (k key) names() (names []string) {
	for _, c := range k.columns {
		names = append(names, oracle.Quote(c.Name))
	}
	return names
}

// operands returns what to bind for each part of a key: nil for NULL, and equal
// operands for what Oracle takes to be equal.
func (k key) operands(texts source.Key) ([]any, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	if len(texts) != len(k.columns) {
		return nil, fmt.Errorf("the key of %s has %d columns, not %d", k.table, len(k.columns), len(texts))
	}
	operands := make([]any, len(texts))
	for i, c := range k.columns {
		var err error
		operands[i], err = operand(c.Type, texts[i])
		if err != nil {
			return nil, fmt.Errorf("column %s in a key of %s: %w", c.Name, k.table, err)
		}
	}
	return operands, nil
}

// A test compares a column with an operand, or if that is nil ends with its operator.
type test struct {
	column   schema.Column
	operator string
	operand  any
}

// A stretch is tests that must all hold, and that Oracle can answer from one
// range of the key's index: equal leading columns, then limits on the next.
type stretch []test

func (k key) equal(operands []any) (s stretch) {
	for i, operand := range operands {
		if operand == nil {
			s = append(s, test{k.columns[i], "IS NULL", nil})
		} else {
			s = append(s, test{k.columns[i], "=", operand})
		}
	}
	return s
}

// nullTests tests each column that may hold NULL, as only one of KEYCOLS can.
func (k key) nullTests(operator string) (s stretch) {
	for _, c := range k.columns {
		if !c.NotNull {
			s = append(s, test{c, operator, nil})
		}
	}
	return s
}

// between returns, in order, the stretches above one key and up to another. Nil is no limit.
func (k key) between(after, through []any) (all []stretch) {
	last := len(k.columns) - 1
	limit := func(operands []any, i int, operator string) test {
		if operator == "<" && i == last {
			operator = "<="
		}
		return test{k.columns[i], operator, operands[i]}
	}
	shared := 0
	for after != nil && through != nil && shared < last && reflect.DeepEqual(after[shared], through[shared]) {
		shared++
	}

	middle := k.equal(after[:shared])
	if after != nil {
		for i := last; i > shared; i-- {
			all = append(all, append(k.equal(after[:i]), limit(after, i, ">")))
		}
		middle = append(middle, limit(after, shared, ">"))
	}
	if through == nil {
		return append(all, middle)
	}
	all = append(all, append(middle, limit(through, shared, "<")))
	for i := shared + 1; i <= last; i++ {
		all = append(all, append(k.equal(through[:i]), limit(through, i, "<")))
	}
	return all
}

// binds collects a statement's arguments, in the order of its text.
type binds []any

func (b *binds) all(tests stretch) string {
	terms := make([]string, len(tests))
	for i, t := range tests {
		terms[i] = oracle.Quote(t.column.Name) + " " + t.operator
		if t.operand != nil {
			*b = append(*b, t.operand)
			terms[i] += " " + convert(t.column.Type, ":"+strconv.Itoa(len(*b)))
		}
	}
	return strings.Join(terms, " AND ")
}

// inRange returns the condition for a range, or nothing for the whole table.
// Rows with a NULL in their key have no place in the order, and belong to the first range.
func (b *binds) inRange(t *schema.Table, keys source.Range) (string, error) {
	if len(keys.After)+len(keys.Through)+len(keys.Only) == 0 {
		return "", nil
	}
	k, err := keyOf(t)
	if err != nil {
		return "", err
	}
	if len(keys.Only) > 0 {
		only, err := k.operands(keys.Only)
		return b.all(k.equal(only)), err
	}
	after, err := k.operands(keys.After)
	if err != nil {
		return "", err
	}
	through, err := k.operands(keys.Through)
	if err != nil {
		return "", err
	}
	var terms []string
	for _, s := range k.between(after, through) {
		terms = append(terms, b.all(slices.Concat(s, k.nullTests("IS NOT NULL"))))
	}
	if after == nil {
		for _, isNull := range k.nullTests("IS NULL") {
			terms = append(terms, b.all(stretch{isNull}))
		}
	}
	return strings.Join(terms, " OR "), nil
}

func where(condition string) string {
	if condition == "" {
		return ""
	}
	return " WHERE " + condition
}
