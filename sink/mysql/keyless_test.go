package mysql_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/targettest"
	"github.com/redoline/redoline/sink/mysql"
)

func TestADeleteWithoutAKeyUsesAnIndexOnALateColumn(t *testing.T) {
	onEachServer(t, func(t *testing.T, create func(testing.TB) string) {
		const alike, rows = 10, 3000
		table := targettest.Open(t, create(t), mysql.Open)
		var columns string
		for i := range alike {
			columns += fmt.Sprintf("c%d number(1), ", i)
		}
		table.Must(table.Follow("create table t (" + columns + "id number(9))"))
		var all [][]string
		for id := range rows {
			all = append(all, append(slices.Repeat([]string{"1"}, alike), fmt.Sprint(id)))
		}
		table.Must(table.Target.Write(t.Context(), []sink.Batch{table.Inserts(all...)}, nil))
		table.ByHand("CREATE INDEX theirs ON app.t (id)")

		db, err := replica.Open(table.Address)
		table.Must(err)
		defer db.Close()
		scanned := func() (n int) {
			var name string
			table.Must(db.QueryRowContext(t.Context(), "SHOW GLOBAL STATUS LIKE 'Handler_read_rnd_next'").Scan(&name, &n))
			return n
		}
		before := scanned()
		table.Must(table.Delete(all[7]...))
		if n := scanned() - before; n >= rows {
			t.Errorf("the server has scanned %d rows for one delete", n)
		}
		table.Want("SELECT concat(count(*), ' ', sum(id = 7)) FROM app.t", "2999 0")
	})
}
