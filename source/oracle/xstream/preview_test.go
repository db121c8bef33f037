package xstream

import (
	"slices"
	"testing"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A previewed is a catalog that keeps its preview.
type previewed struct {
	source.Catalog
	found []source.Found
}

func (p *previewed) Preview(found []source.Found) { p.found = found }

func TestAResumedReadShowsDeferrableKeysBeforeTheBacklog(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	keys := []orasim.Key{{Columns: []string{"ID"}, Deferrable: true}}
	w.ddl(w.db.CreateTable("APP.SEATS", orasim.Spec{Keys: keys, Columns: keyed.Columns}))
	c := w.started()
	w.insert(1)

	catalog := &previewed{Catalog: c.catalog}
	c.catalog = catalog
	_, err := c.until(func(passed) bool { return true })
	check(t, err)
	var deferrable []string
	for _, found := range catalog.found {
		if found.Table.KeyMayCollide() {
			deferrable = append(deferrable, found.Table.Name.Table)
		}
	}
	if !slices.Equal(deferrable, []string{"SEATS"}) {
		t.Errorf("by the first transaction, the preview has shown deferrable keys in %v", deferrable)
	}
}
