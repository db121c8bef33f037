package snowflake

import (
	"errors"
	"strings"
	"testing"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/snowflake/snowflaketest"
)

// refusingMerges returns a scene with a row in the journal that its table does not take.
func refusingMerges(t *testing.T) *scene {
	s := newScene(t, snowflaketest.New(t).Address+"&merge=24h")
	must(t, s.write("+1,1,a"))
	must(t, s.steps.Exec(t.Context(), `ALTER TABLE "APP"."T" RENAME COLUMN "V" TO "X"`))
	return s
}

// storeState is what a pause or a resume does in the target.
func (s *scene) storeState() {
	s.Helper()
	s.revision++
	must(s.T, s.Alter(s.Context(), sink.Change{}, sink.TableState{Revision: s.revision}))
}

func TestARefusedMergeNamesItsTableAndIsTriedAgainAtAResume(t *testing.T) {
	s := refusingMerges(t)
	wantRefusal := func(err error) {
		t.Helper()
		refused, _ := errors.AsType[sink.Unflushed](err)
		if r := refused[s.table.ID]; r == nil || !strings.Contains(r.Reason, "put the table back") {
			t.Fatalf("got the error %#v, want the table's refusal", err)
		}
	}
	wantRefusal(s.Flush(t.Context(), true))
	must(t, s.Flush(t.Context(), false))
	s.storeState()
	wantRefusal(s.Flush(t.Context(), false))

	must(t, s.steps.Exec(t.Context(), `ALTER TABLE "APP"."T" RENAME COLUMN "X" TO "V"`))
	s.storeState()
	s.want(everyRow, "1,1.00,a")
}

func TestNoRowIsBlamedForTheMergeBeforeIt(t *testing.T) {
	s := newScene(t, snowflaketest.New(t).Address)
	must(t, s.write("+1,1,a"))
	must(t, s.steps.Exec(t.Context(), `UPDATE `+pendingTable+` SET statement = 'SELECT missing'`))
	s.storeState()
	if err := s.write("+2,2,b"); !errors.As(err, new(sink.Unfit)) {
		t.Errorf("got the error %#v, for which REPERROR could skip the row", err)
	}
}
