package filter

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/redoline/redoline/schema"
)

// A truth is ordered so that AND is the least of its terms, and OR the greatest.
// As there is no NOT, a comparison with NULL can count as no.
type truth int

const (
	no       truth = iota
	unlogged       // it depends on a value that the source did not log
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// A test is a condition, compiled for the rows of one table version.
type test func(schema.Row) truth

func (c *condition) compile(t *schema.Table) (test, error) {
	if c.terms == nil {
		return c.compileComparison(t)
	}
	terms := make([]test, len(c.terms))
	for i, term := range c.terms {
		var err error
		terms[i], err = term.compile(t)
		if err != nil {
			return nil, err
		}
	}
	return join(terms, c.op), nil
}

// join returns the test that joins some tests by AND or OR.
func join(terms []test, op string) test {
	if len(terms) == 1 {
		return terms[0]
	}
	all := op == "AND"
	return func(row schema.Row) truth {
		result := truthOf(all)
		for _, term := range terms {
			if all {
				result = min(result, term(row))
			} else {
				result = max(result, term(row))
			}
		}
		return result
	}
}

func (c *condition) compileComparison(t *schema.Table) (test, error) {
	at := resolveOne(t, c.column)
	if at < 0 {
		return nil, fmt.Errorf("the WHERE names column %s, which %s does not have", c.column, t.Name)
	}
	if owners(t, c.column) == nil { // it would let out the rows that the other column hid
		return nil, fmt.Errorf("the WHERE names column %s, which is gone from %s, and another has taken its name; "+
			"write %s to compare that one, which was its first name", c.column, t.Name, quoted(firstNameOf(t, at)))
	}
	equal := c.op == "="
	if typ := t.Columns[at].Type; typ.Kind == schema.Other {
		return nil, fmt.Errorf("the WHERE names column %s, whose type %s Redoline cannot read", c.column, typ)
	}
	if c.special == "@PRESENT" || c.special == "@ABSENT" {
		present := equal == (c.special == "@PRESENT")
		return func(row schema.Row) truth { return truthOf(present == (row[at].State != schema.Unknown)) }, nil
	}

	holds := func(v schema.Value) bool { return (v.State == schema.Null) == (equal == (c.special == "@NULL")) }
	if c.special == "" {
		order, err := comparer(t.Columns[at].Type, c.value)
		if err != nil {
			return nil, fmt.Errorf("the WHERE compares %s, a %s, with %.40q: %w", c.column, t.Columns[at].Type, c.value, err)
		}
		// The index is the sign of the comparison, plus one.
		passes := [3]bool{c.op[0] == '<', strings.Contains(c.op, "="), strings.Contains(c.op, ">")}
		holds = func(v schema.Value) bool { return v.State == schema.Known && passes[order(v.Text)+1] }
	}
	return func(row schema.Row) truth {
		if row[at].State == schema.Unknown {
			return unlogged
		}
		return truthOf(holds(row[at]))
	}, nil
}

var typedTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[ :T](\d\d:\d\d:\d\d\S*) ?(\S*))?$`)

// comparer returns the function that compares a value's canonical text with a
// literal, as Oracle does under its default, binary, collation.
func comparer(t schema.Type, literal string) (func(string) int, error) {
	// The boolean of PostgreSQL and Db2 is a NUMBER.
	if digit, err := (schema.Type{Kind: schema.Boolean}).Parse(literal); err == nil && strings.EqualFold(t.Name, "boolean") {
		literal = digit
	}
	switch t.Kind {
	case schema.Number, schema.Float:
		literal, err := t.Parse(literal)
		literal = t.TrimScale(literal)
		return func(text string) int {
			return cmp.Or(cmp.Compare(t.Rank(text), t.Rank(literal)), compareDecimals(t.TrimScale(text), literal))
		}, err
	case schema.BinaryFloat, schema.BinaryDouble:
		literal, err := t.Parse(literal)
		bound, _ := strconv.ParseFloat(literal, 64)
		return func(text string) int {
			f, _ := strconv.ParseFloat(text, 64)
			if math.IsNaN(f) || math.IsNaN(bound) {
				return cmp.Compare(bound, f) // NaN is the greatest in Oracle, and the least in Go
			}
			return cmp.Compare(f, bound)
		}, err
	case schema.Date, schema.Timestamp, schema.TimestampTZ, schema.TimestampLTZ:
		if infinite := literal == schema.EarliestTime || literal == schema.LatestTime; infinite && t.Holds(literal) {
			return func(text string) int { return cmp.Compare(t.Rank(text), t.Rank(literal)) }, nil
		}
		if m := typedTime.FindStringSubmatch(literal); m != nil {
			literal = m[1] + "T" + cmp.Or(m[2], "00:00:00") + m[3]
		}
		bound, err := t.ParseTime(literal)
		if err != nil {
			return nil, fmt.Errorf("%w; write 'YYYY-MM-DD HH:MI:SS', with an offset such as +01:00 only if the column has a time zone", err)
		}
		return func(text string) int {
			at, _ := t.ParseTime(text)
			return cmp.Or(cmp.Compare(t.Rank(text), 0), at.Compare(bound))
		}, nil
	case schema.Char, schema.NChar:
		literal = strings.TrimRight(literal, " ")
		return func(text string) int { return strings.Compare(strings.TrimRight(text, " "), literal) }, nil
	case schema.IntervalYM, schema.IntervalDS:
		return nil, fmt.Errorf("an interval can be compared only with @NULL")
	case schema.Vector:
		return nil, fmt.Errorf("a vector can be compared only with @NULL")
	}
	literal, err := t.Parse(literal)
	return func(text string) int { return strings.Compare(text, literal) }, err
}

// compareDecimals compares two canonical numbers exactly.
func compareDecimals(a, b string) int {
	a, aNegative := strings.CutPrefix(a, "-")
	b, bNegative := strings.CutPrefix(b, "-")
	switch {
	case aNegative && bNegative:
		a, b = b, a
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	aWhole, _, _ := strings.Cut(a, ".")
	bWhole, _, _ := strings.Cut(b, ".")
	return cmp.Or(cmp.Compare(len(aWhole), len(bWhole)), strings.Compare(a, b))
}
