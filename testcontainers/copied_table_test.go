package testcontainers

import "testing"

// That a table is empty when the source looks at it does not show that it was created so.
func TestATableMadeByAQueryMayHaveHadRowsThoughItIsEmptyNow(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	defer s.checkNoEvidence(s.ops.Brokers)
	s.insert("APP.T", 1)
	stop := s.start(t, s.db)
	s.awaitSynced()
	stop()

	s.script("create table p as select * from t; alter table p add primary key (id)")
	s.script("alter table p add supplemental log data (all) columns; delete from p where id = 1")
	s.start(t, s.db)
	s.awaitSynced()
	s.insert("APP.P", 2)
	s.awaitCopy("P")
}
