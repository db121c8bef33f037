package source

import (
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

func TestEachTableThatAWildcardPassesOverIsLoggedOnce(t *testing.T) {
	s := sql(`create table sys_export_schema_01 (a int); drop table sys_export_schema_01; create table sys_export_schema_01 (a int);` +
		`create global temporary table g (a int); create global temporary table x.unlisted (a int); create table x.mlog$_t (a int);` +
		`create table sys_import_log (a int); create table t (a int); rename t to aq$_captured`)
	s = append(s, func(_ Catalog, yield func(Change, error) bool) {
		for _, name := range []string{"G", "MLOG$_T", "AQ$_CAPTURED"} {
			yield(Change{Found: &Found{Table: &schema.Table{Name: schema.Name{Owner: "S", Table: name}}, PassedOver: true}}, nil)
		}
	})
	var log strings.Builder
	tables, _ := filter.ParseTables("S.*")
	config := Config{Prefix: "p", Tables: tables, Log: slog.New(slog.NewTextHandler(&log, nil))}
	if _, err := Rehearse(t.Context(), config, []*event.DDL{{Kind: event.Other}}, s); err != nil {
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
