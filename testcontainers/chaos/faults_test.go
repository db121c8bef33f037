package chaos

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/testcontainers"
)

// A fault's strike reports whether it hit anything. One that did not is not counted.
type fault struct {
	name   string
	strike func() bool
}

// A deck deals each of its faults once in a round.
type deck struct{ all, left []fault }

func (r *run) deal(d *deck) (f fault) {
	if len(d.left) == 0 {
		d.left = slices.Clone(d.all)
		r.random.Shuffle(len(d.left), func(i, j int) { d.left[i], d.left[j] = d.left[j], d.left[i] })
	}
	f, d.left = d.left[0], d.left[1:]
	return f
}

// volley returns the decks to deal from, in turn: first faults that should cost
// a moment, then five that take seconds to get over, and so overlap.
func (r *run) volley() []*deck {
	const brief, pastSession = 300 * time.Millisecond, 12 * time.Second
	light := &deck{all: []fault{
		{"cut the connections to Kafka", r.toKafka.cut},
		{"cut the connections to PostgreSQL", r.toPostgres.cut},
		{"cut the connections to the database and the registry", func() bool { r.toRegistry.cut(); return r.toOracle.cut() }},
		{"lose Kafka's answer to a commit", func() bool { return r.toKafka.loseAnswer(kafkaRequest(kmsg.EndTxn)) }},
		{"lose Kafka's answer to a write", func() bool { return r.toKafka.loseAnswer(kafkaRequest(kmsg.Produce)) }},
		{"lose PostgreSQL's answer to a commit", func() bool { return r.toPostgres.loseAnswer(postgresCommit) }},
		{"kill a sink task", func() bool { return r.sink(shared, whole, mirror).signal(syscall.SIGKILL) }},
		{"terminate a sink task", func() bool { return r.sink(shared, whole, mirror).signal(syscall.SIGTERM) }},
		{"terminate the active source", func() bool { return r.source(r.sources).signal(syscall.SIGTERM) }},
		{"freeze a sink task briefly", func() bool { return r.freeze(r.sink(shared, whole, mirror), brief) }},
		{"freeze the active source briefly", func() bool { return r.freeze(r.source(r.sources), brief) }},
		{"scale the sink", r.scale},
	}}
	sinks := &deck{all: []fault{
		{"freeze a sink task past its session", func() bool { return r.freeze(r.sink(shared), pastSession) }},
		{"freeze a transactional sink task past its session", func() bool { return r.freeze(r.sink(whole), pastSession) }},
		{"add a partition", r.addPartition},
	}}
	sources := &deck{all: []fault{
		{"kill the active source", func() bool { return r.source(r.sources).signal(syscall.SIGKILL) }},
		{"freeze the active source past its session", func() bool { return r.freeze(r.source(r.sources), pastSession) }},
		{"fill the spill disk", r.fillDisk},
	}}
	origins := &deck{all: []fault{
		{"kill the active source of PostgreSQL", func() bool { return r.source(r.originSources).signal(syscall.SIGKILL) }},
		{"terminate the active source of PostgreSQL", func() bool { return r.source(r.originSources).signal(syscall.SIGTERM) }},
		{"freeze the active source of PostgreSQL past its session", func() bool {
			return r.freeze(r.source(r.originSources), pastSession)
		}},
	}}
	brokers := &deck{all: []fault{
		{"kill a broker", func() bool { return r.restartBroker("KILL") }},
		{"restart a broker", func() bool { return r.restartBroker("TERM") }},
	}}
	postgres := &deck{all: []fault{
		{"crash PostgreSQL", func() bool { return r.restartPostgres("QUIT") }},
		{"restart PostgreSQL", func() bool { return r.restartPostgres("INT") }},
	}}
	return append(slices.Repeat([]*deck{light}, 12), sinks, sources, origins, brokers, postgres)
}

// sink picks a task that is running and not frozen, or else a pod without a process.
func (r *run) sink(names ...string) *pod {
	var pods []*pod
	for _, name := range names {
		pods = append(pods, r.sinks[name]...)
	}
	for _, i := range r.random.Perm(len(pods)) {
		if process, _ := pods[i].state(); process != nil && pods[i].wanted.Load() && !pods[i].busy.Load() {
			return pods[i]
		}
	}
	return &pod{}
}

// source waits a little for an active one.
func (r *run) source(pods []*pod) *pod {
	for range 30 {
		active, latest := &pod{}, time.Time{}
		for _, p := range pods {
			if _, activated := p.state(); activated.After(latest) {
				active, latest = p, activated
			}
		}
		if !latest.IsZero() && !active.busy.Load() {
			return active
		}
		r.sleep(100 * time.Millisecond)
	}
	return &pod{}
}

// freeze stops a process for between d and a quarter more.
func (r *run) freeze(p *pod, d time.Duration) bool {
	d += time.Duration(r.random.Int64N(int64(d / 4)))
	if !p.signal(syscall.SIGSTOP) {
		return false
	}
	p.busy.Store(true)
	r.lasting.Go(func() {
		r.sleep(d)
		p.signal(syscall.SIGCONT)
		p.busy.Store(false)
	})
	return true
}

// scale goes to another number of tasks, from 1 to 4.
func (r *run) scale() bool {
	pods, now := r.sinks[shared], 0
	for now < len(pods) && pods[now].wanted.Load() {
		now++
	}
	next := 1 + (now+r.random.IntN(len(pods)-1))%len(pods)
	for i, p := range pods {
		p.wanted.Store(i < next)
		if i >= next {
			p.signal(syscall.SIGTERM)
		}
	}
	return true
}

// fillDisk takes the active source's room, and commits a transfer that must spill.
// That is too large for one Kafka transaction, too. The next process has room.
func (r *run) fillDisk() bool {
	p := r.source(r.sources)
	before := p.outOfRoom.Load()
	if !p.signal(syscall.SIGUSR1) {
		return false
	}
	r.working.Lock()
	r.fail(r.bank.transfer(600))
	r.working.Unlock()
	for i := 0; i < 300 && p.outOfRoom.Load() == before; i++ {
		r.sleep(100 * time.Millisecond)
	}
	return p.outOfRoom.Load() > before
}

func (r *run) addPartition() bool {
	client, err := kafka.At(r.brokers).Client()
	r.fail(err)
	if err != nil {
		return false
	}
	defer client.Close()
	topic := "redoline.BANK." + []string{"ACCOUNTS", "TRANSFERS", "ENTRIES"}[r.random.IntN(3)]
	added, err := kadm.NewClient(client).CreatePartitions(r.ctx, 1, topic)
	return err == nil && added.Error() == nil
}

// restartBroker leaves a broker to come back while the run goes on with the other two.
func (r *run) restartBroker(signal string) bool {
	node := r.nodes[r.random.IntN(len(r.nodes))]
	if r.restarting.Swap(true) {
		return false
	}
	r.background.Go(func() {
		r.restart(node, signal)
		r.restarting.Store(false)
	})
	return true
}

func (r *run) restartPostgres(signal string) bool {
	r.lasting.Go(func() { r.restart(r.postgres, signal) })
	return true
}

func (r *run) restart(server *testcontainers.Restartable, signal string) {
	if err := server.Restart(signal); err != nil {
		r.fail(fmt.Errorf("restart a server: %w", err))
	}
	r.log.Printf("the server at %s is back", server.Address)
}
