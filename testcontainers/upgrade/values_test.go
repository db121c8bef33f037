package upgrade

import (
	"fmt"
	"slices"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/replica"
)

// The release stored 1.50 as 1.5, and spread intervals over the partitions by their bytes.
func TestRowsWithoutTheirScaleAreStillFound(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		for _, newTarget := range []func(*testing.T) target{postgresTarget, sqliteTarget} {
			to := newTarget(t)
			t.Run(to.name, func(t *testing.T) {
				t.Parallel()
				p := newEmbeddedPipeline(t, with, newPostgresSource(t), to)
				p.shop.exec(`CREATE TABLE prices (k numeric PRIMARY KEY, v numeric);
					INSERT INTO prices VALUES (1.50, 1), (2.50, 1), (3.50, 1);
					CREATE TABLE amounts (v numeric); ALTER TABLE amounts REPLICA IDENTITY FULL; INSERT INTO amounts VALUES (1.50), (2.50);
					CREATE TABLE spans (k interval PRIMARY KEY);
					INSERT INTO spans SELECT i * interval '1 day' FROM generate_series(1, 20) i`)
				p.start()
				p.settle()
				p.upgrade((*process).stop)
				p.shop.exec(`DELETE FROM prices WHERE k = 1.5; UPDATE prices SET v = 19.90; UPDATE prices SET k = 3.500 WHERE k = 3.5;
					DELETE FROM amounts WHERE v = 1.5; UPDATE amounts SET v = 'NaN';
					UPDATE spans SET k = extract(day FROM k) * interval '24 hours'`)
				p.shop.exec("ALTER TABLE amounts ADD w numeric DEFAULT 0.10; UPDATE amounts SET v = 7.0")
				p.shop.sell(1)
				p.settle()
				p.operate("verify", "public.prices", "public.amounts", "public.spans")

				want := map[string]string{"postgres": "2.50 19.90, 3.500 19.90", "sqlite": "2.5 19.9, 3.5 19.9"}[to.name]
				table := map[string]string{"postgres": "prices", "sqlite": "public_prices"}[to.name]
				p.await("the prices", func() error {
					got := queryText(t, to, "SELECT string_agg(k || ' ' || v, ', ' ORDER BY k) FROM "+table)
					if got != want {
						return fmt.Errorf("they are %s, want %s", got, want)
					}
					return nil
				})
				history, err := kafka.At(p.brokers).History(t.Context(), p.prefix)
				must(t, err)
				if !slices.ContainsFunc(history, func(e *event.DDL) bool { return e.Name.Table == "spans" && e.Encoding.Partitions == 1 }) {
					t.Error("no event has moved the intervals to one partition")
				}
			})
		}
	})
}

func queryText(t *testing.T, to target, query string) (text string) {
	connection, err := replica.Open(to.address)
	must(t, err)
	defer connection.Close()
	must(t, connection.DB.QueryRowContext(t.Context(), query).Scan(&text))
	return text
}
