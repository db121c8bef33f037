package ddl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// classification spells a statement as "OPERATION/TYPE name on base to new".
func classification(s ddl.Statement) string {
	out := s.Operation + "/" + s.ObjectType
	for i, name := range []schema.Name{s.Name, s.Base, s.NewName, s.Other()} {
		if name != (schema.Name{}) {
			out += []string{" ", " on ", " to ", " with "}[i] + name.String()
		}
	}
	return out
}

func TestStatementsAreClassified(t *testing.T) {
	tests := []struct {
		text, want string
		effect     ddl.Effect
	}{
		{`/* c */ create table if not exists "Hr" . "a.b" (x date);`, "CREATE/TABLE Hr.a.b", ddl.Create},
		{`create global temporary table t (x date)`, "CREATE/TABLE HR.T", ddl.None},
		{`create table t (x) organization external (type oracle_loader)`, "CREATE/TABLE HR.T", ddl.None},
		{`drop table if exists t cascade constraints purge`, "DROP/TABLE HR.T", ddl.Drop},
		{`truncate table oe.t reuse storage`, "TRUNCATE/TABLE OE.T", ddl.Truncate},
		{`rename a to "b"`, "RENAME/TABLE HR.A to HR.b", ddl.Alter},
		{`alter table oe.a rename to b`, "ALTER/TABLE OE.A to OE.B", ddl.Alter},
		{`flashback table oe.a to before drop rename to b`, "FLASHBACK/TABLE OE.A to OE.B", ddl.Restore},
		{`flashback table a, b to scn 5`, "FLASHBACK/TABLE HR.A", ddl.None},
		{`purge table t`, "PURGE/TABLE HR.T", ddl.None},
		{`alter table oe.t exchange partition for (1) with table x`, "ALTER/TABLE OE.T with HR.X", ddl.UnloggedRows},
		{`create unique index i on oe.t (a)`, "CREATE/INDEX HR.I on OE.T", ddl.None},
		{`alter index oe.i rename to j`, "ALTER/INDEX OE.I to OE.J", ddl.None},
		{`create or replace trigger g before update of a, b on oe.t begin null; end;`, "CREATE/TRIGGER HR.G on OE.T", ddl.None},
		{`create trigger g after logon on hr.schema begin null; end;`, "CREATE/TRIGGER HR.G", ddl.None},
		{`create or replace editionable package body p as x := ('never closed`, "CREATE/PACKAGE BODY HR.P", ddl.None},
		{`create or replace and compile java source named "J" as class J { /* ' }`, "CREATE/JAVA HR.J", ddl.None},
		{`create or replace force view v as select 1 from dual`, "CREATE/VIEW HR.V", ddl.None},
		{`create materialized view log on t`, "CREATE/MATERIALIZED VIEW LOG HR.T on HR.T", ddl.None},
		{`drop materialized view log`, "DROP/MATERIALIZED VIEW HR.LOG", ddl.None},
		{`create public synonym s for t`, "CREATE/SYNONYM S", ddl.None},
		{`create database link a.b.c using 'x'`, "CREATE/DATABASE LINK A.B.C", ddl.None},
		{`create flashback archive default f tablespace x`, "CREATE/FLASHBACK ARCHIVE F", ddl.None},
		{`drop user u cascade`, "DROP/USER U", ddl.None},
		{`comment on column oe.t.c is 'drop table t'`, "COMMENT/COLUMN OE.T on OE.T", ddl.None},
		{`grant update (a), select on t to u`, "GRANT/ HR.T on HR.T", ddl.None},
		{`revoke read on directory d from u`, "REVOKE/DIRECTORY D", ddl.None},
		{`grant select on directory to u`, "GRANT/ HR.DIRECTORY on HR.DIRECTORY", ddl.None},
		{`grant create any table to u`, "GRANT/", ddl.None},
		{`declare x number; begin null; end;`, "BEGIN/", ddl.None},
	}
	for _, tt := range tests {
		s, err := ddl.Parse(tt.text, "HR")
		if got := classification(s); err != nil || got != tt.want || s.Effect != tt.effect {
			t.Errorf("Parse(%q) = %s, effect %d, %v; want %s, effect %d", tt.text, got, s.Effect, err, tt.want, tt.effect)
		}
	}
}

