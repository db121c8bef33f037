package interpret

import (
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

func TestEachTableThatAWildcardPassesOverIsLoggedOnce(t *testing.T) {
	s := sql(`create table sys_export_schema_01 (a int); drop table sys_export_schema_01; create table sys_export_schema_01 (a int);` +
		`create global temporary table g (a int); create global temporary table x.unlisted (a int); create table x.mlog$_t (a int);` +
		`create table sys_import_log (a int); create table t (a int); rename t to aq$_captured`)
	s = append(s, func(_ source.Catalog, yield func(source.Change, error) bool) {
		for _, name := range []string{"G", "MLOG$_T", "AQ$_CAPTURED"} {
			table := &schema.Table{Name: schema.Name{Owner: "S", Table: name}}
			yield(source.Change{Found: &source.Found{Table: table, PassedOver: true}}, nil)
		}
	})
	var log strings.Builder
	tables, _ := filter.ParseTables("S.*")
	config := source.Config{Prefix: "p", Tables: tables, Log: slog.New(slog.NewTextHandler(&log, nil))}
	if _, err := source.Rehearse(t.Context(), config, []*event.DDL{{Kind: event.Other}}, s); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, m := range regexp.MustCompile(`level=INFO msg="a wildcard passes over.* table=(\S+)`).FindAllStringSubmatch(log.String(), -1) {
		got = append(got, m[1])
	}
	if want := []string{"S.SYS_EXPORT_SCHEMA_01", "S.G", "S.MLOG$_T"}; !slices.Equal(got, want) {
		t.Errorf("the log names %v, want %v:\n%s", got, want, &log)
	}
}

func TestAWildcardPassesOverSpecialTablesInTheLog(t *testing.T) {
	s := sql(`create global temporary table g (a int); alter table g rename to h; ` +
		`create table e (a int) organization external (location ('f'));` +
		`create table nightly (a int) usage datapump; create table mlog$_t (a int); ` +
		`create table "CMP3$1" as select * from t; drop table mlog$_t`)
	s = append(s, func(_ source.Catalog, yield func(source.Change, error) bool) {
		yield(source.Change{Table: &schema.Table{Name: schema.Name{Owner: "S", Table: "NIGHTLY"}}, Problem: errUnlogged}, nil)
	})
	for _, e := range withoutCatalog(t, nil, s) {
		t.Errorf("published %s %s", e.Kind, e.Name)
	}
}
