package check

import (
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

func TestATableThatWouldWaitForADecisionFails(t *testing.T) {
	rules, _, err := filter.Parse(filter.Source, "r.prm", "TABLE hr.emp, COLS (id); TABLE hr.*;")
	if err != nil {
		t.Fatal(err)
	}
	table := func(name string) *schema.Table {
		number := schema.Type{Kind: schema.Number}
		columns := []schema.Column{{ID: 1, Name: "ID", Type: number}, {ID: 2, Name: "PAY", Type: number}}
		return &schema.Table{Name: schema.Name{Owner: "HR", Table: name}, Key: []int{1}, Columns: columns}
	}
	var r report.Report
	p := Plan{Source: source.Config{Prefix: "p", Rules: rules}, DataDir: t.TempDir()}
	events := p.checkTables(t.Context(), r.Area("tables"), []*schema.Table{table("BEFORE"), table("EMP"), table("LATER")})
	if len(events) != 1 || r.Count(report.Failed) != 2 || r.Count(report.OK) != 0 {
		t.Errorf("got %d tables that stream, and the report %+v; want EMP alone to stream", len(events), r.Items)
	}
}
