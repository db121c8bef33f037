package bench

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/testcontainers"
)

func TestMain(m *testing.M) {
	buildFolder = filepath.Join(os.TempDir(), "redoline-bench-"+rand.Text()) // go build makes it
	code := testcontainers.Main(m)
	_ = os.RemoveAll(buildFolder)
	os.Exit(code)
}

const rounds = 3

var quiet = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))

// figures collects each round's measures by their unit.
type figures map[string][]float64

func (f figures) add(unit string, value float64) { f[unit] = append(f[unit], value) }

func (f figures) median(unit string) float64 {
	return slices.Sorted(slices.Values(f[unit]))[len(f[unit])/2]
}

// compare adds the ratio of one measure to another run's, unless that has not been made.
func (f figures) compare(unit, name string, other figures) {
	if other != nil {
		f.add("x-"+name+"-"+unit, f.median(unit)/other.median(unit))
	}
}

// report gives the medians.
func (f figures) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit := range f {
		b.ReportMetric(f.median(unit), unit)
	}
}

// registry returns the URL of an embedded schema registry.
func registry(b *testing.B) string {
	s, err := embedded.Open(b.Context(), embedded.Options{Dir: b.TempDir(), Registry: true, Log: quiet})
	must(b, err)
	b.Cleanup(func() { _ = s.Close() })
	return s.RegistryURL
}

func newPrefix() event.Prefix { return event.Prefix("p" + rand.Text()[:8]) }

// newTopics returns a prefix whose topics are deleted when the benchmark ends.
func newTopics(b *testing.B) event.Prefix {
	prefix := newPrefix()
	b.Cleanup(func() { deleteTopics(b, prefix) })
	return prefix
}

// A database is an empty one of PostgreSQL.
type database struct {
	*pgx.Conn
	url string
}

func newDatabase(b *testing.B) database { return connect(b, testcontainers.Postgres(b)) }

func connect(b *testing.B, url string) database {
	config, err := pgx.ParseConfig(url)
	must(b, err)
	config.StatementCacheCapacity = 10_000 // several for each table
	conn, err := pgx.ConnectConfig(b.Context(), config)
	must(b, err)
	b.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return database{conn, url}
}

func (d database) run(b *testing.B, statements string) {
	b.Helper()
	_, err := d.Exec(b.Context(), statements)
	must(b, err)
}

// dropShop leaves the server nothing to vacuum or to flush during the next measure.
func (d database) dropShop(b *testing.B) {
	d.run(b, "DROP SCHEMA shop CASCADE")
	d.run(b, "CHECKPOINT")
}

// digest sums up a table's rows, whatever their order.
func (d database) digest(b *testing.B, table string) (digest string) {
	b.Helper()
	must(b, d.QueryRow(b.Context(), `SELECT concat(count(*), ' rows, ', sum(hashtextextended(t::text, 0))) FROM `+table+` t`).Scan(&digest))
	return digest
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func kafkaAdmin(b *testing.B) *kadm.Client {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(testcontainers.Kafka(b)...))
	must(b, err)
	b.Cleanup(admin.Close)
	return admin
}

// deleteTopics relieves the broker of a prefix that is done with.
func deleteTopics(b *testing.B, prefix event.Prefix) {
	ctx, admin := context.WithoutCancel(b.Context()), kafkaAdmin(b) // it may be a clean-up
	topics, err := admin.ListTopics(ctx)
	must(b, err)
	names := slices.DeleteFunc(topics.Names(), func(name string) bool { return !strings.HasPrefix(name, string(prefix)) })
	_, err = admin.DeleteTopics(ctx, names...)
	must(b, err)
}
