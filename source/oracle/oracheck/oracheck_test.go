package oracheck

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// database has the table APP.T, with the key ID and the columns A and B.
func database(t *testing.T, o orasim.Options, logging orasim.Logging, keyed bool) *orasim.DB {
	db, spec := orasim.New(o), orasim.Spec{Logging: logging}
	for _, name := range []string{"ID", "A", "B"} {
		spec.Columns = append(spec.Columns, orasim.Column{Name: name, Type: orasim.Integer})
	}
	if keyed {
		spec.Keys = []orasim.Key{{Columns: []string{"ID"}}}
	}
	_, err := db.CreateTable("APP.T", spec)
	must(t, err)
	return db
}

func run(t *testing.T, s Source, rules string) *report.Report {
	var err error
	s.Rules, _, err = filter.Parse(filter.Source, "rules", rules)
	must(t, err)
	s.User = orasim.SessionUser
	var r report.Report
	s.Check(t.Context(), &r)
	return &r
}

// gaps lists the items that are not ok.
func gaps(r *report.Report) string {
	var all []string
	for _, item := range r.Items {
		if item.Status != report.OK {
			all = append(all, fmt.Sprint(item.Status, " ", item.Name))
		}
	}
	return strings.Join(all, ", ")
}

func TestEachGapHasItsStatement(t *testing.T) {
	type setup = orasim.Setup
	without := func(rights ...string) setup { return setup{Withheld: rights} }
	const inRoot, unchecked = `ALTER SESSION SET CONTAINER = "CDB$ROOT"; `, ", warning the rest"
	tests := []struct {
		cdb          bool
		setup        setup
		gaps, script string
	}{
		{false, setup{}, "", ""},
		{true, setup{}, "", ""},
		{false, without("CREATE SESSION"), "failed connection",
			"GRANT CREATE SESSION TO REDOLINE; GRANT SELECT_CATALOG_ROLE TO REDOLINE; " +
				"GRANT LOGMINING TO REDOLINE; GRANT EXECUTE_CATALOG_ROLE TO REDOLINE; GRANT EXECUTE ON SYS.DBMS_LOGMNR TO REDOLINE;"},
		{false, without("LOGMINING"), "failed LogMiner", "GRANT LOGMINING TO REDOLINE;"},
		{false, without("SELECT_CATALOG_ROLE"), "failed catalog views, failed LogMiner" + unchecked,
			"GRANT SELECT_CATALOG_ROLE TO REDOLINE; GRANT LOGMINING TO REDOLINE;"},
		{true, without("DBMS_LOGMNR"), "failed LogMiner", inRoot +
			"GRANT EXECUTE_CATALOG_ROLE TO REDOLINE CONTAINER = ALL; GRANT EXECUTE ON SYS.DBMS_LOGMNR TO REDOLINE CONTAINER = ALL;"},
		{true, without("SET CONTAINER"), "failed containers" + unchecked, inRoot +
			"GRANT CREATE SESSION TO REDOLINE CONTAINER = ALL; GRANT SET CONTAINER TO REDOLINE CONTAINER = ALL;"},
		{true, without("CONTAINER_DATA"), "failed container data",
			inRoot + "ALTER USER REDOLINE SET CONTAINER_DATA = ALL CONTAINER = CURRENT;"},
		{false, setup{NoArchiveLog: true, NoMinimalLogging: true}, "failed ARCHIVELOG, failed minimal logging",
			"-- This restarts the database. SHUTDOWN IMMEDIATE " +
				"STARTUP MOUNT ALTER DATABASE ARCHIVELOG; ALTER DATABASE OPEN; ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;"},
		{false, setup{NoForceLogging: true}, "warning FORCE LOGGING, warning APP.T", "ALTER DATABASE FORCE LOGGING;"},

		{false, setup{RDS: true, ShowsRetention: true, RetentionHours: 24}, "", ""},
		{true, setup{RDS: true}, "failed connection", ""},
		{false, setup{RDS: true, ShowsRetention: true, NoMinimalLogging: true, NoForceLogging: true},
			"failed minimal logging, warning FORCE LOGGING, failed archived logs, warning APP.T",
			"EXEC rdsadmin.rdsadmin_util.alter_supplemental_logging(p_action => 'ADD') " +
				"EXEC rdsadmin.rdsadmin_util.force_logging(p_enable => true) " +
				"EXEC rdsadmin.rdsadmin_util.set_configuration('archivelog retention hours', '24') COMMIT;"},
	}
	for _, tt := range tests {
		db := database(t, orasim.Options{CDB: tt.cdb, Threads: 2}, orasim.AllColumns, true)
		must(t, db.ShowNoLogging("APP.T"))
		db.Prepare(tt.setup)
		history := db.DDL()
		r := run(t, Source{Connector: db, PDB: map[bool]string{true: orasim.FirstPDB}[tt.cdb]}, "TABLE app.*;")
		_, script, _ := strings.Cut(r.Script(), "\n")
		if gaps(r) != tt.gaps || strings.Join(strings.Fields(script), " ") != tt.script || !slices.Equal(db.DDL(), history) {
			t.Errorf("%+v: want %q and\n%s\ngot\n%v", tt.setup, tt.gaps, tt.script, r)
		}
	}
}

