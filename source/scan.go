package source

import (
	"context"
	"slices"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// UnderRule returns a Scanner of one table that reads only the columns that the
// table's rule needs, so that no value of another can make it fail. The others
// are Unknown in its rows.
func UnderRule(s Scanner, rule *filter.Binding) Scanner { return ruleScanner{s, rule} }

type ruleScanner struct {
	Scanner
	rule *filter.Binding
}

func (s ruleScanner) Scan(ctx context.Context, t *schema.Table, scn SCN, keys Range, visit func(schema.Row) error) error {
	narrow := *t
	narrow.Key = s.rule.Table.Key
	narrow.Columns = nil
	var places []int
	for i, c := range t.Columns {
		if s.rule.Needs(i) {
			narrow.Columns = append(narrow.Columns, c)
			places = append(places, i)
		}
	}
	if len(places) == len(t.Columns) {
		return s.Scanner.Scan(ctx, t, scn, keys, visit)
	}
	return s.Scanner.Scan(ctx, &narrow, scn, keys, func(values schema.Row) error {
		row := slices.Repeat(schema.Row{{State: schema.Unknown}}, len(t.Columns))
		for i, place := range places {
			row[place] = values[i]
		}
		return visit(row)
	})
}

// ruleOf returns the rule of a table that streams, and that the rule therefore fits.
func (f *feed) ruleOf(t *table) *filter.Binding {
	rule, _ := f.Rules.Bind(t.def)
	return rule
}
