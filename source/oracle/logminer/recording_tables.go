package logminer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/schemahistory"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/drift"
)

// A laterStatement is DDL on a table, from after the beginning of the range.
type laterStatement struct {
	ddl.Statement
	scn     source.SCN
	object  int64
	unclear bool
}

// defineTables works out the definitions at the beginning of the range, and publishes them.
func (r *recorder) defineTables(present []*schema.Table) error {
	later, err := r.laterStatements()
	if err != nil {
		return err
	}
	if r.Tables != nil {
		r.Tables = slices.DeleteFunc(r.Tables, func(t *schema.Table) bool { return !r.src.decoder.captured.Match(t.Name) })
		giveObjects(r.Tables, present, later)
	} else {
		r.Tables, err = r.fromHistoryAndCatalog(present, later)
		if err != nil {
			return err
		}
	}
	slices.SortFunc(r.Tables, func(a, b *schema.Table) int { return cmp.Compare(a.Name.String(), b.Name.String()) })
	found := make([]source.Found, len(r.Tables))
	for i, t := range r.Tables {
		found[i].Table = t
	}
	tx := discovery(found, r.From, nil)
	tx.Container = r.src.db.PDB
	return r.publish(tx)
}

// giveObjects finds the object ids that a script's tables had: in the first statement on each, or else in the catalog.
func giveObjects(tables, present []*schema.Table, later []laterStatement) {
	objects := map[schema.Name][]int64{}
	for _, t := range present {
		objects[t.Name] = t.Storage.Objects
	}
	for _, s := range slices.Backward(later) {
		if s.object != 0 {
			objects[s.Name] = []int64{s.object}
		}
	}
	for _, t := range tables {
		t.Storage.Objects = objects[t.Name]
	}
}

// fromHistoryAndCatalog takes a table from the catalog only if no later statement has changed it.
func (r *recorder) fromHistoryAndCatalog(present []*schema.Table, later []laterStatement) ([]*schema.Table, error) {
	tables := r.fromHistory()
	completeDetails(tables, present)
	fromHistory := len(tables)
	// settled holds the objects that the history defines, or that are younger than the range.
	settled := map[int64]bool{}
	for _, t := range tables {
		settled[t.Storage.Objects[0]] = true
	}
	captured := map[int64]bool{}
	for _, t := range present {
		captured[t.Storage.Objects[0]] = true
	}
	changed := map[int64]laterStatement{}
	for _, s := range later {
		switch {
		case s.Operation == "CREATE":
			settled[s.object] = true
		case settled[s.object], !captured[s.object] && !r.src.decoder.captured.Match(s.Name):
		case s.unclear, s.Effect == ddl.Alter, s.Effect == ddl.Drop, s.Effect == ddl.Restore:
			changed[s.object] = s
		}
	}
	if len(changed) > 0 {
		newestFirst := func(a, b laterStatement) int { return cmp.Compare(b.scn, a.scn) }
		return nil, r.errChanged(slices.SortedFunc(maps.Values(changed), newestFirst))
	}
	for _, t := range present {
		if !settled[t.Storage.Objects[0]] {
			tables = append(tables, t)
		}
	}
	r.src.log.Info("found the tables' definitions from before the range",
		"from_history", fromHistory, "from_catalog", len(tables)-fromHistory)
	return tables, nil
}

// errChanged takes each table's last change, newest first.
func (r *recorder) errChanged(last []laterStatement) error {
	const most = 5
	var list []string
	for _, s := range last[:min(len(last), most)] {
		list = append(list, fmt.Sprintf("%s (%s at SCN %d)", s.Name, s.Operation, s.scn))
	}
	if len(last) > most {
		list = append(list, fmt.Sprintf("%d more", len(last)-most))
	}
	remedy := "leave them out of REDOLINE_TABLES"
	if last[0].scn < r.To {
		remedy += fmt.Sprintf(", record --from %d", last[0].scn)
	}
	return fmt.Errorf("no schema history tells how these tables were at SCN %d, and DDL has changed them since: %s; "+
		"%s, or give --schema a script that defines the tables as they were", r.From, strings.Join(list, ", "), remedy)
}

