package testcontainers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source/oracle/orasim/bridge"
)

const simChildVariable = "REDOLINE_TEST_CHILD"

type simChild struct {
	Setup    simSetup
	Database string
}

// TestKilledTwiceInARow kills the whole pipeline under load, and again as soon
// as it has begun to publish anew.
func TestKilledTwiceInARow(t *testing.T) {
	t.Parallel()
	if text := os.Getenv(simChildVariable); text != "" {
		runSimChild(t, text)
		return
	}
	for _, seed := range simSeeds(t, 1) {
		for _, tt := range []struct{ broker, target string }{
			{"embedded", "sqlite"}, {"embedded", "postgres"}, {"embedded", "mysql"}, {"embedded", "redis"}, {"embedded", "file"},
			{"kafka", "postgres"},
		} {
			t.Run(fmt.Sprintf("%s/%s/seed=%d", tt.broker, tt.target, seed), func(t *testing.T) {
				r := newSimRun(t, seed, tt.target)
				if tt.broker == "kafka" {
					t.Parallel() // it mostly waits for the killed tasks to leave their groups
					r.Brokers, r.Prefix = Kafka(t), event.Prefix(fmt.Sprint("killed", seed))
				}
				random := rand.New(rand.NewPCG(uint64(seed), 1))
				listener, err := net.Listen("tcp", "127.0.0.1:0")
				if err != nil {
					t.Fatal(err)
				}
				defer listener.Close()
				go func() { _ = bridge.Serve(r.db, listener) }() // until the listener closes

				kill := r.spawn(listener.Addr())
				r.awaitEqual()
				for range 2 {
					before := r.applied()
					simAwait(t, func() error {
						r.steps(10)
						if r.applied() == before {
							return errors.New("the pipeline applies nothing")
						}
						return nil
					})
					r.steps(random.IntN(200))
					kill()
					kill = r.spawn(listener.Addr())
				}
				r.steps(300)
				r.awaitEqual()
				kill()
				r.checkHealthy()
				r.checkSequence()
			})
		}
	}
}

func runSimChild(t *testing.T, text string) {
	var child simChild
	if err := json.Unmarshal([]byte(text), &child); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { // the pipe closes if the parent dies
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	t.Error(child.Setup.run(ctx, bridge.Dial(child.Database), simLog(t)))
}

// spawn starts the pipeline as a process of its own, and returns what sends it SIGKILL.
func (r *simRun) spawn(database net.Addr) (kill func()) {
	text, _ := json.Marshal(simChild{r.simSetup, database.String()})
	child := exec.Command(os.Args[0], "-test.run=^TestKilledTwiceInARow$", "-test.v")
	child.Env, child.Stdout, child.Stderr = append(os.Environ(), simChildVariable+"="+string(text)), r.Output(), r.Output()
	_, err := child.StdinPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		r.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = child.Wait()
		if child.ProcessState.Exited() {
			r.Error("the pipeline ended before it was killed")
		}
	}()
	kill = func() { _ = child.Process.Kill(); <-done }
	r.Cleanup(kill)
	return kill
}

// checkSequence reads all that is committed on Kafka. Every sequence number
// must be there once, or a row was lost or repeated.
func (r *simRun) checkSequence() {
	servers, err := embedded.Open(r.Context(), embedded.Options{Dir: r.Dir, Broker: r.Brokers == nil, Log: simLog(r.T)})
	if err != nil {
		r.Fatal(err)
	}
	defer servers.Close()
	cluster := kafka.At(append(servers.Brokers, r.Brokers...))
	checkpoint, err := cluster.LastCheckpoint(r.Context(), r.Prefix)
	if err != nil {
		r.Fatal(err)
	}
	history, err := cluster.History(r.Context(), r.Prefix)
	if err != nil {
		r.Fatal(err)
	}
	seen := map[int64]int{}
	for _, e := range history {
		seen[e.Sequence]++
	}

	starts, unread := map[string]map[int32]kgo.Offset{}, 0
	for topic, ends := range checkpoint.Ends {
		starts[topic] = map[int32]kgo.Offset{}
		for i, end := range ends {
			if end > 0 {
				starts[topic][int32(i)], unread = kgo.NewOffset().At(0), unread+1
			}
		}
	}
	client, err := cluster.Client(kgo.ConsumePartitions(starts))
	if err != nil {
		r.Fatal(err)
	}
	defer client.Close()
	for unread > 0 {
		fetches := client.PollFetches(r.Context())
		if err := fetches.Err(); err != nil {
			r.Fatal(err)
		}
		for record := range fetches.RecordsAll() {
			if h, err := event.ReadHeader(record); err == nil {
				seen[h.Sequence]++
			}
			if record.Offset+1 == checkpoint.Ends[record.Topic][record.Partition] {
				unread--
			}
		}
	}
	for sequence := range checkpoint.Sequence {
		if seen[sequence+1] != 1 {
			r.Fatalf("sequence number %d of %d is on Kafka %d times", sequence+1, checkpoint.Sequence, seen[sequence+1])
		}
	}
	r.Logf("%d records, each once", checkpoint.Sequence)
}

// applied returns a figure that changes when the sink stores rows.
func (r *simRun) applied() (sum int64) {
	target, err := r.openTarget(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	defer target.Close()
	progress, err := target.Load(r.Context())
	if err != nil && !errors.Is(err, sink.ErrFenced) {
		r.Fatal(err)
	}
	for _, offset := range progress.Offsets {
		sum += offset
	}
	return sum
}
