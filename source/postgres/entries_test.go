package postgres_test

import "testing"

func TestAPartitionsPassingFilterLeadsToAResync(t *testing.T) {
	t.Parallel()
	newRig(t, byName).detourWhileDown([]detour{
		{name: "a filtered partition", setUp: partition + list + "_parent", work: "resync",
			script: "SELECT" + list + " WHERE (id > 1)\nUPDATE # SET v = 0\nALTER PUBLICATION redoline DROP TABLE #"},
		{name: "a listed table", setUp: keyed + list, script: "UPDATE # SET v = 0"},
	})
}

func TestOtherTablesMayJoinAndLeaveBesideAPartition(t *testing.T) {
	t.Parallel()
	const flush = "; SELECT pg_stat_force_next_flush()"
	r := newRig(t, byName+"; CREATE TABLE aside.old (id int); ALTER PUBLICATION redoline ADD TABLE aside.old"+flush)
	r.detourWhileDown([]detour{{name: "a partition", setUp: partition + list + "_parent" + flush,
		script: "CREATE TABLE aside.new (id int); ALTER PUBLICATION redoline SET TABLE #_parent, aside.new" + flush +
			"\nUPDATE # SET v = 0"}})
}
