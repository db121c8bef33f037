package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
)

// TestAWhereOrdersValuesAsPostgresDoes has the server judge each condition too.
func TestAWhereOrdersValuesAsPostgresDoes(t *testing.T) {
	conditions := []string{
		"n = 19.9", "n = 19.900", "n > 1000", "n < -1000", "n <> 0", "n >= 'Infinity'", "c > 1000", "c = 'NaN'",
		"d > '2030-01-01'", "d < '2030-01-01'", "d = 'infinity'", "d > '-infinity'",
	}
	var create, rules, fill []string
	for i, condition := range conditions {
		create = append(create, fmt.Sprintf("CREATE TABLE t%[1]d (id int PRIMARY KEY, n numeric, c numeric(9,2), d date); "+
			"ALTER TABLE t%[1]d REPLICA IDENTITY FULL", i))
		rules = append(rules, fmt.Sprintf("TABLE public.t%d, COLS (id), WHERE (%s);", i, condition))
		fill = append(fill, fmt.Sprintf("INSERT INTO t%[1]d VALUES (1, 19.90, 'NaN', '2026-01-01'), "+
			"(2, 'NaN', 1, '-infinity'), (3, 'Infinity', 2000, '10000-01-01'), "+
			"(4, '-Infinity', 0, '2040-01-01'), (5, 0.00, 0, '2026-01-01'); UPDATE t%[1]d SET d = 'infinity' WHERE id = 1", i))
	}
	r := newRig(t, strings.Join(create, "; "))
	var err error
	r.Rules, _, err = filter.Parse(filter.Source, "rules", strings.Join(rules, "\n"))
	r.Must(err)
	r.Start()
	r.AwaitThrough()
	r.exec(strings.Join(fill, "; "))
	r.AwaitThrough()
	for i, condition := range conditions {
		ids := fmt.Sprintf("SELECT coalesce(string_agg(id::text, ' ' ORDER BY id), '') FROM t%d", i)
		r.awaitValue(ids, r.Value(r.from, ids+" WHERE "+condition))
	}
}

func (r *rig) awaitValue(query, want string) {
	r.Helper()
	r.Await(func() error {
		if got := r.Value(r.To, query); got != want {
			return fmt.Errorf("%s gives %q, want %q", query, got, want)
		}
		return nil
	})
}
