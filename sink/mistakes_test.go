package sink_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/file"
	"github.com/redoline/redoline/sink/kafka"
	"github.com/redoline/redoline/sink/mysql"
	"github.com/redoline/redoline/sink/oracle"
	"github.com/redoline/redoline/sink/postgres"
	"github.com/redoline/redoline/sink/redis"
	"github.com/redoline/redoline/sink/sqlite"
	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/testcontainers"
)

// A namedSink is one of several on a rig's topics.
type namedSink struct {
	*rig
	sink.Config
	open func(owner string) (sink.Target, error)
}

// sinkTo returns a sink whose target is at an address.
func (r *rig) sinkTo(name, address string) *namedSink {
	s := &namedSink{rig: r, Config: r.config()}
	s.Name, s.Address, s.Recheck = name, address, 50*time.Millisecond
	s.open = func(owner string) (sink.Target, error) {
		switch scheme, rest, _ := strings.Cut(address, ":"); scheme {
		case "sqlite":
			return sqlite.Open(r.Context(), rest, owner)
		case "mysql":
			return mysql.Open(r.Context(), address, owner)
		case "redis":
			return redis.Open(r.Context(), address, owner)
		case "file":
			return file.Open(r.Context(), address, owner)
		case "kafka":
			c := kafka.Config{Brokers: r.servers.Brokers, RegistryURL: r.servers.RegistryURL, Prefix: event.Prefix(rest)}
			return kafka.Open(r.Context(), c, owner)
		}
		return postgres.Open(r.Context(), address, owner)
	}
	return s
}

func (r *rig) newFile() string { return "sqlite:" + filepath.Join(r.TempDir(), "other.db") }

func (s *namedSink) target() sink.Target {
	target, err := s.open(s.Owner())
	s.check(err)
	return target
}

func (s *namedSink) run() error { return s.finish(s.Config, s.target()) }

func (s *namedSink) start() (stop func()) { return s.startTask(s.Config, s.target()) }

func (s *namedSink) pipeline() status.Pipeline {
	return status.Pipeline{Brokers: s.Brokers, Prefix: s.Prefix, Sink: s.Name}
}

func (s *namedSink) askAboutBag(action event.Action) {
	_, err := control.Send(s.Context(), s.pipeline(), control.Request{Table: "bag", Action: action, By: "test"})
	s.check(err)
}

// pauses returns the kind of each pause, after its table's name.
func (s *namedSink) pauses() string {
	status, err := s.pipeline().Status(s.Context())
	s.check(err)
	var all []string
	for _, t := range status.Tables {
		if t.Pause != nil {
			kind, _, _ := strings.Cut(t.Pause.ID, ":")
			all = append(all, t.Name.Table+" "+kind)
		}
	}
	return strings.Join(all, ", ")
}

func (s *namedSink) runsTo(pauses string) {
	s.Helper()
	s.publish()
	s.check(s.run())
	if got := s.pauses(); got != pauses {
		s.Fatalf("the sink %s has the pauses %q, want %q", s.Name, got, pauses)
	}
}

// isRefused also checks that the sink has applied nothing, and returns the message.
func (s *namedSink) isRefused(words string) string {
	s.Helper()
	before := s.progress()
	err := s.run()
	if err == nil || !strings.Contains(err.Error(), words) {
		s.Fatalf("Run = %v, want a refusal with %q", err, words)
	}
	if after := s.progress(); after != before {
		s.Fatalf("the refused sink went from %s to %s", before, after)
	}
	return err.Error()
}

func (s *namedSink) progress() string {
	target := s.target()
	defer target.Close()
	progress, err := target.Load(s.Context())
	s.check(err)
	return fmt.Sprint(len(progress.Tables), " tables and ", progress.Offsets)
}

func (r *rig) holds(address, table, want string) {
	r.Helper()
	other := *r
	var err error
	other.replica, err = replica.Open(address)
	r.check(err)
	defer other.replica.Close()
	if got := other.contents(table); got != want {
		r.Fatalf("%s holds %q, want %q", table, got, want)
	}
}

