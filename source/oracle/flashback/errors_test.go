package flashback_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func (r rig) exec(statements string) {
	r.Helper()
	for statement := range strings.SplitSeq(statements, "; ") {
		r.must(r.db.Exec("APP", statement))
	}
}

// twoTables makes T with the rows 1 to 3, and U of the same shape with the row 9.
func twoTables(t *testing.T) (rig, *schema.Table, source.SCN) {
	r := newRig(t, orasim.Options{})
	r.exec("CREATE TABLE t (id NUMBER PRIMARY KEY, v NUMBER); CREATE TABLE u (id NUMBER, v NUMBER); INSERT INTO u (id) VALUES (9)")
	r.insert(orasim.Values{"ID": "1"}, orasim.Values{"ID": "2"}, orasim.Values{"ID": "3"})
	table, scn := r.table()
	return r, table, scn
}

const swap = "RENAME t TO tmp; RENAME u TO t; RENAME tmp TO u"

func TestARenamedTableIsReadUnderItsPresentName(t *testing.T) {
	r, table, scn := twoTables(t)
	want := r.model()[table.Name]
	r.exec(swap)
	rows, err := r.try(table, scn, source.Range{})
	r.must(err)
	r.same("after the swap", rows, want)
	if n, err := r.Estimate(t.Context(), table); n != 3 || err != nil {
		t.Errorf("Estimate = %d, %v, want 3", n, err)
	}
}

func TestAChangedTableIsAnErrorThatMayPass(t *testing.T) {
	tests := []struct {
		statements string
		atNewSCN   bool
		want       string
	}{
		{"TRUNCATE TABLE t", false, "ORA-01466"},
		{"ALTER TABLE t MOVE", false, "ORA-01466"},
		{"ALTER TABLE t ADD w DATE", false, "ORA-01466"},
		{"ALTER TABLE t DROP COLUMN v", true, "ORA-00904"},
		{"ALTER TABLE t MODIFY v VARCHAR2(9); UPDATE t SET v = 'no number'", true, "altered"},
		{"DROP TABLE t", true, "dropped"},
		{"DROP TABLE t PURGE; RENAME u TO t", true, "dropped"},
	}
	for _, tt := range tests {
		r, table, scn := twoTables(t)
		r.exec(tt.statements)
		if tt.atNewSCN {
			scn = source.SCN(r.db.SCN())
		}
		_, err := r.try(table, scn, source.Range{})
		if err == nil || !strings.Contains(err.Error(), tt.want) || retry.IsPermanent(err) || errors.Is(err, source.ErrValue) {
			t.Errorf("after %s: got %v, want a plain error with %q", tt.statements, err, tt.want)
		}
	}
	r, table, scn := twoTables(t)
	if _, err := r.try(table, scn+1000, source.Range{}); oracle.Code(err) != 8181 || retry.IsPermanent(err) {
		t.Errorf("at an SCN to come: got %v, want a plain ORA-08181", err)
	}
}

// A meddler lets a test act before each query, and counts the open sessions.
type meddler struct {
	driver.Connector
	before func(query string)
	open   atomic.Int32
}

type meddled struct {
	driver.Conn
	driver.ExecerContext
	*meddler
}

func (m *meddler) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := m.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	m.open.Add(1)
	return meddled{conn, conn.(driver.ExecerContext), m}, nil
}

func (c meddled) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	c.before(query)
	return c.Conn.(driver.QueryerContext).QueryContext(ctx, query, args)
}

func (c meddled) Close() error {
	c.open.Add(-1)
	return c.Conn.Close()
}

func (r *rig) meddle(before func(query string)) *meddler {
	m := &meddler{Connector: r.db, before: before}
	r.Scanner = flashback.New(m, "")
	r.Cleanup(r.Close)
	return m
}

func TestDDLBetweenLookupAndQueryIsNoticed(t *testing.T) {
	for _, steps := range [][]string{{swap}, {"DROP TABLE t"}, {"RENAME t TO tmp", "RENAME tmp TO t"}} {
		r, table, scn := twoTables(t)
		rest := steps
		r.meddle(func(query string) {
			if len(rest) > 0 && (len(rest) < len(steps) || strings.Contains(query, "AS OF")) {
				r.exec(rest[0])
				rest = rest[1:]
			}
		})
		if rows, err := r.try(table, scn, source.Range{}); err == nil || retry.IsPermanent(err) {
			t.Errorf("%q: got %q and %v, want a plain error", steps, spell(rows), err)
		}
	}
}

