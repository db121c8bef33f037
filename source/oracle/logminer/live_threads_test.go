package logminer

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestThreadsMergeInCommitOrder(t *testing.T) {
	tests := []struct {
		name string
		do   func(r *liveRig, second orasim.Instance)
		want string
	}{
		{"in turn", func(r *liveRig, _ orasim.Instance) {
			first := r.begin(2, 4)
			r.commit(2, 1)
			r.commit(1, 2)
			r.db.SwitchLog()
			r.commit(1, 3)
			r.ok(first.Commit())
		}, "1 2 3 4"},
		{"one is idle", func(r *liveRig, _ orasim.Instance) { r.commit(1, 1) }, "1"},
		{"one stops", func(r *liveRig, second orasim.Instance) {
			r.commit(2, 1)
			r.begin(2, 9)
			r.ok(second.Stop())
			r.commit(1, 2)
		}, "1 2"},
		{"one stops and starts", func(r *liveRig, second orasim.Instance) {
			r.ok(second.Stop())
			r.commit(1, 1)
			r.ok(second.Start())
			r.commit(2, 2)
			r.commit(1, 3)
		}, "1 2 3"},
		{"one is disabled", func(r *liveRig, second orasim.Instance) {
			r.commit(2, 1)
			r.ok(second.Stop(), second.Disable())
			r.commit(1, 2)
		}, "1 2"},
		{"a closed one's empty logs are deleted", func(r *liveRig, second orasim.Instance) {
			r.commit(2, 1)
			r.ok(second.Stop())
			r.db.SwitchLog()
			r.ok(second.DeleteArchivedLog(r.retire(), false))
			r.commit(1, 2)
		}, "1 2"},
		{"one crashes with a prepared transaction", func(r *liveRig, second orasim.Instance) {
			prepared := r.begin(2, 2)
			r.begin(2, 9)
			r.ok(prepared.Prepare(), second.Crash())
			r.commit(1, 1)
			r.ok(prepared.Commit())
		}, "1 2"},
		{"one joins", func(r *liveRig, _ orasim.Instance) {
			r.commit(1, 1)
			r.ok(r.db.AddInstance(false).Start())
			r.commit(3, 2)
			r.retire()
			r.commit(2, 3)
		}, "1 2 3"},
		{"unused ones are added", func(r *liveRig, _ orasim.Instance) {
			r.db.AddInstance(false)
			r.db.AddInstance(true)
			r.commit(1, 1)
		}, "1"},
		{"a private one is opened", func(r *liveRig, _ orasim.Instance) {
			r.ok(r.db.AddInstance(true).Start())
			r.commit(3, 1)
		}, "1"},
	}
	for _, tt := range tests {
		for _, running := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/running=%t", tt.name, running), func(t *testing.T) {
				withLiveRig(t, orasim.Options{Threads: 2}, func(r *liveRig) {
					if do := func() { tt.do(r, r.db.Instance(2)) }; running {
						r.catchUp(do)
					} else {
						r.catchUp()
						do()
					}
					r.catchUp(func() { r.commit(1, 99) })
					r.expectRows(tt.want + " 99")
				})
			})
		}
	}
}

func TestALaggingThreadHoldsTheOthersBack(t *testing.T) {
	withLiveRig(t, orasim.Options{Threads: 2}, func(r *liveRig) {
		r.catchUp()
		r.ok(r.db.Instance(2).Stall(true))
		r.commit(2, 1)
		r.commit(1, 2)
		r.readFor(time.Minute)
		r.expectRows("")
		if !strings.Contains(strings.Join(r.health.Warnings, ""), "redo thread 2 has only reached SCN") {
			r.Errorf("the warnings are %q", r.health.Warnings)
		}
		r.ok(r.db.Instance(2).Stall(false))
		r.catchUp()
		r.expectRows("1 2")
	})
}

func TestHeldCommitsAreBounded(t *testing.T) {
	withLiveRig(t, orasim.Options{Threads: 2}, func(r *liveRig) {
		r.live.maxHeld = 5
		r.catchUp()
		r.ok(r.db.Instance(2).Stall(true))
		var want []string
		for id := range 200 {
			r.commit(1+id%2, id)
			want = append(want, strconv.Itoa(id))
		}
		counted := r.countStatements()
		r.readFor(time.Minute)
		if counted.rows > 20 {
			r.Errorf("it fetched %d rows of redo while no commit could be passed on", counted.rows)
		}
		r.ok(r.db.Instance(2).Stall(false))
		r.catchUp()
		r.expectRows(strings.Join(want, " "))
	})
}

func TestAFailedInstancesTransactionsDoNotKeepItsLogsNeeded(t *testing.T) {
	withLiveRig(t, orasim.Options{Threads: 2}, func(r *liveRig) {
		r.catchUp()
		open, prepared := r.begin(1, 1), r.begin(2, 2)
		r.begin(2, 9)
		r.ok(prepared.Prepare(), r.db.Instance(2).Crash())
		r.readFor(time.Minute)
		r.ok(prepared.Commit(), open.Commit())
		r.commit(1, 3)
		r.readFor(time.Minute)
		if len(r.health.Open) > 0 {
			r.Errorf("still open: %+v", r.health.Open)
		}
		r.ok(r.db.Instance(2).DeleteArchivedLog(1, false), r.db.Instance(2).Start())
		r.retire()
		r.commit(2, 4)
		r.catchUp()
		r.expectRows("2 1 3 4")
	})
}

// A ledger is a random workload whose every commit is known. Some transactions
// count up one shared row, which shows whether they come in an order that works.
type ledger struct {
	*liveRig
	random  *rand.Rand
	open    []*entry
	next    int
	count   int
	counter *entry // holds the shared row
	down    int    // the instance that is closed
	alone   bool   // keeps the database at one instance
	want    []string
}