// completeDetails takes from the catalog what a history of format 1 does not hold, such as foreign keys.
func completeDetails(tables, present []*schema.Table) {
	byObject := map[int64]*schema.Table{}
	for _, now := range present {
		byObject[now.Storage.Objects[0]] = now
	}
	for _, t := range tables {
		if now := byObject[t.Storage.Objects[0]]; now != nil && !t.Storage.Details.Complete {
			t.Storage.Details = drift.Adopt(t, now, drift.ByName).Storage.Details
		}
	}
}

// fromHistory returns the captured tables that the history knew at the beginning of the range.
func (r *recorder) fromHistory() (tables []*schema.Table) {
	if r.Checkpoint == nil {
		return nil
	}
	if p, err := parseHeader(r.Checkpoint.Position); err != nil || p.identity != r.src.merge.now.identity {
		r.src.log.Warn("the prefix's schema history is of another source or incarnation, and is not used")
		return nil
	}
	if reached := source.SCN(max(r.Checkpoint.Through, r.Checkpoint.SCN)); reached < r.From {
		r.src.log.Warn("the prefix's schema history ends before the range, and is not used", "scn", reached)
		return nil
	}
	var before schemahistory.Tables
	passed := map[int64]bool{}
	for _, e := range r.History {
		if source.SCN(e.SCN) > r.From {
			passed[e.TableID] = true
		} else if e.Kind != event.Other && !passed[e.TableID] {
			before.Add(e)
		}
	}
	for _, e := range before.Latest() {
		t := cmp.Or(e.Whole, e.After)
		if t != nil && e.Stopped == "" && len(t.Storage.Objects) > 0 && r.src.decoder.captured.Match(t.Name) {
			tables = append(tables, t.Clone())
		}
	}
	return tables
}

// laterStatements reads the DDL on tables from the beginning of the range to the present, in order.
func (r *recorder) laterStatements() (later []laterStatement, err error) {
	for _, t := range r.src.merge.now.threads {
		logs, err := r.src.mining.allLogs(r.src.merge.now, t.number)
		if err != nil {
			return nil, err
		}
		first, _ := logs.holding(t, r.From+1)
		for sequence := first; sequence <= t.sequence; sequence++ {
			if l := logs[sequence]; r.src.mining.archiveOnly && sequence == t.sequence && l != nil && l.archived == 0 {
				break // it began after the catalog was read
			}
			var more []laterStatement
			err := r.src.mining.skim(r.src.merge.now, t.number, sequence, func(s *oracle.Session) (err error) {
				more, err = r.statementsOfLog(s)
				return err
			})
			if err != nil {
				return nil, err
			}
			later = append(later, more...)
		}
	}
	slices.SortStableFunc(later, func(a, b laterStatement) int { return cmp.Compare(a.scn, b.scn) })
	return later, nil
}

func (r *recorder) statementsOfLog(s *oracle.Session) (found []laterStatement, err error) {
	var joiner joiner
	err = s.Query(`SELECT SCN, SRC_CON_ID, CSF, INFO, SEG_OWNER, TABLE_NAME, DATA_OBJ#, USERNAME, SQL_REDO FROM V$LOGMNR_CONTENTS `+
		`WHERE OPERATION_CODE = 5 AND SCN > :1`, []any{int64(r.From)}, func(row oracle.Row) error {
		rec := record{
			op: opDDL, scn: source.SCN(row.Int(0)), container: row.Int(1), continued: row.Int(2) != 0, info: row[3],
			name: schema.Name{Owner: row[4], Table: row[5]}, object: row.Int(6), user: row[7], sql: row[8],
		}
		whole, err := joiner.add(&rec)
		inOtherContainer := r.src.db.PDB != "" && rec.container != r.src.db.ContainerID
		if err != nil || !whole || !rec.relevant() || inOtherContainer {
			return err
		}
		if statement, err := ddl.Parse(rec.sql, cmp.Or(rec.name.Owner, rec.user)); statement.ObjectType == "TABLE" {
			found = append(found, laterStatement{statement, rec.scn, rec.object, err != nil})
		}
		return nil
	})
	if err == nil && joiner.open {
		err = errCutShort
	}
	return found, err
}
