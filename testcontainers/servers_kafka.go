package testcontainers

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

// Kafka returns the address of a one-node Apache Kafka cluster, which has
// transactions and creates no topic by itself. Tests share it, so each needs
// topic and group names of its own.
func Kafka(tb testing.TB) []string {
	tb.Helper()
	return []string{need(tb, kafkaServer)}
}

var kafkaServer = sync.OnceValues(func() (string, error) {
	classPath, err := jars("Apache Kafka", "kafka")
	if err != nil {
		return "", err
	}
	return onFreePorts(2, func(ports []int) (string, error) {
		return fmt.Sprint("127.0.0.1:", ports[0]), startKafka(classPath, fmt.Sprintf(kafkaSettings, ports[0], ports[1]))
	})
})

const kafkaSettings = `
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:%[1]d,CONTROLLER://127.0.0.1:%[2]d
advertised.listeners=PLAINTEXT://127.0.0.1:%[1]d
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:%[2]d
log.dirs=data
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
share.coordinator.state.topic.num.partitions=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=1048576
# A busy machine must not make the only broker look dead.
broker.session.timeout.ms=60000
`

func startKafka(classPath, settings string) error {
	s, err := prepareKafka(classPath, "Kafka", newClusterID(), settings)
	if err != nil {
		return err
	}
	return s.start()
}

func newClusterID() string { return rand.Text()[:21] + "A" }

// prepareKafka makes the data of one node of a cluster.
func prepareKafka(classPath, name, cluster, settings string) (server, error) {
	dir, err := os.MkdirTemp("", "redoline-kafka-")
	if err != nil {
		return server{}, err
	}
	if err := os.WriteFile(filepath.Join(dir, "server.properties"), []byte(settings), 0o600); err != nil {
		return server{}, err
	}

	jvm := append(quickJVM(dir), "-cp", classPath)
	s := server{
		name:    name,
		dir:     dir,
		command: slices.Concat([]string{"java"}, jvm, []string{"kafka.Kafka", "server.properties"}),
		signal:  "KILL",
		ready:   "Kafka Server started",
	}
	format := []string{"kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", cluster}
	return s, s.run("java", slices.Concat(jvm, format)...)
}
