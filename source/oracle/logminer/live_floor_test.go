package logminer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// overlap inserts rows from several sessions in turn, and switches logs in the middle and at the end.
func (r *liveRig) overlap(rows, sessions, rowsPerCommit int, pause time.Duration) {
	open := make([]*orasim.Tx, sessions)
	for id := range rows {
		time.Sleep(pause)
		session := id % sessions
		if open[session] == nil {
			open[session] = r.db.Begin()
		}
		r.add(open[session], id)
		if (id/sessions+session)%rowsPerCommit == 0 || id >= rows-sessions {
			r.ok(open[session].Commit())
			open[session] = nil
		}
		if id%(rows/2) == rows/2-1 {
			r.db.SwitchLog()
		}
	}
}

func TestACaughtUpReaderMinesLittleMoreThanIsWritten(t *testing.T) {
	strands := orasim.Faults{PrivateStrands: true, InterleavedStrands: true, LowCommits: true}
	tests := []struct {
		name           string
		faults         orasim.Faults
		sessions, rows int
		pause          time.Duration // before each row
	}{
		{"one session", orasim.Faults{}, 1, 3, 20 * time.Millisecond},
		{"sessions that overlap", strands, 8, 5, time.Millisecond},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			withLiveRig(t, orasim.Options{Faults: tt.faults, SilentWhenIdle: true}, func(r *liveRig) {
				const rows = 4000
				r.live.Poll = 0
				r.catchUp()
				go r.overlap(rows, tt.sessions, tt.rows, tt.pause)
				r.readFor(rows*tt.pause + time.Second)
				passed := strings.ReplaceAll(strings.Join(r.passed[2:], " "), "+", " ") // after two discoveries
				if got := len(strings.Fields(passed)); got != rows {
					r.Errorf("passed %d rows, want %d", got, rows)
				}
				traffic := r.db.Traffic()
				r.Logf("%+v", traffic)
				recounts := int64(rows / 2 * tt.pause / floorsLifetime) // in each log, and each over half of it on average
				if limit := 3*traffic.Written + recounts*traffic.Written/2; traffic.Mined > limit {
					r.Errorf("mined %d bytes of %d, want at most %d", traffic.Mined, traffic.Written, limit)
				}
			})
		})
	}
}

// playWithRestart runs the steps, in a new Read from one of them on.
func (r *liveRig) playWithRestart(at int, steps []func()) {
	r.Helper()
	r.catchUp(steps[:at]...)
	r.catchUp(steps[at:]...)
}

func TestRedoMayEnterTheLogBelowTheFloor(t *testing.T) {
	for ending, want := range map[string]string{
		"commit":                   "2 3 4 1",
		"add commit":               "2 3 4 1+5",
		"switch commit":            "2 3 4 1",
		"switch switch add commit": "2 3 4 1+5",
	} {
		for _, unlisted := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, unlisted %t", ending, unlisted), func(t *testing.T) {
				for restartAt := range 5 + len(strings.Fields(ending)) {
					withLiveRig(t, orasim.Options{UnlistedStrands: unlisted}, func(r *liveRig) {
						late := r.db.Begin()
						release := late.DelayRedo()
						steps := []func(){
							func() { r.add(late, 1) },
							func() { r.commit(1, 2) },
							func() { r.commit(1, 3) },
							func() { release(); r.commit(1, 4) },
						}
						for name := range strings.FieldsSeq(ending) {
							steps = append(steps, map[string]func(){
								"add":    func() { r.add(late, 5) },
								"switch": func() { r.db.SwitchLog() },
								"commit": func() { r.ok(late.Commit()) },
							}[name])
						}
						r.playWithRestart(restartAt, steps)
						r.expectRows(want)
					})
				}
			})
		}
	}
}

func TestACommitBelowTheFloorLeadsToAResync(t *testing.T) {
	for _, restartAt := range []int{0, 4, 5} {
		withLiveRig(t, orasim.Options{}, func(r *liveRig) {
			r.createDocs()
			late := r.db.Begin()
			release := late.DelayRedo()
			var before orasim.Traffic
			r.playWithRestart(restartAt, []func(){
				func() { r.ok(r.add(late, 1).Commit()) },
				func() { r.commit(1, 2) },
				func() { r.commit(1, 3) },
				func() { release(); r.commit(1, 4) },
				func() { r.db.SwitchLog() },
				func() { before = r.db.Traffic(); r.commit(1, 5) },
				func() { r.commit(1, 6) },
			})
			r.expectRows("2 3 4 re-sync:DOCS+re-sync:T 5 6")
			after := r.db.Traffic()
			if whole, want := after.Mined-before.Mined == after.Read-before.Read, restartAt < 5; whole != want {
				t.Errorf("with a restart at step %d, that the later passes were whole is %t, want %t", restartAt, whole, want)
			}
		})
	}
}

