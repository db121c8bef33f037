package mysqltarget

import (
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// movesRows reports whether the steps touch the key by which a partitioned table is spread.
func (a *alteration) movesRows() bool {
	if !a.Partitioned {
		return false
	}
	if len(a.Was.Key) == 0 {
		return len(a.Result.Key) > 0
	}
	return slices.ContainsFunc(a.Was.Key, func(name string) bool {
		return a.NewName(name) != name || slices.Contains(a.Drops, name) || !slices.Contains(a.Result.Key, name) ||
			slices.ContainsFunc(a.Pads, func(c schema.Column) bool { return c.Name == name })
	})
}

// remake drops the table and creates it with our indexes, if it has no rows to lose.
func (a *alteration) remake() ([]string, error) {
	if filled, err := a.hasRow("TRUE"); err != nil {
		return nil, err
	} else if filled {
		return nil, sink.Refuse("%s spreads the rows of %s by their key, which cannot then be replaced, renamed or padded; "+
			"take a snapshot, which makes the table anew", a.Name, a.Table(a.From))
	}
	if err := a.chooseTypes(); err != nil {
		return nil, err
	}
	statements := []string{"DROP TABLE " + a.Table(a.From), a.createTable(a.To, a.Result)}
	all, err := a.catalog.Indexes(a.From)
	for _, old := range all {
		if index, kept := a.Carry(old); kept {
			statements = append(statements, a.CreateIndex(a.Wanted, a.Result, index))
		}
	}
	return statements, err
}
