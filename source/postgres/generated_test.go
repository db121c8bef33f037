package postgres_test

import (
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/replica"
)

const generatedKey = `CREATE TABLE # (tenant int, name text, norm text GENERATED ALWAYS AS (lower(name)) STORED, ` +
	`v int, PRIMARY KEY (tenant, norm))`

func newRigOn18(t *testing.T, setUp string) *rig {
	t.Setenv("REDOLINE_TEST_POSTGRES", "18")
	return newRig(t, setUp)
}

// followCheck runs the statements that check prints, and returns its report.
func (r *rig) followCheck() string {
	reader, scanner, _ := r.open()
	defer scanner.Close()
	var found report.Report
	reader.Check(r.Context(), &found)
	r.Must(replica.Exec(r.Context(), r.from, found.Script()))
	return found.String()
}

func TestAGeneratedKeyMergesNoRows(t *testing.T) {
	t.Setenv("REDOLINE_TEST_POSTGRES", "") // a later version refuses the update
	names := []detour{{
		name: "names", setUp: generatedKey, script: "INSERT INTO # VALUES (1, 'A'), (1, 'B'), (1, 'C')", columns: "tenant, name, v",
	}}
	r := newRig(t, inSchema)
	r.detourInOneTransaction(names)
	r.exec("UPDATE names_t SET v = 1 WHERE name = 'B'")
	r.AwaitStatus(`its key has a generated column; run ALTER TABLE "public"."names_t" REPLICA IDENTITY FULL`)
	r.followCheck()
	_, err := control.SendOrder(t.Context(), r.Ops, control.Order{Action: event.ActionSnapshot, Tables: []string{"public.names_t"}})
	r.Must(err)
	r.exec("DELETE FROM names_t WHERE name = 'A'")
	r.awaitSameRows(names)
}

func TestTheAdviceOnGeneratedColumnsLeavesUpdatesWorking(t *testing.T) {
	tables := []detour{
		{name: "log", setUp: "CREATE TABLE # (a int, twice int GENERATED ALWAYS AS (a * 2) STORED, v int)", columns: "a, v"},
		{name: "names", setUp: generatedKey, columns: "tenant, name, v"},
		{name: "virtual",
			setUp: "CREATE TABLE # (a int PRIMARY KEY, twice int GENERATED ALWAYS AS (a * 2) VIRTUAL, v int)", columns: "a, v"},
	}
	for name, setUp := range map[string]string{"no publication": "SELECT -- and no PUBLICATION", "one without the tables": byName} {
		t.Run(name, func(t *testing.T) {
			r := newRigOn18(t, setUp)
			for _, d := range tables {
				r.exec(d.spell(d.setUp))
			}
			r.exec("CREATE TABLE hopeless (a int, twice int GENERATED ALWAYS AS (a * 2) VIRTUAL)")
			r.WantText(r.followCheck(), "give it a key without generated columns")
			r.exec("UPDATE hopeless SET a = 1; DROP TABLE hopeless")
			r.beginDetours(nil)
			events := len(r.History())
			r.exec(`INSERT INTO log_t VALUES (1), (2); INSERT INTO virtual_t VALUES (1), (2); INSERT INTO names_t VALUES (1, 'A'), (1, 'B')
				UPDATE log_t SET v = a; UPDATE virtual_t SET v = a; UPDATE names_t SET v = ascii(name)
				DELETE FROM log_t WHERE v = 1; DELETE FROM virtual_t WHERE v = 1; DELETE FROM names_t WHERE name = 'A'`)
			r.judgeDetours(tables, events)
		})
	}
}

func TestANotNullCountsOnceItIsValid(t *testing.T) {
	r := newRigOn18(t, inSchema)
	r.detourInOneTransaction([]detour{{
		name: "old", setUp: keyed + "; INSERT INTO # VALUES (10); ALTER TABLE # ADD CONSTRAINT filled NOT NULL v NOT VALID",
	}})
	r.exec("UPDATE old_t SET v = 1\nALTER TABLE old_t VALIDATE CONSTRAINT filled")
	r.awaitEqual()
}
