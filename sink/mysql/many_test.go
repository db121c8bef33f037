package mysql_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/mysql"
	"github.com/redoline/redoline/testcontainers"
)

func TestAFurtherTableAddsOnlyTheRoundTripsOfItsRows(t *testing.T) {
	trips := map[int]int{}
	for _, tables := range []int{1, 6} {
		url := testcontainers.MariaDB(t) // without a server, this skips the comparison too
		t.Run(fmt.Sprint(tables), func(t *testing.T) {
			trips[tables] = targettest.RoundTrips(t, url, mysql.Open, tables)
		})
	}
	const each = 2 // the upsert, and its warnings
	if trips[6]-trips[1] != 5*each {
		t.Errorf("the round trips by the number of tables are %v, want %d more for each", trips, each)
	}
}

func TestManyOffsetsMoveTogetherOrNotAtAll(t *testing.T) {
	onEachServer(t, func(t *testing.T, create func(testing.TB) string) {
		table := targettest.Open(t, create(t), mysql.Open)
		want := map[sink.Partition]int64{}
		movesOn := func() (moves []sink.Move) {
			for i := range 250 {
				p := sink.Partition{Topic: []string{"a", "A"}[i%2], Index: int32(i / 2)}
				moves = append(moves, sink.Move{Partition: p, From: want[p], To: want[p] + int64(i) + 1})
			}
			return moves
		}
		for range 2 {
			moves := movesOn()
			table.Must(table.Target.Write(t.Context(), nil, moves))
			for _, m := range moves {
				want[m.Partition] = m.To
			}
		}
		moves := movesOn()
		moves[248].From++
		if err := table.Target.Write(t.Context(), nil, moves); !errors.Is(err, sink.ErrFenced) {
			t.Errorf("one wrong move gives %v, want ErrFenced", err)
		}
		got, err := table.Target.Load(t.Context())
		table.Must(err)
		if !maps.Equal(got.Offsets, want) {
			t.Errorf("got the offsets %v, want %v", got.Offsets, want)
		}
	})
}

func TestTheGuardNamesOneTableOfMany(t *testing.T) {
	onEachServer(t, func(t *testing.T, create func(testing.TB) string) {
		first := targettest.Open(t, create(t), mysql.Open)
		var batches []sink.Batch
		for _, table := range first.Siblings(4, "id varchar2(9) primary key, v varchar2(9)") {
			batches = append(batches, table.Inserts([]string{"1", "a"}))
		}
		for _, tt := range []struct {
			byHand, words string
			batch         int
		}{
			{"DROP TABLE app.t3", "does not exist", 3},
			{"CREATE TRIGGER app.stamped BEFORE UPDATE ON app.t2 FOR EACH ROW SET new.v = 'stamped'", "`stamped`", 2},
			{"ALTER TABLE app.t1 MODIFY id varchar(9) COLLATE utf8mb4_general_ci", "utf8mb4_general_ci", 1},
		} {
			first.ByHand(tt.byHand)
			if r := first.Refused(first.Target.Write(t.Context(), batches, nil), tt.words); r.Batch != tt.batch {
				t.Errorf("after %s the refusal names batch %d, want %d", tt.byHand, r.Batch, tt.batch)
			}
		}
		first.Want("SELECT count(*) FROM app.t0", "0")
	})
}
