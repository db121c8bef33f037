package testcontainers

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/ops/tail"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/sqlite"
	"github.com/redoline/redoline/source/oracle/orasim"

	copies "github.com/redoline/redoline/sink/kafka"
)

// runSink runs a sink task until stop is called.
func runSink(t *testing.T, c sink.Config, open func(context.Context) (sink.Target, error)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	target, err := open(ctx)
	recordOK(t, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer target.Close()
		c.Log = simLog(t)
		if !errors.Is(sink.Run(ctx, c, target), context.Canceled) && ctx.Err() == nil {
			t.Errorf("the sink %s has ended", c.Name)
		}
	}()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return stop
}

// readCopy fills a new SQLite target from a copy, and returns its address.
func readCopy(t *testing.T, p status.Pipeline, transactional bool) string {
	address := simTarget(t, "sqlite")
	config := sink.Config{
		Brokers: p.Brokers, Prefix: p.Prefix, Name: p.Sink, Policy: sink.Policy{DropTable: sink.Wait}, Transactional: transactional,
	}
	runSink(t, config,
		func(ctx context.Context) (sink.Target, error) {
			return sqlite.Open(ctx, strings.TrimPrefix(address, "sqlite:"), "test")
		})
	return address
}

// writeCopy runs the sink pump, which copies a scene's topics to the prefix copy of the same broker.
func (s *simScene) writeCopy(registry, rules string, transactional bool) (stop func()) {
	parsed, _, err := filter.Parse(filter.Sink, "pump.prm", rules)
	s.must(nil, err)
	config := sink.Config{
		Brokers: s.ops.Brokers, Prefix: s.Prefix, Name: "pump", Rules: parsed,
		Policy: sink.Policy{DropTable: sink.Wait}, Transactional: transactional,
	}
	return runSink(s.T, config,
		func(ctx context.Context) (sink.Target, error) {
			return copies.Open(ctx, copies.Config{Brokers: s.ops.Brokers, RegistryURL: registry, Prefix: "copy", Partitions: 2}, "pump")
		})
}

// TestACopyCarriesSnapshotsAndRewinds runs the workload with all that it can do, and compares what a sink of the copy makes of it.
func TestACopyCarriesSnapshotsAndRewinds(t *testing.T) {
	t.Parallel()
	for _, seed := range simSeeds(t, 2) {
		rules, transactional := []string{"", "PASSTHRU"}[seed%2], seed%4 > 1
		t.Run(fmt.Sprintf("rules=%s/transactional=%t/seed=%d", rules, transactional, seed), func(t *testing.T) {
			s := newSimSceneOf(newSimRunOf(t, orasim.Options{Seed: seed}, "sqlite"))
			s.load.AllowFetches()
			s.load.AllowUnlogged(orasim.GeneratedDefaults, orasim.PartitionDDL, orasim.Copies,
				orasim.Redefinitions, orasim.Arrivals, orasim.LateLogging)
			random, registry := mathrand.New(mathrand.NewPCG(uint64(seed), 1)), openRegistry(t).String()
			s.steps(150)
			s.start(t, s.db)
			stop := s.writeCopy(registry, rules, transactional)
			copied := status.Pipeline{Brokers: s.ops.Brokers, Prefix: "copy", Sink: "reader"}
			target := readCopy(t, copied, transactional)
			s.awaitStatus("APP.")
			mark, pump := s.db.SCN(), status.Pipeline{Brokers: s.ops.Brokers, Prefix: s.Prefix, Sink: "pump"}
			for _, order := range []func() (*control.Receipt, error){
				func() (*control.Receipt, error) {
					return control.SendOrder(t.Context(), s.ops, control.Order{Action: event.ActionRewind, All: true, SCN: mark})
				},
				func() (*control.Receipt, error) {
					return control.SendOrder(t.Context(), s.ops, control.Order{Action: event.ActionSnapshot, All: true, ThisSink: true})
				},
				func() (*control.Receipt, error) {
					return control.SendOrder(t.Context(), pump, control.Order{Action: event.ActionSnapshot, All: true, ThisSink: true})
				},
			} {
				s.steps(30 + random.IntN(100))
				s.must(order())
				s.steps(random.IntN(50))
				if random.IntN(2) == 0 {
					stop()
					stop = s.writeCopy(registry, rules, transactional)
				}
			}
			s.must(nil, s.load.Finish())
			s.awaitSynced()
			s.awaitEqualAt(target, pump, copied)
		})
	}
}

// awaitEqualAt waits until a target equals the model, and tells how those sinks stand if it does not.
func (s *simScene) awaitEqualAt(target string, sinks ...status.Pipeline) {
	s.Helper()
	defer func() {
		for _, p := range sinks {
			if s.Failed() {
				s.Log(p.Status(s.Context()))
			}
		}
	}()
	simAwait(s.T, func() error { return replica.CompareInAnyOrder(s.Context(), target, s.tables()) })
}

// TestASinkOfACopyGetsASnapshotThroughIt has a new sink come after Kafka has deleted the copy's first rows.
func TestASinkOfACopyGetsASnapshotThroughIt(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.start(t, s.db)
	s.awaitSynced()
	s.fill("APP.T", 20)
	s.awaitCopy()
	s.expire("redoline.APP.T") // so the pump has to ask for a backfill
	s.writeCopy(openRegistry(t).String(), "PASSTHRU", false)
	copied := status.Pipeline{Brokers: s.ops.Brokers, Prefix: "copy", Sink: "first"}
	s.awaitEqualAt(readCopy(t, copied, false), copied)

	s.expire("copy.APP.T")
	copied.Sink = "late"
	late, target := &simScene{s.simRun, copied}, readCopy(t, copied, false)
	late.awaitStatus("APP.T is paused", "these topics are a copy, so for a snapshot resume with --snapshot")
	s.must(control.Send(t.Context(), copied, control.Request{Table: "APP.T", Action: event.ActionSnapshot}))
	late.awaitStatus("syncing")
	s.order(control.Order{Action: event.ActionSnapshot, Tables: []string{"APP.T"}, ThisSink: true})
	s.awaitEqualAt(target, copied)
}

