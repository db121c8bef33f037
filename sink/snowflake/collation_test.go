package snowflake

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/snowflake/snowflaketest"
)

func TestNoNewColumnTakesTheDefaultCollation(t *testing.T) {
	t.Parallel()
	server := snowflaketest.New(t)
	declares := regexp.MustCompile(`^CREATE TABLE .*VARCHAR|ADD COLUMN .*VARCHAR`)
	var statements []string
	server.After = func(statement string) error {
		if declares.MatchString(statement) {
			statements = append(statements, statement)
		}
		return nil
	}
	s := newScene(t, server.Address)
	must(t, s.write("+1,1,a"))
	must(t, s.alter("alter table t add w varchar2(9)", "alter table t modify v number", "alter table t drop primary key"))
	all := strings.Join(statements, "\n")
	for _, statement := range statements {
		if !strings.HasSuffix(statement, ") DEFAULT_DDL_COLLATION = ''") && !strings.HasSuffix(statement, " VARCHAR COLLATE ''") {
			t.Errorf("this takes the default collation: %s", statement)
		}
	}
	for _, name := range []string{`"_OFFSETS"`, `"DOC"`, "JOURNAL_", `"W"`, "_REDOLINE_NEW", "_REDOLINE_ROW"} {
		if !strings.Contains(all, name) {
			t.Errorf("%s was not declared:\n%s", name, all)
		}
	}
}

func TestATableWhoseCollationWouldMergeRowsIsRefused(t *testing.T) {
	t.Parallel()
	server := snowflaketest.New(t)
	s := newScene(t, server.Address)
	must(t, replica.Exec(t.Context(), server.Postgres,
		`CREATE COLLATION "en-ci" (provider = icu, locale = 'en-u-ks-level2', deterministic = false)`,
		`ALTER TABLE "APP"."T" ALTER "DOC" TYPE varchar COLLATE "en-ci"`))
	must(t, s.alter("alter table t add w date")) // no row is found by that column
	if err := s.alter("alter table t drop primary key"); !errors.As(err, new(sink.Unfit)) || !strings.Contains(err.Error(), "'en-ci'") {
		t.Errorf("got the error %v, want the table refused for its collation", err)
	}
}
