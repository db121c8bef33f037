package sink_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/mysql"
	"github.com/redoline/redoline/sink/postgres"
	"github.com/redoline/redoline/sink/sqlite"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/interpret"
	"github.com/redoline/redoline/testcontainers"
)

func TestMain(m *testing.M) { os.Exit(testcontainers.Main(m)) }

var targetKinds = []string{"sqlite", "postgres", "mysql"}

// patience only ends a test that has gone wrong.
const patience = 90 * time.Second

// A rig is a scripted source, a broker and a target. Its tasks run only when asked.
type rig struct {
	*testing.T
	servers *embedded.Servers
	log     *slog.Logger
	address string
	replica *replica.Replica
	// relay, if set, stands between the source and the target.
	relay *relay

	policy    sink.Policy
	tune      func(*sink.Config)
	rules     [2]filter.Rules
	script    script
	published int
	// settled is set while the sink has nothing new to do.
	settled bool
	step    string
}

func newRig(t *testing.T, kind string) *rig {
	r := &rig{T: t, log: slog.New(slog.NewTextHandler(t.Output(), nil)), settled: true}
	r.address = "sqlite:" + filepath.Join(t.TempDir(), "out.db")
	switch kind {
	case "postgres":
		r.address = testcontainers.Postgres(t)
	case "mysql":
		r.address = testcontainers.MariaDB(t)
	}
	var err error
	r.servers, err = embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Broker: true, Registry: true})
	r.check(err)
	t.Cleanup(func() { _ = r.servers.Close() })
	r.replica, err = replica.Open(r.address)
	r.check(err)
	t.Cleanup(func() { _ = r.replica.Close() })
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatalf("%s: %v", r.step, err)
	}
}

func (r *rig) open() (target sink.Target) {
	var err error
	if path, ok := strings.CutPrefix(r.address, "sqlite:"); ok {
		target, err = sqlite.Open(r.Context(), path, "test")
	} else if strings.HasPrefix(r.address, "mysql:") {
		target, err = mysql.Open(r.Context(), r.address, "test")
	} else {
		target, err = postgres.Open(r.Context(), r.address, "test")
	}
	r.check(err)
	return target
}

func (r *rig) ops() status.Pipeline {
	if r.relay != nil {
		return r.relayOps()
	}
	return status.Pipeline{Brokers: r.servers.Brokers, Prefix: "p", Sink: "sink"}
}

func (r *rig) status() string {
	status, err := r.ops().Status(r.Context())
	r.check(err)
	return status.String()
}

func (r *rig) publish() {
	if r.published < len(r.script) {
		r.published = len(r.script)
		r.check(source.Run(r.Context(), source.Config{
			Brokers: r.servers.Brokers, RegistryURL: r.servers.RegistryURL, Prefix: "p", Partitions: 3,
			Rules: r.rules[filter.Source], Log: r.log,
		}, r.script))
	}
}

// apply runs a sink task until it has done all that it can, and closes its target.
func (r *rig) apply(target sink.Target) error {
	if r.relay == nil {
		return r.finish(r.config(), target)
	}
	writer, reader := r.relayConfigs()
	return errors.Join(r.finish(writer, r.openCopy()), r.finish(reader, target))
}

func (r *rig) config() sink.Config {
	c := sink.Config{Brokers: r.servers.Brokers, Prefix: "p", Name: "sink", Policy: r.policy, Rules: r.rules[filter.Sink], Log: r.log}
	if r.tune != nil {
		r.tune(&c)
	}
	return c
}

func (r *rig) catchUp() {
	r.Helper()
	if !r.settled {
		r.publish()
		r.check(r.apply(r.open()))
		r.settled = true
	}
}

// A script is a source.Reader of a scenario's statements and rows, each a transaction.
type script []string

func (script) Dialect() source.Dialect { return interpret.Dialect() }

func (s script) Read(_ context.Context, position json.RawMessage, tables source.Catalog, publish func(source.Transaction) error) error {
	done, _ := strconv.Atoi(string(position))
	for i := done; i < len(s); i++ {
		err := publish(source.Transaction{ID: strconv.Itoa(i), SCN: source.SCN(i + 1), Position: i + 1,
			Changes: func(yield func(source.Change, error) bool) {
				for line := range strings.SplitSeq(s[i], " & ") {
					c := change(line, tables)
					c.SCN = source.SCN(i + 1)
					if !yield(c, nil) {
						return
					}
				}
			}})
		if err != nil {
			return err
		}
	}
	return nil
}

func change(line string, tables source.Catalog) source.Change {
	words := strings.Fields(line)
	op, isRow := map[string]schema.Op{"+": schema.Insert, "~": schema.Update, "-": schema.Delete}[words[0]]
	if !isRow {
		return source.Change{DDL: &source.DDL{Text: line, Name: schema.Name{Owner: "S"}}}
	}
	owner, name := splitName(words[1])
	c := source.Change{Table: tables.Named(schema.Name{Owner: owner, Table: name}), Row: schema.RowChange{Op: op}}
	image := &c.Row.Before
	if op == schema.Insert {
		image = &c.Row.After
	}
	for _, word := range words[2:] {
		switch word {
		case ">":
			image = &c.Row.After
		case "-":
			*image = append(*image, schema.Value{})
		case "?":
			*image = append(*image, schema.Value{State: schema.Unknown})
		default:
			*image = append(*image, schema.Text(strings.ReplaceAll(word, "_", " ")))
		}
	}
	return c
}
