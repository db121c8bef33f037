package xstream

import (
	"iter"
	"strings"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestATableThatTheRulesComeToLeaveOutIsStopped(t *testing.T) {
	tests := []struct {
		name   string
		change func(*orasim.Outbound)
		want   string
	}{
		{"a negative rule is added", func(o *orasim.Outbound) { o.ShowNegativeRule("HR", "PEOPLE") }, "PEOPLE: a negative rule"},
		{"the capture loses a rule", func(o *orasim.Outbound) { o.HideCaptureRules("HR") }, "PEOPLE: the rules of the capture process"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t, orasim.Options{}, "APP", "HR")
			w.ddl(w.db.CreateTable("HR.PEOPLE", keyed))
			c := w.started()
			looks := 0
			h, err := c.until(func(tx passed) bool {
				if tx.Health != nil {
					looks++
				}
				if looks == 1 && tx.Health != nil {
					tt.change(w.server)
				}
				return looks > 1 && tx.String() != "" || looks > 200
			})
			check(t, err)
			if got := h.String(); !strings.HasPrefix(got, tt.want) || strings.Contains(got, "T: ") {
				t.Errorf("the reader gave %q, want only %q", got, tt.want)
			}
			for _, e := range c.finish().Events {
				if e.Stopped != "" && e.Name.Table == "PEOPLE" {
					return
				}
			}
			t.Error("no event stops the table")
		})
	}
}

// A countingCatalog counts the times that all its tables are gone through.
type countingCatalog struct {
	source.Catalog
	walks int
}

func (c *countingCatalog) Tables() iter.Seq[*schema.Table] {
	c.walks++
	return c.Catalog.Tables()
}

func TestTheRulesAreAppliedAgainOnlyAfterAChange(t *testing.T) {
	w := newWorld(t, orasim.Options{}, "APP", "HR")
	w.server.ShowNegativeRule("HR", "PEOPLE")
	c := w.started()
	catalog := &countingCatalog{Catalog: c.catalog}
	c.catalog = catalog
	looks := 0
	h, err := c.until(func(tx passed) bool {
		if tx.Health == nil {
			return strings.Contains(tx.String(), "a negative rule")
		}
		looks++
		if looks == 10 {
			if catalog.walks > 2 {
				t.Errorf("ten idle looks went through the tables %d times, want 2 at most", catalog.walks)
			}
			w.ddl(w.db.CreateTable("HR.PEOPLE", keyed))
		}
		return looks > 200
	})
	check(t, err)
	if got := h.String(); !strings.Contains(got, "PEOPLE: a negative rule") {
		t.Errorf("the reader gave %q, want the new table stopped", got)
	}
}
