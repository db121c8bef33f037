package logminer

import (
	"fmt"
	"testing"
	"time"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestThroughFollowsTheClockOfAnIdleDatabase(t *testing.T) {
	for _, silent := range []bool{false, true} {
		withLiveRig(t, orasim.Options{Threads: 2, SilentWhenIdle: silent}, func(r *liveRig) {
			began := time.Now()
			r.live.Poll = 0
			r.catchUp(func() {})
			if took := time.Since(began); took > 10*time.Second {
				r.Errorf("catching up twice took %v on the simulated clock", took)
			}
		})
	}
}

func TestThroughWaitsForRedoThatIsNotWritten(t *testing.T) {
	for _, silent := range []bool{false, true} {
		withLiveRig(t, orasim.Options{SilentWhenIdle: silent}, func(r *liveRig) {
			r.catchUp()
			r.ok(r.db.Instance(1).Stall(true))
			r.commit(1, 1)
			committed := r.scn()
			r.readFor(time.Minute)
			if r.through >= committed {
				r.Errorf("Through is %d, past the unwritten commit at %d", r.through, committed)
			}
			r.expectRows("")
			r.ok(r.db.Instance(1).Stall(false))
			r.catchUp()
			r.expectRows("1")
		})
	}
}

func TestRedoThatEntersTheLogLateIsRead(t *testing.T) {
	withLiveRig(t, orasim.Options{Faults: orasim.Faults{PrivateStrands: true}}, func(r *liveRig) {
		var open []*orasim.Tx
		r.catchUp(func() {
			for id := range 6 {
				open = append(open, r.begin(1, id))
			}
			r.commit(1, 9)
		}, func() {
			for _, tx := range open {
				r.ok(tx.Commit())
			}
		})
		r.expectRows("9 0 1 2 3 4 5")
		if r.db.Fired().PrivateStrands == 0 {
			r.Error("no redo was late")
		}
	})
}

func TestEveryTableIsFoundWhenMiningReachesTheStart(t *testing.T) {
	withLiveRig(t, orasim.Options{}, func(r *liveRig) {
		r.catchUp()
		r.expect("found")
		r.commit(1, 1)
		r.create(r.db.Container, "APP.U")
		r.catchUp(func() { r.commit(1, 2) })
		r.expect("1 found 2")
		if len(r.found) != 2 || !r.found[0].Filled || !r.found[1].Empty || r.found[0].At != 0 {
			r.Errorf("found %+v, want the filled T and the empty U", r.found)
		}
	})
}

func TestANewOwnersOpenTransactionArrivesWhole(t *testing.T) {
	withLiveRig(t, orasim.Options{}, func(r *liveRig) {
		r.create(r.db.Container, "HR.T")
		r.catchUp()
		tx := r.db.Begin()
		r.ok(tx.Insert("HR.T", orasim.Values{"ID": "7"}))
		r.commit(1, 1)
		r.retire()
		r.catchUp()
		r.capture("APP.*, HR.*")
		r.catchUp()
		r.ok(tx.Insert("HR.T", orasim.Values{"ID": "8"}), tx.Commit())
		r.catchUp()
		r.expectRows("1 7+8")
	})
}

// pastScene spreads transactions over two threads' logs. 2+5 spans the SCN that it returns, and 3 is still open.
func pastScene(r *liveRig) (middle source.SCN, open *orasim.Tx) {
	r.commit(1, 1) // log 1
	r.db.SwitchLog()
	long := r.begin(2, 2) // log 2
	r.db.SwitchLog()
	open = r.begin(1, 3) // log 3
	r.db.SwitchLog()
	r.commit(2, 4) // log 4
	middle = r.scn()
	r.db.SwitchLog()
	r.ok(r.add(long, 5).Commit()) // log 5
	r.commit(1, 6)
	r.retire()
	return middle, open
}

func TestStart(t *testing.T) {
	const middle, future = 1, 1 << 50
	type loss struct {
		thread, sequence int
		listed           bool
	}
	tests := []struct {
		name       string
		start      source.SCN
		lost       []loss
		want, fail string
	}{
		{name: "latest", want: "3"},
		{name: "latest, with an open transaction cut", lost: []loss{{1, 3, false}}, fail: "has been open since SCN"},
		{name: "an SCN", start: middle, want: "2+5 6 3"},
		{name: "an SCN, with older logs gone", start: middle, lost: []loss{{1, 2, false}, {2, 1, true}}, want: "2+5 6 3"},
		{name: "an SCN, with a beginning gone", start: middle, lost: []loss{{2, 2, false}},
			fail: "began in or before redo log 2 of thread 2, which is missing; restore it, or choose SCN"},
		{name: "an SCN, with a beginning gone but listed", start: middle, lost: []loss{{2, 2, true}},
			fail: "began in or before redo log 2 of thread 2"},
		{name: "an SCN, with an open transaction cut", start: middle, lost: []loss{{1, 3, false}}, fail: "has been open since SCN"},
		{name: "an SCN of the future", start: future, fail: "the database is at SCN"},
		{name: "an SCN of another incarnation", start: 5, fail: "before the RESETLOGS"},
		{name: "earliest", start: Earliest, want: "1 4 2+5 6 3"},
		{name: "earliest, with the oldest log gone", start: Earliest, lost: []loss{{1, 1, true}}, want: "4 2+5 6 3"},
		{name: "earliest, with a beginning gone", start: Earliest, lost: []loss{{2, 1, false}, {2, 2, false}}, want: "6 3"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			withLiveRig(t, orasim.Options{Threads: 2, CDB: true}, func(r *liveRig) {
				scn, open := pastScene(r)
				r.live.Start = tt.start
				if tt.start == middle {
					r.live.Start = scn
				}
				for _, l := range tt.lost {
					r.ok(r.db.Instance(l.thread).DeleteArchivedLog(l.sequence, l.listed))
				}
				before := r.scn()
				err := r.play(func() { r.ok(open.Commit()) })
				if tt.fail != "" {
					r.expectError(err, tt.fail)
					r.expect("")
					return
				}
				r.ok(err)
				r.expect("found " + tt.want)
				if f := r.found[0]; tt.start != 0 && (f.At < before || !f.Filled || f.Empty) {
					r.Errorf("found %+v, want it filled and from after SCN %d", f, before)
				}
			})
		})
	}
}

