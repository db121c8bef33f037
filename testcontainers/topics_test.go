package testcontainers

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/source/oracle/orasim"
)

const topicOfT = "redoline.APP.T"

func (s *simScene) kafkaClient() *kgo.Client {
	client, err := kafka.At(s.ops.Brokers).Client()
	s.must(nil, err)
	s.Cleanup(client.Close)
	return client
}

func (s *simScene) kafkaAdmin() *kadm.Client { return kadm.NewClient(s.kafkaClient()) }

func (s *simScene) remakeTopic(name string, partitions int32, config map[string]*string) {
	s.must(s.kafkaAdmin().DeleteTopic(s.Context(), name))
	s.must(s.kafkaAdmin().CreateTopic(s.Context(), partitions, 1, config, name))
}

// awaitFailure runs the pipeline, which must end with such an error.
func (s *simScene) awaitFailure(want string) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), simPatience)
	defer cancel()
	if err := s.run(ctx, s.db, simLog(s.T)); err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("the pipeline ended with %v, want %q", err, want)
	}
}

func TestAddedPartitionsAreUsedBehindABarrier(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	stop := s.start(t, s.db)
	s.awaitSynced()
	for id := range 40 {
		s.insert("APP.T", id)
	}
	round := 0
	updateAll := func() {
		round++
		s.commit(func(tx *orasim.Tx) error {
			_, err := tx.Update("APP.T", orasim.Values{"V": strconv.Itoa(round)}, nil)
			return err
		})
	}
	grow := func(to int) {
		grown, err := s.kafkaAdmin().UpdatePartitions(t.Context(), to, topicOfT)
		s.must(nil, err)
		s.must(nil, grown.Error())
	}
	awaitUse := func(partitions int) {
		simAwait(t, func() error {
			updateAll()
			c, err := kafka.At(s.ops.Brokers).LastCheckpoint(t.Context(), s.Prefix)
			if err == nil && len(c.Ends[topicOfT]) < partitions {
				err = fmt.Errorf("rows end at %v, want %d partitions", c.Ends[topicOfT], partitions)
			}
			return err
		})
		s.awaitCopy()
	}
	s.awaitCopy()
	grow(5)
	awaitUse(5)
	stop()
	grow(7)
	s.start(t, s.db)
	awaitUse(7)

	var barriers []string
	for _, e := range s.history() {
		if e.Kind == event.Altered && !slices.Contains(e.Offsets, 0) {
			barriers = append(barriers, fmt.Sprintf("%s %d>%d", e.Name, len(e.Offsets), e.Encoding.Partitions))
		}
	}
	if got, want := strings.Join(barriers, ", "), "APP.T 3>5, APP.T 5>7"; got != want {
		t.Errorf("the barriers are %q, want %q", got, want)
	}
}

func TestATopicMadeAnewStopsItsTable(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"running", "stopped"} {
		t.Run("while "+when, func(t *testing.T) {
			t.Parallel()
			s := newSimScene(t)
			s.insert("APP.T", 1)
			stop := s.start(t, s.db)
			s.awaitSynced()
			s.awaitCopy()
			if when == "stopped" {
				stop()
			}
			s.remakeTopic(topicOfT, 3, nil)
			if when == "stopped" {
				s.start(t, s.db)
			}
			s.insert("APP.T", 2)
			s.insert("APP.OTHER", 1)
			s.awaitCopy("OTHER")
			s.awaitStatus("topic redoline.APP.T had rows")
			var stops string
			for _, e := range s.history() {
				stops += e.Stopped
			}
			hasLines(t, stops, "topic redoline.APP.T had rows", "deleted and made anew", "another REDOLINE_PREFIX")
		})
	}
}

func TestOwnTopicsMadeAnewEndTheSource(t *testing.T) {
	t.Parallel()
	for topic, want := range map[string]string{
		"redoline.ddl":        "so one has lost records",
		"redoline.checkpoint": "so one has lost records",
		"redoline.control":    "topic redoline.control had orders",
	} {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			s := newSimScene(t)
			stop := s.start(t, s.db)
			s.awaitSynced()
			s.order(control.Order{Action: event.ActionSnapshot, Tables: []string{"APP.T"}})
			s.awaitSynced()
			stop()
			s.remakeTopic(topic, 1, map[string]*string{"retention.ms": new("-1")})
			s.tune = func(p *pipeline.Pipeline) { p.Sink.Prefix = "elsewhere" }
			s.awaitFailure(want)
		})
	}
}

func TestAMissingTopicIsAwaited(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	stop := s.start(t, s.db)
	s.awaitSynced()
	stop()
	s.tune = func(p *pipeline.Pipeline) { p.Source.Kafka.AwaitTopics = true }
	s.start(t, s.db)
	s.create("APP.LATE", orasim.AllColumns)
	s.insert("APP.LATE", 1)
	s.insert("APP.T", 1)
	s.awaitStatus("topic redoline.APP.LATE is missing", "kafka-topics.sh --bootstrap-server "+s.ops.Brokers[0]+
		" --create --if-not-exists --topic redoline.APP.LATE --partitions 3 "+
		"--config cleanup.policy=delete --config max.message.bytes=8388608")
	s.must(s.kafkaAdmin().CreateTopic(t.Context(), 2, 1, nil, "redoline.APP.LATE"))
	s.awaitCopy()
	s.awaitNoOutage()
}

func (s *simScene) awaitNoOutage() {
	s.Helper()
	simAwait(s.T, func() error {
		status, err := s.ops.Status(s.Context())
		if err == nil && len(status.Outages) > 0 {
			err = fmt.Errorf("the status still has an outage:\n%s", status)
		}
		return err
	})
}

func TestADDLTopicWithFiniteRetentionIsRefused(t *testing.T) {
	t.Parallel()
	s := newSimScene(t)
	s.must(s.kafkaAdmin().CreateTopic(t.Context(), 1, 1, map[string]*string{"retention.ms": new("604800000")}, s.Prefix.DDL()))
	s.awaitFailure("--alter --topic redoline.ddl --add-config cleanup.policy=delete,retention.ms=-1,retention.bytes=-1")
}
