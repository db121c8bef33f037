package db2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
)

// A checker does the parts of redoline check that ask the database.
type checker struct{ db *database }

// Check serves redoline check. It changes nothing, and returns the tables that can be captured.
func (r *Reader) Check(ctx context.Context, rules filter.Rules, to *report.Report) []*schema.Table {
	d, c := r.db, checker{r.db}
	area := to.Area("source")
	if err := d.probeText(ctx); err != nil {
		area.Add(report.Failed, "connection", err.Error()+"; check the URL, and that its option driver names IBM's driver")
		return nil
	}
	area.Add(report.OK, "connection", "text arrives intact from "+d.database)

	p, err := d.progress(ctx)
	switch {
	case refused(err):
		area.Add(report.Failed, "Capture", err.Error()+"; create them, grant SELECT on them, or name their schema with the option schema")
		return nil
	case err != nil:
		area.Add(report.Failed, "Capture", err.Error())
	case p.lag > stalled:
		area.Add(report.Failed, "Capture", fmt.Sprintf("it is %v behind the database; see that asncap runs", p.lag.Round(time.Second)))
	default:
		area.Add(report.OK, "Capture", fmt.Sprintf("it has come to SCN %d", p.bound.scn()))
	}
	c.checkParameters(ctx, area)
	c.checkHistory(ctx, area)

	registered, err := d.registrations(ctx, r.config.Tables)
	var strangers []schema.Name
	if err == nil {
		strangers, err = d.unregistered(ctx, r.config.Tables, registered)
	}
	if err != nil {
		area.Add(report.Failed, "registrations", err.Error())
		return nil
	}
	c.checkPruning(ctx, area, registered)

	area = to.Area("tables")
	for _, name := range strangers {
		area.Add(report.Failed, name.String(), (*registration)(nil).idle().Error()+", or leave it out")
	}
	for _, pattern := range r.config.Tables.Unmatched(append(sorted(registered), strangers...)) {
		area.Add(report.Warning, pattern, "it matches no table")
	}
	var tables []*schema.Table
	for _, name := range sorted(registered) {
		if t, problem := c.checkTable(ctx, area, rules, registered[name]); problem == nil {
			tables = append(tables, t)
		} else if f, ok := errors.AsType[fixable](problem); ok {
			area.Add(report.Failed, name.String(), problem.Error(), c.fix(f.statement))
		} else {
			area.Add(report.Failed, name.String(), problem.Error())
		}
	}
	return tables
}

func (c checker) fix(statement string) report.Statement {
	return report.Statement{Server: "On the Db2 database " + c.db.database + ", as a DBA", SQL: statement + ";"}
}

func (c checker) checkTable(ctx context.Context, area report.Area, rules filter.Rules, r *registration) (*schema.Table, error) {
	if err := r.idle(); err != nil {
		return nil, err
	}
	found, err := c.db.describe(ctx, r)
	if err != nil {
		return nil, err
	}
	keyed := found.table.Clone()
	if b, err := rules.Bind(keyed); err == nil { // its error is reported for every kind of source
		keyed.Key = b.Table.Key
	}
	if err := cmp.Or(found.lacks(keyed), unkeyedLOB(keyed)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(keyed.Columns, func(c schema.Column) bool { return isLOB(c.Type) }) {
		area.Add(report.Warning, keyed.Name.String(),
			"Capture does not copy LOBs, so each change reads them from the table, as they are by then")
	}
	return found.table, nil
}

func (c checker) checkParameters(ctx context.Context, area report.Area) {
	const day, brisk = 24 * 60, 5
	var retention, interval int
	parameters := c.db.table("IBMSNAP_CAPPARMS")
	_, err := c.db.first(ctx, "SELECT COALESCE(RETENTION_LIMIT, 10080), COALESCE(COMMIT_INTERVAL, 30) FROM "+parameters,
		nil, &retention, &interval)
	switch {
	case err != nil:
		area.Add(report.Warning, "parameters", "IBMSNAP_CAPPARMS cannot be read: "+err.Error())
		return
	case retention < day:
		area.Add(report.Warning, "retention",
			fmt.Sprintf("unread changes are pruned after %d minutes; keep them for a day at least, and restart Capture", retention),
			c.fix(fmt.Sprintf("UPDATE %s SET RETENTION_LIMIT = %d", parameters, day)))
	default:
		area.Add(report.OK, "retention", fmt.Sprintf("unread changes are kept for %d hours", retention/60))
	}
	if interval > brisk {
		area.Add(report.Warning, "commit interval",
			fmt.Sprintf("Capture commits every %d seconds, and each step of a snapshot waits for it twice; "+
				"lower that, and restart Capture", interval),
			c.fix("UPDATE "+parameters+" SET COMMIT_INTERVAL = 1"))
	}
}

func (c checker) checkHistory(ctx context.Context, area report.Area) {
	if c.db.recount == 0 {
		area.Add(report.Warning, "recount", "it is off, so take a snapshot after each TRUNCATE or LOAD")
		return
	}
	if _, err := c.db.first(ctx, lastLoadQuery, []any{"", ""}, new(word)); err != nil {
		area.Add(report.Failed, "recount", "the history of LOADs cannot be read: "+err.Error(),
			c.fix("GRANT SELECT ON SYSIBMADM.DB_HISTORY TO USER "+quote(strings.ToUpper(c.db.user))))
	}
}

func (c checker) checkPruning(ctx context.Context, area report.Area, registered map[schema.Name]*registration) {
	if _, err := c.db.first(ctx, "SELECT 1 FROM "+c.db.table("IBMSNAP_UOW")+" WHERE 1 = 0", nil, new(int)); err != nil {
		area.Add(report.Failed, "commits", "IBMSNAP_UOW cannot be read: "+err.Error()+"; grant SELECT on it")
	}
	isSafe := func(n schema.Name) bool { return registered[n].held || registered[n].prunable.scn() == 0 }
	exposed := slices.DeleteFunc(sorted(registered), isSafe)
	switch loose := c.db.unheld(registered); {
	case loose != nil:
		area.Add(report.Failed, "pruning",
			"the prune set "+c.db.pruneSet+" does not subscribe to "+list(loose)+"; add it as docs/db2.md shows")
	case len(exposed) > 0:
		area.Add(report.Warning, "pruning", "another subscriber lets Capture prune the changes to "+list(exposed)+" "+
			"before Redoline has read them; set the option prune_set")
	default:
		area.Add(report.OK, "pruning", "no other subscriber can have unread changes pruned")
	}
}
