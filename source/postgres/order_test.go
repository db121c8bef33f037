package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/source"
)

// deferredRig has a table t with a deferred key, and a table k without any.
func deferredRig(t *testing.T, rules string) *rig {
	r := newRig(t, `CREATE TABLE t (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v text); ALTER TABLE t REPLICA IDENTITY FULL
		CREATE TABLE k (a int); ALTER TABLE k REPLICA IDENTITY FULL
		INSERT INTO t SELECT i * 10, repeat('v', 40) || i % 2 FROM generate_series(1, 5) i`)
	var err error
	r.Rules, _, err = filter.Parse(filter.Source, "rules", rules)
	r.Must(err)
	r.Start()
	r.awaitRows()
	return r
}

// awaitRows compares the rows alone, as the target's key is not deferrable.
func (r *rig) awaitRows() {
	r.Helper()
	const query = `SELECT concat((SELECT count(*) FROM k), ': ', count(*), ' ', ` +
		`left(string_agg(id || right(v, 4), ' ' ORDER BY id), 200), ' ',
		md5(string_agg(id || v, ' ' ORDER BY id))) FROM t`
	r.AwaitThrough()
	r.Await(func() error {
		if r.Value(r.To, `SELECT (to_regclass('t') IS NULL OR to_regclass('k') IS NULL)::text`) == "true" {
			return errors.New("the target lacks a table")
		}
		if got, want := r.Value(r.To, query), r.Value(r.from, query); got != want {
			return fmt.Errorf("the target has %s, and the source %s", got, want)
		}
		return nil
	})
}

const byKeyCols = "TABLE public.t, KEYCOLS (id); TABLE public.k;"

func TestRowsMayShareADeferredKey(t *testing.T) {
	for name, rules := range map[string]string{"as a table without a key": "TABLE public.*;", "with KEYCOLS": byKeyCols} {
		t.Run(name, func(t *testing.T) {
			r := deferredRig(t, rules)
			before := len(r.History())
			for _, transaction := range []string{
				"UPDATE t SET id = id + 10",
				"INSERT INTO t VALUES (20, 'new'); INSERT INTO k VALUES (1); DELETE FROM t WHERE v = 'new'",
				"UPDATE t SET v = 'last' WHERE id = 60; UPDATE t SET id = 50 WHERE v = 'last'; UPDATE t SET id = 0 WHERE v = 'last'",
				"INSERT INTO t VALUES (30, 'heir'); DELETE FROM t WHERE id = 30 AND v <> 'heir'",
			} {
				r.exec(transaction)
				r.awaitRows()
			}
			if _, work := r.Told(before); work != "nothing" {
				t.Errorf("that took a %s", work)
			}
		})
	}
}

func TestAKeyThatIsSharedAcrossAChangeOfDefinition(t *testing.T) {
	r := deferredRig(t, byKeyCols)
	r.exec("INSERT INTO t VALUES (30, 'heir'); TRUNCATE k; DELETE FROM t WHERE id = 30 AND v <> 'heir'")
	r.awaitRows()
}

func TestAShiftOfKeysOutlastsItsReader(t *testing.T) {
	r := deferredRig(t, byKeyCols)
	r.exec("INSERT INTO t SELECT i, '" + strings.Repeat("x", 1500) + "' || i FROM generate_series(100, 4000) i")
	r.awaitRows()
	r.Stop()
	r.exec("INSERT INTO k VALUES (1); UPDATE t SET id = id + 1; INSERT INTO k VALUES (2)")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.onChange = func(c source.Change) {
		if c.Step == 3500 {
			r.Await(func() error {
				if c, err := kafka.At(r.Servers.Brokers).LastCheckpoint(t.Context(), "p"); err != nil || c.Partial == nil {
					return errors.Join(err, errors.New("no part of the transaction is published"))
				}
				return nil
			})
			cancel()
		}
	}
	_ = r.Run(ctx)
	r.onChange = func(source.Change) {}
	r.Start()
	r.awaitRows()
}