func TestWhereTheURLLeads(t *testing.T) {
	cdb, plain := database(t, orasim.Options{CDB: true}, orasim.AllColumns, true), database(t, orasim.Options{}, orasim.AllColumns, true)
	local := database(t, orasim.Options{CDB: true}, orasim.AllColumns, true)
	local.Prepare(orasim.Setup{Withheld: []string{"SET CONTAINER"}})
	plain.CreateOutbound("OUT")
	for want, s := range map[string]Source{
		"pluggable database PDB1":                                  {Connector: cdb.Service(orasim.FirstPDB)},
		"add ?pdb=NAME":                                            {Connector: cdb},
		"there is no pluggable database NONE":                      {Connector: cdb, PDB: "NONE"},
		"take the option pdb out":                                  {Connector: plain, PDB: "PDB1"},
		"check the service's name":                                 {Connector: plain.Service("NONE")},
		`CREATE USER C##REDOLINE IDENTIFIED BY "&password"`:        {Connector: local.Service(orasim.FirstPDB)},
		`GRANT SELECT, FLASHBACK ON "APP"."T" TO C##REDOLINE;`:     {Connector: local.Service(orasim.FirstPDB)},
		"OUT, whose capture process is ENABLED":                    {Connector: plain, Outbound: "OUT"},
		"there is none called OTHER; docs/xstream.md shows how to": {Connector: plain, Outbound: "OTHER"},
	} {
		if got := run(t, s, "TABLE app.*;").String(); !strings.Contains(got, want) {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
}

func TestLoggingIsJudgedByTheKeyThatTheRulesGive(t *testing.T) {
	const conditional = "conditional"
	tests := []struct {
		name    string
		keyed   bool
		logging orasim.Logging
		setup   orasim.Setup
		group   string
		rule    string
		// A source does not stop at the start where it cannot be sure.
		passes, starts bool
	}{
		{name: "none", keyed: true, logging: orasim.Minimal},
		{name: "primary key", keyed: true, logging: orasim.PrimaryKey, passes: true, starts: true},
		{name: "KEYCOLS beside the primary key", keyed: true, logging: orasim.PrimaryKey, rule: ", KEYCOLS (a)", starts: true},
		{name: "a group of the key", keyed: true, logging: orasim.Minimal, group: "ID", passes: true, starts: true},
		{name: conditional, keyed: true, logging: orasim.Minimal, group: "ID"},
		{name: "a group of KEYCOLS", logging: orasim.Minimal, group: "A B", rule: ", KEYCOLS (a)", passes: true, starts: true},
		{name: "a group of some columns", logging: orasim.Minimal, group: "A B", starts: true},
		{name: "a group of all columns", logging: orasim.Minimal, group: "ID A B", passes: true, starts: true},
		{name: "the schema's columns", logging: orasim.Minimal, setup: orasim.Setup{AllColumnsOf: []string{"APP"}},
			passes: true, starts: true},
		{name: "the schema's keys", keyed: true, logging: orasim.Minimal, setup: orasim.Setup{KeysOf: []string{"APP"}},
			passes: true, starts: true},
		{name: "another schema's", keyed: true, logging: orasim.Minimal,
			setup: orasim.Setup{KeysOf: []string{"HR"}, AllColumnsOf: []string{"HR"}}},
	}
	for _, tt := range tests {
		db := database(t, orasim.Options{}, tt.logging, tt.keyed)
		db.Prepare(tt.setup)
		if tt.group != "" {
			must(t, db.ShowLogGroup("APP.T", "G", tt.name != conditional, strings.Fields(tt.group)...))
		}
		check := func() *report.Report { return run(t, Source{Connector: db}, "TABLE app.t"+tt.rule+";") }
		scanner := flashback.New(db, "")
		found, _, err := scanner.Describe(t.Context(), filter.Tables{})
		scanner.Close()
		must(t, err)
		r := check()
		if (gaps(r) == "") != tt.passes || (found[0].Problem == nil) != tt.starts {
			t.Errorf("%s: a source's problem is %v, and the report\n%v", tt.name, found[0].Problem, r)
		}
		if _, statement, _ := strings.Cut(r.Script(), "\n"); !tt.passes {
			must(t, db.Exec("SYS", strings.TrimSuffix(statement, ";\n")))
			if after := check(); gaps(after) != "" {
				t.Errorf("%s: after the script, the report is\n%v", tt.name, after)
			}
		}
	}
}

func TestLogsMustReachBackADayWithoutAGap(t *testing.T) {
	for deleted, want := range map[int]string{0: "ok", 2: "ok", 7: "warning"} {
		now := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
		db := database(t, orasim.Options{Now: func() time.Time { return now }}, orasim.AllColumns, true)
		for range 12 {
			now = now.Add(4 * time.Hour)
			db.SwitchLog()
		}
		if deleted > 0 {
			must(t, db.DeleteArchivedLog(deleted, false))
		}
		r := run(t, Source{Connector: db}, "TABLE app.t;")
		item := r.Items[slices.IndexFunc(r.Items, func(i report.Item) bool { return i.Name == "archived logs" })]
		if string(item.Status) != want || !strings.Contains(item.Detail, fmt.Sprint(48-4*deleted, " hours")) {
			t.Errorf("without log %d, got %+v", deleted, item)
		}
	}
}

func TestWhatLogMinerCannotRead(t *testing.T) {
	long := strings.Repeat("N", 31)
	for want, table := range map[string]schema.Table{
		"":                      {Name: schema.Name{Table: long[1:]}, Columns: []schema.Column{{Name: long[1:], Default: "s.nextval"}}},
		"failed table " + long:  {Name: schema.Name{Table: long}},
		"failed column " + long: {Columns: []schema.Column{{Name: long}}},
		"warning identity":      {Columns: []schema.Column{{Default: `"APP"."ISEQ$$_73001".nextval`}}},
		"warning BOOLEAN":       {Columns: []schema.Column{{Type: schema.Type{Kind: schema.Boolean}}}},
		"warning BFILE":         {Columns: []schema.Column{{Type: schema.Type{Kind: schema.Other, Name: "BFILE"}}}},
		"warning JSON":          {Columns: []schema.Column{{Type: schema.Type{Kind: schema.JSON}}}},
	} {
		var r report.Report
		judgeForLogMiner(r.Area("tables"), &table)
		status, part, _ := strings.Cut(want, " ")
		if (want == "") != (r.Items == nil) ||
			want != "" && (string(r.Items[0].Status) != status || !strings.Contains(r.Items[0].Detail, part)) {
			t.Errorf("want %q, got %+v", want, r.Items)
		}
	}
}
