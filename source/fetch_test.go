package source

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
)

func TestAValueThatCannotBeFetchedIsExplainedByItsType(t *testing.T) {
	causes := map[string]string{
		"boolean":            "the log does not show the value of the BOOLEAN column V",
		"json":               "the log does not show the value of the JSON column V",
		"vector(3, float32)": "the log does not show the value of the VECTOR column V",
		"clob":               "the log has only part of a value of V",
	}
	for typ, cause := range causes {
		events := withoutCatalog(t, nil, append(sql("create table t (id int primary key, v "+typ+")"), func(tables Catalog, yield func(Change, error) bool) {
			c := insert(tables, "T", "1", "")
			c.Row.After[1] = schema.Value{State: schema.Unknown}
			c.Fetch = []int{1}
			yield(c, nil)
		}))
		stopped := events[len(events)-1].Stopped
		for _, want := range []string{cause, "COLSEXCEPT", "live source"} {
			if !strings.Contains(stopped, want) {
				t.Errorf("%s: the stop says %q, which lacks %q", typ, stopped, want)
			}
		}
	}
}
