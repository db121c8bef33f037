package oracle_test

import (
	"database/sql/driver"
	"errors"
	"strings"
	"testing"

	"github.com/sijms/go-ora/v2/network"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/oracle"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func wantUnfit(t *testing.T, err error, words string) {
	t.Helper()
	if unfit, ok := errors.AsType[sink.Unfit](err); !ok || !strings.Contains(unfit.Reason, words) {
		t.Fatalf("got the error %v, want the table refused for %s", err, words)
	}
}

const stamped = "create or replace trigger g before insert on t for each row begin :new.v := 'x'; end;"

func TestATriggerPausesATableUnlessItSparesUsOrIsWanted(t *testing.T) {
	db := simulated(t)
	k := start(t, db)
	k.follow(three)
	check(t, k.write("+1|a|b"))
	for _, remedy := range []string{
		"alter trigger g disable",
		"drop trigger g",
		strings.Replace(stamped, "begin", "when (user <> '"+orasim.SessionUser+"') begin", 1),
	} {
		check(t, db.Exec("APP", stamped))
		wantUnfit(t, k.write("+2|a|b"), `the trigger "APP"."G"`)
		check(t, db.Exec("APP", remedy))
		check(t, k.write("+2|a|b"))
	}
	check(t, db.Exec("APP", strings.Replace(stamped, "begin", "when (user <> 'OTHER') begin", 1)))
	wantUnfit(t, k.write("+3|a|b"), `the trigger "APP"."G"`)

	simulated := oracle.Driver(func(string) (driver.Connector, string, error) { return db, "", nil })
	firing, err := simulated.Open(t.Context(), "oracle://db/app?triggers=fire", "sink")
	check(t, err)
	defer firing.Close()
	k.Target = firing
	check(t, k.write("+3|a|b"))
}

func TestAUserWithoutTheRightToAllTriggersSeesThoseItCan(t *testing.T) {
	db := simulated(t)
	k := start(t, &tap{db, func(text string, _ []driver.NamedValue, call func() error) error {
		if strings.Contains(text, "DBA_TRIGGERS") {
			return network.NewOracleError(942)
		}
		return call()
	}})
	k.follow(three)
	check(t, k.write("+1|a|b"))
	check(t, db.Exec("APP", stamped))
	wantUnfit(t, k.write("+2|a|b"), `the trigger "APP"."G"`)
}

func TestADeleteThatWouldCascadePausesATable(t *testing.T) {
	db := simulated(t)
	k := start(t, db)
	k.follow(three)
	check(t, db.Exec("OTHER", "create table child (parent number(9) constraint of_child references app.t on delete cascade)"))
	check(t, k.write("+1|a|b"))
	wantUnfit(t, k.write("-1|a|b"), `"OF_CHILD" of "OTHER"."CHILD"`)
	check(t, db.Exec("OTHER", "alter table child disable constraint of_child"))
	check(t, k.write("-1|a|b"))
}

func TestACollationThatWouldMergeRowsPausesATable(t *testing.T) {
	db := simulated(t)
	id := orasim.Column{Name: "ID", Type: orasim.Varchar2(9), NotNull: true, Collation: "BINARY_CI"}
	_, err := db.CreateTable("APP.T", orasim.Spec{Columns: []orasim.Column{id}})
	check(t, err)
	k := start(t, db)
	k.follow("create table t (id varchar2(9) primary key)")
	wantUnfit(t, k.write("+a"), "BINARY_CI")
}
