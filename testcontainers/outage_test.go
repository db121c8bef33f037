package testcontainers

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A breaker takes a server away, and counts the attempts that it turns down.
type breaker struct {
	open    atomic.Bool
	refused atomic.Int32
	// pollEvery is set if the server is also asked at that interval, whether or not anything has failed.
	pollEvery time.Duration
}

// retries returns how many of the attempts that it has turned down in so long were not polls.
func (b *breaker) retries(lasted time.Duration) int {
	attempts := int(b.refused.Load())
	if b.pollEvery == 0 {
		return attempts
	}
	return attempts - int(lasted/b.pollEvery)
}

func (b *breaker) pass() error {
	if !b.open.Load() {
		return nil
	}
	b.refused.Add(1)
	return errors.New("the server is away")
}

type breakableSource struct {
	driver.Connector
	*breaker
}

func (s breakableSource) Connect(ctx context.Context) (driver.Conn, error) {
	if err := s.pass(); err != nil {
		return nil, err
	}
	return s.Connector.Connect(ctx)
}

type breakableTarget struct {
	sink.Target
	*breaker
}

// Traits hides the operations that would go round the breaker.
func (breakableTarget) Traits() sink.Traits { return sink.Traits{} }

func (t breakableTarget) Load(ctx context.Context) (sink.Progress, error) {
	if err := t.pass(); err != nil {
		return sink.Progress{}, err
	}
	return t.Target.Load(ctx)
}

func (t breakableTarget) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	if err := t.pass(); err != nil {
		return err
	}
	return t.Target.Write(ctx, batches, moves)
}

// newFakeKafka moves a scene to a broker that can be given faults.
func (s *simScene) newFakeKafka() *kfake.Cluster {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	s.must(nil, err)
	s.Cleanup(cluster.Close)
	s.Brokers, s.ops.Brokers = cluster.ListenAddrs(), cluster.ListenAddrs()
	return cluster
}

// An outage takes a server from a pipeline. It puts the breaker in place, and returns the way to see the outage.
type outage func(s *simScene, b *breaker) (source driver.Connector, await func())

func outageOfTheSource(s *simScene, b *breaker) (driver.Connector, func()) {
	return breakableSource{s.db, b}, func() {
		s.db.SetFaults(orasim.Faults{DropsAtQuery: true}) // which ends the sessions that are open
		s.awaitStatus("Outage since", "in the source on", "the server is away")
		s.db.SetFaults(orasim.Faults{})
	}
}

func outageOfTheTarget(s *simScene, b *breaker) (driver.Connector, func()) {
	s.tune = func(p *pipeline.Pipeline) { p.Target = breakableTarget{p.Target, b} }
	return s.db, func() { s.awaitStatus("Outage since", "in the sink on", "the server is away") }
}

func outageOfTheRegistry(s *simScene, b *breaker) (driver.Connector, func()) {
	registry := httputil.NewSingleHostReverseProxy(openRegistry(s.T))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.pass() != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		registry.ServeHTTP(w, r)
	}))
	s.Cleanup(front.Close)
	s.tune = func(p *pipeline.Pipeline) { p.Source.RegistryURL = front.URL }
	b.pollEvery = simIdleCheckpoint // to see that it still has the schemas
	return s.db, func() {
		s.awaitStatus("Outage since", "in the source on", "schema registry", "503 Service Unavailable")
	}
}

func outageOfReplicas(s *simScene, b *breaker) (driver.Connector, func()) {
	s.newFakeKafka().Fault(kfake.Fault{
		Keys: []kmsg.Key{kmsg.Produce}, Topic: topicOfT, Err: kerr.NotEnoughReplicas, Count: -1,
		When: func(kmsg.Request) bool { return b.pass() != nil },
	})
	return s.db, func() {
		s.awaitStatus("Outage since", "in the source on", "publishing to Kafka", "min.insync.replicas")
	}
}

// outageOfKafka cannot be told through Kafka, so the tasks log it, and status fails.
func outageOfKafka(s *simScene, b *breaker) (driver.Connector, func()) {
	cluster := s.newFakeKafka()
	cluster.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		err := b.pass()
		b.refused.Store(0) // each of many clients has its own backoff
		return nil, err, err != nil
	})
	log, err := os.Create(filepath.Join(s.TempDir(), "log"))
	s.must(nil, err)
	s.Cleanup(func() { _ = log.Close() })
	s.tune = func(p *pipeline.Pipeline) {
		p.Source.Kafka.Client = []kgo.Opt{kafka.WarnOfFailures(slog.New(slog.NewTextHandler(log, nil)))}
	}
	return s.db, func() {
		simAwait(s.T, func() error {
			text, err := os.ReadFile(log.Name())
			if err == nil && !strings.Contains(string(text), "connecting to Kafka failed; trying again") {
				err = fmt.Errorf("the log does not tell of the outage:\n%s", text)
			}
			return err
		})
		cli{"KAFKA_BROKERS": s.Brokers[0]}.refused(s.T, "status", "reach Kafka at "+s.Brokers[0])
	}
}

func TestAnOutageShowsAndLosesNothing(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup // they mostly wait, so more can run at once than t.Parallel would let
	for name, o := range map[string]outage{
		"source": outageOfTheSource, "target": outageOfTheTarget, "registry": outageOfTheRegistry,
		"replicas": outageOfReplicas, "Kafka": outageOfKafka,
	} {
		all.Go(func() { t.Run(name, o.rideOut) })
	}
	all.Wait()
}

func (o outage) rideOut(t *testing.T) {
	s, b := newSimScene(t), &breaker{}
	source, await := o(s, b)
	s.insert("APP.T", 1)
	s.start(t, source)
	s.awaitSynced()
	s.awaitCopy()

	b.open.Store(true)
	began := time.Now()
	s.insert("APP.T", 2)
	s.must(nil, s.db.Exec("APP", "ALTER TABLE other ADD (w NUMBER)"))
	s.insert("APP.OTHER", 1)
	await()
	// Without backoff there would be 50 a second.
	lasted := time.Since(began)
	if n := b.retries(lasted); float64(n) > 20+5*lasted.Seconds() {
		t.Errorf("there were %d attempts in %v", n, lasted)
	}
	b.open.Store(false)
	s.insert("APP.T", 3)
	s.awaitCopy()
	s.awaitNoOutage()
	if n := s.count("APP.T", schema.Insert); n != 2 {
		t.Errorf("Kafka holds %d inserts besides the snapshot, want 2", n)
	}
}