func TestACommitBelowTheFloorIsNoticedWithoutALogSwitch(t *testing.T) {
	withLiveRig(t, orasim.Options{}, func(r *liveRig) {
		late := r.db.Begin()
		release := late.DelayRedo()
		r.catchUp()
		const step = 2 * time.Second
		go func() {
			r.ok(r.add(late, 1).Commit())
			for id := 2; id <= 4; id++ {
				time.Sleep(step)
				if id == 4 {
					release()
				}
				r.commit(1, id)
			}
		}()
		r.readFor(3*step + 12*time.Second)
		r.expectRows("2 3 4 re-sync:T")
	})
}

func TestNarrowPassesLoseNothingThroughFaultsRestartsAndARewind(t *testing.T) {
	first, last := testSeeds(t)
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			faults := orasim.AllFaults()
			faults.LogSwitches = seed%2 == 0
			faults.Markers, faults.EmptyCommits, faults.PartialXIDs = seed%3 == 0, seed%3 == 0, seed%4 != 1 // these have passes be whole
			withLiveRig(t, orasim.Options{Seed: int64(seed), Faults: faults, UnlistedStrands: true}, func(r *liveRig) {
				l := newLedger(r, rand.New(rand.NewPCG(seed, 1)))
				l.alone = true
				since := r.scn()
				r.catchUp()
				l.run(8)

				old := slices.DeleteFunc(slices.Clone(r.passed), func(text string) bool { return text == "found" })
				r.ok(r.rewind(since))
				l.run(5)
				l.settle()
				r.catchUp()
				l.check("*", old)

				l.run(2)
				l.settle()
				r.db.Failover()
				l.run(2)
				l.settle()
				r.db.SwitchLog()
				r.catchUp()
				l.check("", l.want)
				if traffic := r.db.Traffic(); traffic.Mined == traffic.Read {
					r.Error("no pass was narrow")
				}
			})
		})
	}
}

func TestTheNextLookFollowsCommitsAtOnce(t *testing.T) {
	for longOpen, want := range map[bool]time.Duration{false: 0, true: time.Second} {
		withLiveRig(t, orasim.Options{}, func(r *liveRig) {
			if longOpen {
				r.begin(1, -1)
			}
			var looks []time.Time
			r.ok(r.read(func(tx source.Transaction) bool {
				if tx.Changes != nil {
					return false
				}
				looks = append(looks, time.Now())
				if n := len(looks); n >= 20 && n < 25 {
					r.commit(1, n)
				}
				return len(looks) == 27
			}))
			r.expectRows("20 21 22 23 24")
			if got := looks[21].Sub(looks[20]); got != want {
				r.Errorf("a look with a commit was followed by a pause of %v, want %v", got, want)
			}
			if got := looks[26].Sub(looks[25]); got != r.live.Poll {
				r.Errorf("a look without commits was followed by a pause of %v, want %v", got, r.live.Poll)
			}
		})
	}
}

func TestALookCostsTheSameWithManyTables(t *testing.T) {
	costs := map[int]string{}
	for _, tables := range []int{2, 200} {
		withLiveRig(t, orasim.Options{}, func(r *liveRig) {
			for i := range tables - 1 {
				r.create(r.db.Container, fmt.Sprint("APP.T", i))
			}
			r.db.SwitchLog()
			tap := r.countStatements()
			r.begin(1, -1)
			looks := 0
			r.ok(r.read(func(tx source.Transaction) bool {
				if tx.Changes != nil {
					return false
				}
				looks++
				if looks == 5 {
					tap.statements, tap.rows, r.walks = 0, 0, 0
				} else if looks%10 == 0 {
					r.commit(1, looks)
				}
				return looks == 100
			}))
			costs[tables] = fmt.Sprintf("%d statements, %d rows, %d walks of the catalog", tap.statements, tap.rows, r.walks)
			if r.walks > 0 {
				t.Errorf("%d tables: %s", tables, costs[tables])
			}
		})
	}
	if costs[2] != costs[200] {
		t.Errorf("200 tables cost %s, and 2 cost %s", costs[200], costs[2])
	}
}