// TestAPumpIsKilled copies from the embedded broker to Apache Kafka with two tasks of the binary, which it kills by turns.
func TestAPumpIsKilled(t *testing.T) {
	t.Parallel()
	s := newSimSceneOf(newSimRun(t, 1, "sqlite"))
	copied := status.Pipeline{Brokers: Kafka(t), Prefix: event.Prefix("copy" + rand.Text()[:8])}
	copied.Sink = string(copied.Prefix)
	pump := cli{
		"KAFKA_BROKERS": s.ops.Brokers[0], "SINK_NAME": "pump", "SINK_RULES": scratchFile(t, "PASSTHRU"), "LOG_LEVEL": "warn",
		"SINK": fmt.Sprintf("kafka://%s/%s?partitions=2&registry_url=%s", copied.Brokers[0], copied.Prefix, openRegistry(t)),
	}
	var tasks [2]*exec.Cmd
	kill := func(i int) {
		_, _ = tasks[i].Process.Kill(), tasks[i].Wait()
		if tasks[i].ProcessState.Exited() {
			t.Errorf("task %d ended before it was killed", i)
		}
	}
	spawn := func(i int) {
		tasks[i] = pump.with(cli{"INSTANCE_ID": fmt.Sprint("task", i)}).command(context.WithoutCancel(t.Context()), t, "sink")
		tasks[i].Stderr = t.Output()
		recordOK(t, tasks[i].Start())
	}
	for i := range tasks {
		spawn(i)
		t.Cleanup(func() { kill(i) })
	}
	s.start(t, s.db)
	target := readCopy(t, copied, false)
	s.awaitEqualAt(target, copied)

	for round := range 6 {
		written := func() int64 {
			end, err := kafka.At(copied.Brokers).End(t.Context(), copied.Prefix.Checkpoint())
			recordOK(t, err)
			return end
		}
		before := written()
		simAwait(t, func() error {
			s.steps(20)
			if written() == before {
				return errors.New("the pump copies nothing")
			}
			return nil
		})
		s.steps(40)
		kill(round % 2)
		spawn(round % 2)
	}
	s.steps(50)
	s.awaitEqual()
	s.awaitEqualAt(target, copied)
	simAwait(t, func() error {
		if got, want := untouched(t, copied), untouched(t, s.ops); !slices.Equal(got, want) {
			return fmt.Errorf("the copy has %d rows and DDL events, and the original %d, or they differ", len(got), len(want))
		}
		return nil
	})
	(&simRun{T: t, simSetup: simSetup{Dir: t.TempDir(), Brokers: copied.Brokers, Prefix: copied.Prefix}}).checkSequence()
}

// untouched returns, sorted, what redoline tail prints of a prefix, but for the fields that a copy has its own of.
func untouched(t *testing.T, p status.Pipeline) (lines []string) {
	var out bytes.Buffer
	recordOK(t, tail.Write(t.Context(), p, &out, tail.Options{}))
	for line := range bytes.Lines(out.Bytes()) {
		var fields map[string]any
		in := json.NewDecoder(bytes.NewReader(line))
		in.UseNumber()
		recordOK(t, in.Decode(&fields))
		for _, own := range []string{"stream", "version", "partition", "offset", "encoding", "topic", "offsets", "depends", "backfills"} {
			delete(fields, own)
		}
		for _, part := range []string{"before", "after", "snapshot"} {
			if object, ok := fields[part].(map[string]any); ok && fields["op"] == "ddl" {
				delete(object, map[bool]string{true: "id", false: "version"}[part == "snapshot"])
			}
		}
		text, err := json.Marshal(fields)
		recordOK(t, err)
		lines = append(lines, string(text))
	}
	slices.Sort(lines)
	return lines
}

// testCopy writes a copy with just the rights that redoline check prints.
func (k *secureKafka) testCopy(t *testing.T) {
	options := url.Values{
		"sasl":         {"scram-sha-512"},
		"tls_ca_file":  {scratchFile(t, k.authority.cert)},
		"registry_url": {openRegistry(t).String()},
	}
	as := func(password string) cli {
		address := "kafka://source:" + password + "@" + k.sasl + "/copied?" + options.Encode()
		return cli{"DATA_DIR": t.TempDir(), "LOG_LEVEL": "debug", "SINK": address}.with(ordersReplay(t, "a", "b"))
	}
	as("hunter3").refused(t, "run", "check REDOLINE_SINK's user and REDOLINE_SINK's password")
	c := as("hunter2")
	report := c.run(t, 1, "check")
	hasLines(t, report, "lacks rights on topic copied., transactional-id copied.copy")
	k.obey(t, report)
	c.run(t, 0, "check")
	if out := report + c.run(t, 0, "run"); strings.Contains(out, "hunter") {
		t.Errorf("a secret shows in\n%s", out)
	}
	reader := cli{
		"KAFKA_BROKERS": k.sasl, "KAFKA_TLS_CA": k.authority.cert,
		"KAFKA_SASL": "scram-sha-512", "KAFKA_USER": "source", "KAFKA_PASSWORD": "hunter2", "PREFIX": "copied",
	}
	hasLines(t, reader.run(t, 0, "tail"), `"V":"a"`, `"V":"b"`)
}