func newLedger(r *liveRig, random *rand.Rand) *ledger {
	r.createDocs()
	r.commit(1, 0)
	return &ledger{liveRig: r, random: random}
}

type entry struct {
	*orasim.Tx
	rows []string
}

func (l *ledger) step() {
	if len(l.open) == 0 || len(l.open) < 5 && l.random.IntN(3) == 0 {
		l.open = append(l.open, &entry{Tx: l.db.Begin()})
	}
	e := l.open[l.random.IntN(len(l.open))]
	l.next++
	switch n := l.random.IntN(100); {
	case n < 10:
		e.rows = append(e.rows, l.addDoc(e.Tx, l.next))
	case n < 35:
		l.ok(e.Insert("APP.T", orasim.Values{"ID": strconv.Itoa(l.next), "V": strings.Repeat("é", 1+n/33*1990)}))
		e.rows = append(e.rows, strconv.Itoa(l.next))
	case n < 42:
		l.ok(e.Savepoint("S"), l.add(e.Tx, l.next).RollbackTo("S"))
	case n < 65 && l.counter == nil:
		l.counter, e.rows = e, append(e.rows, fmt.Sprint("#", l.count+1))
		_, err := e.Update("APP.T", orasim.Values{"V": fmt.Sprint("#", l.count+1)}, orasim.Values{"ID": "0"})
		l.ok(err)
	case n < 98:
		l.end(e, n < 92)
	default:
		l.changeCluster()
	}
}

func (l *ledger) end(e *entry, commit bool) {
	l.open = slices.DeleteFunc(l.open, func(other *entry) bool { return other == e })
	if !commit {
		l.ok(e.Rollback())
	} else {
		l.ok(e.Commit())
		if len(e.rows) > 0 {
			l.want = append(l.want, strings.Join(e.rows, "+"))
		}
	}
	if l.counter == e {
		l.counter = nil
		if commit {
			l.count++
		}
	}
}

func (l *ledger) settle() {
	for len(l.open) > 0 {
		l.end(l.open[0], true)
	}
}

func (l *ledger) changeCluster() {
	l.settle()
	switch n := l.random.IntN(8); {
	case l.alone:
	case l.down != 0:
		l.ok(l.db.Instance(l.down).Start())
		l.down = 0
	case n == 0:
		l.ok(l.db.AddInstance(false).Start())
	case n < 4:
		l.down = 1 + n%2
		l.begin(l.down, l.next)
		l.ok(l.db.Instance(l.down).Crash())
	case n < 7:
		l.down = 1 + n%2
		l.ok(l.db.Instance(l.down).Stop())
	}
}

// check compares the transactions that have a prefix with those that were committed.
func (l *ledger) check(prefix string, want []string) {
	var got []string
	count := 0
	for _, text := range l.passed {
		text, again := strings.CutPrefix(text, "*")
		if text == "found" || again != (prefix == "*") {
			continue
		}
		if _, after, ok := strings.Cut(text, "#"); ok {
			count++
			if strings.Split(after, "+")[0] != strconv.Itoa(count) {
				l.Fatalf("%s came in place of count %d", text, count)
			}
		}
		got = append(got, text)
	}
	if got, want := slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		l.Fatalf("passed %s%v\nwant %v", prefix, got, want)
	}
}

// run lets the workload and the reader take turns, with restarts from positions that are a little old.
func (l *ledger) run(restarts int) {
	for range restarts {
		type state struct {
			position json.RawMessage
			passed   int
			through  source.SCN
		}
		var states []state
		turns := 1 + l.random.IntN(40)
		l.ok(l.read(func(source.Transaction) bool {
			states = append(states, state{l.position, len(l.passed), l.through})
			for range l.random.IntN(4) {
				l.step()
			}
			return len(states) == turns
		}))
		stored := states[max(0, turns-1-l.random.IntN(5))]
		l.position, l.passed, l.through = stored.position, l.passed[:stored.passed], stored.through
		for range l.random.IntN(30) {
			l.step()
		}
	}
}

func testSeeds(t *testing.T) (first, last uint64) {
	first, last = 1, 3
	if text := os.Getenv("REDOLINE_TEST_SEEDS"); text != "" {
		if _, err := fmt.Sscanf(text, "%d-%d", &first, &last); err != nil {
			t.Fatalf("REDOLINE_TEST_SEEDS must be of the form 1-100: %v", err)
		}
	}
	return first, last
}

func TestEveryCommitIsPassedOnceThroughFaultsRestartsAndARewind(t *testing.T) {
	first, last := testSeeds(t)
	for seed := first; seed <= last; seed++ {
		opts := orasim.Options{Seed: int64(seed), Threads: 2, CDB: seed%2 == 0, SilentWhenIdle: seed%3 == 0, Faults: orasim.AllFaults()}
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			withLiveRig(t, opts, func(r *liveRig) {
				l := newLedger(r, rand.New(rand.NewPCG(seed, 0)))
				r.live.maxHeld = int(seed%4) * 3
				since := r.scn()
				r.catchUp()
				l.run(8)

				old := slices.DeleteFunc(slices.Clone(r.passed), func(text string) bool { return text == "found" })
				r.ok(r.rewind(since))
				l.run(8)
				l.settle()
				r.catchUp()
				l.check("*", old)
				l.check("", l.want)

				l.run(2)
				l.settle()
				r.db.Failover()
				l.run(3)
				l.settle()
				r.catchUp()
				l.check("", l.want)
			})
		})
	}
}
