package postgres_test

import (
	"fmt"
	"testing"

	"github.com/redoline/redoline/filter"
)

func TestNoValueOfAColumnThatIsLeftOutStopsItsTable(t *testing.T) {
	r := newRig(t, `CREATE TABLE t (id int PRIMARY KEY, until date, n numeric); INSERT INTO t VALUES (1, 'infinity', 'NaN')
		CREATE TABLE whole (id int, until date); ALTER TABLE whole REPLICA IDENTITY FULL; INSERT INTO whole VALUES (1, 'infinity')`)
	var err error
	r.Rules, _, err = filter.Parse(filter.Source, "rules", "TABLE public.*, COLS (id);")
	r.Must(err)
	r.Start()
	r.AwaitThrough()
	r.exec("INSERT INTO t VALUES (2, '-infinity', 'NaN'); INSERT INTO whole VALUES (2, 'infinity'); " +
		"UPDATE t SET id = 3 WHERE id = 1; UPDATE whole SET id = 3 WHERE id = 1")
	r.AwaitThrough()
	for _, table := range []string{"t", "whole"} {
		r.Await(func() error {
			if got := r.Value(r.To, "SELECT string_agg(id::text, ' ' ORDER BY id) FROM "+table); got != "2 3" {
				return fmt.Errorf("%s has %q", table, got)
			}
			return nil
		})
	}
}