func (r *rig) backUp() (address string) {
	address = r.newFile()
	r.byHand("VACUUM INTO '" + strings.TrimPrefix(address, "sqlite:") + "'")
	return address
}

const bag = "CREATE TABLE bag (n NUMBER(9))\n+ bag 1"

// newTargets holds, for each kind, what makes a target and returns its address.
var newTargets = map[string]func(r *rig) string{
	"sqlite":   (*rig).newFile,
	"postgres": func(r *rig) string { return testcontainers.Postgres(r.T) },
	"mysql":    func(r *rig) string { return testcontainers.MariaDB(r.T) },
	"redis":    func(r *rig) string { return testcontainers.Redis(r.T) },
	"file":     func(r *rig) string { return "file:" + r.TempDir() },
	"kafka":    func(r *rig) string { return "kafka:c" + filepath.Base(r.TempDir()) },
}

func TestASinksNameBelongsToOneTarget(t *testing.T) {
	for kind, newTarget := range newTargets {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			r.play(bag)
			first, second := r.sinkTo("sink", newTarget(r)), r.sinkTo("sink", newTarget(r))
			first.runsTo("")
			message := second.isRefused("belongs to another target")

			first.Address = "another way to it"
			first.runsTo("")

			second.Replaces = regexp.MustCompile(`REDOLINE_SINK_REPLACES=(\w+)`).FindStringSubmatch(message)[1]
			second.runsTo("")
			if first.progress() != second.progress() {
				t.Errorf("the new target has %s, want %s", second.progress(), first.progress())
			}
			first.isRefused("belongs to another target")
		})
	}
}

func TestARunningSinkKeepsItsName(t *testing.T) {
	rivals := map[string]func(r *rig) *namedSink{
		"from a copy of its target": func(r *rig) *namedSink { return r.sinkTo("sink", r.backUp()) },
		"from a target of the same address on another machine": func(r *rig) *namedSink {
			rival := r.sinkTo("sink", r.newFile())
			rival.Address = r.address
			return rival
		},
	}
	for name, newRival := range rivals {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			r.play(bag)
			r.publish()
			running := r.sinkTo("sink", r.address)
			running.start()
			r.untilHolds("bag", "n: 1")
			rival := newRival(r)
			target := rival.target()
			defer target.Close()
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			err := sink.Run(ctx, rival.Config, target)
			if err == nil || !strings.Contains(err.Error(), "a running task of the sink") {
				t.Fatalf("Run = %v, want a refusal", err)
			}

			sibling := r.sinkTo("sink", r.address)
			sibling.Address = "another way to it"
			sibling.start()
			r.untilShared(2)
			r.play("+ bag 2")
			r.publish()
			r.untilHolds("bag", "n: 1, 2")
		})
	}
}

func TestOfTwoTargetsThatStartAtOnceOneIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(bag)
	r.publish()
	results := make(chan error)
	for _, s := range []*namedSink{r.sinkTo("sink", r.newFile()), r.sinkTo("sink", r.newFile())} {
		target := s.target()
		go func() { results <- r.finish(s.Config, target) }()
	}
	if a, b := <-results, <-results; (a == nil) == (b == nil) || !strings.Contains(errors.Join(a, b).Error(), "another target") {
		t.Errorf("the sinks ended with %v and %v, want one refusal", a, b)
	}
}

func TestATargetCanFailOverOrBeEmptied(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(bag)
	r.sinkTo("sink", r.address).runsTo("")
	standby := r.backUp()
	r.play("+ bag 2")
	r.sinkTo("sink", r.address).runsTo("")
	r.sinkTo("sink", standby).runsTo("")
	r.holds(standby, "bag", "n: 1, 2")

	empty := r.newFile()
	emptied := r.sinkTo("sink", empty)
	emptied.Address = standby
	emptied.runsTo("")
	r.holds(empty, "bag", "n: 1, 2")
}

