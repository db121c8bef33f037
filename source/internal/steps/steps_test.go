package steps

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
)

// change reads a word: a digit is a row of that table, and a mark after it
// says that it is merged with one more (+) or reordered (~).
func change(word string) source.Change {
	switch word {
	case "ddl":
		return source.Change{DDL: &source.DDL{}}
	case "drift":
		return source.Change{Drift: &drift.Change{}}
	}
	c := source.Change{Table: &schema.Table{ID: int64(word[0] - '0')}, Reordered: strings.HasSuffix(word, "~")}
	if strings.HasSuffix(word, "+") {
		c.Merged = 1
	}
	return c
}

// resume reads a transaction after a stored part, which may be empty. It returns what is left to publish, and the part that is then taken.
func resume(t *testing.T, stored, words string) (left string, taken *event.Partial) {
	t.Helper()
	var passed []string
	publish := ByTable(func(tx source.Transaction) error {
		if stored != "" {
			tx.Steps.Skip(parse(t, stored))
		}
		for c := range tx.Changes {
			switch {
			case c.Published:
			case c.Problem != nil:
				passed = append(passed, "doubt")
			case c.Table != nil:
				passed = append(passed, strconv.FormatInt(c.Table.ID, 10))
			default:
				passed = append(passed, "structure")
			}
		}
		taken = tx.Steps.Taken()
		return nil
	})
	err := publish(source.Transaction{Changes: func(yield func(source.Change, error) bool) {
		for word := range strings.FieldsSeq(words) {
			if !yield(change(word), nil) {
				return
			}
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(passed, " "), taken
}

func parse(t *testing.T, text string) (part *event.Partial) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &part); err != nil {
		t.Fatal(err)
	}
	return part
}

func TestATransactionGoesOnAfterItsPublishedPart(t *testing.T) {
	tests := []struct{ name, stored, changes, left, taken string }{
		{"nothing is published", "", "1 2 1", "1 2 1", `{"changes":{"1":2,"2":1},"omits_transient":true}`},
		{"as the first release stored it", `{"changes":{"1":2,"2":1}}`, "1 2 1 2 1", "2 1",
			`{"changes":{"1":3,"2":2},"omits_transient":true}`},
		{"another table is captured since", `{"changes":{"1":2}}`, "3 1 3 1 1", "3 3 1",
			`{"changes":{"1":3,"3":2},"omits_transient":true}`},
		{"a table's published rows are yet to come", `{"changes":{"1":1,"2":5}}`, "1 1", "1", `{"changes":{"1":2,"2":5}}`},
		{"a merged change counts twice", `{"changes":{"1":2}}`, "1+ 1", "1", `{"changes":{"1":3},"omits_transient":true}`},
		{"after a statement", `{"statements":1,"changes":{"1":1},"omits_transient":true}`, "1 1 ddl 1 1 ddl 1", "1 structure 1",
			`{"statements":2,"changes":{"1":1},"omits_transient":true}`},
		{"the first release had another order", `{"changes":{"1":2}}`, "1~ 1~ 1~", "doubt 1",
			`{"changes":{"1":3},"omits_transient":true}`},
		{"this release had that order", `{"changes":{"1":2},"omits_transient":true}`, "1~ 1~ 1~", "1",
			`{"changes":{"1":3},"omits_transient":true}`},
		{"a change without a number allows no split", "", "drift 1", "structure 1", "null"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			left, taken := resume(t, tt.stored, tt.changes)
			if left != tt.left || !reflect.DeepEqual(taken, parse(t, tt.taken)) {
				t.Errorf("%q is left and %+v taken, want %q and %s", left, taken, tt.left, tt.taken)
			}
		})
	}
}
