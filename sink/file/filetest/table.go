package filetest

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

type note struct {
	Action, From string
	Truncate     bool
	Remove       *schema.Span
	Key          []int
	Columns      []struct {
		ID                            int
		Name, Field, Type, Conversion string
		Initial                       *string
	}
}

// A row maps the ids of columns to their values.
type row map[int]schema.Value

// A table is the rows so far, as the latest note describes them.
type table struct {
	note
	rows []row
	// before is the image of an update without a key, and seen the changes since the note.
	before row
	seen   map[string]bool
}

// inherit takes over the rows from before the note.
func (t *table) inherit(was *table) error {
	if was == nil {
		return errors.New("it alters no table")
	}
	t.rows = slices.DeleteFunc(was.rows, t.removes)
	for _, c := range t.Columns {
		for _, r := range t.rows {
			if c.Initial != nil {
				r[c.ID] = schema.Text(*c.Initial)
			} else if c.Conversion == "pad" && r[c.ID].State == schema.Known {
				typ, err := parseType(c.Type)
				if err != nil {
					return err
				}
				r[c.ID] = schema.Text(typ.Pad(r[c.ID].Text))
			}
		}
	}
	return nil
}

func parseType(text string) (schema.Type, error) {
	statement, err := ddl.Parse("create table t (c "+text+")", "APP")
	if err != nil {
		return schema.Type{}, err
	}
	t, err := statement.Apply(nil)
	if err != nil {
		return schema.Type{}, err
	}
	return t.Columns[0].Type, nil
}

func (t *table) removes(r row) bool {
	if t.Remove == nil {
		return false
	}
	v, from, below := r[t.Remove.Column], t.Remove.From, t.Remove.Below
	if v.State == schema.Null {
		return below == ""
	}
	return (from == "" || compare(v.Text, from) >= 0) && (below == "" || compare(v.Text, below) < 0)
}

// compare orders two numbers, or two times of our era.
func compare(a, b string) int {
	x, isNumber := new(big.Rat).SetString(a)
	if y, too := new(big.Rat).SetString(b); isNumber && too {
		return x.Cmp(y)
	}
	return strings.Compare(a, b)
}

func (t *table) apply(fields map[string]any) error {
	if t == nil {
		return errors.New("there is no table")
	}
	op, image := fields["_op"], row{}
	change := fmt.Sprint(op, fields["_sequence"])
	if t.seen[change] && fields["_again"] != true {
		return errors.New("the change is repeated")
	}
	t.seen[change] = true
	unknown, _ := fields["_unknown"].([]any)
	for _, c := range t.Columns {
		switch v, present := fields[c.Field]; {
		case !present || slices.Contains(unknown, any(c.Field)):
		case v == nil:
			image[c.ID] = schema.Value{}
		case v == true:
			image[c.ID] = schema.Text("1")
		case v == false:
			image[c.ID] = schema.Text("0")
		default:
			image[c.ID] = schema.Text(fmt.Sprint(v))
		}
	}

	at := -1
	switch keyless := len(t.Key) == 0; {
	case op == "b":
		t.before = image
		return nil
	case !keyless:
		at = t.find(image, t.Key)
	case op == "u" || op == "d":
		sought := image
		if op == "u" {
			sought = t.before
		}
		at = t.find(sought, slices.Collect(maps.Keys(sought)))
		if at < 0 {
			return errors.New("there is no such row")
		}
	}
	switch {
	case at >= 0 && op == "d":
		t.rows = slices.Delete(t.rows, at, at+1)
	case at >= 0:
		maps.Copy(t.rows[at], image)
	case op != "d" && len(unknown) == 0:
		t.rows = append(t.rows, image)
	}
	return nil
}

func (t *table) find(image row, columns []int) int {
	return slices.IndexFunc(t.rows, func(r row) bool {
		return !slices.ContainsFunc(columns, func(id int) bool { return r[id] != image[id] })
	})
}