func TestATableBelongsToOneSink(t *testing.T) {
	for kind, newTarget := range newTargets {
		if kind == "kafka" { // a whole copy belongs to one sink
			continue
		}
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			address := newTarget(r)
			first, second := r.sinkTo("first", address), r.sinkTo("second", address)
			first.Rules = r.parse("MAP s.bag, TARGET s.bag;")
			r.play("CREATE TABLE bag (n NUMBER(9))\nCREATE TABLE other (n NUMBER(9))")
			first.runsTo("")
			r.play("+ bag 1\n+ other 1")
			second.runsTo("BAG taken")
			first.runsTo("")
			second.askAboutBag(event.ActionRetry)
			second.runsTo("BAG taken")
			if kind != "redis" && kind != "file" {
				r.holds(address, "bag", "n: 1")
				r.holds(address, "other", "n: 1")
			}
			second.askAboutBag(event.ActionIgnore)
			second.runsTo("")
		})
	}
}

func TestSinksThatKeepTheirProgressApartSeeEachOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, "mysql")
	r.byHand("CREATE DATABASE apart")
	apart, err := url.Parse(r.address)
	r.check(err)
	apart.Path = "/apart"
	first, second := r.sinkTo("first", r.address), r.sinkTo("second", apart.String())
	r.play("CREATE TABLE bag (n NUMBER(9))")
	first.runsTo("")
	second.runsTo("BAG taken")
	second.askAboutBag(event.ActionFollow)
	second.runsTo("")
	first.runsTo("BAG taken")
}

func TestATableOfOracleBelongsToOneSink(t *testing.T) {
	t.Parallel()
	r, db := newRig(t, "sqlite"), orasim.New(orasim.Options{})
	r.check(db.Exec("SYSTEM", "CREATE USER s NO AUTHENTICATION"))
	first, second := r.sinkTo("first", "oracle:"), r.sinkTo("second", "oracle:")
	first.open = func(owner string) (sink.Target, error) { return oracle.Open(t.Context(), db, owner) }
	second.open = first.open
	r.play(bag)
	first.runsTo("")
	second.runsTo("BAG taken")
}

func TestTheWaysOnFromATakenTable(t *testing.T) {
	ways := map[string]func(r *rig, first, second *namedSink){
		"following takes it from a sink that still runs": func(r *rig, first, second *namedSink) {
			first.Recheck = time.Hour
			first.start()
			r.untilHolds("bag", "n:")
			second.askAboutBag(event.ActionFollow)
			second.runsTo("")
			r.play("+ bag 1")
			second.runsTo("")
			r.until(func() string {
				if first.pauses() != "BAG taken" {
					return "the first sink has not paused"
				}
				return ""
			})
			r.holds(r.address, "bag", "n: 1")
		},
		"one that was dropped by hand is free": func(r *rig, first, second *namedSink) {
			r.byHand("DROP TABLE {bag}")
			second.askAboutBag(event.ActionRetry)
			r.play("+ bag 1")
			second.runsTo("")
			first.runsTo("BAG taken")
			r.holds(r.address, "bag", "n: 1")
		},
		"one that its sink has detached is free": func(r *rig, first, second *namedSink) {
			first.Rules = r.parse("MAP s.other, TARGET s.other;")
			first.runsTo("BAG rules")
			first.askAboutBag(event.ActionIgnore)
			first.runsTo("")
			second.askAboutBag(event.ActionRetry)
			second.runsTo("")
		},
		"both sinks can share it": func(r *rig, first, second *namedSink) {
			shared, err := filter.ParseTables("S.BAG")
			r.check(err)
			r.play("+ bag 1")
			second.SharedTables = shared
			second.askAboutBag(event.ActionRetry)
			second.runsTo("BAG taken")
			first.SharedTables = shared
			first.runsTo("")
			second.askAboutBag(event.ActionRetry)
			second.runsTo("")
			r.holds(r.address, "bag", "n: 1, 1")
		},
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			first, second := r.sinkTo("first", r.address), r.sinkTo("second", r.address)
			r.play("CREATE TABLE bag (n NUMBER(9))")
			first.runsTo("")
			second.runsTo("BAG taken")
			way(r, first, second)
		})
	}
}