func TestEffectsOfAlterTable(t *testing.T) {
	tests := map[ddl.Effect][]string{
		ddl.None: {
			"move tablespace x online", "shrink space cascade", "enable row movement", "read only",
			"add supplemental log data (all) columns", "drop supplemental log group g", "add overflow tablespace x",
			"modify lob (c) (cache)", "modify default attributes tablespace x", "modify varray v (cache)",
			"modify column c not substitutable at all levels", "modify partition p drop values (1)",
			"move partition p", "rename partition p to q", "ilm add policy modify inmemory after 3 days of creation",
			"no drop until 3 days idle", "set interval ()", "add clustering by linear order (a)", "disable all triggers",
		},
		ddl.Alter: {
			"add check (a > 0)", "pctfree 5 add x date", "add supplemental log data (all) columns add x date",
			"add partition number", "add overflow date", "modify partition not null", "modify lob clob",
			"move tablespace x disable primary key",
		},
		ddl.Reorganize: {
			"add partition p values less than (5)", "add partition json values ('j')", "split subpartition p at (1)",
			"merge partitions a, b into partition c", "coalesce partition", "modify partition p coalesce subpartition",
			"modify partition by hash (a) partitions 4",
		},
		ddl.UnloggedRows: {
			"drop partition p", "truncate subpartitions a, b", "move including rows where a = 1",
			"move partition p including rows where a = 1", "split partition p at (1) including rows where a = 1",
		},
	}
	for want, clauses := range tests {
		for _, clause := range clauses {
			if s, err := ddl.Parse("alter table t "+clause, "HR"); err != nil || s.Effect != want {
				t.Errorf("%s: effect %d, %v; want %d", clause, s.Effect, err, want)
			}
		}
	}
}

func TestUnreadableStatementsNameTheTableAndCause(t *testing.T) {
	tests := []struct{ text, want string }{
		{"alter table t\nfrobnicate", `ALTER TABLE HR.T: line 2: expected a clause of ALTER TABLE, found "FROBNICATE"`},
		{"alter table t", "expected a clause"},
		{"alter table t add a date, b date", `found ","`},
		{"alter table t add column a date", `found "DATE"`},
		{"alter table t add (a date sparkly)", `found "SPARKLY"`},
		{"alter table t add a", "column A has no type"},
		{"alter table t add a varchar2", "the length of a VARCHAR2"},
		{"alter table t add a date default not null", "expected an expression"},
		{"alter table t modify a some_type", `found "SOME_TYPE"`},
		{"alter table t drop a", "expected COLUMN"},
		{"alter table t exchange partition p", "expected WITH TABLE"},
		{"alter table t add a char default 'x", "a string is never closed"},
		{"alter table t pctfree 5; drop table u", "a second statement"},
		{"alter table t drop partition p alter table t add a date", "a second statement"},
		{"create table t (a date) create table u (a date)", "a second statement"},
		{"create table t (a date", "expected )"},
		{"create table t (a date))", "never opened"},
		{"truncate table t partition (p)", "an option of TRUNCATE TABLE"},
		{"drop table t, u", "an option of DROP TABLE"},
		{"flashback table t to yesterday", "expected TO BEFORE DROP"},
		{"alter table t add a date default " + strings.Repeat("(", 201) + "1" + strings.Repeat(")", 201), "deeper than 200"},
		{"alter table t add a char default '" + strings.Repeat("x", 4<<20) + "'", "longer than 4 MiB"},
		{"alter table t" + strings.Repeat(" modify a null", 20000), "more than 10000"},
	}
	for _, tt := range tests {
		s, err := ddl.Parse(tt.text, "HR")
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("Parse(%.60q): %v; want %q", tt.text, err, tt.want)
		}
		if s.Name.String() != "HR.T" || s.Effect == ddl.None {
			t.Errorf("Parse(%.60q) kept name %s and effect %d", tt.text, s.Name, s.Effect)
		}
		if _, err := s.Apply(&schema.Table{}); err == nil {
			t.Errorf("Apply accepted %.60q", tt.text)
		}
	}
	for _, text := range []string{"", "-- only this", "frobnicate t", "create sparkly table t (a date)"} {
		if _, err := ddl.Parse(text, "HR"); err == nil {
			t.Errorf("Parse(%q) succeeded", text)
		}
	}
}

