package testcontainers

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Restartable is a server that belongs to one test, and ends with it.
type Restartable struct {
	// Address is where it listens.
	Address string

	server
	orders io.Writer
	log    string
	starts int
}

// restarter is supervisor for a server that may run many times. Each line of
// its input is "start", or a signal with which to stop the server.
const restarter = `
dir=$1 signal=$2 server=
shift 2
stop() { [ -z "$server" ] || { kill -s "$1" "$server"; wait "$server"; }; server=; }
while read -r order; do
	if [ "$order" = start ]; then "$@" </dev/null & server=$!; else stop "$order"; fi
done
stop "$signal"
cd / && rm -rf "$dir"
`

func restartable(tb testing.TB, s server, port int) (*Restartable, error) {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command("/bin/sh", append([]string{"-c", restarter, s.name, s.dir, s.signal}, s.command...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user, Setpgid: true}
	orders, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", s.name, err)
	}
	tb.Cleanup(func() { _ = orders.Close(); _ = cmd.Wait() })
	r := &Restartable{Address: fmt.Sprint("127.0.0.1:", port), server: s, orders: orders, log: log.Name()}
	return r, r.obey("start")
}

// Restart stops the server with a signal, such as KILL, starts it on the same
// data and port, and returns once it is ready. Calls must not overlap.
func (r *Restartable) Restart(signal string) error { return r.obey(signal + "\nstart") }

func (r *Restartable) obey(orders string) error {
	if _, err := fmt.Fprintln(r.orders, orders); err != nil {
		return err
	}
	r.starts++
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		text, err := os.ReadFile(r.log)
		if err != nil || strings.Count(string(text), r.ready) >= r.starts {
			return err
		}
		if time.Since(began) > startTimeout {
			return fmt.Errorf("%s is not ready after %v; its log ends:\n%s", r.name, startTimeout, endOfLog(string(text)))
		}
	}
}

// lastingPorts returns free ports below those that the kernel gives to outgoing
// connections, one of which could otherwise take a port while its server is down.
func lastingPorts(n int) (ports []int, err error) {
	for tries := 0; len(ports) < n; tries++ {
		port := 20000 + rand.IntN(10000)
		l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			defer l.Close() // Held to the end, so that the ports differ.
			ports = append(ports, port)
		} else if tries > 100 {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
	}
	return ports, nil
}

// RestartablePostgres starts PostgreSQL, and returns a superuser's URL that lacks a database.
func RestartablePostgres(tb testing.TB) (r *Restartable, url string) {
	tb.Helper()
	bin := need(tb, postgresFolder)
	ports := need(tb, func() ([]int, error) { return lastingPorts(1) })
	r = need(tb, func() (*Restartable, error) {
		s, base, err := preparePostgres(bin, ports[0])
		url = base
		if err != nil {
			return nil, err
		}
		return restartable(tb, s, ports[0])
	})
	return r, url
}

const replicatedKafkaSettings = `
process.roles=broker,controller
node.id=%[1]d
listeners=CLIENT://127.0.0.1:%[2]d,PEER://127.0.0.1:%[3]d,CONTROLLER://127.0.0.1:%[4]d
advertised.listeners=CLIENT://%[5]s,PEER://127.0.0.1:%[3]d
listener.security.protocol.map=CLIENT:PLAINTEXT,PEER:PLAINTEXT,CONTROLLER:PLAINTEXT
inter.broker.listener.name=PEER
controller.listener.names=CONTROLLER
controller.quorum.voters=%[6]s
log.dirs=data
auto.create.topics.enable=false
default.replication.factor=3
min.insync.replicas=2
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=3
transaction.state.log.num.partitions=3
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=65536
num.io.threads=3
num.network.threads=2
broker.heartbeat.interval.ms=1000
broker.session.timeout.ms=7000
initial.broker.registration.timeout.ms=180000
controller.quorum.fetch.timeout.ms=4000
`

// RestartableKafka starts an Apache Kafka cluster of three nodes, which keeps
// three copies of each record and acknowledges two. Each node tells its
// clients to reach it at its advertised address, where the test must relay them.
func RestartableKafka(tb testing.TB, advertised [3]string) (nodes [3]*Restartable) {
	tb.Helper()
	classPath := need(tb, func() (string, error) { return jars("Apache Kafka", "kafka") })
	ports := need(tb, func() ([]int, error) { return lastingPorts(9) })
	voters := fmt.Sprintf("0@127.0.0.1:%d,1@127.0.0.1:%d,2@127.0.0.1:%d", ports[6], ports[7], ports[8])
	cluster := newClusterID()
	start := func(i int) (*Restartable, error) {
		settings := fmt.Sprintf(replicatedKafkaSettings, i, ports[i], ports[3+i], ports[6+i], advertised[i], voters)
		s, err := prepareKafka(classPath, fmt.Sprint("Kafka node ", i), cluster, settings)
		if err != nil {
			return nil, err
		}
		return restartable(tb, s, ports[i])
	}
	var all sync.WaitGroup
	var errs [3]error
	for i := range nodes {
		all.Go(func() { nodes[i], errs[i] = start(i) }) // none is ready without a quorum
	}
	all.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		tb.Fatal(err)
	}
	return nodes
}
