package upgrade

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/testcontainers"
)

// A pipeline is the tasks that replicate a shop, and what is expected of them.
type pipeline struct {
	t *testing.T
	programs
	shop    *shop
	targets []target
	// program is the one that the tasks and the operator use now.
	program string
	// settings are for all tasks and commands, and throttle is for the release's only.
	settings, throttle settings

	// source runs the sink too, unless there are sinks.
	source *task
	sinks  []*task
	// brokers are those of the moment: the embedded one changes its port.
	brokers []string
	prefix  event.Prefix

	expected expectation
}

// A task is a process that is replaced at the upgrade.
type task struct {
	command  string
	settings settings
	// expire is its target's.
	expire func(context.Context) error
	// process is nil while the task is stopped.
	process *process
}

func newPipeline(t *testing.T, with programs, db database) *pipeline {
	prefix := "p" + strings.ToLower(rand.Text()[:8]) // names PostgreSQL's slot too
	return &pipeline{
		t: t, programs: with, shop: openShop(t, db), program: with.released, prefix: event.Prefix(prefix),
		settings: db.settings().with(settings{"PREFIX": prefix, "DATA_DIR": t.TempDir(), "PARTITIONS": "2", "ON_DROP_COLUMN": "pause"}),
	}
}

// newEmbeddedPipeline returns one that is a single redoline run, with its data folder.
func newEmbeddedPipeline(t *testing.T, with programs, db database, to target) *pipeline {
	p := newPipeline(t, with, db)
	p.targets = []target{to}
	p.settings = p.settings.with(p.sinkSettings(to))
	p.source = &task{command: "run"}
	return p
}

// newKafkaPipeline returns one on Apache Kafka, with a sink task for each target.
func newKafkaPipeline(t *testing.T, with programs, db database, targets ...target) *pipeline {
	p := newPipeline(t, with, db)
	p.brokers = testcontainers.Kafka(t)
	registry, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Registry: true})
	must(t, err)
	t.Cleanup(func() { _ = registry.Close() })
	p.settings = p.settings.with(settings{"KAFKA_BROKERS": p.brokers[0], "REGISTRY_URL": registry.RegistryURL})
	p.source = &task{command: "source"}
	for _, to := range targets {
		p.addSink(to)
	}
	return p
}

func (p *pipeline) addSink(to target) {
	p.targets = append(p.targets, to)
	p.sinks = append(p.sinks, &task{command: "sink", settings: p.sinkSettings(to), expire: to.expire})
}

func (p *pipeline) sinkName(to target) string { return string(p.prefix) + "-" + to.name }

func (p *pipeline) sinkSettings(to target) settings {
	return settings{"SINK": to.url, "SINK_NAME": p.sinkName(to)}
}

// start starts the release's tasks. It returns once later commits are sure to be captured.
func (p *pipeline) start() {
	p.shop.committed = nil // a snapshot brings those rows
	p.startSource()
	for _, sink := range p.sinks {
		p.startTask(sink)
	}
	p.awaitCheckpoint("the tables' definitions", func(c *event.Checkpoint) bool { return c.Version > 0 })
}

func (p *pipeline) startTask(k *task) {
	s := p.settings.with(k.settings)
	if p.program == p.released {
		s = s.with(p.throttle)
	}
	k.process = startProcess(p.t, p.program, s, k.command)
}

func (p *pipeline) startSource() {
	p.startTask(p.source)
	p.awaitLogged("the source task is active")
	if p.sinks == nil {
		p.openDataFolder()
	}
}

// openDataFolder finds the embedded broker. If no task serves it, the test does until it calls release.
func (p *pipeline) openDataFolder() (release func()) {
	servers, err := embedded.Open(p.t.Context(), embedded.Options{Dir: p.settings["DATA_DIR"], Broker: true})
	must(p.t, err)
	p.t.Cleanup(func() { _ = servers.Close() })
	p.brokers = servers.Brokers
	return func() { must(p.t, servers.Close()) }
}

// stopRelease replaces the sinks, and then ends the source in the same way: the order of a rolling upgrade.
func (p *pipeline) stopRelease(end func(*process)) {
	p.expected.upgradedAt = p.checkpoint().Sequence
	p.program = p.present
	for _, sink := range p.sinks {
		end(sink.process)
		if sink.expire != nil {
			must(p.t, sink.expire(p.t.Context()))
		}
		p.startTask(sink)
	}
	end(p.source.process)
	p.source.process = nil
}

// upgrade replaces every task. The shop goes on selling while the source is down.
func (p *pipeline) upgrade(end func(*process)) {
	p.stopRelease(end)
	p.shop.sell(2)
	p.startSource()
}

// operate runs an operator's command, and returns what it has printed.
func (p *pipeline) operate(args ...string) string {
	p.t.Helper()
	return startProcess(p.t, p.program, p.settings, args...).wait(0)
}

// operateSinks runs an operator's command for each sink.
func (p *pipeline) operateSinks(args ...string) {
	p.t.Helper()
	var commands []*process
	for _, to := range p.targets {
		commands = append(commands, startProcess(p.t, p.program, p.settings.with(p.sinkSettings(to)), args...))
	}
	for _, command := range commands {
		command.wait(0)
	}
}

// verify changes a structure that the release has recorded, and some rows. Then it checks all.
func (p *pipeline) verify() {
	p.t.Helper()
	p.settle()
	p.shop.exec("ALTER TABLE products ADD discount NUMBER(4)")
	p.shop.sell(2)
	p.checkAll()
}

// checkAll checks the topics and every target.
func (p *pipeline) checkAll() {
	p.t.Helper()
	p.settle()
	must(p.t, p.checkTopics())
	for _, to := range p.targets {
		p.await("the target "+to.name+" to equal the source", func() error { return p.shop.db.compare(p.t.Context(), to) })
	}
}