func TestTextIsFitToPublish(t *testing.T) {
	tests := []struct{ text, want string }{
		{`drop table t AS "BIN$a/b==$0" ;` + "\x00", `drop table t ;`},
		{"drop table t -- why\n AS 'BIN$a==$0'", "drop table t -- why\n"},
		{`create user u identified by s3cret quota 1m on x`, `create user u identified by *** quota 1m on x`},
		{`alter user u IDENTIFIED /**/ BY "s3c'ret"replace s3cret;`, `alter user u IDENTIFIED /**/ BY *** replace ***;`},
		{`alter user u identified by values 'S:s3cret;T:s3cret'`, `alter user u identified by values ***`},
		{`alter user u identified by 1s3cret@x!`, `alter user u identified by ***`},
		{`alter user u identified by "s3cret`, `alter user u identified by ***`},
		{`grant connect to a, b identified by s3cret, s3cret`, `grant connect to a, b identified by ***, ***`},
		{
			`create database link l connect to u identified by s3cret authenticated by v identified by s3cret using 'x'`,
			`create database link l connect to u identified by *** authenticated by v identified by *** using 'x'`,
		},
		{
			`alter table t add (a date encrypt identified by s3cret, b oops!)`,
			`alter table t add (a date encrypt identified by ***, b oops!)`,
		},
		{
			`administer key management alter keystore password identified by s3cret set s3cret`,
			`administer key management alter keystore password identified by *** set ***`,
		},
		{`administer key management add secret 's3cret' for client 'c'`, `administer key management add secret *** for client 'c'`},
		{`drop table t /* alter user u identified by s3cret*/`, `drop table t /* alter user u identified by (masked)*/`},
		{
			`create procedure p as begin execute immediate 'alter user ' || u || ' identified by s3cret'; end;`,
			`create procedure p as begin execute immediate 'alter user ' || u || ' identified by (masked)'; end;`,
		},
		{`begin execute immediate 'alter user u identified by "' || pw || '"'; end;`, ""},
		{`comment on table t is 'a grant is identified by id' -- rows are identified by id`, ""},
		{`alter role r identified externally`, ""},
	}
	for _, tt := range tests {
		if tt.want == "" {
			tt.want = tt.text
		}
		s, err := ddl.Parse(tt.text, "HR")
		if s.Text != tt.want {
			t.Errorf("Text = %q\nwant   %q", s.Text, tt.want)
		}
		if strings.Contains(strings.ToLower(fmt.Sprint(err)), "s3c") {
			t.Errorf("the error quotes a password: %v", err)
		}
	}
}

func TestTypesGetOraclesDefaults(t *testing.T) {
	tests := map[string]string{
		"number": "NUMBER", "NUMBER(*)": "NUMBER", "number(*,2)": "NUMBER(38,2)", "number(5,-2)": "NUMBER(5,-2)",
		"integer": "NUMBER(38)", "smallint": "NUMBER(38)", "decimal": "NUMBER(38)", "numeric(9,0)": "NUMBER(9)",
		"float": "FLOAT(126)", "real": "FLOAT(63)", "double precision": "FLOAT(126)", "binary_float": "BINARY_FLOAT",
		"char": "CHAR(1)", "character(3 char)": "CHAR(3 CHAR)", "character varying(5 byte)": "VARCHAR2(5)",
		"national char varying (007)": "NVARCHAR2(7)", "nchar": "NCHAR(1)", "VARCHAR2": "VARCHAR2(0)",
		"raw(16)": "RAW(16)", "long raw": "LONG RAW", "long varchar": "LONG", `"DATE"`: "DATE", "urowid(100)": "ROWID",
		"timestamp": "TIMESTAMP(6)", "TIMESTAMP(0) WITH LOCAL TIME ZONE": "TIMESTAMP(0) WITH LOCAL TIME ZONE",
		"timestamp with time zone": "TIMESTAMP(6) WITH TIME ZONE", "interval year to month": "INTERVAL YEAR(2) TO MONTH",
		"interval day to second": "INTERVAL DAY(2) TO SECOND(6)", `"SYS"."XMLTYPE"`: "XMLTYPE", "json": "JSON",
		"bool": "BOOLEAN", "vector(3, float32)": "VECTOR", "ref person": "REF PERSON", "mdsys.sdo_geometry": "MDSYS.SDO_GEOMETRY",
	}
	for text, want := range tests {
		if got, err := ddl.ParseType(text); err != nil || got.String() != want {
			t.Errorf("ParseType(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	if got, _ := ddl.ParseType("nvarchar2(3)"); !got.Chars {
		t.Error("a national type must count characters")
	}
	for _, text := range []string{"", "number(39)", "number(1.5)", "char(0)", "timestamp(10)", "interval day", "date(3)", "text(5)"} {
		if got, err := ddl.ParseType(text); err == nil {
			t.Errorf("ParseType(%q) = %s; want an error", text, got)
		}
	}
}
