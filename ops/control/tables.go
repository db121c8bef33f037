package control

import (
	"fmt"
	"slices"

	"github.com/redoline/redoline/ops/status"
)

func filter(tables []*status.Table, keep func(*status.Table) bool) (kept []*status.Table) {
	for _, t := range tables {
		if keep(t) {
			kept = append(kept, t)
		}
	}
	return kept
}

// preferExact returns just the first table whose name is spelt exactly so, or else them all.
func preferExact(tables []*status.Table, spelling string) []*status.Table {
	exact := slices.IndexFunc(tables, func(t *status.Table) bool { return t.Name.String() == spelling })
	if exact < 0 {
		return tables
	}
	return tables[exact : exact+1]
}

func errAmbiguous(spelling string, tables []*status.Table) error {
	return fmt.Errorf("%s could be %s or %s; give the name as redoline status shows it", spelling, tables[0].Name, tables[1].Name)
}
