package testcontainers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/sink"
	oratarget "github.com/redoline/redoline/sink/oracle"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/orasim"
)

const replicatorsMark = "/* REDOLINE_DDL_REPLICATION */ "

// A site is a simulated database that can be both a source and a target.
type site struct {
	*orasim.DB
	t *testing.T
	// seen counts the statements that ran has told of.
	seen int
}

// newSite returns a database with the users APP and COPY. The row of BEAT.T shows how far a reader has come.
func newSite(t *testing.T, o orasim.Options) *site {
	s := &site{DB: orasim.New(o), t: t}
	s.as("SYSTEM", "CREATE USER copy NO AUTHENTICATION")
	s.as("BEAT", "CREATE TABLE t (n NUMBER)", "INSERT INTO t (n) VALUES (1)")
	s.seen = len(s.DDL())
	return s
}

func (s *site) as(user string, statements ...string) {
	s.t.Helper()
	for _, text := range statements {
		if err := s.Exec(user, text); err != nil {
			s.t.Fatalf("%s: %v", text, err)
		}
	}
}

// ran returns the DDL that a target has run since the last call, but for that on its own tables.
func (s *site) ran() (statements []string) {
	all := s.DDL()
	for _, text := range all[s.seen:] {
		if text, ok := strings.CutPrefix(text, replicatorsMark); ok && !strings.Contains(text, `"REDOLINE$`) {
			statements = append(statements, text)
		}
	}
	s.seen = len(all)
	return statements
}

// contents spells an owner's tables: "T (ID V): 1 a, 2 -; U …".
func (s *site) contents(owner string) string {
	var tables []string
	for _, t := range s.Tables() {
		var columns, rows []string
		for _, c := range t.Columns {
			columns = append(columns, c.Name)
		}
		for _, row := range t.Rows {
			var values []string
			for _, v := range row {
				values = append(values, *cmp.Or(v, new("-")))
			}
			rows = append(rows, strings.Join(values, " "))
		}
		slices.Sort(rows)
		if t.Owner == owner {
			text := fmt.Sprintf("%s (%s): %s", t.Name, strings.Join(columns, " "), strings.Join(rows, ", "))
			tables = append(tables, strings.TrimSpace(text))
		}
	}
	return strings.Join(tables, "; ")
}

// A link is a pipeline from one site to another.
type link struct {
	t        *testing.T
	from, to *site
	rules    [2]filter.Rules
	servers  *embedded.Servers
}

// newLink returns a link that captures what happens from now on. In the rules, | ends a line.
func newLink(t *testing.T, from, to *site, sourceRules, sinkRules string) *link {
	l := &link{t: t, from: from, to: to}
	var err error
	l.servers, err = embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Broker: true, Registry: true})
	l.check(err)
	t.Cleanup(func() { _ = l.servers.Close() })
	l.setRules(filter.Source, sourceRules)
	l.setRules(filter.Sink, sinkRules)
	l.catchUp()
	return l
}

func (l *link) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *link) setRules(side filter.Side, text string) {
	var err error
	l.rules[side], _, err = filter.Parse(side, "rules.prm", strings.ReplaceAll(text, "|", "\n"))
	l.check(err)
}

// run runs both tasks until the source's database gets to where it is when end is closed.
func (l *link) run(end <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(l.t.Context(), simPatience)
	defer cancel()
	log, rules := simLog(l.t), l.rules[filter.Source]
	var target sink.Target
	err := retry.Do(ctx, log, "opening the target", func() (err error) {
		target, err = oratarget.Open(ctx, l.to, "test")
		return err
	})
	if err != nil {
		return err
	}
	defer target.Close()
	live := &logminer.Live{Connector: l.from, Tables: rules.Tables(), Poll: 10 * time.Millisecond, Log: log}
	return pipeline.Pipeline{
		Source: source.Config{
			Brokers: l.servers.Brokers, RegistryURL: l.servers.RegistryURL, Prefix: "p", Partitions: 3, Rules: rules, Log: log,
		},
		Reader: endingReader{live, l.from, end},
		Sink:   sink.Config{Brokers: l.servers.Brokers, Prefix: "p", Name: "sink", Rules: l.rules[filter.Sink], Log: log},
		Target: target,
	}.Run(ctx)
}

// catchUp replicates all that has happened so far, or as much as pauses allow.
func (l *link) catchUp() {
	l.t.Helper()
	now := make(chan struct{})
	close(now)
	l.check(l.run(now))
}

func (l *link) ops() status.Pipeline {
	return status.Pipeline{Brokers: l.servers.Brokers, Prefix: "p", Sink: "sink"}
}

func (l *link) status() *status.Status {
	status, err := l.ops().Status(l.t.Context())
	l.check(err)
	return status
}

// published counts the records on the tables' topics.
func (l *link) published() (n int) {
	cluster := kafka.At(l.servers.Brokers)
	history, err := cluster.History(l.t.Context(), "p")
	l.check(err)
	checkpoint, err := cluster.LastCheckpoint(l.t.Context(), "p")
	l.check(err)
	return int(cmp.Or(checkpoint, &event.Checkpoint{}).Sequence) - len(history)
}

// An endingReader reads up to a heartbeat, which it begins to write when end is closed.
type endingReader struct {
	source.Reader
	site *site
	end  <-chan struct{}
}

func (r endingReader) Read(
	ctx context.Context, position json.RawMessage, tables source.Catalog, publish func(source.Transaction) error,
) error {
	var beating sync.WaitGroup
	defer beating.Wait()
	reading, stop := context.WithCancel(ctx)
	defer stop()
	since := make(chan source.SCN, 1)
	beating.Go(func() {
		select {
		case <-r.end:
		case <-reading.Done():
		}
		since <- source.SCN(r.site.SCN())
		for ; reading.Err() == nil; time.Sleep(20 * time.Millisecond) {
			if err := r.site.Exec("BEAT", "UPDATE t SET n = 1"); err != nil {
				r.site.t.Error(err)
			}
		}
	})
	errEnd, after := errors.New("the heartbeat has come"), source.SCN(0)
	err := r.Reader.Read(reading, position, tables, func(tx source.Transaction) error {
		select {
		case after = <-since:
		default:
		}
		if err := publish(tx); err != nil || after == 0 || tx.SCN <= after {
			return err
		}
		return errEnd
	})
	if errors.Is(err, errEnd) {
		return nil
	}
	return err
}