func TestAMissingGrantIsFinalAndSpelledOut(t *testing.T) {
	const grant = `GRANT SELECT, FLASHBACK ON "APP"."T" TO "REDOLINE"`
	for _, privilege := range []orasim.Privilege{orasim.Select, orasim.Flashback} {
		r, table, scn := twoTables(t)
		r.must(r.db.Revoke("APP.T", privilege))
		if _, err := r.try(table, scn, source.Range{}); !retry.IsPermanent(err) || !strings.HasSuffix(err.Error(), grant) {
			t.Errorf("without %s: got %v, want a permanent error that ends in %s", privilege, err, grant)
		}
		if found, _ := r.describe("APP.*"); len(found) != 2 || found[0].Empty {
			t.Errorf("without %s: found %+v, want both tables, and the first not taken for empty", privilege, found)
		}
	}
}

func TestAValueThatCannotBeReadIsErrValue(t *testing.T) {
	r, table, scn := twoTables(t)
	table.Columns[1].Type = schema.Type{Kind: schema.Other, Name: "SDO_GEOMETRY"}
	if _, err := r.try(table, scn, source.Range{}); !errors.Is(err, source.ErrValue) || !strings.Contains(err.Error(), "column V") {
		t.Errorf("got %v, want ErrValue for column V", err)
	}
}

func TestAWrongContainerIsFinal(t *testing.T) {
	for _, tt := range []struct {
		cdb bool
		pdb string
	}{{true, "NONE"}, {true, ""}, {false, "PDB1"}} {
		r := rigOf(t, orasim.New(orasim.Options{CDB: tt.cdb}), tt.pdb)
		if _, _, err := r.Describe(t.Context(), tables(t, "APP.*")); !retry.IsPermanent(err) || !strings.Contains(err.Error(), "pdb") {
			t.Errorf("%+v: got %v, want a permanent error about the option pdb", tt, err)
		}
	}
}

func TestDescribeNamesTheLoggingThatIsMissing(t *testing.T) {
	r := newRig(t, orasim.Options{CDB: true})
	r.exec(`CREATE TABLE "a b" (id NUMBER PRIMARY KEY); ` +
		`CREATE TABLE b (id NUMBER PRIMARY KEY, SUPPLEMENTAL LOG DATA (PRIMARY KEY) COLUMNS)`)
	found, _ := r.describe("APP.*")
	if len(found) != 2 || found[0].Problem != nil || found[1].Problem == nil {
		t.Fatalf("found %+v, want a problem with the second table alone", found)
	}
	_, remedy, _ := strings.Cut(found[1].Problem.Error(), "; run ")
	r.exec(remedy)
	found, _ = r.describe("APP.*")
	if found[1].Problem != nil {
		t.Errorf("after %s: %v", remedy, found[1].Problem)
	}
}

func TestSessionsAreReusedUntilAnErrorOrTheEnd(t *testing.T) {
	r, table, scn := twoTables(t)
	var queries atomic.Int32
	m := r.meddle(func(string) { queries.Add(1) })
	r.scan(table, scn, source.Range{})
	r.scan(table, scn, source.Range{})
	if m.open.Load() != 1 || queries.Load() != 6 {
		t.Errorf("two scans left %d sessions and took %d queries, want 1 and 6", m.open.Load(), queries.Load())
	}

	ctx, cancel := context.WithCancel(t.Context())
	visits := 0
	err := r.Scan(ctx, table, scn, source.Range{}, func(schema.Row) error {
		visits++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || visits != 1 || m.open.Load() != 0 {
		t.Errorf("a cancelled scan gave %v after %d rows, and left %d sessions", err, visits, m.open.Load())
	}

	// Scans that are all in mid-fetch at once, and ask for an SCN from there.
	const scans = 12
	var fetching, done sync.WaitGroup
	fetching.Add(scans)
	for i := range scans {
		done.Go(func() {
			stop := errors.New(strconv.Itoa(i))
			err := r.Scan(t.Context(), table, scn, source.Range{}, func(schema.Row) error {
				fetching.Done()
				fetching.Wait()
				_, err := r.Now(t.Context())
				return errors.Join(err, stop)
			})
			if err == nil || err.Error() != stop.Error() {
				t.Errorf("got %v, want the visitor's error alone", err)
			}
		})
	}
	done.Wait()
	r.Close()
	if m.open.Load() != 0 {
		t.Errorf("%d sessions outlast Close", m.open.Load())
	}
}