func TestRewind(t *testing.T) {
	// Each starts after the scene, so 3 is the only commit that was passed on, and 7 follows the old position.
	tests := []struct {
		name string
		do   func(r *liveRig, middle source.SCN)
		want string
	}{
		{"to an SCN", func(r *liveRig, middle source.SCN) { r.ok(r.rewind(middle)) }, "*2+5 *6 *3 7 found"},
		{"to the earliest", func(r *liveRig, _ source.SCN) { r.ok(r.rewind(0)) }, "*1 *4 *2+5 *6 *3 7 found"},
		{"to the present", func(r *liveRig, _ source.SCN) { r.ok(r.rewind(r.scn())) }, "7 found"},
		{"restarted after every transaction", func(r *liveRig, _ source.SCN) {
			r.ok(r.rewind(0))
			for range 5 {
				r.ok(r.read(func(tx source.Transaction) bool { return len(r.passed) > 0 && tx.Changes != nil }))
			}
		}, "*1 *4 *2+5 *6 *3 7 found"},
		{"again in the middle", func(r *liveRig, middle source.SCN) {
			r.ok(r.rewind(middle))
			r.ok(r.read(func(source.Transaction) bool { return len(r.passed) == 1 }))
			r.ok(r.rewind(0))
		}, "*2+5 *1 *4 *2+5 *6 *3 7 found"},
		{"called off", func(r *liveRig, _ source.SCN) {
			old := r.position
			r.ok(r.rewind(0))
			r.position = old
		}, "7 found"},
		{"across a gap", func(r *liveRig, middle source.SCN) {
			r.ok(r.db.DeleteArchivedLog(5, false))
			r.expectError(r.rewind(middle), "do not reach back", "redo log 5 of thread 1")
		}, "7 found"},
		{"to the earliest after a gap", func(r *liveRig, _ source.SCN) {
			r.ok(r.db.DeleteArchivedLog(2, true), r.rewind(0))
		}, "*4 *2+5 *6 *3 7 found"},
		{"to the earliest, where a beginning is gone", func(r *liveRig, _ source.SCN) {
			r.ok(r.db.Instance(2).DeleteArchivedLog(2, false), r.rewind(0))
		}, "*6 *3 7 found"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			withLiveRig(t, orasim.Options{Threads: 2}, func(r *liveRig) {
				middle, open := pastScene(r)
				r.catchUp(func() { r.ok(open.Commit()) })
				r.expect("found 3")
				r.commit(2, 7)
				tt.do(r, middle)
				r.catchUp()
				r.expect(tt.want)
			})
		})
	}
}

func TestArchiveOnly(t *testing.T) {
	withLiveRig(t, orasim.Options{Threads: 2}, func(r *liveRig) {
		r.live.ArchiveOnly = true
		counted := r.countStatements()
		r.readFor(time.Minute)
		r.commit(1, 1)
		r.commit(2, 2)
		r.readFor(time.Minute)
		r.expectRows("")

		archived := r.scn()
		r.ok(r.db.Instance(2).Stop())
		r.db.SwitchLog()
		r.commit(1, 3)
		r.readFor(time.Minute)
		r.expectRows("1 2")
		if r.through < archived || r.through >= r.scn() {
			r.Errorf("Through is %d, want the end of the archived logs, just after %d", r.through, archived)
		}
		r.db.SwitchLog()
		r.ok(r.rewind(0))
		r.readFor(time.Minute)
		r.expectRows("*1 *2 3")

		r.position, r.through, r.live.Start = nil, 0, Earliest
		time.AfterFunc(time.Minute, func() { r.db.SwitchLog() })
		r.readFor(2 * time.Minute)
		r.expectRows("1 2 3")
		if counted.online > 0 {
			r.Errorf("it opened online logs %d times", counted.online)
		}
	})
}

func TestEachPDBHasAReaderOfItsOwn(t *testing.T) {
	withLiveRig(t, orasim.Options{CDB: true, Threads: 2, Faults: orasim.AllFaults()}, func(first *liveRig) {
		pdb, second := first.db.PDB(orasim.SecondPDB), newLiveRig(first.T, first.db)
		second.live.PDB = orasim.SecondPDB
		second.create(pdb, "APP.T")
		for id := range 10 {
			first.catchUp()
			second.catchUp()
			a, b := first.add(first.db.Begin(), id), second.add(pdb.Begin(), 100+id) // with one XID
			first.ok(b.Commit(), a.Commit())
			done := make(chan error)
			go func() { done <- second.play() }()
			first.ok(first.play(), <-done)
			first.expectRows(fmt.Sprint(id))
			second.expectRows(fmt.Sprint(100 + id))
		}
		second.position = first.position
		second.expectError(second.play(), "the checkpoint belongs to", "PDB PDB1")
	})
}
