package orasim

import (
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/source/oracle/orasim/query"
)

// This file keeps what the catalog shows of a table's triggers. None ever fires.

type trigger struct {
	catalog  *catalog
	name     objectName
	table    *table
	when     string
	disabled bool
}

var (
	triggerWhen     = regexp.MustCompile(`(?is)\bFOR\s+EACH\s+ROW\s+WHEN\s*\((.*?)\)\s*(?:BEGIN|DECLARE)\b`)
	triggerDisabled = regexp.MustCompile(`(?is)\bDISABLE\s+(?:WHEN|BEGIN|DECLARE)\b`)
)

// trigger reads what follows a new trigger's name, up to its table. One on anything else has none.
func (p *script) trigger() (g trigger) {
	for !p.Accept("ON") {
		if p.Next() == "" {
			return g
		}
	}
	if p.OneOf("DATABASE", "SCHEMA") == "" {
		owner, name := p.object()
		g.table, _ = p.c.catalog.find(owner + "." + name) // it may be a view
	}
	if clause := triggerWhen.FindStringSubmatch(p.text); clause != nil {
		g.when = strings.TrimSpace(clause[1])
	}
	g.disabled = triggerDisabled.MatchString(p.text)
	return g
}

// storeTrigger puts a trigger in the place of any that has had its name.
func (p *script) storeTrigger(n objectName, g trigger) {
	db := p.c.db
	g.catalog = p.c.catalog
	g.name = n
	db.triggers = slices.DeleteFunc(db.triggers, func(other *trigger) bool { return other.catalog == g.catalog && other.name == n })
	db.triggers = append(db.triggers, &g)
}

// switchTrigger obeys the last word of an ALTER TRIGGER.
func (p *script) switchTrigger(n objectName, word string) {
	for _, g := range p.c.db.triggers {
		if g.catalog == p.c.catalog && g.name == n && (word == "ENABLE" || word == "DISABLE") {
			g.disabled = word == "DISABLE"
		}
	}
}

func (s *session) triggers() (rows []query.Tuple) {
	for _, g := range s.db.triggers {
		if g.catalog == s.catalog && s.catalog.objects[g.name] != "" && g.table != nil && g.table.def.state == live {
			status := when(g.disabled, "DISABLED", "ENABLED")
			rows = append(rows, query.Tuple{g.name.owner, g.name.name, g.table.def.owner, g.table.def.name, g.when, status})
		}
	}
	return rows
}
