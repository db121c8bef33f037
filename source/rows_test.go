package source

import (
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/life"
)

func TestPositionsBehindAnObjectAreNotTrusted(t *testing.T) {
	for columns, want := range map[string][]string{
		"id NUMBER PRIMARY KEY, shape MDSYS.SDO_GEOMETRY, n NUMBER": {"1"},
		"id NUMBER PRIMARY KEY, n NUMBER, shape MDSYS.SDO_GEOMETRY": {"1", "2"},
		"id NUMBER PRIMARY KEY, shape BFILE, n NUMBER":              {"1", "2"},
	} {
		c := newConfig(t)
		var err error
		c.Rules, _, err = filter.Parse(filter.Source, "rules", "TABLE s.t, COLS (id);")
		if err != nil {
			t.Fatal(err)
		}
		rows := append(statements("CREATE TABLE t ("+columns+")"), func(tables Catalog, yield func(Change, error) bool) {
			for _, id := range []string{"1", "2"} {
				change := insert(tables, "T", id, "0")
				change.Row.After = append(change.Row.After, schema.Value{})
				change.ByPosition = id == "2"
				yield(change, nil)
			}
		})
		if err := Run(t.Context(), c, rows); err != nil {
			t.Fatal(err)
		}
		history, _, ids := published(t, c)
		stopped := strings.Contains(history[len(history)-1].Stopped, life.ErrBehindObject.Error())
		if !slices.Equal(ids, want) || stopped != (len(want) == 1) {
			t.Errorf("(%s) published %v, and is stopped: %v; want %v", columns, ids, stopped, want)
		}
	}
}
