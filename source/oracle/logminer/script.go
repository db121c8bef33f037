package logminer

import (
	"log/slog"
	"maps"
	"slices"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/sqlscript"
)

// readSchema returns the tables that the schema script leaves.
func (r *Replay) readSchema() ([]source.Found, error) {
	owners, objects := r.survey()
	var owner string
	if len(owners) == 1 {
		owner = owners[0]
	}
	tables, err := sqlscript.Tables(r.SchemaPath, owner)
	if err != nil {
		return nil, err
	}
	var found []source.Found
	for _, t := range tables {
		if id, ok := objects[t.Name]; ok {
			t.Storage.Objects = []int64{id}
		}
		found = append(found, source.Found{Table: t, Uncaptured: !r.Tables.Match(t.Name)})
	}
	return found, nil
}

// previewSchema shows the schema script's tables to the catalog of a replay that
// resumes, if the first release has left a definition incomplete.
func (p *replay) previewSchema() {
	tables := p.decoder.tables
	incomplete := func(t *schema.Table) bool { return !t.Storage.Details.Complete }
	if p.SchemaPath == "" || !slices.ContainsFunc(slices.Collect(tables.Tables()), incomplete) {
		tables.Preview(nil)
		return
	}
	found, err := p.readSchema()
	if err != nil {
		p.decoder.log.Warn("the schema script could not be read again", "error", err)
	}
	tables.Preview(found)
}

// survey reads ahead in the export, for the owners of its tables, and for the
// object id that each name has at its start. Only DDL tells that: other rows
// bear the name of the time of mining, which may be a later one.
func (r *Replay) survey() (owners []string, objects map[schema.Name]int64) {
	seenOwners, seenObjects := map[string]bool{}, map[int64]bool{0: true}
	objects = map[schema.Name]int64{}
	// An error will come again in the real pass, after the rows before it are safe.
	_ = readExport(r.Path, slog.New(slog.DiscardHandler), func(rec *record, _ int) error {
		if !rec.relevant() || rec.name.Table == "" {
			return nil
		}
		if !rec.nameless() && r.Tables.Match(rec.name) {
			seenOwners[rec.name.Owner] = true
		}
		if rec.op == opDDL && !seenObjects[rec.object] {
			s, _ := ddl.Parse(rec.sql, rec.name.Owner)
			if _, taken := objects[s.Name]; s.ObjectType == "TABLE" {
				seenObjects[rec.object] = true
				if !taken {
					objects[s.Name] = rec.object
				}
			}
		}
		return nil
	})
	return slices.Collect(maps.Keys(seenOwners)), objects
}