func TestTwoPrefixesDoNotShareATable(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(bag)
	r.sinkTo("sink", r.address).runsTo("")
	r.sinkTo("pump", "kafka:c").runsTo("")
	second := r.sinkTo("sink", r.address)
	second.Prefix = "c"
	second.runsTo("BAG taken")
	r.holds(r.address, "bag", "n: 1")
}

func TestTwoPrefixesUnderOneNameBothGetTheirPartitions(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.tune = func(c *sink.Config) { c.Transactional = true }
	r.play(bag)
	r.sinkTo("pump", "kafka:c").runsTo("")
	first, second := r.sinkTo("sink", r.address), r.sinkTo("sink", r.newFile())
	second.Prefix = "c"
	first.start()
	second.start()
	r.untilShared(2)
}

func TestProgressFromBeforeOwnersIsClaimedByTheFirstToStart(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	first, second := r.sinkTo("first", r.address), r.sinkTo("second", r.address)
	r.play("CREATE TABLE bag (n NUMBER(9))")
	r.publish()
	for _, s := range []*namedSink{first, second} {
		r.check(r.finish(s.Config, plain{s.target()}))
	}
	r.play("+ bag 1")
	first.runsTo("")
	second.runsTo("BAG taken")
	r.holds(r.address, "bag", "n: 1")
}

// A counted target tells how often it was asked for its sum, and for all its progress.
type counted struct {
	sink.Target
	sums, loads atomic.Int64
}

func (c *counted) Load(ctx context.Context) (sink.Progress, error) {
	c.loads.Add(1)
	return c.Target.Load(ctx)
}

func (c *counted) Traits() sink.Traits {
	return sink.Traits{Sum: func(ctx context.Context) (int64, error) {
		c.sums.Add(1)
		return c.Target.Traits().Sum(ctx)
	}}
}

func TestAnIdleSinkReadsOnlyASum(t *testing.T) {
	for _, kind := range targetKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, kind)
			r.play(bag)
			s := r.sinkTo("sink", r.address)
			s.runsTo("")
			target := &counted{Target: s.target()}
			r.startTask(s.Config, target)
			r.until(func() string {
				if target.sums.Load() < 2 {
					return "the target is not looked at"
				}
				return ""
			})
			if loads := target.loads.Load(); loads != 1 {
				t.Errorf("the progress was read %d times, want once at the start", loads)
			}
		})
	}
}

func (r *rig) untilBehind(behind bool) {
	r.Helper()
	r.until(func() string {
		status, err := r.ops().Status(r.Context())
		r.check(err)
		if len(status.Tables) == 0 || status.Tables[0].Behind > 0 != behind {
			return fmt.Sprint("want the table behind: ", behind)
		}
		return ""
	})
}

func TestARestoreUnderAnIdleSinkIsNoticed(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.play(bag)
	s := r.sinkTo("sink", r.address)
	s.runsTo("")
	backup := r.backUp()
	restore := func() {
		statements := "ATTACH '" + strings.TrimPrefix(backup, "sqlite:") + "' AS backup; BEGIN IMMEDIATE;"
		for _, table := range []string{"s_bag", "_redoline_tables", "_redoline_offsets"} {
			statements += fmt.Sprintf("DELETE FROM main.%s; INSERT INTO main.%[1]s SELECT * FROM backup.%[1]s;", table)
		}
		r.byHand(statements + "COMMIT; DETACH backup")
	}
	r.play("+ bag 2")
	r.publish()
	stop := s.start()
	r.untilHolds("bag", "n: 1, 2")
	r.untilBehind(false)
	restore()
	r.untilHolds("bag", "n: 1, 2")
	stop()

	// Where nothing can be applied at once, the group's offsets must go back too.
	restore()
	r.startTask(s.Config, gated{s.target(), func(c call, run func() error) error {
		if len(c.moves) > 0 {
			return &sink.Refusal{Reason: "locked", Busy: true}
		}
		return run()
	}})
	r.untilBehind(true)
}

// A plain target has no traits, and so keeps no records of its sinks.
type plain struct{ sink.Target }

func (plain) Traits() sink.Traits { return sink.Traits{} }
